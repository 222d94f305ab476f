//! Puts a prompt's text into a host's syntax, with its placeholder for arguments and nothing else that it would act on.

mod claude_code;

use std::collections::BTreeMap;

pub use claude_code::live_parts;

use super::notes::{LeftOut, Loss};
use crate::connector::PromptSyntax;
use crate::host::{Interpolation, Syntax};

/// An author writes this for a command's arguments.
pub const ARGS: &str = "{{args}}";
/// The placeholder becomes this where a host has none, and sends the user's words along with the prompt.
pub const ARGS_IN_WORDS: &str = "[the arguments given with this command]";

/// Returns a command's prompt for a file that only this host reads.
pub fn translate(prompt: &str, written_in: PromptSyntax, syntax: &Syntax, losses: &mut Vec<Loss>) -> String {
    match written_in {
        PromptSyntax::Portable => {
            losses.extend(not_run(prompt, syntax));
            place_args(&escaped(prompt, syntax, losses), syntax.args.as_deref(), losses)
        }
        PromptSyntax::ClaudeCode => claude_code::translate(prompt, syntax, losses),
    }
}

/// Returns the text with an escape before all that the host would act on, where it has one.
fn escaped(prompt: &str, syntax: &Syntax, losses: &mut Vec<Loss>) -> String {
    let mut escapes: BTreeMap<usize, &str> = BTreeMap::new();
    for live in &syntax.live {
        let starts = || live.pattern.after_sign(prompt).map(|found| found.start);
        // The author's own escape character would cancel ours.
        match live.escape.as_deref().filter(|escape| starts().all(|start| !prompt[..start].ends_with(escape))) {
            Some(escape) => escapes.extend(starts().map(|start| (start, escape))),
            None => losses.extend(acts_on(live, prompt).filter(|loss| !losses.contains(loss))),
        }
    }
    with_insertions(prompt, escapes)
}

/// Returns a subagent's prompt without the text on which the host would fail.
pub fn defused(prompt: &str, syntax: &Syntax, losses: &mut Vec<Loss>) -> Result<String, LeftOut> {
    let mut text = prompt.to_owned();
    for live in &syntax.live {
        let Some((defuse, first)) = live.defuse.as_deref().zip(live.pattern.after_sign(&text).next()) else {
            losses.extend(acts_on(live, &text));
            continue;
        };
        let (start, end) = text[first.clone()].split_at(first.len() - 1);
        losses.push(Loss::Defused(text[first].to_owned(), [start, defuse, end].concat()));
        text = with_insertions(&text, live.pattern.after_sign(&text).map(|found| (found.end - 1, defuse)).collect());
        if let Some(left) = live.pattern.after_sign(&text).next() {
            return Err(LeftOut::WouldFail(text[left].to_owned()));
        }
    }
    Ok(text)
}

fn with_insertions(text: &str, insertions: BTreeMap<usize, &str>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (at, insertion) in insertions {
        result.extend([&text[done..at], insertion]);
        done = at;
    }
    result + &text[done..]
}

/// An author who writes Claude Code's form of a shell command expects it to run.
pub fn not_run(prompt: &str, syntax: &Syntax) -> Option<Loss> {
    let command = claude_code::first_command(prompt)?;
    let is_live = syntax.live.iter().any(|live| live.pattern.after_sign(command).next().is_some());
    (!is_live).then(|| Loss::NotRun(command.chars().take(40).collect()))
}

pub fn place_args(prompt: &str, placeholder: Option<&str>, losses: &mut Vec<Loss>) -> String {
    losses.extend(args_loss(prompt, placeholder));
    prompt.replace(ARGS, placeholder.unwrap_or(ARGS_IN_WORDS))
}

/// Returns the loss of a prompt that takes arguments, where the host has no placeholder for them.
pub fn args_loss(prompt: &str, placeholder: Option<&str>) -> Option<Loss> {
    (placeholder.is_none() && prompt.contains(ARGS)).then_some(Loss::NoArgsPlaceholder)
}

/// Returns what the host will make of text that has to stay as it is.
pub fn live_text(text: &str, syntax: &Syntax) -> impl Iterator<Item = Loss> {
    syntax.live.iter().filter_map(move |live| acts_on(live, text))
}

fn acts_on(live: &Interpolation, text: &str) -> Option<Loss> {
    let found: String =
        text[live.pattern.after_sign(text).next()?].chars().take_while(|&c| c != '\n').take(40).collect();
    Some(Loss::Interpolated { text: found, means: live.means.clone() })
}
