//! Places entries of the `decision-map` dialect among the user's. There, the last entry that fits a call holds.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::rule::may_meet;
use super::{Placement, noun, subject};
use crate::claim::{Claim, Desired, Ownership};
use crate::code::Code;
use crate::connector::Decision;
use crate::report::Change;

/// This is one decision in the file, or one that is to go there.
struct Entry {
    keys: Vec<String>,
    decision: Decision,
}

impl Entry {
    fn may_overlap(&self, other: &Entry) -> bool {
        let pattern = |entry: &Entry| entry.keys.get(1).map_or("*".to_owned(), String::clone);
        let names_meet = self.keys[0] == other.keys[0]
            || [self, other].iter().any(|it| it.keys[0].contains('*')) && may_meet(&self.keys[0], &other.keys[0]);
        names_meet && may_meet(&pattern(self), &pattern(other))
    }

    /// Tells whether this entry would undo some of a stricter one that comes before it.
    fn would_weaken(&self, other: &Entry) -> bool {
        // A question about every call is the user's default, which an approval is there to narrow.
        let is_default = other.decision == Decision::Ask && other.keys.get(1).is_none_or(|it| it == "*");
        other.decision > self.decision && other.keys != self.keys && !is_default && other.may_overlap(self)
    }

    fn label(&self) -> String {
        self.keys.join(": ")
    }
}

/// Returns the decisions in a file's map, in the order in which the host goes through them.
fn entries_in(tools: &Map<String, Value>) -> Vec<Entry> {
    let entry = |keys: &[&String], value: &Value| {
        Some(Entry { keys: keys.iter().copied().cloned().collect(), decision: Decision::named(value.as_str()?)? })
    };
    let of_tool = |(tool, value): (&String, &Value)| match value.as_object() {
        Some(patterns) => patterns.iter().filter_map(|(pattern, value)| entry(&[tool, pattern], value)).collect(),
        None => Vec::from_iter(entry(&[tool], value)),
    };
    tools.iter().flat_map(of_tool).collect()
}

/// Returns the entries to write, the approvals first. Of several with the same keys, only the strictest is kept.
fn wanted_entries(wanted: &[(Decision, Value)]) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for (decision, keys) in wanted {
        let keys: Vec<String> =
            keys.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect();
        if entries.iter().all(|stricter| stricter.keys != keys) {
            entries.push(Entry { keys, decision: *decision });
        }
    }
    entries.sort_by_key(|entry| entry.decision);
    entries
}

/// Returns the key that holds a single decision, where the entry needs a map. `root` leads to the `rules`.
fn key_with_one_word<'a>(rules: &Value, root: &'a [String], entry: &'a Entry) -> Option<&'a String> {
    if !rules.is_object() {
        return Some(&root[0]);
    }
    (entry.keys.len() > 1 && rules[&entry.keys[0]].is_string()).then_some(&entry.keys[0])
}

/// Returns where the entry lands when it is appended. A pattern joins its tool's map, wherever that stands.
fn appended_position(rules: &Value, present: &[Entry], entry: &Entry) -> usize {
    let tools = rules.as_object().into_iter().flat_map(Map::keys);
    let later_tools = Vec::from_iter(tools.skip_while(|key| **key != entry.keys[0]).skip(1));
    let is_behind = |other: &Entry| entry.keys.len() > 1 && later_tools.contains(&&other.keys[0]);
    present.iter().position(is_behind).unwrap_or(present.len())
}

/// Ours go in behind the user's, the approvals first. One that would then beat a stricter rule of the user's stays out.
pub fn claims(
    place: &Placement,
    wanted: &[(Decision, Value)],
    own_keys: &BTreeSet<(PathBuf, Vec<String>)>,
    warnings: &mut Vec<Change>,
) -> Vec<Claim> {
    let Placement { host, row, path, view, .. } = place;
    let (rules, real) = (place.rules_in(path).unwrap_or(json!({})), view.real_path(path));
    let at = |entry: &Entry| [&row.root[..], &entry.keys].concat();
    let is_users = |entry: &Entry| !own_keys.contains(&(real.clone(), at(entry)));
    let mut present = rules.as_object().map(entries_in).unwrap_or_default();
    let (mut claims, mut claimed_keys) = (Vec::new(), Vec::new());
    for entry in wanted_entries(wanted) {
        let (kind, label, name) = (noun(entry.decision), entry.label(), &host.name);
        let mut warn = |code, detail: String| warnings.push(Change::warn(code, subject(host, &label), detail).at(path));
        if let Some(key) = key_with_one_word(&rules, &row.root, &entry) {
            let detail = format!(
                "{name} does NOT get the {kind} \"{label}\", since `{key}` holds one word; write it as {{ \"*\": <that word> }}, and install again."
            );
            warn(Code::Unsupported, detail);
            continue;
        }

        let position = present.iter().position(|other| other.keys == entry.keys);
        let (earlier, later) = present.split_at(position.map_or(present.len(), |at| at + 1));
        let beaten = earlier.iter().find(|other| entry.would_weaken(other) && is_users(other));
        if let Some(other) = beaten.filter(|_| position.is_none_or(|at| !is_users(&present[at]))) {
            let other = other.label();
            let detail =
                format!("Left out the {kind} \"{label}\", since in {name} it would beat your own \"{other}\".");
            warn(Code::HeldBack, detail);
            continue;
        }

        let is_weaker = |other: &&Entry| other.decision < entry.decision && other.may_overlap(&entry);
        let moves_last =
            later.iter().filter(is_weaker).any(|other| !is_users(other) || claimed_keys.contains(&other.keys));
        let new_position = appended_position(&rules, &present, &entry);
        let behind = if position.is_some() && !moves_last { later } else { &present[new_position..] };
        if let Some(other) = behind.iter().find(is_weaker).map(Entry::label) {
            let detail = format!(
                "In {name}, your \"{other}\" comes after the {kind} \"{label}\" and beats it; move it further up."
            );
            warn(Code::Inactive, detail);
        }
        let value = json!(entry.decision.key());
        let desired = Desired::Key { format: place.format(), at: at(&entry), value, ownership: Ownership::Whole };
        claims.push(Claim { moves_last, ..Claim::new(path, desired, subject(host, &label)) });
        claimed_keys.push(entry.keys.clone());

        // Later entries are held against the file as this one leaves it.
        match position {
            Some(at) if !moves_last => present[at].decision = entry.decision,
            Some(at) => {
                present.insert(new_position, entry);
                present.remove(at);
            }
            None => present.insert(new_position, entry),
        }
    }
    claims
}
