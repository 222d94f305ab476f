//! Translates a prompt from a host's syntax into one that a definition has.

use std::path::Path;

use regex_lite::{Captures, Regex};

use super::HostReader;
use crate::connector::PromptSyntax;
use crate::host::Syntax;
use crate::render::{ARGS, ARGS_IN_WORDS, live_parts};

impl HostReader<'_> {
    /// A prompt that needs only its arguments is portable. Any other gets Claude Code's syntax, which has it all.
    pub(super) fn untranslate(&mut self, path: &Path, text: &str, syntax: &Syntax) -> (String, PromptSyntax) {
        if let Some(text) = in_claude_syntax(text, syntax) {
            return (text, PromptSyntax::ClaudeCode);
        }
        let (portable, acted_on) = as_portable(text, syntax);
        if syntax.native && !acted_on.is_empty() {
            return (text.to_owned(), PromptSyntax::ClaudeCode);
        }
        for means in acted_on {
            let host = &self.host.name;
            self.warn(path, format!("{host} reads part of the prompt as {means}, and a definition takes it as text"));
        }
        (portable, PromptSyntax::Portable)
    }
}

/// Returns the portable prompt, and what the host makes of each part that stays in it as text.
fn as_portable<'a>(text: &str, syntax: &'a Syntax) -> (String, Vec<&'a str>) {
    let (mut text, mut acted_on) = (text.to_owned(), Vec::new());
    if let Some(placeholder) = &syntax.args {
        let escapes = syntax
            .live
            .iter()
            .filter(|live| live.pattern.is_match(placeholder))
            .filter_map(|live| live.escape.as_ref());
        let replace = |piece: &str| match piece.strip_suffix(placeholder) {
            Some(before) if !escapes.clone().any(|escape| before.ends_with(escape)) => format!("{before}{ARGS}"),
            _ => piece.to_owned(),
        };
        text = text.split_inclusive(placeholder).map(replace).collect();
    }
    for live in &syntax.live {
        let (mut unescaped, mut done, mut acts) = (String::new(), 0, false);
        for found in live.pattern.find_iter(&text) {
            let before = &text[done..found.start()];
            let plain = live.escape.as_ref().and_then(|escape| before.strip_suffix(escape));
            acts |= plain.is_none();
            unescaped.extend([plain.unwrap_or(before), found.as_str()]);
            done = found.end();
        }
        text = unescaped + &text[done..];
        acted_on.extend(acts.then_some(live.means.as_str()));
    }
    (text.replace(ARGS_IN_WORDS, ARGS), acted_on)
}

/// Returns `None` unless the host acts on more of the text than the arguments.
fn in_claude_syntax(text: &str, syntax: &Syntax) -> Option<String> {
    if syntax.native {
        return live_parts(text).is_more_than_arguments().then(|| text.to_owned());
    }
    let (mut text, mut is_live) = (text.to_owned(), false);
    let mut replace = |form: &Option<String>, hole: &str, inside: &str, ours: &dyn Fn(&str) -> String| {
        let pattern = form.as_ref().map(|form| regex_lite::escape(form).replace(hole, &format!("({inside})")));
        let Some(pattern) = pattern.and_then(|pattern| Regex::new(&pattern).ok()) else { return };
        is_live |= pattern.is_match(&text);
        text = pattern.replace_all(&text, |found: &Captures| ours(&found[1])).into_owned();
    };
    // Claude Code counts from 0.
    let argument = |number: &str| format!("$ARGUMENTS[{}]", number.parse::<u8>().unwrap_or(1) - 1);
    replace(&syntax.positional, "<n>", r"[1-9]\b", &argument);
    replace(&syntax.shell, "<command>", r"(?:\{[^{}`]*\}|\{\{\w+\}\}|[^`])+?", &|command| format!("!`{command}`"));
    // Where the form is Claude Code's own, any word may follow the sign, so it proves nothing.
    let file = syntax.file.clone().filter(|form| form != "@<path>");
    replace(&file, "<path>", r"[^\s}]+", &|path| format!("@{}{path}", if path.contains('.') { "" } else { "./" }));
    is_live.then(|| syntax.args.iter().fold(text, |text, args| text.replace(args, "$ARGUMENTS")))
}
