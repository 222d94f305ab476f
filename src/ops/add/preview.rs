//! Shows a person what a source has and what it asks, before anything is installed.

use serde::Serialize;
use ts_rs::TS;

use super::candidate::{Candidate, Order};
use super::trust::Extent;
use super::{AddOptions, Seen, UpdateOptions};
use crate::connector::Items;
use crate::connector::choices::Selector;
use crate::connector::inputs::Input;
use crate::engine::{CallContext, Snapshot};
use crate::error::{Error, Result};
use crate::ops::{choices, uninstall};
use crate::read::source::Source;
use crate::source::OnFetch;
use crate::surface::Surface;

/// This is the call that a preview is for: an `add` of a source, or an `update` of an id.
pub enum Previewed<'a> {
    Add(&'a str, &'a AddOptions),
    Update(&'a str, &'a UpdateOptions),
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    commit: Option<String>,
    /// A marketplace of several has only these, until one is named.
    plugins: Vec<Offer>,
    connector: Option<Offer>,
    items: Vec<Offer>,
    is_installed: bool,
    /// These are the things that wait for the user's trust.
    risks: Vec<String>,
    changed: Vec<String>,
    digest: Option<String>,
    questions: Vec<Input>,
    warnings: Vec<String>,
}

#[derive(Serialize, TS)]
pub struct Offer {
    name: String,
    description: Option<String>,
}

/// With `is_list`, it reads no more than it takes to list the items.
pub fn preview(
    context: &CallContext,
    about: Previewed,
    seen: &Seen,
    is_list: bool,
    on_fetch: OnFetch,
) -> Result<Preview> {
    let (snapshot, git) = (&Snapshot::take(&context.env)?, &super::git(context, on_fetch));
    let mut order = match about {
        Previewed::Add(source, options) => Order::to_add(context, snapshot, source, options, seen)?,
        Previewed::Update(id, options) => Order::to_update(snapshot, &uninstall::connector_owner(id)?, options, seen)?,
    };
    let (opened, folder) = order.open(git)?;
    let (source, commit) = (Source::new(&*opened.view, opened.top.clone()), opened.commit.clone());
    if order.plugin().is_none()
        && source.choose(&folder, None).is_err()
        && let Ok(entries) = source.entries(&folder)
    {
        let plugins = entries.iter().map(|entry| offer(&entry.name, entry.description())).collect();
        return Ok(Preview { commit, plugins, ..Preview::default() });
    }
    let candidate = Candidate::read(order, opened, folder, git, snapshot, !is_list)?;
    let connector = &candidate.connector;
    choices::check(connector, &candidate.install)?;
    let listed = Preview {
        commit,
        connector: Some(offer(connector.id(), connector.metadata().description.as_deref())),
        items: offers(connector.all_items()),
        is_installed: snapshot.ledger.connectors.contains_key(&connector.owner()),
        warnings: candidate.warnings.clone(),
        ..Preview::default()
    };
    if is_list {
        return Ok(listed);
    }
    let review = candidate.review(context, snapshot).map_err(|note| Error::call(note.code, note.detail))?;
    let waiting = review.risks.iter().filter(|_| review.extent != Extent::Whole);
    Ok(Preview {
        risks: waiting.map(ToString::to_string).collect(),
        digest: Some(review.digest()),
        questions: review.prepared.decided.questions(&candidate.install, !listed.is_installed),
        changed: review.changed,
        ..listed
    })
}

fn offer(name: &str, description: Option<&str>) -> Offer {
    Offer { name: name.to_owned(), description: description.map(str::to_owned) }
}

fn offers<'a>(all: impl Iterator<Item = &'a Items>) -> Vec<Offer> {
    let mut offers: Vec<Offer> = Vec::new();
    for (items, surface) in all.flat_map(|items| Surface::all().map(move |surface| (items, surface))) {
        for (index, name) in items.names(surface).into_iter().enumerate() {
            let description = match surface {
                Surface::Commands => items.commands[index].description.as_deref(),
                Surface::Skills => Some(&*items.skills[index].description),
                Surface::Subagents => Some(&*items.subagents[index].description),
                _ => None,
            };
            let selector = Selector::of(surface, name).to_string();
            if !offers.iter().any(|offer| offer.name == selector) {
                offers.push(offer(&selector, description));
            }
        }
    }
    offers
}
