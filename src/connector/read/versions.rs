//! Reads a list of named items, and turns each item's `platforms` into its versions for those hosts.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value};

use super::by_host;
use crate::connector::Audience;
use crate::connector::audience::Listed;
use crate::connector::check::Field;
use crate::ids::HostId;

/// A reader is told whether it reads one host's version, which may have an `extra`.
pub type ReadItem<T> = fn(&Field, bool) -> Option<T>;

pub fn list<T: Listed + PartialEq>(list: &Field, read: ReadItem<T>) -> Option<Vec<T>> {
    let mut names = Names::default();
    let versions = list.list(|field| {
        let (item, is_valid) = field.read_item(|field| read(field, false));
        let item = item?;
        names.add(&field, "name", item.name());
        // A version would repeat each problem of its item.
        Some(if is_valid { versions(&field, item, read) } else { vec![item] })
    });
    Some(versions?.into_iter().flatten().collect())
}

/// This maps each name in a list to the path of the first item that has it.
#[derive(Default)]
pub struct Names(HashMap<String, String>);

impl Names {
    /// Notes a problem at `key` if an earlier item has the name.
    pub fn add(&mut self, field: &Field, key: &str, name: &str) {
        let first = self.0.entry(name.to_owned()).or_insert_with(|| field.path.clone());
        if *first != field.path && !name.is_empty() {
            field.fail_at(key, format!("\"{name}\" is a duplicate: {first} has that {key} already"));
        }
    }
}

fn versions<T: Listed + PartialEq>(field: &Field, mut usual: T, read: ReadItem<T>) -> Vec<T> {
    let Some((_, platforms)) = field.defined_entries().find(|(key, _)| *key == "platforms") else { return vec![usual] };
    let overrides = by_host(&platforms, |over| match over.value {
        Value::Bool(false) => Some(None),
        Value::Object(_) if over.tag().is_none() => read(&over.with_value(&laid_over(field, over)), true).map(Some),
        _ => over.expected("false or an object"),
    });
    let overrides = overrides.unwrap_or_default().into_iter().filter(|(_, version)| version.as_ref() != Some(&usual));

    // Hosts with equal versions may share a file.
    let (mut others, mut groups) = (BTreeSet::new(), Vec::<(T, BTreeSet<HostId>)>::new());
    for (host, version) in overrides {
        others.insert(host.clone());
        match (groups.iter().position(|(known, _)| Some(known) == version.as_ref()), version) {
            (Some(index), _) => drop(groups[index].1.insert(host)),
            (None, version) => groups.extend(version.map(|version| (version, [host].into()))),
        }
    }
    *usual.audience_mut() = Audience::Except(others);
    let for_hosts = |(mut version, hosts): (T, BTreeSet<HostId>)| {
        *version.audience_mut() = Audience::Only(hosts);
        version
    };
    [usual].into_iter().chain(groups.into_iter().map(for_hosts)).collect()
}

/// Each field of the override replaces the item's, but `extra` merges by key.
fn laid_over(item: &Field, over: &Field) -> Value {
    let mut fields: Map<String, Value> = item.value.as_object().cloned().unwrap_or_default();
    fields.shift_remove("platforms");
    for (key, field) in over.defined_entries() {
        match (key, fields.get_mut(key), field.value) {
            ("name" | "platforms", ..) => field.fail("cannot differ on one host; remove it"),
            ("extra", Some(Value::Object(usual)), Value::Object(more)) if !usual.contains_key("$bad") => {
                usual.extend(more.clone())
            }
            _ => drop(fields.insert(key.to_owned(), field.value.clone())),
        }
    }
    fields.into()
}
