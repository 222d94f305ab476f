//! Writes `${env:NAME}` as a host's own reference, or as its way of passing a variable on. The value is never written.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::connector::template::{self, Part as Piece};
use crate::destination::Scope;
use crate::host::{Part, Variables};
use crate::render::notes::{LeftOut, Loss};

type Object = Map<String, Value>;

pub struct Expander<'a> {
    dialect: &'a Variables,
    scope: Scope,
    secrets: &'a BTreeMap<String, String>,
    pub losses: Vec<Loss>,
}

impl<'a> Expander<'a> {
    pub fn new(dialect: &'a Variables, scope: Scope, secrets: &'a BTreeMap<String, String>) -> Expander<'a> {
        Expander { dialect, scope, secrets, losses: Vec::new() }
    }

    pub fn lose(&mut self, loss: Loss) {
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }

    /// Tells whether the host would expand some of this text.
    fn is_live(&self, part: Part, text: &str) -> bool {
        self.dialect.expands(part) && self.dialect.live.iter().any(|live| live.is_match(text))
    }

    fn reference(&self, part: Part) -> Option<&'a str> {
        let in_scope = !self.dialect.user_only || !self.scope.destination().is_in_project;
        self.dialect.reference.as_deref().filter(|_| in_scope && self.dialect.expands(part))
    }

    /// Secrets stay as they are, for the planner to fill.
    pub fn expand(&mut self, part: Part, field: &str, text: &str) -> Result<String, LeftOut> {
        let mut expanded = String::new();
        for piece in template::parse(text) {
            match piece {
                Piece::Text(text) => {
                    let mistaken = mistaken_reference(text);
                    let text = text.replace(&format!("${}{{", template::INERT), "${");
                    let project = self.dialect.project.as_deref().unwrap_or_default();
                    // The text may be a password, so the warning does not quote it.
                    if self.is_live(part, &text.replace(project, "")) {
                        self.lose(Loss::LiteralExpanded(field.to_owned()));
                    } else if let Some(name) = mistaken {
                        self.lose(Loss::NotAReference(name.to_owned()));
                    }
                    expanded.push_str(&text);
                }
                Piece::Secret { name } => {
                    if self.secrets.get(name).is_some_and(|value| self.is_live(part, value)) {
                        self.lose(Loss::SecretExpanded(name.to_owned()));
                    }
                    expanded.push_str(&piece.to_string());
                }
                Piece::Env { name, default } => {
                    let plain = self.reference(part).ok_or_else(|| LeftOut::CannotReadVariable {
                        variable: name.to_owned(),
                        field: field.to_owned(),
                    })?;
                    expanded.push_str(&match self.dialect.with_default.as_ref().zip(default) {
                        Some((form, default)) => form.replace("<name>", name).replace("<default>", default),
                        None => plain.replace("<name>", self.without_default(name, default)),
                    });
                }
            }
        }
        Ok(expanded)
    }

    fn without_default<'n>(&mut self, name: &'n str, default: Option<&str>) -> &'n str {
        if default.is_some() {
            self.lose(Loss::VariableDefault(name.to_owned()));
        }
        name
    }

    /// Returns the values to write, and the names of the variables that reach the server unchanged instead.
    pub fn environment(&mut self, env: &BTreeMap<String, String>) -> Result<(Object, Vec<String>), LeftOut> {
        let passes_on =
            self.reference(Part::Env).is_none() && (self.dialect.inherited || self.dialect.forward_key.is_some());
        let (mut values, mut forwarded) = (Map::new(), Vec::new());
        for (key, text) in env {
            if self.dialect.refused.contains(key) {
                self.lose(Loss::RefusedVariable(key.clone()));
            }
            match template::parse(text)[..] {
                [Piece::Env { name, default }] if passes_on && name == key => {
                    forwarded.push(self.without_default(name, default).to_owned());
                    if let Some(part) = &self.dialect.not_inherited_in {
                        self.lose(Loss::NotInherited { part: part.clone(), variable: name.to_owned() });
                    }
                }
                _ => drop(values.insert(key.clone(), self.expand(Part::Env, &format!("env.{key}"), text)?.into())),
            }
        }
        Ok((values, forwarded))
    }

    /// Returns the headers to write, and the entry's fields that name variables instead.
    pub fn headers(&mut self, headers: &BTreeMap<String, String>) -> Result<(Object, Object), LeftOut> {
        let by_name = |key: &'a Option<String>| key.as_ref().filter(|_| self.reference(Part::Headers).is_none());
        let (bearer_key, headers_key) = (by_name(&self.dialect.bearer_key), by_name(&self.dialect.headers_key));
        let (mut values, mut named, mut fields) = (Map::new(), Map::new(), Map::new());
        for (header, text) in headers {
            match (&template::parse(text)[..], bearer_key) {
                ([Piece::Text(scheme), Piece::Env { name, default }], Some(key))
                    if header.eq_ignore_ascii_case("authorization") && scheme.eq_ignore_ascii_case("bearer ") =>
                {
                    fields.insert(key.clone(), self.without_default(name, *default).into())
                }
                ([Piece::Env { name, default }], _) if headers_key.is_some() => {
                    named.insert(header.clone(), self.without_default(name, *default).into())
                }
                _ => values
                    .insert(header.clone(), self.expand(Part::Headers, &format!("headers.{header}"), text)?.into()),
            };
        }
        fields.extend(headers_key.filter(|_| !named.is_empty()).map(|key| (key.clone(), named.into())));
        Ok((values, fields))
    }
}

/// Returns the `NAME` of a `${NAME}`, which is how some hosts write a reference, and plain text here.
fn mistaken_reference(text: &str) -> Option<&str> {
    let names = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once(['}', ':'])?.0));
    names.into_iter().find(|name| template::is_name(name) && !name.contains(char::is_lowercase))
}
