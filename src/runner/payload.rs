//! A host's payload ⇄ the fields that a handler gets.

use agent_connector_launcher::input;
use serde_json::{Map, Value, json};

use super::adapter::HookAdapter;
use crate::code::Code;
use crate::error::Error;
use crate::hook_event::HookEvent;
use crate::host::Host;

const COMMON_FIELDS: [&str; 3] = ["sessionId", "cwd", "projectDir"];

fn own_fields(event: HookEvent) -> &'static [&'static str] {
    match event {
        HookEvent::SessionStart => &["source"],
        HookEvent::SessionEnd => &["reason"],
        HookEvent::UserPromptSubmit => &["prompt"],
        HookEvent::PreToolUse | HookEvent::PermissionRequest => &["toolName", "toolInput"],
        HookEvent::PostToolUse => &["toolName", "toolInput", "toolOutput"],
        HookEvent::PostToolUseFailure => &["toolName", "toolInput", "error"],
        HookEvent::Notification => &["message"],
        HookEvent::Stop => &["stopHookActive"],
        HookEvent::SubagentStart => &["agentType"],
        HookEvent::SubagentStop => &["agentType", "stopHookActive"],
        HookEvent::PreCompact => &["trigger"],
    }
}

pub struct Event {
    pub fields: Map<String, Value>,
    /// Every name of the tool, if the event has one. The first is `toolName`.
    pub tool_names: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    #[error("the host's input is not JSON ({0})")]
    NotJson(serde_json::Error),
    #[error("the host's input is not a JSON object")]
    NoObject,
    #[error("the host's input names no tool")]
    NoTool,
}

pub fn parse(text: &str) -> Result<Value, PayloadError> {
    match input::parse(text) {
        Ok(payload) if payload.is_object() => Ok(payload),
        Ok(_) => Err(PayloadError::NoObject),
        Err(error) => Err(PayloadError::NotJson(error)),
    }
}

/// Each field has the type that `types/handlers.d.ts` promises.
pub fn read(adapter: &HookAdapter, payload: &Value, servers: &[String]) -> Result<Event, PayloadError> {
    let mut fields = Map::new();
    for &field in COMMON_FIELDS.iter().chain(own_fields(adapter.event)) {
        let found = adapter.dialect.payload.get(field).and_then(|pointers| input::first(payload, pointers));
        let value = match (field, found) {
            ("toolInput", _) => tool_input(found).into(),
            ("stopHookActive", _) => found.is_some_and(|value| value == true || value.as_u64() > Some(0)).into(),
            (_, Some(Value::String(text))) => text.clone().into(),
            ("toolName", _) => return Err(PayloadError::NoTool),
            (_, Some(other)) => other.to_string().into(),
            ("prompt" | "toolOutput", None) => "".into(),
            (_, None) => continue,
        };
        fields.insert(field.to_owned(), value);
    }
    let tool = fields.get("toolName").and_then(Value::as_str);
    let tool_names = tool.map(|tool| adapter.tool_names().of(tool, servers)).unwrap_or_default();
    if let (Some(name), Some(Value::Object(input))) = (tool_names.first(), fields.get_mut("toolInput")) {
        *input = adapter.input_from_host(name, std::mem::take(input));
        fields["toolName"] = name.clone().into();
    }
    Ok(Event { fields, tool_names })
}

/// Some hosts send it as JSON text, and some tools take plain text.
fn tool_input(found: Option<&Value>) -> Map<String, Value> {
    let parsed = found.and_then(Value::as_str).and_then(|text| input::parse(text).ok()).filter(Value::is_object);
    match parsed.or_else(|| found.cloned()) {
        Some(Value::Object(input)) => input,
        Some(other) => Map::from_iter([("input".to_owned(), other)]),
        None => Map::new(),
    }
}

/// What the host would send for an event with these fields, laid over `raw` if they hold one.
pub fn sample(adapter: &HookAdapter, mut fields: Map<String, Value>) -> Value {
    let tool = fields.get("toolName").and_then(Value::as_str).map(str::to_owned);
    if let Some(tool) = tool {
        fields["toolName"] = adapter.host.tools.to_host(&tool).first().unwrap_or(&tool).clone().into();
        if let Some(Value::Object(input)) = fields.get_mut("toolInput") {
            *input = adapter.input_to_host(&tool, std::mem::take(input));
        }
    }
    let mut payload = fields.shift_remove("raw").filter(Value::is_object).unwrap_or_else(|| json!({}));
    for (field, value) in fields {
        if let Some(pointer) = adapter.dialect.payload.get(&field).and_then(|pointers| pointers.first()) {
            put(&mut payload, pointer.split('/').skip(1), value);
        }
    }
    payload
}

/// Returns what a status line's `render` gets. Its dialect names nested fields with dots: `model.id`.
pub fn statusline_fields(host: &Host, payload: &str) -> crate::error::Result<Value> {
    let invalid = |message| Error::call(Code::InvalidOption, message);
    let row = host.statusline.as_ref().ok_or_else(|| invalid(format!("{} has no status line.", host.name)))?;
    let raw = parse(payload).map_err(|error| invalid(error.to_string()))?;
    let mut fields = json!({});
    for (field, pointers) in &row.speaks.payload {
        if let Some(value) = input::first(&raw, pointers) {
            put(&mut fields, field.split('.'), value.clone());
        }
    }
    fields["raw"] = raw;
    Ok(fields)
}

fn put<'a>(mut at: &mut Value, steps: impl Iterator<Item = &'a str>, value: Value) {
    for step in steps {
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
