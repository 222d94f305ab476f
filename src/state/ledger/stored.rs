//! Reads a ledger from its text, and prints it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::layout::LinePerSlot;
use super::members::Members;
use super::{FileRecord, Installed, Ledger, Location, OrUnknown, SlotRecord, Undecoded, UnknownKeys, merge};
use crate::code::Code;
use crate::defaults::is_default;
use crate::edit::{EmptyLayouts, Format};
use crate::error::Diagnostic;

const VERSION: u32 = 1;
/// With this much room for each file, the text of a large ledger seldom has to be moved as it grows.
const USUAL_RECORD_BYTES: usize = 400;

/// This is a ledger as it is on disk.
#[derive(Serialize, Deserialize)]
struct Stored<Connectors: Default, Files: Default> {
    version: u32,
    #[serde(default)]
    connectors: Connectors,
    #[serde(default)]
    files: Files,
    #[serde(default)]
    folders: BTreeSet<String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

#[derive(Serialize, Deserialize)]
struct StoredFile<Slot> {
    #[serde(default, skip_serializing_if = "is_default")]
    created: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<OrUnknown<Format>>,
    #[serde(default, rename = "receipts", skip_serializing_if = "EmptyLayouts::is_empty")]
    empty_layouts: EmptyLayouts,
    #[serde(default = "Vec::new")]
    slots: Vec<Slot>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

/// This is a record on its way to the disk.
#[derive(Serialize)]
#[serde(untagged)]
enum Printed<'a, T> {
    Decoded(&'a T),
    Undecoded(&'a Value),
}

impl Ledger {
    /// Reads both sides where Git has left a merge conflict.
    pub fn parse(bytes: &[u8], location: &Location) -> Result<Ledger, Diagnostic> {
        let text = str::from_utf8(bytes).map_err(|error| location.unreadable(error))?.trim_start_matches('\u{feff}');
        parse_side(text, location).or_else(|problem| {
            let Some(line) = merge::first_marker(text) else { return Err(problem) };
            let unresolved = location.problem(
                Code::LedgerConflict,
                format!(
                    "has merge-conflict markers that cannot be resolved, from line {line}; keep the entries of both \
                     sides, or get Git's own markers back with `git checkout --merge` on it, then install again"
                ),
            );
            let side = |text: &str| {
                parse_side(text, location)
                    .map_err(|it| if it.code == Code::LedgerUnreadable { unresolved.clone() } else { it })
            };
            let [ours, theirs] = merge::sides(text).ok_or_else(|| unresolved.clone())?;
            Ok(side(&ours)?.merged_with(side(&theirs)?))
        })
    }

    /// Skips the files' records, unless the ledger is merged, damaged or newer.
    pub(super) fn parse_connectors(bytes: &[u8], location: &Location) -> Result<Ledger, Diagnostic> {
        match str::from_utf8(bytes).map(serde_json::from_str::<Stored<Members<Installed>, IgnoredAny>>) {
            Ok(Ok(Stored { version: ..=VERSION, connectors, .. })) => {
                let mut ledger = Ledger::default();
                connectors.0.into_iter().for_each(|(id, installed)| ledger.add_connector(id.into(), installed));
                Ok(ledger)
            }
            _ => Ledger::parse(bytes, location),
        }
    }

    /// Returns `None` when there is nothing to record: the ledger goes with the last connector.
    pub fn print(&self, location: &Location) -> Option<Vec<u8>> {
        let undecoded = self.undecoded_connectors.iter().map(|(id, record)| (id, Printed::Undecoded(&record.value)));
        let connectors: BTreeMap<_, _> =
            self.connectors.iter().map(|(id, record)| (id, Printed::Decoded(record))).chain(undecoded).collect();
        if connectors.is_empty() && self.files.is_empty() && self.unknown.is_empty() {
            return None;
        }
        let files = self.files.iter().map(|(path, record)| (location.stored(path), PrintedFile(record)));
        let stored = Stored {
            version: VERSION,
            connectors,
            files: BTreeMap::from_iter(files),
            folders: self.folders.paths().map(|folder| location.stored(folder).into()).collect(),
            unknown: self.unknown.clone(),
        };
        let mut bytes = Vec::with_capacity(stored.files.len() * USUAL_RECORD_BYTES);
        let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, LinePerSlot::default());
        stored.serialize(&mut serializer).expect("a ledger has only string keys");
        bytes.push(b'\n');
        Some(bytes)
    }
}

struct PrintedFile<'a>(&'a FileRecord);

impl Serialize for PrintedFile<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let FileRecord { created, format, empty_layouts, slots, alternatives, undecoded, unknown } = self.0;
        let mut slots: Vec<_> = slots.iter().chain(alternatives).map(Printed::Decoded).collect();
        for (position, record) in undecoded {
            slots.insert(slots.len().min(*position), Printed::Undecoded(&record.value));
        }
        let (format, empty_layouts, unknown) = (format.clone(), empty_layouts.clone(), unknown.clone());
        StoredFile { created: *created, format, empty_layouts, slots, unknown }.serialize(serializer)
    }
}

type ReadLedger<const LENIENT: bool> = Stored<Members<Read<Installed, LENIENT>>, Members<ReadFile<LENIENT>>>;

fn parse_side(text: &str, location: &Location) -> Result<Ledger, Diagnostic> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    // Nearly every ledger decodes whole, and that takes half the time of trying each record alone.
    if let Ok(stored @ Stored { version: ..=VERSION, .. }) = serde_json::from_str::<ReadLedger<false>>(text) {
        return from_stored(stored, location);
    }
    let Header { version } = serde_json::from_str(text).map_err(|error| location.unreadable(error))?;
    if version > VERSION {
        let problem = format!(
            "has format version {version}, which is newer than this release reads ({VERSION}); upgrade @agent-connector/core"
        );
        return Err(location.problem(Code::LedgerNewer, problem));
    }
    from_stored::<true>(serde_json::from_str(text).map_err(|error| location.unreadable(error))?, location)
}

fn from_stored<const LENIENT: bool>(stored: ReadLedger<LENIENT>, location: &Location) -> Result<Ledger, Diagnostic> {
    let Stored { connectors, files, folders, unknown, .. } = stored;
    let folders = folders.iter().map(|folder| Ok((location.absolute(folder)?, ()))).collect::<Result<_, _>>()?;
    let mut ledger = Ledger { folders, unknown, ..Ledger::default() };
    for (id, Read(record)) in connectors.0 {
        match record {
            Ok(installed) => ledger.add_connector(id.into(), installed),
            Err(undecoded) => _ = ledger.undecoded_connectors.insert(id.into(), undecoded),
        }
    }
    let file = |(path, ReadFile(record)): (String, ReadFile<LENIENT>)| {
        let record =
            record.map_err(|damaged| location.unreadable(format!("in the record of {path}: {}", damaged.cause)))?;
        Ok((location.absolute(&path)?, record))
    };
    ledger.add_files(files.0.into_iter().map(file).collect::<Result<_, _>>()?);
    Ok(ledger)
}

/// This is a file's record on its way from the disk. The error is a damaged slot that has no owners.
#[derive(Deserialize)]
#[serde(from = "StoredFile<Read<SlotRecord, LENIENT>>")]
struct ReadFile<const LENIENT: bool>(Result<Arc<FileRecord>, Box<Undecoded>>);

impl<const LENIENT: bool> From<StoredFile<Read<SlotRecord, LENIENT>>> for ReadFile<LENIENT> {
    fn from(
        StoredFile { created, format, empty_layouts, slots, unknown }: StoredFile<Read<SlotRecord, LENIENT>>,
    ) -> Self {
        let mut file = FileRecord { created, format, empty_layouts, unknown, ..FileRecord::default() };
        for (position, Read(record)) in slots.into_iter().enumerate() {
            match record {
                Ok(record) => file.add_slot(record),
                Err(undecoded) if undecoded.value["owners"].is_object() => file.undecoded.push((position, undecoded)),
                // It may be anyone's, so no run can leave it to another.
                Err(undecoded) => return ReadFile(Err(undecoded.into())),
            }
        }
        ReadFile(Ok(file.into()))
    }
}

/// This is a record on its way from the disk. Unless it is read leniently, one that does not decode fails the whole.
struct Read<T, const LENIENT: bool>(Result<T, Undecoded>);

impl<'de, T: DeserializeOwned, const LENIENT: bool> Deserialize<'de> for Read<T, LENIENT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !LENIENT {
            return T::deserialize(deserializer).map(|record| Read(Ok(record)));
        }
        let value = Value::deserialize(deserializer)?;
        Ok(Read(T::deserialize(&value).map_err(|error| Undecoded { cause: error.to_string(), value })))
    }
}
