//! Tests the ownership rules as one table. It covers every state of a slot, with and without force.

use std::path::Path;

use serde_json::json;

use super::judge::SlotContext;
use super::open_file::SlotContent;
use super::task::{DesiredContent, Task, TaskKind};
use super::verdict::Verdict;
use crate::claim::Ownership;
use crate::code::Code;
use crate::ids::{HostId, Owner};
use crate::report::Subject;
use crate::state::ledger::SlotRecord;
use crate::state::slot::{Content, Slot};
use crate::surface::Surface;

/// A row has what is wanted, what the ledger has and whose it is, and what is on disk. An empty text is nothing.
type Situation = (&'static str, &'static str, &'static [&'static str], &'static str);

const US: &[&str] = &["acme"];
const OTHER: &[&str] = &["other"];
const BOTH: &[&str] = &["acme", "other"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Effect {
    Keeps,
    Writes,
    BacksUpAndWrites,
}
use Effect::{BacksUpAndWrites, Keeps, Writes};

/// An outcome has the code, what happens to the file, and the owners afterwards.
type Outcome = (Code, Effect, &'static [&'static str]);

/// The last outcome is the one under force, where that differs.
#[rustfmt::skip]
const RULES: &[(Situation, Outcome, Option<Outcome>)] = &[
    (("new", "",    &[],   ""),     (Code::Created,   Writes, US),    None),
    (("new", "",    &[],   "new"),  (Code::Unchanged, Keeps,  &[]),   None),
    (("new", "",    &[],   "mine"), (Code::Foreign,   Keeps,  &[]),   Some((Code::Replaced, BacksUpAndWrites, US))),
    (("new", "old", US,    ""),     (Code::Created,   Writes, US),    None),
    (("new", "old", US,    "old"),  (Code::Updated,   Writes, US),    None),
    (("new", "old", US,    "new"),  (Code::Unchanged, Keeps,  US),    None),
    (("new", "old", US,    "mine"), (Code::Edited,    Keeps,  US),    Some((Code::Replaced, BacksUpAndWrites, US))),
    (("new", "new", US,    "new"),  (Code::Unchanged, Keeps,  US),    None),
    (("new", "new", US,    "mine"), (Code::Edited,    Keeps,  US),    Some((Code::Replaced, BacksUpAndWrites, US))),
    (("new", "new", OTHER, "new"),  (Code::Unchanged, Keeps,  BOTH),  None),
    (("new", "old", OTHER, "old"),  (Code::Conflict,  Keeps,  OTHER), Some((Code::Updated, Writes, US))),
    (("new", "old", BOTH,  "old"),  (Code::Conflict,  Keeps,  OTHER), Some((Code::Updated, Writes, US))),
    (("",    "old", US,    ""),     (Code::Missing,   Keeps,  &[]),   None),
    (("",    "old", US,    "old"),  (Code::Removed,   Writes, &[]),   None),
    (("",    "old", US,    "mine"), (Code::Edited,    Keeps,  US),    Some((Code::Removed, BacksUpAndWrites, &[]))),
    (("",    "old", BOTH,  "old"),  (Code::Shared,    Keeps,  OTHER), None),
    (("",    "old", BOTH,  "mine"), (Code::Shared,    Keeps,  OTHER), None),
];

fn judge(
    owner: &str,
    wanted: Option<Content>,
    record: Option<&SlotRecord>,
    on_disk: Option<Content>,
    ownership: Ownership,
    force: bool,
) -> Verdict {
    let task = Task {
        owner: Owner::from(owner.to_owned()),
        slot: Slot::Key { at: vec!["key".into()] },
        format: None,
        subject: Subject::new([&HostId::of_row("codex")], Surface::Mcp, None),
        only_hosts: None,
        requires: None,
        kind: TaskKind::Release,
    };
    let context = SlotContext {
        task: &task,
        path: Path::new("config.json"),
        record,
        found: &SlotContent { content: on_disk, ..SlotContent::default() },
        displaced: None,
        private: true,
        holds_secrets: false,
        force,
        secrets: &Default::default(),
        meanings: &Default::default(),
    };
    wanted.map_or_else(
        || context.release(),
        |content| context.claim(&DesiredContent { content, ownership, is_behind_link: false, moves_last: false }),
    )
}

#[test]
fn each_state_of_a_slot_gets_its_verdict() {
    for ownership in [Ownership::Whole, Ownership::Fields] {
        let value = |text: &str| if ownership == Ownership::Whole { json!(text) } else { json!({ "command": text }) };
        let content = |text: &str| (!text.is_empty()).then(|| Content::Value(value(text)));
        for &(situation @ (wanted, recorded, owners, on_disk), plain, forced) in RULES {
            // The record is the one that these owners get by installing the recorded content one after another.
            let record = owners.iter().fold(None, |record: Option<SlotRecord>, owner| {
                judge(owner, content(recorded), record.as_ref(), None, ownership, false).record
            });
            for (force, (code, effect, owners)) in [(false, plain), (true, forced.unwrap_or(plain))] {
                let verdict = judge("acme", content(wanted), record.as_ref(), content(on_disk), ownership, force);
                let actual = match (&verdict.write, verdict.backup) {
                    (None, _) => Keeps,
                    (Some(_), false) => Writes,
                    (Some(_), true) => BacksUpAndWrites,
                };
                let left = Vec::from_iter(verdict.record.iter().flat_map(|it| it.owners.ids().map(Owner::to_string)));
                assert_eq!(
                    (verdict.code, actual, left.join(" ")),
                    (code, effect, owners.join(" ")),
                    "{situation:?}, {ownership:?}, force: {force}"
                );
            }
        }
    }
}
