//! Starts a team's definition in a repository that already has agent files.
//!
//! One transaction writes the definition, takes over the files that it was made from, and installs it. So one revert
//! takes all of that back.

mod definition;
mod hosts;
mod survey;

use std::cell::RefCell;
use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use self::definition::Definition;
use self::survey::{Disagreement, Survey, TakenItem};
use super::install::{self, InstallOptions};
use crate::code::Code;
use crate::destination::DEFINITION_FILE;
use crate::engine::{self, CallContext, PlanRequest, Snapshot, WriteOptions};
use crate::error::{Error, Result};
use crate::fs::view::View;
use crate::ids::HostId;
use crate::plan::OwnerClaims;
use crate::report::Report;
use crate::surface::Surface;

/// This says what was found, and what became of it.
#[derive(Serialize, TS)]
pub struct TeamStart {
    report: Report,
    found: Found,
}

#[derive(Default, Serialize, TS)]
#[ts(rename = "TeamFound")]
struct Found {
    id: String,
    /// The items' plain files are in this folder.
    folder: PathBuf,
    hosts: Vec<HostId>,
    taken: Vec<TakenItem>,
    /// These instruction files stay the team's own.
    instructions: Vec<PathBuf>,
    disagreements: Vec<Disagreement>,
}

pub fn init(context: &CallContext, options: &WriteOptions) -> Result<TeamStart> {
    let found = RefCell::new(Found::default());
    let report = engine::run(context, options, "init", None, |snapshot| {
        let file = snapshot.env.project.join(DEFINITION_FILE);
        if snapshot.disk.exists(&file) {
            let message = format!("{} is already there, so nothing was written; run install.", file.display());
            return Err(Error::call(Code::Foreign, message));
        }
        let mut survey = Survey::of(hosts::of_team(context, snapshot), snapshot);
        let (mut definition, mut request) = plan_install(context, &survey, snapshot)?;
        // Only the install can tell whether an item's own host would get it back whole.
        if survey.leave_lossy_copies(&request.notes) {
            (definition, request) = plan_install(context, &survey, snapshot)?;
        }
        request.notes.extend(survey.notes());
        found.replace(Found {
            id: definition.id.to_string(),
            folder: definition.folder,
            hosts: survey.hosts.iter().map(|host| host.id.clone()).collect(),
            taken: survey.taken(),
            disagreements: survey.disagreements(),
            instructions: survey.instructions,
        });
        Ok(request)
    })?;
    let found = found.into_inner();
    Ok(TeamStart { report: Report { connector_id: Some(found.id.clone()), ..report }, found })
}

/// Tells whether the project has any file of a host's.
pub fn has_agent_files(context: &CallContext) -> bool {
    let snapshot = &Snapshot::without_ledger(&context.env);
    !hosts::in_project(snapshot).is_empty() || snapshot.disk.exists(&context.env.project.join("AGENTS.md"))
}

/// Makes the definition, and the request that writes it, takes over its originals and installs it.
fn plan_install(context: &CallContext, survey: &Survey, snapshot: &Snapshot) -> Result<(Definition, PlanRequest)> {
    let definition = Definition::of(survey, snapshot)?;
    let context = &CallContext { targets: None, ..context.clone() };
    let mut request = install::request(context, &definition.connector, &InstallOptions::default(), snapshot);
    if request.owners.is_empty() {
        request.owners.push(OwnerClaims::new(definition.connector.owner(), Vec::new()));
    }
    let claimed = &mut request.owners[0];
    // A rule that is there already, as we would write it, is the one that was read.
    let rules = claimed.claims.iter().filter(|claim| claim.subject.surface == Some(Surface::Permissions));
    claimed.adopts = rules.cloned().chain(survey.originals()).collect();
    claimed.claims.extend(definition.claims());
    Ok((definition, request))
}
