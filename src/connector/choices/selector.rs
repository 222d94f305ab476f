//! A selector names items: `skill:pdf`, `hook:Stop`, or a bare name, which fits any kind.

use std::fmt;

use super::namespace::installed_name;
use crate::code::Code;
use crate::connector::check::quote;
use crate::connector::suggest::{nearest, suggestion};
use crate::connector::{Connector, Items};
use crate::error::{Error, Result};
use crate::surface::Surface;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    surface: Option<Surface>,
    name: String,
}

impl Selector {
    /// Text whose kind is unknown counts as a bare name, which then fits nothing.
    pub fn parse(text: &str) -> Selector {
        let with_kind = |(kind, name): (&str, &str)| {
            let surface = Surface::all().find(|surface| surface.facts().kind == kind)?;
            Some(Selector::of(surface, name))
        };
        text.split_once(':').and_then(with_kind).unwrap_or_else(|| Selector { surface: None, name: text.to_owned() })
    }

    pub fn of(surface: Surface, name: &str) -> Selector {
        Selector { surface: Some(surface), name: name.to_owned() }
    }

    /// `name` is the installed one. A selector may use that, or the name in the definition.
    pub fn fits(&self, surface: Surface, name: &str, namespace: Option<&str>) -> bool {
        self.surface.is_none_or(|own| own == surface)
            && (self.name == name || installed_name(surface, &self.name, namespace) == name)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.surface {
            Some(surface) => write!(out, "{}:{}", surface.facts().kind, self.name),
            None => out.write_str(&self.name),
        }
    }
}

/// Refuses a selector that fits no item of the definition or of its variants, and suggests the nearest.
pub fn check_selectors(connector: &Connector, selectors: &[Selector]) -> Result<()> {
    let namespace = connector.namespace.as_deref();
    let of_items = |items| {
        Surface::all()
            .flat_map(move |surface| Items::names(items, surface).into_iter().map(move |name| (surface, name)))
    };
    let known: Vec<(Surface, &str)> = connector.all_items().flat_map(of_items).collect();
    let fits_one = |selector: &&Selector| {
        known
            .iter()
            .any(|&(surface, name)| selector.fits(surface, &installed_name(surface, name, namespace), namespace))
    };
    let Some(unknown) = selectors.iter().find(|selector| !fits_one(selector)) else { return Ok(()) };
    // A shared kind would make any two selectors look alike, so only the names are compared.
    let name = unknown.name.rsplit(':').next().unwrap_or_default();
    let closest = nearest(name, known.iter().map(|(_, name)| *name));
    let spelled = Vec::from_iter(known.iter().map(|&(surface, name)| Selector::of(surface, name).to_string()));
    let hint = match known.iter().position(|(_, name)| Some(*name) == closest) {
        Some(index) => format!("; did you mean \"{}\"?", spelled[index]),
        None => suggestion("", &Vec::from_iter(spelled.iter().map(String::as_str))) + ".",
    };
    let message = format!("{} has no item {}{hint}", connector.id(), quote(&unknown.to_string()));
    Err(Error::call(Code::InvalidOption, message))
}
