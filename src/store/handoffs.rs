//! A handoff is a session's context, left in `sessions/<host>/` for another host to go on from.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

use super::{Store, StoreChanges, claims};
use crate::claim::{NextStep, Rendered};
use crate::error::Result;
use crate::fs::files;
use crate::host::Host;
use crate::ids::StoreItemKind;
use crate::report::Subject;
use crate::sessions;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
enum Depth {
    #[default]
    Brief,
    Full,
}

/// A route names a session to pass from one host to another.
#[derive(Debug, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Route {
    source: String,
    target: String,
    id: Option<String>,
    #[serde(default)]
    #[ts(optional = nullable)]
    context: Depth,
    note: Option<String>,
}

/// Leaves a session's context where the target can be pointed to it.
pub fn sync(store: &Store, route: &Route) -> Result<StoreChanges> {
    let target = sessions::host_named(&route.target)?;
    let is_full = route.context == Depth::Full;
    let handoff = sessions::brief(store.env, &route.source, route.id.as_deref(), route.note.as_deref(), is_full)?;
    let mut changes = hand_to(store, target, &handoff.session.id, handoff.markdown);
    if let Some(warning) = handoff.warning {
        changes.warn(&handoff.session.id, warning);
    }
    Ok(changes)
}

pub fn import(store: &Store, target: &str, file: &Path) -> Result<StoreChanges> {
    let target = sessions::host_named(target)?;
    let markdown = files::text(store.view, file)?;
    Ok(hand_to(store, target, &file.file_stem().unwrap_or_default().to_string_lossy(), markdown))
}

/// Returns the handoffs in the store, each named `<host>/<id>`.
pub fn list(store: &Store) -> Vec<(String, PathBuf)> {
    let of_host = |(host, folder): (String, PathBuf)| {
        files::with_ext(store.view, &folder, ".md").into_iter().map(move |(id, path)| (format!("{host}/{id}"), path))
    };
    files::entries(store.view, &store.path("sessions")).into_iter().flat_map(of_host).collect()
}

fn hand_to(store: &Store, target: &'static Host, id: &str, markdown: String) -> StoreChanges {
    let name = format!("{}/{}", target.id, file_name(id));
    let path = store.path(&format!("sessions/{name}.md"));
    let text = format!("In {}, ask the agent to read {}.", target.name, path.display());
    // Transcripts can hold secrets.
    let mut claim = claims::generated(path, claims::plain(markdown), true, &name);
    claim.subject = Subject { hosts: vec![target.id.clone()], ..claim.subject };
    let next_steps = vec![NextStep { subject: claim.subject.clone(), text }];
    let mut changes = StoreChanges::default();
    changes.link(
        store,
        &StoreItemKind::Session.owner(&name),
        Rendered { claims: vec![claim], notes: Vec::new(), next_steps },
        &[target],
    );
    changes
}

fn file_name(id: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || matches!(c, '-' | '_' | '.') { c } else { '_' };
    let name: String = id.char_indices().take_while(|(at, _)| *at < 200).map(|(_, c)| safe(c)).collect();
    Some(name.trim_matches('.')).filter(|name| !name.is_empty()).unwrap_or("session").to_owned()
}
