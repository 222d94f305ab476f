//! Builds the payload that a host would send, for `simulate` and for doctor's probe.

use serde_json::{Map, Value, json};

use super::adapter::HookAdapter;

/// Returns what the host would send for an event with these fields, laid over `raw` if they hold one.
pub fn payload(adapter: &HookAdapter, mut fields: Map<String, Value>) -> Value {
    if let Some(tool) = fields.get("toolName").and_then(Value::as_str).map(str::to_owned) {
        fields["toolName"] = host_tool(adapter, &tool).into();
        if let Some(Value::Object(input)) = fields.get_mut("toolInput") {
            to_host_input(adapter, &tool, input);
        }
    }
    let mut payload = fields.shift_remove("raw").filter(Value::is_object).unwrap_or_else(|| json!({}));
    for (field, value) in fields {
        if let Some(pointer) = adapter.dialect.payload.get(&field).and_then(|pointers| pointers.first()) {
            put(&mut payload, pointer, value);
        }
    }
    payload
}

/// Returns the name under which the host's hooks see one of Claude Code's tools.
fn host_tool(adapter: &HookAdapter, tool: &str) -> String {
    let mut known = adapter.tool_names().names.into_iter().filter(|(_, ours)| ours.iter().any(|name| name == tool));
    let listed = adapter.host.tools.to_host(tool).into_iter().next();
    listed.or_else(|| known.next().map(|(theirs, _)| theirs)).unwrap_or_else(|| tool.to_owned())
}

/// Gives the keys of a tool's input the host's names. Where one of its tools stands for several, it adds the key that
/// says which.
fn to_host_input(adapter: &HookAdapter, tool: &str, input: &mut Map<String, Value>) {
    for (theirs, ours) in adapter.row.inputs.get(tool).into_iter().flatten() {
        if let Some(value) = input.shift_remove(ours) {
            input.insert(theirs.clone(), value);
        }
    }
    for split in adapter.row.split_tools.values() {
        if let Some((word, _)) = split.tools.iter().find(|(_, ours)| *ours == tool) {
            input.entry(&split.key).or_insert(word.clone().into());
        }
    }
}

/// Sets the value at a JSON pointer, and makes the containers on the way. The step `0` makes an array of one element.
pub fn put(mut at: &mut Value, pointer: &str, value: Value) {
    for step in pointer.split('/').skip(1) {
        at = if step == "0" {
            *at = json!([null]);
            &mut at[0]
        } else {
            if !at.is_object() {
                *at = json!({});
            }
            &mut at[step]
        };
    }
    *at = value;
}
