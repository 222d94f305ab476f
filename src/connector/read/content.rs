//! Reads commands, skills, subagents and memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::file_name;
use super::inputs::without_secret;
use crate::connector::check::{Field, MAX_NAME, Object, quote};
use crate::connector::paths::{self, SkillFolder};
use crate::connector::permissions::objection;
use crate::connector::{
    Audience, Command, Decision, Enforce, Memory, Permissions, PromptSyntax, ResourceFile, Skill, Subagent, ToolPolicy,
    globs,
};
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

/// Only a version for one host may have an `extra`, and only the item itself `platforms`.
fn fields<'a>(field: &Field<'a>, own: &[&str], is_version: bool) -> Option<Object<'a>> {
    field.object(&[own, &[if is_version { "extra" } else { "platforms" }]].concat())
}

pub fn command(field: &Field, is_version: bool) -> Option<Command> {
    let known = [
        "name",
        "prompt",
        "description",
        "argumentHint",
        "tools",
        "model",
        "disableModelInvocation",
        "syntax",
        "enforce",
    ];
    let object = fields(field, &known, is_version)?;
    Some(Command {
        name: object.required("name", |name| file_name(name, MAX_NAME)),
        prompt: object.required("prompt", without_secret),
        disable_model_invocation: object.or_default("disableModelInvocation", Field::flag),
        syntax: object.or_default("syntax", syntax),
        enforce: enforce_of(&object),
        audience: Audience::default(),
        extra: object.or_default("extra", plain_object),
        description: object.optional("description", unless_blank),
        argument_hint: object.optional("argumentHint", unless_blank),
        tools: object.or_default("tools", tool_policy),
        model: object.optional("model", Field::line),
    })
}

pub fn skill(field: &Field, is_version: bool) -> Option<Skill> {
    let known = [
        "name",
        "description",
        "body",
        "resources",
        "tools",
        "model",
        "disableModelInvocation",
        "extra",
        "syntax",
        "enforce",
    ];
    let object = fields(field, &known, is_version)?;
    Some(Skill {
        name: object.required("name", |name| file_name(name, Skill::MAX_NAME)),
        description: object.required("description", skill_description),
        body: object.required("body", without_secret),
        syntax: object.or_default("syntax", syntax),
        enforce: enforce_of(&object),
        audience: Audience::default(),
        resources: object.or_default("resources", resources),
        original: None,
        tools: object.or_default("tools", tool_policy),
        model: object.optional("model", Field::line),
        disable_model_invocation: object.or_default("disableModelInvocation", Field::flag),
        extra: object.or_default("extra", skill_extra),
    })
}

pub fn subagent(field: &Field, is_version: bool) -> Option<Subagent> {
    let object =
        fields(field, &["name", "description", "prompt", "tools", "model", "readonly", "enforce"], is_version)?;
    Some(Subagent {
        name: object.required("name", |name| file_name(name, MAX_NAME)),
        description: object.required("description", without_secret),
        prompt: object.required("prompt", without_secret),
        enforce: enforce_of(&object),
        audience: Audience::default(),
        extra: object.or_default("extra", plain_object),
        tools: object.or_default("tools", tool_policy),
        model: object.optional("model", Field::line),
        readonly: object.or_default("readonly", Field::flag),
    })
}

pub fn memory(field: &Field, is_version: bool) -> Option<Memory> {
    let object = fields(field, &["content", "name", "description", "paths", "dir"], is_version)?;
    if object.get("paths").is_some() && object.get("dir").is_some() {
        field.fail("has both `paths` and `dir`; keep one, and put the folder into the globs if need be");
    }
    let name = object.get("name").map(|name| file_name(&name, MAX_NAME).unwrap_or_default());
    Some(Memory {
        name: name.unwrap_or_else(|| "memory".to_owned()),
        content: object.required("content", memory_content),
        paths: object.or_default("paths", glob_list),
        dir: object.optional("dir", folder),
        audience: Audience::default(),
        extra: object.or_default("extra", plain_object),
        description: object.optional("description", unless_blank),
    })
}

fn glob_list(list: &Field) -> Option<Vec<String>> {
    list.fail_if(
        list.value.as_array().is_some_and(Vec::is_empty),
        "must have at least one glob; leave it out for text that always loads",
    )?;
    list.list(|field| {
        let text = field.string()?;
        globs::anchored(text).map_err(|why| field.fail(format!("{} is no glob, since {why}", quote(text)))).ok()
    })
}

/// Returns `None` for the top of the project, since text for that folder is for every file.
fn folder(field: &Field) -> Option<String> {
    let text = Some(field.line()?).filter(|text| ![".", "./"].contains(&&**text))?;
    let path = text.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(&text);
    paths::relative(path, "the project").map_err(|why| field.fail(why.to_string())).ok()
}

pub fn permissions(field: &Field) -> Option<Permissions> {
    let (object, mut permissions) = (field.object(&Decision::ALL.map(Decision::key))?, Permissions::default());
    let rule = |field: Field| {
        let text = field.text()?.trim().to_owned();
        let why = objection(&text).inspect(|why| field.fail(format!("{} is no rule, since {why}", quote(&text))));
        why.is_none().then_some(text)
    };
    for decision in Decision::ALL {
        object.or_default(decision.key(), |list| list.list(rule)).iter().for_each(|it| permissions.add(decision, it));
    }
    Some(permissions)
}

fn unless_blank(field: &Field) -> Option<String> {
    field.string().filter(|text| !text.trim().is_empty()).and_then(|_| without_secret(field))
}

fn syntax(field: &Field) -> Option<PromptSyntax> {
    field.one_of(&[("portable", PromptSyntax::Portable), ("claude-code", PromptSyntax::ClaudeCode)])
}

pub fn enforce(field: &Field) -> Option<Enforce> {
    field.one_of(&[("strict", Enforce::Strict), ("best-effort", Enforce::BestEffort)])
}

/// The definition's own `enforce` is the default.
fn enforce_of(item: &Object) -> Enforce {
    let usual = if item.field.definition["enforce"] == "best-effort" { Enforce::BestEffort } else { Enforce::Strict };
    item.optional("enforce", enforce).unwrap_or(usual)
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
    let text = without_secret(field)?;
    let length = text.chars().count();
    let message = format_args!("must have at most 1,024 characters, but has {length}");
    field.fail_if(length > Skill::MAX_DESCRIPTION, message).map(|()| text)
}

fn memory_content(field: &Field) -> Option<String> {
    let text = without_secret(field)?;
    let size = text.len();
    let too_long =
        format_args!("must have at most 16 KiB (16,384 bytes), but has {size}; move the details into a skill");
    field.fail_if(size > Memory::MAX_BYTES, too_long);
    for marker in Memory::MARKERS {
        field.fail_if(text.contains(marker), format_args!("must not hold \"{marker}\", which marks a managed block"));
    }
    Some(text)
}

fn resources(map: &Field) -> Option<BTreeMap<String, ResourceFile>> {
    let mut folder = SkillFolder::default();
    let entry = |(key, field): (&str, Field)| {
        let path = folder.add(key).map_err(|why| map.fail(format!("the key {} {why}", quote(key)))).ok();
        path.zip(resource(&field))
    };
    Some(map.entries().into_iter().filter_map(entry).collect())
}

fn resource(field: &Field) -> Option<ResourceFile> {
    if !field.value.is_object() || field.tag().is_some() {
        return Some(ResourceFile { bytes: bytes(field)?, executable: false, private: false });
    }
    let object = field.object(&["content", "executable"])?;
    Some(ResourceFile {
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

fn skill_extra(map: &Field) -> Option<Map<String, Value>> {
    for (key, own) in OWN_FRONTMATTER {
        if map.value.get(key).is_some() {
            map.fail_at(key, format!("has a field of its own; set the skill's `{own}` instead"));
        }
    }
    plain_object(map)
}

pub fn plain_object(map: &Field) -> Option<Map<String, Value>> {
    Some(plain_members(map, 1))
}

fn plain_members(map: &Field, depth: usize) -> Map<String, Value> {
    let member = |(key, field): (&str, Field)| {
        field.fail_if(key.is_empty() || key.contains('\0'), "must have a key that is not empty and holds no NUL");
        Some((key.to_owned(), plain(&field, depth)?))
    };
    map.defined_entries().filter_map(member).collect()
}

/// Reads a value that frontmatter can hold.
fn plain(field: &Field, depth: usize) -> Option<Value> {
    field.fail_if(depth > MAX_EXTRA_DEPTH, "is nested more than 32 levels deep, the limit for frontmatter")?;
    match field.value {
        _ if field.tag().is_some() => field.expected("a string, number, boolean, null, array or plain object"),
        Value::String(_) => field.string().map(Value::from),
        Value::Array(_) => field.list(|item| plain(&item, depth + 1)).map(Value::Array),
        Value::Object(_) => Some(Value::Object(plain_members(field, depth + 1))),
        scalar => Some(scalar.clone()),
    }
}
