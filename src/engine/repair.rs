//! Takes the lock, and repairs what a killed run left, before anything is planned.

use std::io::ErrorKind;
use std::time::Duration;

use super::{CallContext, Snapshot};
use crate::apply::lock::Lock;
use crate::apply::recover::Recovery;
use crate::code::Code;
use crate::error::Diagnostic;
use crate::plan::own_writes;
use crate::state::ledger::Ledger;

const WAIT_VARIABLE: &str = "AGENT_CONNECTOR_LOCK_SECONDS";
const WAIT_SECONDS: u64 = 60;

pub fn lock(context: &CallContext) -> Result<Lock, Diagnostic> {
    let Snapshot { state, location, env, .. } = Snapshot::without_ledger(&context.env);
    let seconds = env.var(WAIT_VARIABLE).and_then(|text| text.parse().ok()).unwrap_or(WAIT_SECONDS);
    let lock = Lock::acquire(&state, location.project.as_deref(), Duration::from_secs(seconds)).map_err(|error| {
        if error.kind() == ErrorKind::WouldBlock {
            let advice = format!("end that process, or set {WAIT_VARIABLE} to wait longer");
            return Diagnostic::new(Code::Locked, format!("Gave up after {seconds} seconds, since {error}; {advice}."));
        }
        let advice = "set AGENT_CONNECTOR_STATE_DIR to a folder that can be written";
        Diagnostic::new(
            Code::WriteFailed,
            format!("The state folder {} cannot be used: {error}; {advice}.", state.display()),
        )
    })?;
    killed_run(context).map(|()| lock)
}

pub fn killed_run(context: &CallContext) -> Result<(), Diagnostic> {
    let Snapshot { state, location, .. } = &Snapshot::without_ledger(&context.env);
    let ledger_with = |unwritten: &[u8]| {
        let Snapshot { mut ledger, disk, env, .. } = Snapshot::take(&context.env).ok()?;
        own_writes::add_from_killed_run(&mut ledger, &Ledger::parse(unwritten, location).ok()?, env, &disk);
        ledger.print(location)
    };
    Recovery { writer: &*context.writer, state, location, ledger_with: &ledger_with }.run()
}
