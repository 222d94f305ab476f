//! A disabled item's claims wait in a file beside the ledger, so that `enable` needs neither its package nor its source.
//!
//! The file holds no secret, only the `${secret:NAME}` that stands for one. js/runner/serve-hook.ts knows its name too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields;
use super::ledger::Location;
use crate::claim::{Claim, Desired, Ownership};
use crate::code::Code;
use crate::connector::SKILL_FILE;
use crate::defaults::is_default;
use crate::edit::Format;
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::files;
use crate::fs::view::View;
use crate::handlers::command;
use crate::ids::HostId;
use crate::report::Subject;
use crate::surface::Surface;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct DisabledItem {
    version: u32,
    /// Some of it was edited or gone, so only an install can bring back the whole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: bool,
    claims: Vec<StoredClaim>,
}

#[derive(Serialize, Deserialize)]
struct StoredClaim {
    path: String,
    hosts: BTreeSet<HostId>,
    /// The slot of a surface with one item has no name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    content: StoredContent,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum StoredContent {
    File {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        text: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base64: Option<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        executable: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        private: bool,
    },
    Link {
        target: String,
    },
    /// With an `identity` it is an element of an array, and otherwise a member of a map.
    Entry {
        format: Format,
        at: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        identity: Option<String>,
        value: Value,
        hold: Ownership,
    },
    Block {
        id: String,
        source: String,
    },
}

impl DisabledItem {
    /// `selector` has a kind in front of its name.
    pub fn path(env: &Env, connector_id: &str, selector: &str) -> PathBuf {
        let name = selector.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', ".");
        command::folder(env, connector_id).join("disabled").join(format!("{name}.json"))
    }

    pub fn load(path: &Path, view: &dyn View) -> Result<DisabledItem, Diagnostic> {
        let problem = |code, why: &dyn std::fmt::Display| Diagnostic::in_file(code, path, why);
        let value: Value =
            serde_json::from_str(&files::text(view, path)?).map_err(|it| problem(Code::Unparsable, &it))?;
        if value["version"].as_u64() > Some(VERSION.into()) {
            return Err(problem(Code::LedgerNewer, &"a newer release wrote it"));
        }
        serde_json::from_value(value).map_err(|it| problem(Code::WrongShape, &it))
    }

    /// Claims on one slot merge, and the order is that of the paths. So the same item gives the same bytes, whether
    /// its claims were rendered or read from the disk.
    pub fn of(claims: Vec<Claim>, location: &Location, view: &dyn View) -> DisabledItem {
        let mut stored: Vec<StoredClaim> = Vec::new();
        for Claim { path, desired, subject, .. } in claims {
            let real = match path.parent().zip(path.file_name()).filter(|_| desired.stops_at_link()) {
                Some((folder, name)) => view.real_path(folder).join(name),
                None => view.real_path(&path),
            };
            let Some(content) = StoredContent::of(desired, location, view) else { continue };
            let (path, hosts) = (location.stored(&real).into_owned(), BTreeSet::from_iter(subject.hosts));
            match stored
                .iter_mut()
                .filter(|it| it.path == path)
                .find_map(|it| it.content.absorb(&content).then_some(it))
            {
                Some(first) => first.hosts.extend(hosts),
                None => stored.push(StoredClaim { path, hosts, name: subject.name, content }),
            }
        }
        stored.sort_by_cached_key(|claim| (claim.path.clone(), claim.content.order()));
        DisabledItem { version: VERSION, incomplete: false, claims: stored }
    }

    /// Returns the claims for these hosts. One whose path is not a plain one is left out.
    pub fn claims(self, surface: Surface, hosts: &BTreeSet<HostId>, location: &Location) -> Vec<Claim> {
        let claim = |StoredClaim { path, hosts: own, name, content }| {
            let subject = Subject { hosts: Vec::from_iter(&own & hosts), surface: Some(surface), name };
            Some(Claim::new(location.absolute(&path).ok()?, content.desired(location)?, subject))
        };
        let mut claims =
            Vec::from_iter(self.claims.into_iter().filter_map(claim).filter(|it| !it.subject.hosts.is_empty()));
        let main_files =
            Vec::from_iter(claims.iter().filter(|it| it.path.ends_with(SKILL_FILE)).map(|it| it.path.clone()));
        for claim in &mut claims {
            let place = if let Desired::Link { target } = &claim.desired { target } else { &claim.path };
            claim.requires = main_files
                .iter()
                .filter(|main| main.parent().is_some_and(|folder| place.starts_with(folder)))
                .min_by_key(|main| main.as_os_str().len())
                .cloned();
        }
        claims
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("it has only string keys") + "\n"
    }
}

impl StoredContent {
    fn of(desired: Desired, location: &Location, view: &dyn View) -> Option<StoredContent> {
        Some(match desired {
            Desired::File { bytes, executable, private } => {
                let text = str::from_utf8(&bytes).ok().map(str::to_owned);
                StoredContent::File {
                    base64: text.is_none().then(|| BASE64_STANDARD.encode(&*bytes)),
                    text,
                    executable,
                    private,
                }
            }
            Desired::Link { target } => {
                StoredContent::Link { target: location.stored(&view.real_path(&target)).into() }
            }
            Desired::Key { format, at, value, ownership } => {
                StoredContent::Entry { format, at, identity: None, value, hold: ownership }
            }
            Desired::Item { format, at, identity, value, ownership } => {
                StoredContent::Entry { format, at, identity: Some(identity), value, hold: ownership }
            }
            Desired::Block { id, source } => StoredContent::Block { id, source },
            Desired::UntrackedFile { .. } | Desired::Deleted => return None,
        })
    }

    fn desired(self, location: &Location) -> Option<Desired> {
        Some(match self {
            StoredContent::File { text, base64, executable, private } => {
                let bytes = text.map(String::into_bytes).or_else(|| BASE64_STANDARD.decode(base64?).ok())?;
                Desired::File { bytes: bytes.into(), executable, private }
            }
            StoredContent::Link { target } => Desired::Link { target: location.absolute(&target).ok()? },
            StoredContent::Entry { format, at, identity: None, value, hold } => {
                Desired::Key { format, at: Some(at).filter(|at| !at.is_empty())?, value, ownership: hold }
            }
            StoredContent::Entry { format, at, identity: Some(identity), value, hold } => {
                value.pointer(&identity)?;
                Desired::Item { format, at, identity, value, ownership: hold }
            }
            StoredContent::Block { id, source } => Desired::Block { id, source },
        })
    }

    /// Takes in a second claim, if it is on the same slot.
    fn absorb(&mut self, other: &StoredContent) -> bool {
        match (&mut *self, other) {
            (
                StoredContent::Entry { format, at, value, hold: Ownership::Fields, .. },
                StoredContent::Entry { format: their_format, at: their_place, value: theirs, .. },
            ) if at == their_place => {
                *format = (*format).min(*their_format);
                fields::union(value, theirs).map(|both| *value = both).is_some()
            }
            _ => self == other,
        }
    }

    /// Where the last entry that fits holds, the denials have to come last.
    fn order(&self) -> (String, String) {
        match self {
            StoredContent::Entry { at, value, .. } => (value.to_string(), at.join("/")),
            _ => Default::default(),
        }
    }
}
