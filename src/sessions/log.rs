//! A log is the file of one session. This module opens it, and adds what the host keeps about that session elsewhere.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ruzstd::decoding::StreamingDecoder;

use super::database::Database;
use super::model::Session;
use super::text::one_line;
use crate::fs::disk::Disk;
use crate::fs::view::View;
use crate::host::{Host, LogDialect};

/// A session's name and its summary are cut at this many characters.
pub const MAX_SUMMARY: usize = 500;

/// This holds what all logs of one host share.
pub struct Source {
    pub host: &'static Host,
    pub dialect: LogDialect,
    database_path: Option<PathBuf>,
    database: OnceLock<Option<Database>>,
    /// This maps the id of a session to its name.
    names: HashMap<String, String>,
}

impl Source {
    /// `index` is the file that gives the sessions their names.
    pub fn new(
        host: &'static Host,
        dialect: LogDialect,
        database_path: Option<PathBuf>,
        index: Option<&Path>,
    ) -> Source {
        let index = index.and_then(|path| Disk::default().text(path));
        let names = index.iter().flat_map(|text| text.lines()).filter_map(indexed_name).collect();
        Source { host, dialect, database_path, database: OnceLock::new(), names }
    }

    pub fn database(&self) -> Option<&Database> {
        self.database.get_or_init(|| Database::open(self.database_path.as_ref()?)).as_ref()
    }
}

#[derive(Clone)]
pub struct Log {
    pub source: Arc<Source>,
    pub path: PathBuf,
    pub bytes: u64,
}

impl Log {
    pub fn is_one_document(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "json")
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        let file = File::open(&self.path)?;
        match self.path.extension().is_some_and(|extension| extension == "zst") {
            true => Ok(Box::new(StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?)),
            false => Ok(Box::new(file)),
        }
    }

    /// Adds what the log's own lines do not say.
    pub fn complete(&self, mut session: Session) -> Session {
        session.host = self.source.host.id.clone();
        session.path = self.path.clone();
        if session.id.is_empty() {
            session.id = self.id_from_path();
        }
        let name = self.source.names.get(&session.id).or(session.name.as_ref());
        session.name = name.map(|name| one_line(name, MAX_SUMMARY));
        if self.source.dialect == LogDialect::Replayed {
            session.cwd = self.path.ancestors().nth(2).and_then(project_root);
        }
        if let Some(database) = self.source.database() {
            database.complete(&mut session);
        }
        // The log may come from another system, with the other kind of slash.
        let folder_name = |cwd: &String| cwd.rsplit(['/', '\\']).find(|name| !name.is_empty()).map(str::to_owned);
        session.project = session.project.take().or_else(|| session.cwd.as_ref().and_then(folder_name));
        session.summary = session.summary.map(|summary| one_line(&summary, MAX_SUMMARY));
        let id = shlex::try_quote(&session.id).unwrap_or_default();
        let end_of_flags = if session.id.starts_with('-') { "-- " } else { "" };
        session.export_command = format!("agent-connector store sessions export {} {end_of_flags}{id}", session.host);
        session
    }

    fn id_from_path(&self) -> String {
        let name = match self.source.dialect {
            LogDialect::EventStream => self.path.parent().and_then(Path::file_name),
            _ => self.path.file_stem(),
        };
        let name = name.unwrap_or_default().to_string_lossy().replace(".jsonl", "");
        let after_time = name.strip_prefix("rollout-").and_then(|rest| rest.get("0000-00-00T00-00-00-".len()..));
        after_time.unwrap_or(&name).to_owned()
    }
}

/// Returns the project behind `tmp/<slug>`: from the marker there or in `history/<slug>`, or else from the list of all.
fn project_root(folder: &Path) -> Option<String> {
    let (slug, base) = (folder.file_name()?, folder.parent()?.parent()?);
    let read = |path: PathBuf| Some(Disk::default().text(&path)?.trim_start_matches('\u{feff}').to_owned());
    let marker = |folder: &Path| Some(read(folder.join(".project_root"))?.trim().to_owned());
    let listed = || {
        let list: serde_json::Value = serde_json::from_str(&read(base.join("projects.json"))?).ok()?;
        list["projects"].as_object()?.iter().find(|(_, name)| name.as_str() == slug.to_str()).map(|it| it.0.clone())
    };
    marker(folder).or_else(|| marker(&base.join("history").join(slug))).or_else(listed)
}

fn indexed_name(line: &str) -> Option<(String, String)> {
    let entry: serde_json::Value = serde_json::from_str(line.trim_start_matches('\u{feff}')).ok()?;
    Some((entry["id"].as_str()?.to_owned(), entry["thread_name"].as_str()?.to_owned()))
}
