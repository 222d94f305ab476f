//! Finds the server entries in a host's files, and reads them as servers that hold no credentials.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::credentials::Scrubber;
use super::server_entry::EntryReader;
use super::{FoundItem, HostReader, fields};
use crate::connector::Server;
use crate::edit;
use crate::host::{Mcp, Switch};
use crate::state::secrets;

impl HostReader<'_> {
    /// Returns the servers in the host's order, under its names, with references in place of credentials.
    pub fn servers(&mut self) -> Vec<FoundItem<Server>> {
        let Some(row) = &self.host.mcp else { return Vec::new() };
        let mut scrubber = Scrubber::new(&self.secrets);
        let mut servers = Vec::new();
        for path in self.server_files() {
            let Some(document) = self.document(&path, row.format) else { continue };
            for (name, entry) in self.server_entries(&path, row, &document) {
                let entry = self.conceal(&path, &name, entry);
                let Some(mut item) = self.server(row, &path, &name, entry) else { continue };
                if row.switches.iter().any(|switch| self.is_switched_off(switch, row, &document, &name)) {
                    item.enabled = Some(false);
                }
                for variable in scrubber.scrub(&name, &mut item) {
                    let what = "held what looks like a credential, which is left behind";
                    self.warn_of(&path, &name, format!("\"{name}\" {what}; set the variable {variable} to it"));
                }
                servers.push(FoundItem { name, path: path.clone(), item });
            }
        }
        servers
    }

    pub(super) fn server_files(&self) -> Vec<PathBuf> {
        let Some(row) = &self.host.mcp else { return Vec::new() };
        let files = self.files_in(&row.places).into_iter();
        files.filter(|file| self.view.exists(file)).take(if row.first_only { 1 } else { usize::MAX }).collect()
    }

    /// Reads one entry, wherever it stands.
    pub(super) fn server(&mut self, row: &Mcp, path: &Path, name: &str, entry: Value) -> Option<Server> {
        let mut reader = EntryReader::new(row);
        let Some(server) = reader.server(name, entry) else {
            let problem = format!("the server \"{name}\" has no command or URL that can be read, so it is left out");
            self.warn_of(path, name, problem);
            return None;
        };
        if reader.is_live {
            let host = &self.host.name;
            self.warn_of(
                path,
                name,
                format!("\"{name}\" holds text that {host} expands and other hosts may not; check it"),
            );
        }
        Some(Server { extra: self.keep_rest(path, name, reader.rest), ..server })
    }

    fn is_switched_off(&self, switch: &Switch, row: &Mcp, own_file: &Value, name: &str) -> bool {
        let says_so = |document: &Value| switch.is_off_in(document, name);
        let files = self.host.resolve_all(&switch.files, self.env, self.view);
        let mut documents = files.iter().filter_map(|file| edit::read(row.format, &self.view.text(file)?).ok());
        if switch.files.is_empty() { says_so(own_file) } else { documents.any(|document| says_so(&document)) }
    }

    pub(super) fn server_entries(&mut self, path: &Path, row: &Mcp, document: &Value) -> Vec<(String, Value)> {
        let named = |entry: &Value| Some((fields::text(entry.get(row.name_key.as_ref()?)?)?, entry.clone()));
        let (entries, total): (Vec<_>, usize) = match edit::value_at(document, row.root_at(self.env, self.view)) {
            None | Some(Value::Null) => (Vec::new(), 0),
            Some(Value::Object(members)) => (members.clone().into_iter().collect(), members.len()),
            Some(Value::Array(items)) => (items.iter().filter_map(named).collect(), items.len()),
            Some(_) => (Vec::new(), 1),
        };
        if entries.len() < total {
            self.warn(
                path,
                format!("`{}` holds something other than named servers, which is left out", row.root.join(".")),
            );
        }
        entries
    }

    /// Puts `${secret:NAME}` back where an install filled it in.
    fn conceal(&self, path: &Path, name: &str, entry: Value) -> Value {
        let ours = self.slots(path).iter().filter(|record| !record.secrets.is_empty());
        ours.filter(|record| record.name.as_deref() == Some(name))
            .fold(entry, |entry, record| secrets::conceal(&entry, &record.secrets))
    }
}
