//! Reads inputs and conditions, and checks where `${input:name}` may stand.

use serde_json::Value;

use crate::connector::check::{Field, MAX_NAME, quote};
use crate::connector::choices::INPUT_START;
use crate::connector::inputs::{Input, When};
use crate::connector::{suggestion, template};

pub fn inputs(map: &Field) -> Option<Vec<Input>> {
    Some(map.defined_entries().filter_map(|(name, field)| input(name, &field)).collect())
}

fn input(name: &str, field: &Field) -> Option<Input> {
    field.check_name(name, MAX_NAME);
    let object = field.object(&["description", "secret", "choices", "default", "required", "env", "when"])?;
    let choices = |list: &Field| {
        list.fail_if(list.value.as_array().is_some_and(Vec::is_empty), "must have at least one choice")?;
        list.list(|choice| choice.line())
    };
    let default = object.optional("default", |default| default.string().map(str::to_owned));
    let input = Input {
        name: name.to_owned(),
        description: object.required("description", Field::text),
        secret: object.or_default("secret", Field::flag),
        choices: object.or_default("choices", choices),
        required: object.optional("required", Field::flag).unwrap_or(default.is_none()),
        default,
        env: object.optional("env", variable),
        when: object.or_default("when", when),
    };
    let (misplaced, why): (&[&str], _) = match input.secret {
        true => (&["default", "choices"], "would put a secret into the definition; remove it"),
        false => (&["env"], "is for a secret alone; set `secret: true`, or remove it"),
    };
    misplaced.iter().filter_map(|key| object.get(key)).for_each(|field| field.fail(why));
    if let Some(objection) = input.default.as_ref().and_then(|default| input.objection(default)) {
        field.fail_at("default", objection);
    }
    field.fail_if(input.when.0.contains_key(name), "cannot be asked on a condition about itself");
    Some(input)
}

fn variable(field: &Field) -> Option<String> {
    let name = field.line()?;
    field
        .fail_if(!template::is_name(&name), "must be a variable's name, of letters, digits and underscores")
        .map(|()| name)
}

pub fn when(map: &Field) -> Option<When> {
    let declared = &map.definition["inputs"];
    let condition = |(name, field): (&str, Field)| {
        let Some(input) = declared.get(name) else {
            let names = Vec::from_iter(declared.as_object().into_iter().flatten().map(|(name, _)| name.as_str()));
            field.fail(format!("is not a declared input{}", suggestion(name, &names)));
            return None;
        };
        field.fail_if(input["secret"] == true, "is a secret, which no condition may test")?;
        let value = |field: Field| {
            let value = field.string()?;
            let choices = Vec::from_iter(input["choices"].as_array().into_iter().flatten().filter_map(Value::as_str));
            let message = format!("{} is not a choice of that input{}", quote(value), suggestion(value, &choices));
            field.fail_if(!choices.is_empty() && !choices.contains(&value), message).map(|()| value.to_owned())
        };
        Some((name.to_owned(), if field.value.is_array() { field.list(value)? } else { vec![value(field)?] }))
    };
    Some(When(map.entries().into_iter().filter_map(condition).collect()))
}

/// Returns each declared input that the field's text refers to, with where it does.
pub fn references<'a>(field: &Field<'a>) -> impl Iterator<Item = (usize, &'a str, &'a Value)> {
    let (text, declared) = (field.value.as_str().unwrap_or_default(), &field.definition["inputs"]);
    let starts = text.match_indices(INPUT_START).take_while(|_| declared.is_object());
    starts.filter_map(move |(at, _)| {
        let (name, _) = text[at + INPUT_START.len()..].split_once('}')?;
        Some((at, name, declared.get(name)?))
    })
}

/// Reads text outside a server, which is no place for a secret.
pub fn without_secret(field: &Field) -> Option<String> {
    if let Some((_, name, _)) = references(field).find(|(.., input)| input["secret"] == true) {
        field.fail(format!("holds the secret input \"{name}\", which may stand only in a server"));
    }
    field.text()
}
