//! Admits what was found into a definition. Each item gets a valid name of its own and passes the same validation as an
//! author's, or is left out.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::{FoundItem, HostReader, credentials};
use crate::code::Code;
use crate::connector::{self, CheckedItem, Command, Memory, Server, Size, Skill, Subagent, ToolPolicy, paths};
use crate::error::{Diagnostic, Error, Issue};
use crate::ids::Name;
use crate::surface::Surface;

pub trait Item: CheckedItem + Serialize + PartialEq {
    fn set_name(&mut self, _name: &str) {}

    fn tools(&mut self) -> Option<&mut ToolPolicy> {
        None
    }
}

impl Item for Server {}

impl Item for Memory {
    fn set_name(&mut self, name: &str) {
        name.clone_into(&mut self.name);
    }
}

macro_rules! item_with_tools {
    ($($kind:ty),*) => {$(
        impl Item for $kind {
            fn set_name(&mut self, name: &str) {
                name.clone_into(&mut self.name);
            }

            fn tools(&mut self) -> Option<&mut ToolPolicy> {
                Some(&mut self.tools)
            }
        }
    )*};
}
item_with_tools!(Command, Skill, Subagent);

pub struct Admission<'r, 'a> {
    reader: &'r mut HostReader<'a>,
    size: Size,
    /// This maps the host's name for a server to ours. Tool policies that name the server change with it.
    renamed_servers: BTreeMap<String, String>,
}

impl<'r, 'a> Admission<'r, 'a> {
    pub fn new(reader: &'r mut HostReader<'a>) -> Admission<'r, 'a> {
        Admission { reader, size: Size::default(), renamed_servers: BTreeMap::new() }
    }

    pub fn servers(&mut self, found: Vec<FoundItem<Server>>) -> BTreeMap<String, Server> {
        self.named_servers(found).into_iter().map(|(name, found)| (name, found.item)).collect()
    }

    pub fn named_servers(&mut self, found: Vec<FoundItem<Server>>) -> Vec<(String, FoundItem<Server>)> {
        let admitted = self.admit(found);
        self.renamed_servers = admitted.iter().map(|(name, found)| (found.name.clone(), name.clone())).collect();
        admitted
    }

    pub fn items<T: Item>(&mut self, found: Vec<FoundItem<T>>) -> Vec<T> {
        self.admit(found).into_iter().map(|(_, found)| found.item).collect()
    }

    /// Returns each item with its name in the definition.
    pub fn admit<T: Item>(&mut self, found: Vec<FoundItem<T>>) -> Vec<(String, FoundItem<T>)> {
        // Instruction files of one name all load. Of any other items of one name, the first hides the rest.
        let found = if T::SURFACE == Surface::Memory { found } else { self.first_of_each_name(found) };
        let reserved: BTreeSet<String> = found.iter().map(|found| found.name.clone()).collect();
        let mut taken = BTreeSet::new();
        let mut admitted = Vec::new();
        for mut found in found {
            let max = if T::SURFACE == Surface::Skills { Skill::MAX_NAME } else { connector::MAX_NAME };
            let is_free = |name: &String| !taken.contains(name) && (*name == found.name || !reserved.contains(name));
            let name = candidates(&found.name, max).find(is_free).unwrap_or_default();
            found.item.set_name(&name);
            if let Some(tools) = found.item.tools() {
                self.follow_renames(tools);
            }
            if let Err(problem) = self.check(&name, &found) {
                self.reader.warnings.push(problem);
                continue;
            }
            if name != found.name && T::SURFACE != Surface::Memory {
                self.reader.warn(&found.path, format!("\"{}\" is renamed \"{name}\" to be a valid name", found.name));
            }
            taken.insert(name.clone());
            admitted.push((name, found));
        }
        admitted
    }

    fn first_of_each_name<T: Item>(&mut self, found: Vec<FoundItem<T>>) -> Vec<FoundItem<T>> {
        let mut kept: Vec<FoundItem<T>> = Vec::new();
        let mut positions = BTreeMap::new();
        for found in found {
            let position = *positions.entry(found.name.clone()).or_insert(kept.len());
            match kept.get(position) {
                None => kept.push(found),
                Some(first) if first.item == found.item => {}
                Some(first) => {
                    let first = first.path.display();
                    self.reader.warn(
                        &found.path,
                        format!("\"{}\" is left out, since {first} has another of that name", found.name),
                    );
                }
            }
        }
        kept
    }

    fn follow_renames(&self, tools: &mut ToolPolicy) {
        for rule in tools.allow.iter_mut().flatten().chain(&mut tools.deny) {
            let Some(rest) = rule.strip_prefix("mcp__") else { continue };
            let (server, tool) = rest.split_at(rest.find("__").unwrap_or(rest.len()));
            if let Some(name) = self.renamed_servers.get(server) {
                *rule = format!("mcp__{name}{tool}");
            }
        }
    }

    fn check<T: Item>(&mut self, name: &str, found: &FoundItem<T>) -> Result<(), Diagnostic> {
        let left_out = |why: String| {
            Diagnostic::in_file(Code::Lossy, &found.path, format!("\"{}\" is left out, since {why}", found.name))
        };
        let wire = json!(found.item);
        if let Err(Error::Config(issues)) = T::from_json(&wire) {
            let cause = |Issue { path, message }: &Issue| {
                if path == "config" { format!("it {message}") } else { format!("`{path}` {message}") }
            };
            return Err(left_out(Vec::from_iter(issues.iter().map(cause)).join(", and ")));
        }
        let size = self.size + Size::of_item(T::SURFACE, &wire);
        size.check().map_err(|limit| left_out(format!("with it the definition {limit}")))?;
        self.size = size;
        if !self.reader.is_source && has_token(&wire) {
            self.reader.warn(
                &found.path,
                format!("\"{name}\" seems to hold a credential in its text; check before sharing it"),
            );
        }
        Ok(())
    }
}

fn has_token(value: &Value) -> bool {
    match value {
        Value::String(text) => credentials::has_token(text),
        Value::Array(items) => items.iter().any(has_token),
        Value::Object(members) => members.iter().any(|(key, member)| key != "$bytes" && has_token(member)),
        _ => false,
    }
}

/// Returns valid names, the nearest first.
fn candidates(name: &str, max: usize) -> impl Iterator<Item = String> {
    let is_valid = Name::parse(name).is_some() && name.len() <= max;
    let mut nearest = if is_valid { name.to_owned() } else { connector::slug(name, max) };
    if nearest.is_empty() {
        nearest = "unnamed".to_owned();
    }
    let stem = connector::slug(&nearest, max - 6);
    let numbered = (2..).map(move |number| format!("{stem}-{number}"));
    [nearest].into_iter().filter(|name| !paths::is_device(name)).chain(numbered)
}
