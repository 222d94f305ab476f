//! Inputs are what the user is asked at install. Their values fill `${input:name}` and choose among variants.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use super::check::quote;
use super::choices::INPUT_START;
use super::{Items, Memory, suggestion};
use crate::code::Code;
use crate::error::{Error, Result};

/// This maps the name of an input to a value.
pub type InputValues = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct Input {
    pub name: String,
    pub description: String,
    pub secret: bool,
    /// An empty list allows any text.
    pub choices: Vec<String>,
    pub default: Option<String>,
    pub required: bool,
    /// This variable supplies a secret.
    pub env: Option<String>,
    #[serde(skip)]
    pub when: When,
}

/// A condition holds if each named input has one of the values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct When(pub BTreeMap<String, Vec<String>>);

/// A variant is laid over the definition where its condition holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub when: When,
    pub items: Items,
}

impl When {
    pub fn holds(&self, values: &InputValues) -> bool {
        self.0.iter().all(|(name, wanted)| values.get(name).is_some_and(|value| wanted.contains(value)))
    }
}

impl Input {
    /// Returns the name as a variable has it: `API_KEY` for `api-key`.
    pub fn in_capitals(name: &str) -> String {
        name.to_ascii_uppercase().replace('-', "_")
    }

    /// Returns the text that stands for an input's value: `${input:api-key}` for `api-key`.
    pub fn placeholder(name: &str) -> String {
        format!("{INPUT_START}{name}}}")
    }

    /// Tells whether an install cannot go on without an answer.
    pub fn is_needed(&self) -> bool {
        self.required && self.default.is_none()
    }

    /// Returns the `NAME` of the `${secret:NAME}` that stands for a secret input.
    pub fn secret_name(&self) -> String {
        let start = if self.name.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
        self.env.clone().unwrap_or_else(|| format!("{start}{}", Input::in_capitals(&self.name)))
    }

    /// Returns why the input cannot have this value. A secret is never quoted.
    pub fn objection(&self, value: &str) -> Option<String> {
        if !self.choices.is_empty() && !self.choices.iter().any(|choice| choice == value) {
            let choices = Vec::from_iter(self.choices.iter().map(|choice| quote(choice)));
            return Some(format!("must be {}, but is {}", choices.join(" or "), quote(value)));
        }
        if value.contains(['\0', '\n', '\r']) {
            return Some("must be one line".to_owned());
        }
        let reserved = Memory::MARKERS.into_iter().chain(["${secret:"]).find(|text| value.contains(text));
        reserved.filter(|_| !self.secret).map(|text| format!("must not hold \"{text}\", which marks something of ours"))
    }
}

/// Refuses values that a caller has given for unknown inputs, or that their input cannot have.
pub fn check_given(inputs: &[Input], given: &InputValues) -> Result<()> {
    for (name, value) in given {
        let Some(input) = inputs.iter().find(|input| input.name == *name) else {
            let names = Vec::from_iter(inputs.iter().map(|input| input.name.as_str()));
            let message = format!("The connector has no input {}{}.", quote(name), suggestion(name, &names));
            return Err(Error::call(Code::InvalidOption, message));
        };
        if let Some(objection) = input.objection(value).filter(|_| !value.is_empty()) {
            return Err(Error::call(Code::InvalidOption, format!("The input \"{name}\" {objection}.")));
        }
    }
    Ok(())
}

/// Returns the answer, or else the default, of each input that is asked. No secret is among them.
pub fn values(inputs: &[Input], answers: &InputValues) -> InputValues {
    let mut values = InputValues::new();
    // A condition may name a later input, so this goes on until no input is added.
    loop {
        let is_due = |input: &&Input| !input.secret && !values.contains_key(&input.name) && input.when.holds(&values);
        let value =
            |input: &Input| Some((input.name.clone(), answers.get(&input.name).or(input.default.as_ref())?.clone()));
        let more: InputValues = inputs.iter().filter(is_due).filter_map(value).collect();
        if more.is_empty() {
            return values;
        }
        values.extend(more);
    }
}
