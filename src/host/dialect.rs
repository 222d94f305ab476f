//! A dialect says what a host sends to a command, and what it takes for an answer. Each is a file in `hosts/dialects/`.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::hook_event::HookEvent;

/// Each pair is a name and its JSON.
const DIALECTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/dialects.rs"));

static PARSED: [OnceLock<Dialect>; DIALECTS.len()] = [const { OnceLock::new() }; DIALECTS.len()];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dialect {
    /// This maps each field that a handler gets to JSON pointers into the payload. The first that leads to a value
    /// counts.
    pub payload: BTreeMap<String, Vec<String>>,
    /// This is what to print when there is nothing to say.
    #[serde(default)]
    pub silence: String,
    /// A denial is exit status 2 with the reason on stderr. Its form is then the plain string `<reason>`.
    #[serde(default)]
    pub denies_by_status: bool,
    /// The forms that a reply needs are merged into one object. A string that is exactly `<event>`, `<reason>`,
    /// `<context>` or `<input>` stands for that value.
    #[serde(default)]
    pub replies: BTreeMap<HookEvent, BTreeMap<Form, Value>>,
}

/// A form is one thing that a reply can say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// It runs the tool without the host's own prompt.
    Allow,
    /// It blocks a tool or a prompt, or refuses to stop.
    Deny,
    Ask,
    Context,
    /// It changes a tool's input, and leaves the host's own rules in force.
    Rewrite,
    /// It changes the input and allows the call, for a host that takes a new input only together with a decision.
    AllowRewrite,
    /// It changes the input and asks the user, for the same kind of host.
    AskRewrite,
}

impl Dialect {
    pub(super) fn by_name<'de, D: Deserializer<'de>>(name: D) -> Result<&'static Dialect, D::Error> {
        let name = String::deserialize(name)?;
        let index = DIALECTS.iter().position(|(known, _)| *known == name);
        let index = index.ok_or_else(|| D::Error::custom(format!("there is no hosts/dialects/{name}.toml")))?;
        Ok(PARSED[index].get_or_init(|| {
            serde_json::from_str(DIALECTS[index].1)
                .unwrap_or_else(|problem| panic!("hosts/dialects/{name}.toml: {problem}"))
        }))
    }

    pub(super) fn by_optional_name<'de, D: Deserializer<'de>>(name: D) -> Result<Option<&'static Dialect>, D::Error> {
        Dialect::by_name(name).map(Some)
    }
}
