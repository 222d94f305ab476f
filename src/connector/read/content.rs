//! Reads commands, skills, subagents and memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::file_name;
use crate::connector::check::{Field, MAX_NAME};
use crate::connector::paths::SkillFolder;
use crate::connector::{Command, Memory, Resource, Skill, Subagent, ToolPolicy};
use crate::fs::view::Bytes;

const MAX_EXTRA_DEPTH: usize = 32;

/// These are frontmatter keys, and the fields of a skill that stand for them.
const OWN_FRONTMATTER: [(&str, &str); 6] = [
    ("name", "name"),
    ("description", "description"),
    ("model", "model"),
    ("allowed-tools", "tools.allow"),
    ("disallowed-tools", "tools.deny"),
    ("disable-model-invocation", "disableModelInvocation"),
];

pub fn command(field: &Field) -> Option<Command> {
    let object = field.object(&["name", "prompt", "description", "argumentHint", "tools", "model"])?;
    Some(Command {
        name: object.required("name", |name| file_name(name, MAX_NAME)),
        prompt: object.required("prompt", Field::text),
        description: object.optional("description", unless_blank),
        argument_hint: object.optional("argumentHint", unless_blank),
        tools: object.or_default("tools", tool_policy),
        model: object.optional("model", Field::line),
    })
}

pub fn skill(field: &Field) -> Option<Skill> {
    let known = ["name", "description", "body", "resources", "tools", "model", "disableModelInvocation", "extra"];
    let object = field.object(&known)?;
    Some(Skill {
        name: object.required("name", |name| file_name(name, Skill::MAX_NAME)),
        description: object.required("description", skill_description),
        body: object.required("body", Field::text),
        resources: object.or_default("resources", resources),
        tools: object.or_default("tools", tool_policy),
        model: object.optional("model", Field::line),
        disable_model_invocation: object.or_default("disableModelInvocation", Field::flag),
        extra: object.or_default("extra", extra),
    })
}

pub fn subagent(field: &Field) -> Option<Subagent> {
    let object = field.object(&["name", "description", "prompt", "tools", "model", "readonly"])?;
    Some(Subagent {
        name: object.required("name", |name| file_name(name, MAX_NAME)),
        description: object.required("description", Field::text),
        prompt: object.required("prompt", Field::text),
        tools: object.or_default("tools", tool_policy),
        model: object.optional("model", Field::line),
        readonly: object.or_default("readonly", Field::flag),
    })
}

pub fn memory(field: &Field) -> Option<Memory> {
    let object = field.object(&["content", "name", "description"])?;
    let name = object.get("name").map(|name| file_name(&name, MAX_NAME).unwrap_or_default());
    Some(Memory {
        name: name.unwrap_or_else(|| "memory".to_owned()),
        content: object.required("content", memory_content),
        description: object.optional("description", unless_blank),
    })
}

fn unless_blank(field: &Field) -> Option<String> {
    field.string().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

fn tool_policy(field: &Field) -> Option<ToolPolicy> {
    if field.value.is_array() {
        return field.expected("an object such as { allow: [\"Read\"] }");
    }
    let object = field.object(&["allow", "deny"])?;
    let names = |list: &Field| list.list(|name| name.line());
    Some(ToolPolicy { allow: object.optional("allow", names), deny: object.or_default("deny", names) })
}

fn skill_description(field: &Field) -> Option<String> {
    let text = field.text()?;
    let length = text.chars().count();
    let message = format!("must have at most 1,024 characters, but has {length}");
    field.unless(length > Skill::MAX_DESCRIPTION, &message).map(|()| text)
}

fn memory_content(field: &Field) -> Option<String> {
    let text = field.text()?;
    let size = text.len();
    let too_long = format!("must have at most 16 KiB (16,384 bytes), but has {size}; move the details into a skill");
    field.unless(size > Memory::MAX_BYTES, &too_long);
    for marker in Memory::MARKERS {
        field.unless(text.contains(marker), &format!("must not hold \"{marker}\", which marks a managed block"));
    }
    Some(text)
}

fn resources(map: &Field) -> Option<BTreeMap<String, Resource>> {
    let mut folder = SkillFolder::default();
    let entry = |(key, field): (&str, Field)| {
        let path = folder.add(key).map_err(|why| map.fail(format!("the key {} {why}", super::quote(key)))).ok();
        path.zip(resource(&field))
    };
    Some(map.entries().into_iter().filter_map(entry).collect())
}

fn resource(field: &Field) -> Option<Resource> {
    if !field.value.is_object() || field.tag().is_some() {
        return Some(Resource { bytes: bytes(field)?, executable: false, private: false });
    }
    let object = field.object(&["content", "executable"])?;
    Some(Resource {
        private: false,
        bytes: object.required("content", bytes),
        executable: object.or_default("executable", Field::flag),
    })
}

fn bytes(field: &Field) -> Option<Bytes> {
    let bytes = match (field.value, field.tag()) {
        (Value::String(text), _) => Some(text.as_bytes().to_vec().into()),
        (_, Some(("$bytes", Value::String(base64)))) => BASE64_STANDARD.decode(base64).ok().map(Arc::from),
        _ => None,
    };
    bytes.or_else(|| field.expected("a string or a Uint8Array"))
}

fn extra(map: &Field) -> Option<Map<String, Value>> {
    for (key, own) in OWN_FRONTMATTER {
        if map.value.get(key).is_some() {
            map.fail_at(key, format!("has a field of its own; set the skill's `{own}` instead"));
        }
    }
    Some(plain_members(map, 1))
}

fn plain_members(map: &Field, depth: usize) -> Map<String, Value> {
    let member = |(key, field): (&str, Field)| {
        field.unless(key.is_empty() || key.contains('\0'), "must have a key that is not empty and holds no NUL");
        Some((key.to_owned(), plain(&field, depth)?))
    };
    map.entries().into_iter().filter(|(_, field)| !field.is_undefined()).filter_map(member).collect()
}

/// Reads a value that frontmatter can hold.
fn plain(field: &Field, depth: usize) -> Option<Value> {
    field.unless(depth > MAX_EXTRA_DEPTH, "is nested more than 32 levels deep, the limit for frontmatter")?;
    match field.value {
        _ if field.tag().is_some() => field.expected("a string, number, boolean, null, array or plain object"),
        Value::String(_) => field.string().map(Value::from),
        Value::Array(_) => field.list(|item| plain(&item, depth + 1)).map(Value::Array),
        Value::Object(_) => Some(Value::Object(plain_members(field, depth + 1))),
        scalar => Some(scalar.clone()),
    }
}
