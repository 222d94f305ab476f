//! Works out what to fetch, from the call and from what the ledger remembers, and opens it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::origin::{inner_path, recorded_location};
use crate::code::Code;
use crate::connector::Connector;
use crate::engine::{CallContext, Snapshot};
use crate::error::{Error, Result};
use crate::fs::paths;
use crate::ids::Owner;
use crate::ops::add::{AddOptions, Namespace, Seen, UpdateOptions};
use crate::ops::choices::Only;
use crate::ops::install::InstallOptions;
use crate::read::source::{Entry, Loaded, Place, Source};
use crate::source::{self, Address, Git, Location, Opened};
use crate::state::ledger::{Installed, Origin};

/// An order says what to fetch, and how the user wants it.
pub struct Order {
    pub(super) location: Location,
    /// Its commits are those to install. Without them, the newest are.
    pub(super) origin: Origin,
    /// A URL may hold a ref and a path with only a slash between them. The repository tells where the ref ends.
    ref_and_path: Option<String>,
    id: Option<String>,
    /// These selectors are given or remembered.
    pub(super) only: Option<Vec<String>>,
    pub(super) install: InstallOptions,
    pub(super) consent: Consent,
    pub(super) is_locked: bool,
}

/// This says what the user agrees to in this call.
pub enum Consent {
    None,
    ToAll,
    /// The user has seen a preview, and agrees only if the source still has its digest.
    ToDigest(String),
}

impl Order {
    pub fn to_add(
        context: &CallContext,
        snapshot: &Snapshot,
        source: &str,
        options: &AddOptions,
        seen: &Seen,
    ) -> Result<Order> {
        let address = Address::parse(source, &context.cwd, &context.env.home, &snapshot.disk)?;
        if options.reference.is_some() && matches!(address.location, Location::Folder(_)) {
            let message = "A folder is read as it is; for a `ref` (--ref), give its file:// URL.";
            return Err(Error::call(Code::InvalidOption, message));
        }
        let path = options.path.clone().or(address.path).map(|path| inner_path(&path)).transpose()?.flatten();
        let is_same = |(owner, last): &(&Owner, &Installed)| {
            let origin = last.source.as_ref().filter(|_| options.id.as_ref().is_none_or(|id| *id == owner.to_string()));
            origin.is_some_and(|origin| {
                recorded_location(snapshot, owner, origin).is_ok_and(|it| it.key() == address.location.key())
                    && (origin.path == path && address.ref_and_path.is_none())
                    && (options.plugin.is_none() || origin.plugin == options.plugin)
            })
        };
        let last = snapshot.ledger.connectors.iter().find(is_same);
        let remembered = last.and_then(|(_, last)| last.source.clone()).unwrap_or_default();
        let namespace = options.namespace.clone().map(|chosen| match chosen {
            Namespace::None => String::new(),
            Namespace::Named(name) => name,
        });
        let reference = options.reference.clone().or(address.reference).or(remembered.reference);
        let origin = Origin {
            reference: reference.filter(|it| it != "HEAD"),
            commit: seen.commit.clone(),
            plugin: options.plugin.clone(),
            plugin_commit: None,
            namespace: namespace.or(remembered.namespace),
            best_effort: options.best_effort.unwrap_or(remembered.best_effort),
            path,
            ..remembered
        };
        Ok(Order {
            location: address.location,
            origin,
            ref_and_path: address.ref_and_path,
            id: options.id.clone().or(last.map(|(owner, _)| owner.to_string())),
            only: selected(&options.install, last.map(|(_, last)| last)),
            install: options.install.clone(),
            consent: consent(options.trust, seen),
            is_locked: false,
        })
    }

    pub fn to_update(snapshot: &Snapshot, owner: &Owner, options: &UpdateOptions, seen: &Seen) -> Result<Order> {
        let last = snapshot.ledger.connectors.get(owner);
        let Some(origin) = last.and_then(|last| last.source.clone()) else {
            let message = match last {
                Some(_) => format!("{owner} was not added from a source; install its package again to upgrade it."),
                None => format!("{owner} is not installed at {} scope; `status` lists what is.", snapshot.env.scope),
            };
            return Err(Error::call(Code::NotInstalled, message));
        };
        Ok(Order {
            location: recorded_location(snapshot, owner, &origin)?,
            origin: if options.locked {
                origin
            } else {
                Origin { commit: seen.commit.clone(), plugin_commit: None, ..origin }
            },
            ref_and_path: None,
            id: Some(owner.to_string()),
            only: selected(&options.install, last),
            install: options.install.clone(),
            consent: consent(options.trust, seen),
            is_locked: options.locked,
        })
    }

    /// Opens the source, and returns it with the folder that the order names in it.
    pub fn open(&mut self, git: &Git) -> Result<(Opened, PathBuf)> {
        let opened = match self.ref_and_path.take() {
            Some(ref_and_path) => self.open_at_shortest_ref(&ref_and_path, git)?,
            None => {
                source::open(&self.location, self.origin.commit.as_deref().or(self.origin.reference.as_deref()), git)?
            }
        };
        self.origin.commit.clone_from(&opened.commit);
        let folder = paths::join(&opened.top, self.origin.path.as_deref().unwrap_or_default());
        Ok((opened, folder))
    }

    /// Tries ever longer starts of `ref_and_path` as the ref, and takes the rest as the path.
    fn open_at_shortest_ref(&mut self, ref_and_path: &str, git: &Git) -> Result<Opened> {
        let mut first_error = None;
        for end in ref_and_path.match_indices('/').map(|(at, _)| at).chain([ref_and_path.len()]) {
            let reference = self.origin.reference.clone().unwrap_or_else(|| ref_and_path[..end].to_owned());
            match source::open(&self.location, Some(&reference), git) {
                Err(error) if error.code() == Code::UnknownRef => first_error = first_error.or(Some(error)),
                opened => {
                    self.origin.reference = Some(reference).filter(|it| it != "HEAD");
                    self.origin.path =
                        self.origin.path.take().or(inner_path(ref_and_path[end..].trim_start_matches('/'))?);
                    return opened;
                }
            }
        }
        Err(first_error.expect("there was one try at least"))
    }

    pub fn plugin(&self) -> Option<&str> {
        self.origin.plugin.as_deref()
    }

    /// Opens the place of a marketplace's entry, if that lies outside the marketplace.
    pub(super) fn follow(
        &mut self,
        entry: &Entry,
        marketplace: &Source,
        git: &Git,
    ) -> Result<Option<(Opened, PathBuf)>> {
        let refusal = |why: &str| Error::call(Code::InvalidSource, format!("The plugin {:?} {why}.", entry.name));
        let (location, path, reference) = match &entry.place {
            Place::Folder(folder) if marketplace.holds(folder) => return Ok(None),
            Place::Folder(folder) => (Location::Folder(folder.clone()), None, None),
            Place::Repository { url, path, reference } => {
                let address = Address::of_repository(url)?;
                (address.location, path.clone().or(address.path), reference.clone().or(address.reference))
            }
            Place::Other(kind) => {
                return Err(refusal(&format!(
                    "has a source of the kind {kind:?}, which is never run or unpacked; add its repository"
                )));
            }
        };
        let may_be_named = match (&location, &self.location) {
            (Location::Folder(_), own) => matches!(own, Location::Folder(_)),
            (named, own) => !named.is_local() || own.is_local(),
        };
        if !may_be_named {
            return Err(refusal("names a place on this machine, which only a local marketplace may"));
        }
        let opened = source::open(&location, self.origin.plugin_commit.as_deref().or(reference.as_deref()), git)?;
        self.origin.plugin_commit.clone_from(&opened.commit);
        let path = path.map(|path| inner_path(&path)).transpose()?.flatten();
        let folder = paths::join(&opened.top, path.as_deref().unwrap_or_default());
        Ok(Some((opened, folder)))
    }

    /// Lays the user's choices over the source's own definition.
    pub(super) fn connector(&self, mut loaded: Loaded, is_published: bool) -> Result<Connector> {
        let definition = &mut loaded.definition;
        let written = definition["namespace"].as_str().map(str::to_owned);
        let follows_id = definition["namespace"] == definition["id"];
        let namespace = self.origin.namespace.clone().or(self.id.clone().filter(|_| follows_id)).or(written.clone());
        let mut fields = std::mem::take(definition.as_object_mut().expect("a definition is an object"));
        fields.retain(|key, _| !["targets", "namespace"].contains(&key.as_str()));
        fields.extend(self.id.clone().map(|id| ("id".to_owned(), id.into())));
        fields.extend(namespace.filter(|name| !name.is_empty()).map(|name| ("namespace".to_owned(), name.into())));
        fields.extend(self.origin.best_effort.then(|| ("enforce".to_owned(), "best-effort".into())));
        // What a repository holds was committed on purpose, whatever its .gitignore says.
        let mut files = fields.get("files").and_then(Value::as_array).cloned().unwrap_or_default();
        let names_none = files.iter().all(|glob| glob.as_str().is_some_and(|glob| glob.starts_with('!')));
        if is_published && names_none && fields.contains_key("root") && fields.get("files") != Some(&json!([])) {
            files.extend([json!("**"), json!("**/node_modules")]);
            fields.insert("files".to_owned(), files.into());
        }
        *definition = fields.into();
        Ok(loaded.into_connector()?.written_for(written))
    }
}

fn consent(trust: bool, seen: &Seen) -> Consent {
    match (trust, &seen.digest) {
        (false, _) => Consent::None,
        (true, None) => Consent::ToAll,
        (true, Some(digest)) => Consent::ToDigest(digest.clone()),
    }
}

fn selected(options: &InstallOptions, last: Option<&Installed>) -> Option<Vec<String>> {
    match &options.only {
        Some(Only::All) => None,
        Some(Only::Items(selectors)) => Some(selectors.clone()),
        None => last?.only.clone(),
    }
}
