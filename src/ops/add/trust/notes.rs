//! Tells the user what a review has decided, and what has become of the source.

use super::{Extent, Review};
use crate::code::Code;
use crate::engine::Snapshot;
use crate::ops::add::candidate::{Candidate, Consent};
use crate::ops::add::inert::Risk;
use crate::report::{Change, ChangeKind, Subject};
use crate::state::ledger::Origin;

/// A message names at most this many of the parts that changed.
const MOST_NAMED: usize = 12;

impl Candidate {
    /// Returns a note for each risk that is trusted or held back, and then one that says how to agree.
    pub(super) fn trust_notes(&self, review: &Review) -> Vec<Change> {
        let id = self.connector.id();
        let is_news = review.record.trust.as_ref().is_none_or(|agreed| agreed.parts != review.trust.parts);
        let of_risk = |risk: &Risk| {
            let subject = Subject { hosts: Vec::new(), surface: Some(risk.surface), name: risk.name.clone() };
            match review.extent {
                Extent::Whole if is_news && !matches!(self.consent, Consent::None) => {
                    Some(Change::new(ChangeKind::Skip, Code::Trusted, Subject::default(), format!("Trusted: {risk}.")))
                }
                Extent::Whole => None,
                Extent::InertParts => Some(Change::warn(Code::NeedsTrust, subject, format!("Held back: {risk}."))),
                Extent::InertItems | Extent::Nothing => {
                    let is_new = review.changed.is_empty() || review.changed.contains(&risk.label());
                    is_new.then(|| Change::warn(Code::NeedsTrust, subject, format!("Not trusted here: {risk}.")))
                }
            }
        };
        let changed = changed_sentence(&review.changed);
        let outcome = match review.extent {
            Extent::Whole => None,
            Extent::InertParts => Some("is installed without what would run or be sent anything"),
            Extent::InertItems => Some("has items that this machine does not trust, which are left as they are"),
            Extent::Nothing => Some("stays as it is, since its source now has code that this machine does not trust"),
        };
        let advice = |outcome| {
            let detail = format!("{id} {outcome}.{changed} To agree, run again with `trust` (--trust).");
            Change::warn(Code::NeedsTrust, Subject::default(), detail)
        };
        review.risks.iter().filter_map(of_risk).chain(outcome.map(advice)).collect()
    }

    /// Says that the source has moved to another commit, or on to code that is not trusted.
    pub(super) fn move_note(&self, snapshot: &Snapshot, extent: Extent) -> Option<Change> {
        let short = |origin: &Origin| {
            Vec::from_iter(origin.commits().iter().map(|id| id.get(..7).unwrap_or(id).to_owned())).join("+")
        };
        let last = self.last_origin(snapshot)?;
        let (id, location) = (self.connector.id(), &self.location);
        let (action, detail) = match (extent, last.commits() == self.origin.commits()) {
            (Extent::Nothing, _) => (ChangeKind::Warn, format!("The source of {id}, {location}, has moved on.")),
            (_, true) => return None,
            (_, false) => (
                ChangeKind::Update,
                format!("{id} moves from {} to {} of {location}.", short(last), short(&self.origin)),
            ),
        };
        Some(Change::new(action, Code::SourceMoved, Subject::default(), detail))
    }

    /// Tells a first install of the scope that the author suggests, if that is another.
    pub(super) fn scope_advice(&self, snapshot: &Snapshot) -> Option<String> {
        let scope =
            self.advised_scope.filter(|scope| *scope != snapshot.env.scope && self.last_origin(snapshot).is_none())?;
        Some(format!("Its author suggests {scope} scope; for that, uninstall it and add it with --scope {scope}."))
    }
}

/// Returns a sentence with a space before it, or nothing if no part has changed.
fn changed_sentence(parts: &[String]) -> String {
    match parts.len() {
        0 => String::new(),
        count if count > MOST_NAMED => {
            format!(" These have changed: {}, and {} more.", parts[..MOST_NAMED].join(", "), count - MOST_NAMED)
        }
        _ => format!(" These have changed: {}.", parts.join(", ")),
    }
}
