//! Translates a prompt in Claude Code's syntax into another host's, and into words where that host has none.

use super::{ARGS, ARGS_IN_WORDS, escaped};
use crate::host::Syntax;
use crate::render::notes::Loss;

const ALL_ARGUMENTS: &str = "$ARGUMENTS";
const SKILL_FOLDER: &str = "${CLAUDE_SKILL_DIR}";
const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];

enum Piece<'a> {
    Text(&'a str),
    Arguments,
    /// The number is as it was written.
    Argument(usize),
    Shell(&'a str),
    File(&'a str),
    SkillFolder,
}

pub fn translate(prompt: &str, syntax: &Syntax, losses: &mut Vec<Loss>) -> String {
    if syntax.native {
        return prompt.replace(ARGS, ALL_ARGUMENTS);
    }
    // Claude Code now counts from 0. Earlier releases counted from 1, as a prompt without `$0` is taken to do.
    let has_zero = prompt.contains("$ARGUMENTS[") || pieces(prompt).iter().any(|it| matches!(it, Piece::Argument(0)));
    let mut out = Translator { syntax, losses, first: usize::from(!has_zero), has_all: false, needs_all: false };
    let text = out.text(prompt, false);
    match &syntax.args {
        Some(all) if out.needs_all && !out.has_all => format!("{}\n\nThe arguments are: {all}\n", text.trim_end()),
        _ => text,
    }
}

/// These are the parts of a prompt on which Claude Code acts.
#[derive(Default)]
pub struct LiveParts<'a> {
    pub commands: Vec<&'a str>,
    pub has_arguments: bool,
    pub has_skill_folder: bool,
    /// It names one argument, or a file.
    has_more: bool,
}

impl LiveParts<'_> {
    pub fn is_more_than_arguments(&self) -> bool {
        self.has_more || self.has_skill_folder || !self.commands.is_empty()
    }
}

pub fn live_parts(prompt: &str) -> LiveParts<'_> {
    let mut parts = LiveParts::default();
    for piece in pieces(prompt) {
        match piece {
            Piece::Text(_) => {}
            Piece::Arguments => parts.has_arguments |= prompt.contains(ALL_ARGUMENTS),
            Piece::Argument(_) | Piece::File(_) => parts.has_more = true,
            Piece::Shell(command) => parts.commands.push(command),
            Piece::SkillFolder => parts.has_skill_folder = true,
        }
    }
    parts
}

pub fn first_command(prompt: &str) -> Option<&str> {
    prompt.match_indices('!').find_map(|(at, _)| Some(&prompt[at..at + shell(prompt, at)?.1]))
}

struct Translator<'a> {
    syntax: &'a Syntax,
    losses: &'a mut Vec<Loss>,
    /// This is the number of the first argument.
    first: usize,
    /// The prompt has the placeholder for all arguments.
    has_all: bool,
    /// One argument is named in words, so the model has to be given them all.
    needs_all: bool,
}

impl Translator<'_> {
    /// With `is_run`, the text is a command that the host runs, so nothing in it is escaped.
    fn text(&mut self, text: &str, is_run: bool) -> String {
        let translate = |piece| match piece {
            Piece::Text(text) if is_run => text.to_owned(),
            Piece::Text(text) => escaped(text, self.syntax, self.losses),
            Piece::Arguments => {
                self.has_all = true;
                self.syntax.args.clone().unwrap_or_else(|| self.in_words("`$ARGUMENTS`", ARGS_IN_WORDS.to_owned()))
            }
            Piece::Argument(number) => self.argument(number.saturating_sub(self.first)),
            Piece::Shell(command) => self.shell(command),
            Piece::File(path) => self.file(path),
            Piece::SkillFolder => self.in_words("`${CLAUDE_SKILL_DIR}`", "[this skill's folder]".to_owned()),
        };
        pieces(text).into_iter().map(translate).collect()
    }

    fn argument(&mut self, index: usize) -> String {
        if let Some(form) = &self.syntax.positional {
            return form.replace("<n>", &(index + 1).to_string());
        }
        self.needs_all = true;
        let words =
            ORDINALS.get(index).map_or(format!("[argument {}]", index + 1), |it| format!("[the {it} argument]"));
        self.in_words("an argument's number", words)
    }

    fn shell(&mut self, command: &str) -> String {
        let needs_words = |piece: &Piece| match piece {
            Piece::Argument(_) => self.syntax.positional.is_none(),
            piece => matches!(piece, Piece::SkillFolder),
        };
        // The host finds the command's end by its closing sign.
        let is_balanced = command.matches('{').count() == command.matches('}').count();
        let fits = |form: &&String| if form.ends_with('`') { !command.contains('`') } else { is_balanced };
        match self.syntax.shell.as_ref().filter(fits).filter(|_| !pieces(command).iter().any(needs_words)) {
            Some(form) => form.replace("<command>", &self.text(command, true)),
            None => {
                let command = self.text(command, false);
                let words = if command.contains(['\n', '`']) {
                    format!("Run this command first, and use its output:\n\n```sh\n{command}\n```")
                } else {
                    format!("[run `{command}` first, and use its output here]")
                };
                self.in_words("a shell command", words)
            }
        }
    }

    fn file(&mut self, path: &str) -> String {
        let is_in_project = !path.starts_with(['/', '~', '$', '{']) && !path.contains(':');
        let path = self.text(path, false);
        match self.syntax.file.as_ref().filter(|_| is_in_project && !path.contains(['[', '{'])) {
            Some(form) => form.replace("<path>", &path),
            None => self.in_words("a file to embed", format!("[read the file `{path}` first]")),
        }
    }

    fn in_words(&mut self, what: &'static str, words: String) -> String {
        if !self.losses.contains(&Loss::InWords(what)) {
            self.losses.push(Loss::InWords(what));
        }
        words
    }
}

fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done, mut is_fenced, mut is_in_span) = (Vec::new(), 0, false, false);
    let is_sign = |(_, byte): &(usize, u8)| matches!(byte, b'$' | b'{' | b'!' | b'@' | b'\\' | b'`' | b'\n');
    for (at, _) in text.bytes().enumerate().filter(is_sign) {
        let (sign, rest) = (&text[at..=at], &text[at..]);
        let starts_line = || text[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|it| it == '\n');
        let found = match sign {
            _ if at < done => None,
            "`" if rest.starts_with("```") && starts_line() => {
                fenced_shell(rest).filter(|_| !is_fenced).or_else(|| {
                    is_fenced = !is_fenced;
                    None
                })
            }
            "`" | "\n" => {
                is_in_span = sign == "`" && !is_in_span;
                None
            }
            "\\" => argument(&rest[1..]).map(|(_, length)| (Piece::Text(&rest[1..=length]), 1 + length)),
            // In a script, `$1` is far more often the script's own.
            "$" | "{" => argument(rest).filter(|(piece, _)| !is_fenced || !matches!(piece, Piece::Argument(_))),
            "!" => shell(text, at),
            _ => file(text, at).filter(|_| !is_fenced && !is_in_span),
        };
        if let Some((piece, length)) = found {
            pieces.extend([Piece::Text(&text[done..at]), piece]);
            done = at + length;
        }
    }
    pieces.push(Piece::Text(&text[done..]));
    pieces
}

/// This and the next functions return the piece with which the text starts, and its length.
fn argument(text: &str) -> Option<(Piece<'_>, usize)> {
    if let Some(rest) = text.strip_prefix(ALL_ARGUMENTS) {
        let index = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(index, _)| index);
        let indexed =
            index.and_then(|index| Some((Piece::Argument(index.parse::<u8>().ok()?.into()), index.len() + 2)));
        let (piece, more) = indexed.unwrap_or((Piece::Arguments, 0));
        return Some((piece, ALL_ARGUMENTS.len() + more));
    }
    match text.as_bytes() {
        // This is a price.
        [b'$', b'0'..=b'9', b'.' | b',', b'0'..=b'9', ..] => None,
        [b'$', digit @ b'0'..=b'9', rest @ ..] if !rest.first().is_some_and(u8::is_ascii_alphanumeric) => {
            Some((Piece::Argument((digit - b'0').into()), 2))
        }
        _ if text.starts_with(ARGS) => Some((Piece::Arguments, ARGS.len())),
        _ => text.starts_with(SKILL_FOLDER).then_some((Piece::SkillFolder, SKILL_FOLDER.len())),
    }
}

fn starts_word(text: &str, at: usize) -> bool {
    text[..at].chars().next_back().is_none_or(char::is_whitespace)
}

fn shell(text: &str, at: usize) -> Option<(Piece<'_>, usize)> {
    let (command, _) = text[at..].strip_prefix("!`").filter(|_| starts_word(text, at))?.split_once('`')?;
    (!command.is_empty()).then_some((Piece::Shell(command), command.len() + 3))
}

fn fenced_shell(text: &str) -> Option<(Piece<'_>, usize)> {
    let (command, _) = text.strip_prefix("```!")?.split_once("```")?;
    Some((Piece::Shell(command.trim()), command.len() + 7))
}

/// A name such as `@acme/db` or `@octocat` is no file.
fn file(text: &str, at: usize) -> Option<(Piece<'_>, usize)> {
    let word = text[at + 1..].split(|it: char| it.is_whitespace() || "`\"'<>()".contains(it)).next()?;
    let path = word.trim_end_matches(['.', ',', ':', ';', '!', '?']);
    let has_extension = path
        .rsplit('/')
        .next()
        .and_then(|name| name.rsplit_once('.'))
        .is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let is_path = path.len() > 1 && (path.starts_with(['.', '/', '~', '$']) || has_extension);
    (is_path && starts_word(text, at)).then_some((Piece::File(path), 1 + path.len()))
}
