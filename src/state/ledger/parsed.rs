//! Keeps a ledger that was parsed before the lock was taken, so that a run need not parse the same bytes again.

use super::{Ledger, Location};
use crate::error::Diagnostic;
use crate::fs::view::{Node, View};

pub struct ParsedLedger {
    location: Location,
    file: Node,
    ledger: Ledger,
}

impl ParsedLedger {
    /// Returns `None` if it cannot be read. The run itself then says why.
    pub fn load(location: &Location, view: &dyn View) -> Option<ParsedLedger> {
        let ledger = Ledger::load(location, view).ok()?;
        Some(ParsedLedger { location: location.clone(), file: view.node(&location.path).ok()?, ledger })
    }

    /// Returns the ledger as `view` shows it, which is this one unless someone has written it meanwhile.
    pub fn reload(self, location: &Location, view: &dyn View) -> Result<Ledger, Diagnostic> {
        let parse = |bytes: &[u8], location: &Location| match self.file {
            Node::File(file) if self.location == *location && **file.bytes == *bytes => Ok(self.ledger),
            _ => Ledger::parse(bytes, location),
        };
        Ledger::load_by(parse, location, view)
    }
}
