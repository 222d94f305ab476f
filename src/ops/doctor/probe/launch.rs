//! Reads a server's entry the way its host does, to find the process that it would start.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use regex_lite::{Captures, Regex};
use serde_json::Value;

use crate::edit::{self, as_list};
use crate::env::{Env, Os};
use crate::host::{CommandStyle, Mcp, Part, Variables};

/// Any program needs these, so even a host that keeps its environment to itself passes them on.
const BASIC_VARIABLES: &str = "HOME LANG LC_ALL LOGNAME PATH SHELL TERM TMPDIR TZ USER \
    APPDATA COMSPEC LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";

/// A launch is the process that a host would start. It may hold secrets, so it has no `Debug`.
#[derive(PartialEq)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    /// This is the whole environment.
    pub vars: BTreeMap<String, String>,
    pub cwd: PathBuf,
    /// The entry names these variables, which have neither a value nor a default. They count as empty.
    pub unset: BTreeSet<String>,
}

impl Launch {
    /// Returns `None` for a remote server, and for one that is turned off.
    pub fn of(entry: &Value, row: &Mcp, env: &Env) -> Option<Launch> {
        let (fields, variables) = (&row.fields, &row.variables);
        if field(entry, &fields.enabled) == Some(&false.into()) || field(entry, &fields.disabled) == Some(&true.into())
        {
            return None;
        }
        let words = command_words(entry, row, env.os);
        let (program, args) = words.split_first()?;

        let mut expander = Expander { variables, references: references(variables), env, unset: BTreeSet::new() };
        let is_basic = |name: &str| BASIC_VARIABLES.split(' ').any(|basic| basic.eq_ignore_ascii_case(name));
        let mut vars = env.vars.clone();
        vars.retain(|name, _| variables.inherited || is_basic(name));
        for name in strings(variables.forward_key.as_ref().and_then(|key| field(entry, key))) {
            vars.extend(expander.value(name, None).map(|value| (name.to_owned(), value)));
        }
        for (name, value) in field(entry, &fields.env).and_then(Value::as_object).into_iter().flatten() {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            vars.insert(name.clone(), expander.expand(&text, Part::Env));
        }
        let cwd = strings(field(entry, &fields.cwd)).next().map(|cwd| expander.expand(cwd, Part::Cwd));
        Some(Launch {
            program: expander.expand(program, Part::Command),
            args: args.iter().map(|arg| expander.expand(arg, Part::Args)).collect(),
            vars,
            // At user scope this is the home: the folder that doctor happens to run in may be an untrusted clone.
            cwd: cwd.map_or_else(|| env.root().to_owned(), |cwd| env.root().join(cwd)),
            unset: expander.unset,
        })
    }
}

/// Returns the program and its arguments as they are saved. A remote server has none.
pub fn command_words<'a>(entry: &'a Value, row: &Mcp, os: Os) -> Vec<&'a str> {
    let mut words: Vec<&str> = strings(field(entry, &row.fields.command)).collect();
    match (row.command_style, entry.as_str()) {
        (CommandStyle::Split, _) if !words.is_empty() => words.extend(strings(field(entry, &row.fields.args))),
        (CommandStyle::Line, Some(line)) if os == Os::Windows => words = vec!["cmd", "/c", line],
        (CommandStyle::Line, Some(line)) => words = vec!["/bin/sh", "-c", line],
        _ => {}
    }
    words
}

fn field<'a>(entry: &'a Value, name: &str) -> Option<&'a Value> {
    edit::value_at(entry, name.split('.')).filter(|_| !name.is_empty())
}

/// Returns a string, or the strings of an array.
fn strings(value: Option<&Value>) -> impl Iterator<Item = &str> {
    let values = value.map_or(&[][..], as_list);
    values.iter().filter_map(Value::as_str)
}

/// Matches either of the host's forms. The groups that take part are the name, then the default.
fn references(variables: &Variables) -> Option<Regex> {
    let forms = [&variables.with_default, &variables.reference].into_iter().flatten();
    let pattern = |form: &String| regex_lite::escape(form).replace("<name>", r"(\w+)").replace("<default>", "(.*?)");
    forms.map(pattern).reduce(|first, second| format!("{first}|{second}")).and_then(|either| Regex::new(&either).ok())
}

struct Expander<'a> {
    variables: &'a Variables,
    references: Option<Regex>,
    env: &'a Env,
    unset: BTreeSet<String>,
}

impl Expander<'_> {
    fn expand(&mut self, text: &str, part: Part) -> String {
        let is_expanded = self.variables.expands(part);
        let Some(references) = self.references.clone().filter(|_| is_expanded) else { return text.to_owned() };
        let replace = |found: &Captures| {
            let mut groups = found.iter().skip(1).flatten().map(|group| group.as_str());
            groups.next().and_then(|name| self.value(name, groups.next())).unwrap_or_default()
        };
        references.replace_all(text, replace).into_owned()
    }

    fn value(&mut self, name: &str, default: Option<&str>) -> Option<String> {
        let value = self.env.var(name).or(default).map(str::to_owned);
        if value.is_none() {
            self.unset.insert(name.to_owned());
        }
        value
    }
}
