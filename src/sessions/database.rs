//! Reads the SQLite store that a host may keep beside its logs. Whatever is missing or locked only means less detail.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags};

use super::model::Session;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.');

pub struct Database(Mutex<Connection>);

/// This holds a row's columns by name, as text. Null and empty ones are left out.
pub type Row = HashMap<String, String>;

impl Database {
    pub fn open(path: &Path) -> Option<Database> {
        let uri = utf8_percent_encode(path.to_str()?, ESCAPED_IN_URI);
        let open = |mode: &str| {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(format!("file:{uri}?{mode}"), flags).ok()?;
            connection.busy_timeout(Duration::ZERO).ok()?;
            connection.query_row("SELECT count(*) FROM sqlite_master", [], |_| Ok(())).ok()?;
            Some(Database(Mutex::new(connection)))
        };
        // Even a read-only connection creates a write-ahead log and its index beside the host's file. So those are
        // used, without being written, only where they exist; otherwise the file is read as it stands.
        let has_log = Path::new(&format!("{}-wal", path.display())).exists();
        has_log.then(|| open("readonly_shm=1")).flatten().or_else(|| open("immutable=1"))
    }

    fn rows(&self, query: &str, id: &str) -> Vec<Row> {
        let read = || -> Option<Vec<Row>> {
            let connection = self.0.lock().ok()?;
            let mut statement = connection.prepare(query).ok()?;
            let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
            let column = |row: &rusqlite::Row, at: usize| match row.get(at) {
                Ok(Value::Text(text)) if !text.is_empty() => Some((names[at].clone(), text)),
                Ok(Value::Integer(number)) => Some((names[at].clone(), number.to_string())),
                _ => None,
            };
            let rows = statement.query_map([id], |row| Ok((0..names.len()).filter_map(|at| column(row, at)).collect()));
            Some(rows.ok()?.flatten().collect())
        };
        read().unwrap_or_default()
    }

    /// Fills in the metadata that the log did not give.
    pub fn complete(&self, session: &mut Session) {
        let Some(mut row) = self.rows("SELECT * FROM sessions WHERE id = ?", &session.id).pop() else { return };
        session.summary = session.summary.take().or_else(|| row.remove("summary"));
        session.project = session.project.take().or_else(|| row.remove("repository"));
        session.branch = session.branch.take().or_else(|| row.remove("branch"));
    }

    pub fn files(&self, id: &str) -> Vec<String> {
        let rows = self.rows("SELECT file_path FROM session_files WHERE session_id = ? ORDER BY first_seen_at", id);
        rows.into_iter().flat_map(Row::into_values).collect()
    }

    pub fn checkpoints(&self, id: &str) -> Vec<Row> {
        self.rows("SELECT * FROM checkpoints WHERE session_id = ? ORDER BY checkpoint_number", id)
    }

    pub fn references(&self, id: &str) -> Vec<Row> {
        self.rows("SELECT ref_type, ref_value FROM session_refs WHERE session_id = ?", id)
    }
}
