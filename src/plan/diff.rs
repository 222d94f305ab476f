//! Shows a change to one slot. The rest of the file is never shown, since a neighbour's entry may hold a secret.

use std::path::Path;

use serde_json::Value;
use similar::TextDiff;

use super::judge::SlotContext;
use super::open_file::{OpenFile, Write};
use super::task::TaskKind;
use super::verdict::Verdict;
use crate::claim::Ownership;
use crate::edit::{self, Format};
use crate::fs::paths;
use crate::fs::view::Node;
use crate::state::fingerprint::Fingerprint;
use crate::state::ledger::SlotRecord;
use crate::state::slot::{Content, Slot};
use crate::state::{fields, secrets};

const HIDDEN: &str = "(hidden)";
/// Past this, lines are matched roughly rather than well.
const DIFF_TIME: std::time::Duration = std::time::Duration::from_secs(1);

pub fn unified(context: &SlotContext, verdict: &Verdict, file: &OpenFile, root: &Path) -> Option<String> {
    let format = file.format;
    let merged = matches!(verdict.write, Some(Write::Merge { .. }));
    let before = context.found.content.as_ref().map(|content| match (content.value(), context.record) {
        (None, _) if !may_show(context, content) => format!("{HIDDEN}\n"),
        (Some(entry), Some(record)) if merged => {
            let ours = fields::select(entry, |pointer| record.fingerprint.fields.contains_key(pointer));
            show(context, &Content::Value(ours), context.record, format)
        }
        _ => show(context, content, context.record, format),
    });
    let after = written(context, verdict, format)?;

    let name = paths::from(root, context.path);
    let old = if file.before == Node::Absent { "/dev/null".into() } else { format!("a/{name}") };
    let new = if after.is_some() || format.is_some() { format!("b/{name}") } else { "/dev/null".into() };
    // An earlier version may have had as plain text what is now given as a secret.
    let hide_secrets = |text: String| context.secrets.values().fold(text, |text, secret| text.replace(secret, HIDDEN));
    let (before, after) = (hide_secrets(before.unwrap_or_default()), after.unwrap_or_default());
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&before, &after);
    let diff = diff.unified_diff().header(&old, &new).to_string();
    Some(if diff.is_empty() { format!("--- {old}\n+++ {new}\n") } else { diff })
}

/// A ledger or a link may name any file. So text that we did not write is shown only at a path that is being installed.
fn may_show(context: &SlotContext, found: &Content) -> bool {
    !matches!(found, Content::File(_))
        || match &context.task.kind {
            TaskKind::Claim(wanted) if !wanted.is_behind_link => true,
            TaskKind::UntrackedFile { .. } => true,
            _ => context.record.is_some_and(|record| record.fingerprint.matches(context.path, found)),
        }
}

/// Returns what the slot would hold, to show or to add by hand. It is `None` if nothing is written, and `Some(None)`
/// for a removal.
pub fn written(context: &SlotContext, verdict: &Verdict, format: Option<Format>) -> Option<Option<String>> {
    let record = verdict.record.as_ref();
    Some(match verdict.write.as_ref()? {
        Write::Put(content) | Write::Displace(content) | Write::Last(content) => {
            Some(show(context, content, record, format))
        }
        Write::Merge { entry, .. } => Some(show(context, &Content::Value(entry.clone()), record, format)),
        Write::Remove => None,
    })
}

fn show(context: &SlotContext, content: &Content, record: Option<&SlotRecord>, format: Option<Format>) -> String {
    match content {
        Content::File(file) => match std::str::from_utf8(&file.bytes) {
            Ok(text) => text.to_owned(),
            Err(_) => format!("({} bytes of binary data)\n", file.bytes.len()),
        },
        Content::Link(target) => format!("(a link to {})\n", target.display()),
        Content::Folder(entries) => format!("(a folder of {} entries)\n", entries.len()),
        Content::Block(source) => format!("{}\n", source.trim_end()),
        Content::Value(_) | Content::Excerpt(_) => {
            let value = content.value().map(|value| censor(context.path, value, record)).unwrap_or_default();
            let (at, value) = match &context.task.slot {
                Slot::Item { at, .. } => (at.as_slice(), Value::Array(vec![value])),
                Slot::Key { at } => (at.as_slice(), value),
                _ => (&[][..], value),
            };
            let document = at.iter().rev().fold(value, |inner, key| Value::from_iter([(key.clone(), inner)]));
            edit::print(format.unwrap_or(Format::Json), &document).unwrap_or_else(|_| format!("{document:#}\n"))
        }
    }
}

/// Only text that we wrote ourselves is shown, and our secrets as their references.
fn censor(path: &Path, value: &Value, record: Option<&SlotRecord>) -> Value {
    let Some(record) = record else { return hide(value) };
    if record.ownership != Ownership::Fields {
        let is_ours = record.fingerprint == Fingerprint::of(path, &Content::Value(value.clone()), record.ownership);
        return if is_ours { value.clone() } else { hide(value) };
    }
    let mut shown = hide(value);
    for (pointer, field) in fields::of(value).filter(|(pointer, _)| record.fingerprint.has_field(pointer, value)) {
        fields::set(&mut shown, &pointer, field.clone());
    }
    secrets::conceal(&shown, &record.secrets)
}

fn hide(value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), hide(member))).collect(),
        Value::Array(items) => items.iter().map(hide).collect(),
        Value::String(_) | Value::Number(_) => HIDDEN.into(),
        Value::Bool(_) | Value::Null => value.clone(),
    }
}
