//! Puts a prompt's text into a host's syntax, with its placeholder for arguments and nothing else that it would act on.

use std::collections::BTreeMap;

use super::notes::Loss;
use crate::host::{Interpolation, Syntax};

/// An author writes this for a command's arguments.
pub const ARGS: &str = "{{args}}";
/// The placeholder becomes this where a host has none, and sends the user's words along with the prompt.
pub const ARGS_IN_WORDS: &str = "[the arguments given with this command]";

/// Returns a command's prompt for a file that only this host reads.
pub fn translate(prompt: &str, syntax: &Syntax, losses: &mut Vec<Loss>) -> String {
    let mut escapes: BTreeMap<usize, &str> = BTreeMap::new();
    for live in &syntax.live {
        let starts = || live.pattern.after_sign(prompt).map(|found| found.start);
        // The author's own escape character would cancel ours.
        match live.escape.as_deref().filter(|escape| starts().all(|start| !prompt[..start].ends_with(escape))) {
            Some(escape) => escapes.extend(starts().map(|start| (start, escape))),
            None => losses.extend(acts_on(live, prompt)),
        }
    }
    let (mut text, mut done) = (String::new(), 0);
    for (start, escape) in escapes {
        text.extend([&prompt[done..start], escape]);
        done = start;
    }
    text.push_str(&prompt[done..]);
    place_args(&text, syntax.args.as_deref(), losses)
}

pub fn place_args(prompt: &str, placeholder: Option<&str>, losses: &mut Vec<Loss>) -> String {
    if placeholder.is_none() && prompt.contains(ARGS) {
        losses.push(Loss::NoArgsPlaceholder);
    }
    prompt.replace(ARGS, placeholder.unwrap_or(ARGS_IN_WORDS))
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
