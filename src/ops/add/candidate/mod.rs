//! Finds, fetches and reads the source that a call is about.

mod order;
mod origin;

use std::path::PathBuf;

pub use self::order::{Consent, Order};
use self::origin::location_to_record;
pub use self::origin::{place_of, recorded_location};
use crate::code::Code;
use crate::connector::Connector;
use crate::connector::choices::Selector;
use crate::destination::Scope;
use crate::engine::Snapshot;
use crate::error::{Diagnostic, Error, Result};
use crate::ops::install::InstallOptions;
use crate::read::source::{Place, Source, Wanted};
use crate::source::{Git, Location, Opened};
use crate::state::ledger::Origin;
use crate::surface::Surface;

/// A candidate is a source that has been read, and may now be installed.
pub struct Candidate {
    pub connector: Connector,
    pub location: Location,
    pub origin: Origin,
    pub opened: Opened,
    pub install: InstallOptions,
    pub consent: Consent,
    /// The call asks for the recorded commit again.
    pub is_locked: bool,
    /// The source's own scope is only advice.
    pub advised_scope: Option<Scope>,
    pub warnings: Vec<String>,
}

impl Candidate {
    /// Without `with_files`, skills lack their resources.
    pub fn fetch(mut order: Order, git: &Git, snapshot: &Snapshot, with_files: bool) -> Result<Candidate> {
        let (opened, folder) = order.open(git)?;
        Candidate::read(order, opened, folder, git, snapshot, with_files)
    }

    /// Reads a source that the order has opened. A marketplace's entry may lead on to another source.
    pub fn read(
        mut order: Order,
        mut opened: Opened,
        mut folder: PathBuf,
        git: &Git,
        snapshot: &Snapshot,
        with_files: bool,
    ) -> Result<Candidate> {
        let marketplace = Source::new(&*opened.view, opened.top.clone());
        let entry =
            marketplace.choose(&folder, order.plugin()).map_err(|error| shorten_error(error, &opened, &order))?;
        order.origin.plugin = entry.as_ref().map(|entry| entry.name.clone());
        if let Some(entry) = &entry {
            match (order.follow(entry, &marketplace, git)?, &entry.place) {
                (Some(elsewhere), _) => (opened, folder) = elsewhere,
                (None, Place::Folder(inside)) => folder.clone_from(inside),
                (None, _) => {}
            }
        }

        let mut source = Source::new(&*opened.view, opened.top.clone());
        source.is_published = opened.commit.is_some();
        let own_name =
            folder.file_name().filter(|_| folder != opened.top).map(|name| name.to_string_lossy().into_owned());
        let name = &own_name.unwrap_or_else(|| order.location.name());
        let is_selected = |skill: &str| {
            let fits = |selector: &String| Selector::parse(selector).fits(Surface::Skills, skill, None);
            with_files && order.only.as_ref().is_none_or(|selectors| selectors.iter().any(fits))
        };
        let wanted = Wanted { folder: &folder, entry: entry.as_ref(), name, needs_files: &is_selected };
        let mut loaded = source.load(&wanted).map_err(|error| shorten_error(error, &opened, &order))?;
        let submodules = opened.submodules.iter().filter(|path| path.starts_with(&folder));
        let submodules =
            submodules.map(|path| Diagnostic::in_file(Code::NotRead, path, "it is a submodule, which is not fetched"));
        let warnings =
            loaded.warnings.drain(..).chain(submodules).map(|it| shorten(&it.detail, &opened, &order)).collect();
        let connector = order.connector(loaded, source.is_published)?;

        let Order { location, origin, install, consent, is_locked, .. } = order;
        let origin = Origin { location: location_to_record(&location, snapshot), ..origin };
        let advised_scope = connector.scope();
        Ok(Candidate { connector, location, origin, opened, install, consent, is_locked, advised_scope, warnings })
    }

    /// Returns the text that tells this source from any other.
    pub fn place(&self) -> String {
        place_of(&self.location, &self.origin)
    }
}

/// A repository's files have no path on this machine, so messages name them from its top.
fn shorten(text: &str, opened: &Opened, order: &Order) -> String {
    let top = opened.top.to_string_lossy();
    let inside = text.replace(&format!("{top}{}", std::path::MAIN_SEPARATOR), "");
    if opened.commit.is_some() { inside.replace(&*top, &order.location.to_string()) } else { text.to_owned() }
}

fn shorten_error(error: Error, opened: &Opened, order: &Order) -> Error {
    match error {
        Error::Call { code, message } => Error::call(code, shorten(&message, opened, order)),
        invalid => invalid,
    }
}
