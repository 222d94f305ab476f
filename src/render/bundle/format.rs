//! A format is one thing that a bundle can hold: a host's plugin, or a file about one server.

use std::fmt;

use crate::code::Code;
use crate::connector::suggestion;
use crate::error::{Error, Result};
use crate::host;
use crate::ids::HostId;
use crate::report::{Change, Subject};
use crate::surface::Surface;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BundleFormat {
    /// This is the id of a host, or of a guest in its row.
    Plugin(&'static str),
    Archive,
    Registry,
    Links,
}

impl BundleFormat {
    pub fn plugins() -> impl Iterator<Item = BundleFormat> {
        let names = host::bundle_formats()
            .flat_map(|(host, _, row)| [&*host.id].into_iter().chain(row.guests.iter().map(|guest| &*guest.format)));
        names.map(BundleFormat::Plugin)
    }

    pub fn all() -> impl Iterator<Item = BundleFormat> {
        BundleFormat::plugins().chain([BundleFormat::Archive, BundleFormat::Registry, BundleFormat::Links])
    }

    pub fn parse(name: &str) -> Result<BundleFormat> {
        let host = host::find(name);
        let id = host.map_or(name, |host| &host.id);
        BundleFormat::all().find(|format| format.name() == id).ok_or_else(|| {
            let names = Vec::from_iter(BundleFormat::all().map(BundleFormat::name));
            let problem = match host {
                Some(host) => format!("{} has no format of plugin that can be written", host.name),
                None => format!("there is no format {name:?}{}", suggestion(name, &names)),
            };
            Error::call(
                Code::InvalidOption,
                format!("formats: {problem}. The formats are {}.", names.join(", ")).replace("?.", "?"),
            )
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            BundleFormat::Plugin(name) => name,
            BundleFormat::Archive => "mcpb",
            BundleFormat::Registry => "server-json",
            BundleFormat::Links => "links",
        }
    }

    /// A bundle's report and ledger have formats where others have hosts.
    pub fn id(self) -> HostId {
        HostId::of_row(self.name())
    }

    pub fn subject(formats: &[BundleFormat], surface: Option<Surface>, name: Option<&str>) -> Subject {
        let mut subject = Subject { hosts: Vec::new(), surface, name: name.map(str::to_owned) };
        subject.add_hosts(formats.iter().map(|format| format.id()).collect());
        subject
    }

    pub(super) fn warning(self, code: Code, surface: Option<Surface>, name: Option<&str>, detail: String) -> Change {
        Change::warn(code, BundleFormat::subject(&[self], surface, name), detail)
    }
}

impl fmt::Display for BundleFormat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}
