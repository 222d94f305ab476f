//! Treats a server's entry as a set of fields. Each member of a nested map, such as `env`, is a field of its own.

use serde_json::{Map, Value};

/// Returns every field with its JSON pointer.
pub fn of(entry: &Value) -> impl Iterator<Item = (String, &Value)> {
    let mut fields = Vec::new();
    collect(entry, String::new(), &mut fields);
    fields.into_iter()
}

fn collect<'a>(value: &'a Value, pointer: String, fields: &mut Vec<(String, &'a Value)>) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                collect(member, format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), fields);
            }
        }
        _ => fields.push((pointer, value)),
    }
}

pub fn keys(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}

/// Sets one field, making the maps on the way to it.
pub fn set(entry: &mut Value, pointer: &str, value: Value) {
    let mut place = entry;
    for key in keys(pointer) {
        if !place.is_object() {
            *place = Value::Object(Map::new());
        }
        place = &mut place[key];
    }
    *place = value;
}

/// Returns an entry with only the fields that `keep` accepts.
pub fn select(entry: &Value, keep: impl Fn(&str) -> bool) -> Value {
    let mut selected = Value::Object(Map::new());
    for (pointer, value) in of(entry).filter(|(pointer, _)| keep(pointer)) {
        set(&mut selected, &pointer, value.clone());
    }
    selected
}

/// Returns `base` with the fields of `over`.
pub fn overlay(mut base: Value, over: &Value) -> Value {
    of(over).for_each(|(pointer, value)| set(&mut base, &pointer, value.clone()));
    base
}

/// Returns the fields of both, unless they disagree on one.
pub fn union(first: &Value, second: &Value) -> Option<Value> {
    let agree = of(second).all(|(pointer, value)| first.pointer(&pointer).is_none_or(|other| other == value));
    agree.then(|| overlay(first.clone(), second))
}
