//! Finds what looks like a credential, by the name that it goes under or by its shape, and puts a reference there.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::connector::Server;
use crate::connector::template::{self, Part};
use crate::state::secrets::Secrets;

/// A name is a credential's if one of its words ends with one of these, or is among the [`SECRET_WORDS`].
const SECRET_ENDINGS: [&str; 7] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "ACCESSKEY"];
const SECRET_WORDS: [&str; 12] = [
    "KEY",
    "PASS",
    "PWD",
    "PAT",
    "AUTH",
    "AUTHORIZATION",
    "BEARER",
    "COOKIE",
    "CREDENTIAL",
    "CREDENTIALS",
    "SIG",
    "SIGNATURE",
];
/// A name that ends with one of these is about a credential, and is not one.
const DESCRIPTIVE_WORDS: [&str; 14] = [
    "FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "HOST", "PORT", "TYPE", "MODE", "METHOD", "NAME", "HEADER",
    "LIMIT",
];
/// A given secret shorter than this is put back only where it is a whole value.
const SHORTEST_INSIDE_TEXT: usize = 6;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

static KNOWN_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:(?:sk|pk|rk)[-_][\w-]*\d[\w-]{8,}|(?:gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AIza)[\w-]{10,}|AKIA[0-9A-Z]{16}",
        r"|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)|-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*",
    ))
});
static LONG_RUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w-]{24,}"));
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^\s/:]*:([^\s/]+)@"));
static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?i:bearer|basic|token) +"));
/// This matches `--name `, `name=`, `name: ` or `"name": "`.
static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:--([\w-]+) +|([\w-]+)["']?[=:] *)["']?"#));

/// `apiKey`, `api-key` and `API_KEY` all give `API_KEY`.
fn variable_name(name: &str) -> String {
    let mut spaced = String::new();
    for c in name.chars() {
        let starts_word = c.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase());
        if starts_word {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    let name = crate::connector::slug(&spaced, usize::MAX).replace('-', "_").to_uppercase();
    if template::is_name(&name) { name } else { format!("_{name}") }
}

pub fn is_secret_name(name: &str) -> bool {
    is_credential(name, "some value")
}

fn is_credential(name: &str, value: &str) -> bool {
    let name = variable_name(name);
    let says_so =
        |word: &str| SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending));
    let is_setting = ["", "true", "false", "none", "0", "1"].contains(&value.trim().to_lowercase().as_str());
    let is_about = name.rsplit('_').next().is_some_and(|last| DESCRIPTIVE_WORDS.contains(&last));
    name.split('_').any(says_so) && !is_about && !is_setting && !is_file(value)
}

/// A base64 key may start with a slash too, but has no dot.
fn is_file(value: &str) -> bool {
    value.starts_with(['/', '~', '.']) && value.contains('.') || value.get(1..3) == Some(":\\")
}

/// Looks for a long word in which letters and digits alternate, and which does not pin a version as a digest does.
fn is_random(text: &str, run: &Range<usize>) -> bool {
    let is_digest = ["@", "#", "sha256:", "commit/", "store/"].iter().any(|sign| text[..run.start].ends_with(sign));
    let alternations = |word: &str| {
        word.as_bytes().windows(2).filter(|two| two[0].is_ascii_digit() != two[1].is_ascii_digit()).count()
    };
    !is_digest && text[run.clone()].split(['-', '_']).any(|word| word.len() >= 20 && alternations(word) >= 4)
}

/// Returns the position after a scheme such as `Bearer ` at `from`, or `from` if there is none.
fn after_scheme(text: &str, from: usize) -> usize {
    from + SCHEME.find(&text[from..]).map_or(0, |scheme| scheme.end())
}

/// Returns the credentials inside `text`, in order, each with a name for it.
fn find(text: &str) -> Vec<(Range<usize>, &str)> {
    let mut found = Vec::new();
    found.extend(URL_PASSWORD.captures_iter(text).filter_map(|url| Some((url.get(1)?.range(), "password"))));
    let mut covered = 0;
    for named in NAMED.captures_iter(text) {
        let (Some(all), Some(name)) = (named.get(0), named.get(1).or(named.get(2))) else { continue };
        if all.start() < covered || !is_credential(name.as_str(), "?") {
            continue;
        }
        let start = after_scheme(text, all.end());
        covered = text[start..].find([' ', '&', ';', '"', '\'']).map_or(text.len(), |length| start + length);
        let value = &text[start..covered];
        if is_credential(name.as_str(), value) && !value.starts_with("--") {
            found.push((start..covered, name.as_str()));
        }
    }
    let random = LONG_RUN.find_iter(text).map(|run| run.range()).filter(|run| is_random(text, run));
    found.extend(KNOWN_SHAPE.find_iter(text).map(|token| token.range()).chain(random).map(|range| (range, "token")));
    found.sort_by_key(|(range, _)| range.start);
    // Two findings that overlap are one credential.
    found.dedup_by(|(next, _), (kept, _)| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

fn replace(text: &str, found: Vec<(Range<usize>, &str)>, mut with: impl FnMut(&str, &str) -> String) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for (range, name) in found {
        replaced.extend([&text[done..range.start], &with(name, &text[range.clone()])]);
        done = range.end;
    }
    replaced + &text[done..]
}

/// Masks the credentials in text that goes into a message.
pub fn masked(text: &str) -> String {
    replace(text, find(text), |_, _| "…".to_owned())
}

/// Tells whether prose holds a token. Only a vendor's own shape counts there.
pub fn has_token(text: &str) -> bool {
    let prefixes = ["sk-", "sk_", "ghp_", "gho_", "github_pat_", "glpat-", "xox", "AIza", "AKIA", "PRIVATE KEY"];
    prefixes.iter().any(|prefix| text.contains(prefix)) && KNOWN_SHAPE.is_match(text)
}

/// Takes the credentials out of a host's servers, and gives different values different variables.
pub struct Scrubber {
    /// These are the names and values of the given secrets. The longest value is first, so that one secret inside
    /// another does not split it.
    given: Vec<(String, String)>,
    /// This maps each variable to the value that it stands for.
    variables: BTreeMap<String, String>,
    /// This is the name of the server being scrubbed.
    server: String,
    /// These are the variables that it needs so far.
    needed: Vec<String>,
}

impl Scrubber {
    pub fn new(given: &Secrets) -> Scrubber {
        let mut given: Vec<_> = given.clone().into_iter().filter(|(name, _)| template::is_name(name)).collect();
        given.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Scrubber { given, variables: BTreeMap::new(), server: String::new(), needed: Vec::new() }
    }

    /// Returns the variables that the server now needs.
    pub fn scrub(&mut self, name: &str, server: &mut Server) -> Vec<String> {
        name.clone_into(&mut self.server);
        for text in server.command.iter_mut().chain(&mut server.url) {
            *text = self.value("", text);
        }
        server.cwd = server.cwd.as_ref().map(|cwd| self.with_given(cwd));
        let mut flag = String::new();
        for arg in &mut server.args {
            let is_flag = arg.starts_with('-');
            *arg = self.value(if is_flag { "" } else { &flag }, arg);
            flag = if is_flag && !arg.contains(['=', ' ']) { arg.clone() } else { String::new() };
        }
        for (header, text) in &mut server.headers {
            *text = self.value(header, text);
        }
        for (key, text) in &mut server.env {
            *text = self.with_given(text);
            // Under its own name, even a host that has no references can pass a variable on.
            let is_literal = matches!(template::parse(text)[..], [Part::Text(_)]) && template::is_name(key);
            let is_whole = is_literal && (is_credential(key, text) || !find(text).is_empty());
            *text = if is_whole { self.variable(key, text) } else { self.value(key, text) };
        }
        std::mem::take(&mut self.needed)
    }

    /// Puts `${secret:NAME}` in place of each given secret.
    fn with_given(&self, template: &str) -> String {
        self.given.iter().fold(template.to_owned(), |template, (name, value)| {
            let replace = |part: Part| match part {
                Part::Text(text) if value.len() >= SHORTEST_INSIDE_TEXT || &text[after_scheme(text, 0)..] == value => {
                    text.replace(value, &Part::Secret { name }.to_string())
                }
                other => other.to_string(),
            };
            template::parse(&template).into_iter().map(replace).collect()
        })
    }

    /// `key` is the header, flag or variable that the value goes under.
    fn value(&mut self, key: &str, template: &str) -> String {
        let template = self.with_given(template);
        let parts = template::parse(&template);
        let is_literal = parts.len() == 1;
        let scrub = |part: Part| match part {
            Part::Text(text) => {
                let name = if key.eq_ignore_ascii_case("authorization") { "token" } else { key };
                let is_whole = is_literal && is_credential(key, text);
                let found = if is_whole { vec![(after_scheme(text, 0)..text.len(), name)] } else { find(text) };
                replace(text, found, |name, value| {
                    self.variable(&variable_name(&format!("{} {name}", self.server)), value)
                })
            }
            Part::Env { name, default: Some(default) } if is_credential(name, default) || !find(default).is_empty() => {
                self.needed.push(name.to_owned());
                Part::Env { name, default: None }.to_string()
            }
            reference => reference.to_string(),
        };
        parts.into_iter().map(scrub).collect()
    }

    /// Returns a reference to a variable for `value`. It is called `wanted`, with a number if that is taken.
    fn variable(&mut self, wanted: &str, value: &str) -> String {
        let mut names = [wanted.to_owned()].into_iter().chain((2..).map(|number| format!("{wanted}_{number}")));
        let name = names.find(|name| self.variables.get(name).is_none_or(|other| other == value)).unwrap_or_default();
        self.variables.insert(name.clone(), value.to_owned());
        if !self.needed.contains(&name) {
            self.needed.push(name.clone());
        }
        Part::Env { name: &name, default: None }.to_string()
    }
}
