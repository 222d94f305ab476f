//! Reads untrusted JSON while noting every problem with its path.
//!
//! A reader that meets a problem notes it and goes on with a stand-in, so one pass finds them all.

use std::cell::RefCell;
use std::fmt::Display;

use serde_json::{Map, Value};

use super::suggest::suggestion;
use crate::error::Issue;
use crate::ids::Name;

/// This limit keeps a file name within every file system's limit, whatever a host adds to it.
pub const MAX_NAME: usize = 128;

/// This is the largest delay that a JavaScript timer takes.
const MAX_NUMBER: u64 = i32::MAX as u64;

/// A field is one value in a definition, with the path under which its problems are noted.
#[derive(Clone)]
pub struct Field<'a> {
    pub path: String,
    pub value: &'a Value,
    /// This is the whole definition, for the fields whose rules depend on another.
    pub definition: &'a Value,
    issues: &'a RefCell<Vec<Issue>>,
}

/// This is an object whose keys are fixed.
pub struct Object<'a> {
    pub field: Field<'a>,
    members: &'a Map<String, Value>,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value, issues: &'a RefCell<Vec<Issue>>) -> Field<'a> {
        Field { path: String::new(), value, definition: value, issues }
    }

    pub fn fail(&self, message: impl Into<String>) {
        let path = if self.path.is_empty() { "config".to_owned() } else { self.path.clone() };
        self.issues.borrow_mut().push(Issue { path, message: message.into() });
    }

    pub fn fail_at(&self, key: &str, message: impl Into<String>) {
        self.member(key, self.value).fail(message);
    }

    pub fn expected<T>(&self, what: &str) -> Option<T> {
        self.fail(format!("must be {what}, but is {}", self.describe()));
        None
    }

    /// Returns the key and the value of a tagged object, which stands for something that JSON cannot carry.
    pub fn tag(&self) -> Option<(&'a str, &'a Value)> {
        let (key, value) = self.value.as_object().filter(|members| members.len() == 1)?.iter().next()?;
        ["$fn", "$bytes", "$bad"].contains(&key.as_str()).then_some((key, value))
    }

    fn is_undefined(&self) -> bool {
        self.tag().is_some_and(|(tag, what)| tag == "$bad" && what == "undefined")
    }

    /// Names only the kind of value, since the value itself may be a secret.
    fn describe(&self) -> &str {
        match (self.tag(), self.value) {
            (Some(("$fn", _)), _) => "a function",
            (Some(("$bytes", _)), _) => "bytes",
            (Some((_, what)), _) => what.as_str().unwrap_or("something else"),
            (None, Value::Null) => "null",
            (None, Value::Bool(true)) => "true",
            (None, Value::Bool(false)) => "false",
            (None, Value::Number(_)) => "a number",
            (None, Value::String(_)) => "a string",
            (None, Value::Array(_)) => "an array",
            (None, Value::Object(_)) => "an object",
        }
    }

    fn member(&self, key: &str, value: &'a Value) -> Field<'a> {
        Field { path: member_path(&self.path, key), value, ..*self }
    }

    /// Returns a field at the same path that holds another value.
    pub fn with_value<'b>(&'b self, value: &'b Value) -> Field<'b> {
        Field { path: self.path.clone(), value, definition: self.definition, issues: self.issues }
    }

    /// Returns what `read` gives, and whether it found no problem. Each problem names the item, if that has a name.
    pub fn read_item<T>(&self, read: impl FnOnce(&Self) -> Option<T>) -> (Option<T>, bool) {
        let before = self.issues.borrow().len();
        let item = read(self);
        let mut issues = self.issues.borrow_mut();
        if let Some(name) = self.value["name"].as_str().filter(|name| Name::parse(name).is_some()) {
            for issue in issues[before..].iter_mut().filter(|issue| !issue.path.ends_with(".name")) {
                issue.message.push_str(&format!(" (in \"{name}\")"));
            }
        }
        (item, issues.len() == before)
    }

    /// Reads a string that may be empty.
    pub fn string(&self) -> Option<&'a str> {
        let Some(text) = self.value.as_str() else { return self.expected("a string") };
        self.fail_if(text.contains('\0'), "must not hold a NUL character").map(|()| text)
    }

    /// Reads a string with more than white space in it.
    pub fn text(&self) -> Option<String> {
        let text = self.string()?;
        self.fail_if(text.trim().is_empty(), "must not be empty").map(|()| text.to_owned())
    }

    pub fn line(&self) -> Option<String> {
        let text = self.text()?;
        self.fail_if(text.contains(['\n', '\r']), "must be one line").map(|()| text)
    }

    pub fn name(&self, max: usize) -> Option<String> {
        let name = self.string()?;
        self.check_name(name, max).map(|()| name.to_owned())
    }

    pub fn check_name(&self, name: &str, max: usize) -> Option<()> {
        self.fail_if(name.is_empty(), "must not be empty")?;
        if Name::parse(name).is_none() {
            let hint = Some(slug(name, max)).filter(|slug| !slug.is_empty());
            let hint = hint.map(|slug| format!("; try \"{slug}\"")).unwrap_or_default();
            let rule = "must be lower-case letters, digits and hyphens, and not start with a hyphen";
            self.fail(format!("{} {rule}{hint}", quote(name)));
            return None;
        }
        self.fail_if(name.len() > max, format_args!("must have at most {max} characters, but has {}", name.len()))
    }

    /// Notes `message` and returns `None` if `is_wrong`.
    pub fn fail_if(&self, is_wrong: bool, message: impl Display) -> Option<()> {
        if is_wrong {
            self.fail(message.to_string());
        }
        (!is_wrong).then_some(())
    }

    pub fn flag(&self) -> Option<bool> {
        self.value.as_bool().or_else(|| self.expected("true or false"))
    }

    pub fn whole_number(&self, min: u64) -> Option<u64> {
        let what = format!("a whole number from {min} to {MAX_NUMBER}");
        let Value::Number(number) = self.value else { return self.expected(&what) };
        number.as_u64().filter(|number| (min..=MAX_NUMBER).contains(number)).or_else(|| {
            self.fail(format!("must be {what}, but is {number}"));
            None
        })
    }

    pub fn function(&self) -> Option<()> {
        if matches!(self.tag(), Some(("$fn", _))) { Some(()) } else { self.expected("a function") }
    }

    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        let names: Vec<String> = choices.iter().map(|(name, _)| quote(name)).collect();
        let Some(text) = self.value.as_str() else { return self.expected(&names.join(" or ")) };
        choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice).or_else(|| {
            self.fail(format!("must be {}, but is {}", names.join(" or "), quote(text)));
            None
        })
    }

    pub fn list<T>(&self, mut read: impl FnMut(Field<'a>) -> Option<T>) -> Option<Vec<T>> {
        let Some(items) = self.value.as_array() else { return self.expected("an array") };
        let item = |(index, value)| Field { path: format!("{}[{index}]", self.path), value, ..*self };
        Some(items.iter().enumerate().map(item).filter_map(&mut read).collect())
    }

    fn members(&self) -> Option<&'a Map<String, Value>> {
        self.value.as_object().filter(|_| self.tag().is_none()).or_else(|| self.expected("an object"))
    }

    /// Returns the members of an object whose keys the author chooses.
    pub fn entries(&self) -> Vec<(&'a str, Field<'a>)> {
        self.members().into_iter().flatten().map(|(key, value)| (key.as_str(), self.member(key, value))).collect()
    }

    /// Works like [`entries`](Self::entries), but leaves out the members that are set to `undefined`.
    pub fn defined_entries(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        self.entries().into_iter().filter(|(_, field)| !field.is_undefined())
    }

    /// Reads an object, and notes each key that is not among `known`.
    pub fn object(&self, known: &[&str]) -> Option<Object<'a>> {
        let members = self.members()?;
        for (key, value) in members.iter().filter(|(key, _)| !known.contains(&key.as_str())) {
            self.member(key, value).fail(format!("is not a known field{}", suggestion(key, known)));
        }
        Some(Object { field: self.clone(), members })
    }
}

impl<'a> Object<'a> {
    /// A field set to `undefined` is absent.
    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.members.get(key).map(|value| self.field.member(key, value)).filter(|field| !field.is_undefined())
    }

    pub fn optional<T>(&self, key: &str, read: impl FnOnce(&Field<'a>) -> Option<T>) -> Option<T> {
        read(&self.get(key)?)
    }

    pub fn or_default<T: Default>(&self, key: &str, read: impl FnOnce(&Field<'a>) -> Option<T>) -> T {
        self.optional(key, read).unwrap_or_default()
    }

    pub fn required<T: Default>(&self, key: &str, read: impl FnOnce(&Field<'a>) -> Option<T>) -> T {
        let field = self.get(key);
        if field.is_none() {
            self.field.fail_at(key, "is required");
        }
        field.as_ref().and_then(read).unwrap_or_default()
    }
}

/// Returns the path of an object's member, as an author would type it.
pub fn member_path(object: &str, key: &str) -> String {
    match (super::template::is_name(key) && key.len() <= MAX_NAME, object) {
        (true, "") => key.to_owned(),
        (true, _) => format!("{object}.{key}"),
        (false, _) => format!("{object}[{}]", quote(key)),
    }
}

/// Returns the nearest valid name. It is empty if `text` has no ASCII letter or digit.
pub fn slug(text: &str, max: usize) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut slug = words.join("-").to_ascii_lowercase();
    slug.truncate(max);
    slug.trim_end_matches('-').to_owned()
}

/// Quotes the text as a JavaScript string, cut short if it is long.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((cut, _)) => Value::from(format!("{}…", &text[..cut])).to_string(),
        None => Value::from(text).to_string(),
    }
}
