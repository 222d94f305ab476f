//! One file, opened so that its slots can be read and written alike, whatever kind they are.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::draft::{PLAIN, PRIVATE};
use super::entries::Entries;
use super::ledger::{FileRecord, OrUnknown};
use super::slot::{Content, Medium, Slot};
use crate::edit::block::{self, Scan};
use crate::edit::{self, Document, EditError, Format, Receipts};
use crate::view::{File, Node, Refusal, View};

pub struct OpenFile {
    pub path: PathBuf,
    pub before: Node,
    pub format: Option<Format>,
    body: Body,
}

enum Body {
    Whole(Option<Content>),
    Document(Box<Entries>),
    /// With its blocks, once they are asked for.
    Text(String, OnceCell<Result<Scan, EditError>>),
}

#[derive(Default)]
pub struct Found {
    pub content: Option<Content>,
    /// Further copies, and stray markers.
    pub surplus: usize,
    /// A block vouches for itself: its marker carries the hash of its text.
    pub sealed: bool,
}

pub enum Write {
    Put(Content),
    /// Brings the `ours` fields of an entry to those of `entry`, and leaves the other fields.
    Merge {
        entry: Value,
        ours: BTreeSet<String>,
    },
    /// Puts ours in place of something that is set aside whole.
    Displace(Content),
    Remove,
}

impl Write {
    /// What takes the slot's place as a whole.
    pub fn content(&self) -> Option<&Content> {
        match self {
            Write::Put(content) | Write::Displace(content) => Some(content),
            Write::Merge { .. } | Write::Remove => None,
        }
    }

    /// What a slot of a document is to hold.
    pub fn value(&self) -> Option<&Value> {
        if let Write::Merge { entry, .. } = self { Some(entry) } else { self.content()?.value() }
    }
}

/// What a file holds once its slots are written.
pub enum Closed {
    Whole(Option<Content>),
    Text(String, Receipts),
}

impl OpenFile {
    pub fn open(
        path: &Path,
        medium: Medium,
        format: Option<Format>,
        record: Option<&FileRecord>,
        view: &dyn View,
    ) -> Result<OpenFile, Refusal> {
        let before = view.node(path)?;
        if before == Node::Folder && medium != Medium::Link {
            let detail = format!("{} is a folder where a file is needed; move it away.", path.display());
            return Err(Refusal::new("wrong-shape", detail));
        }
        let format = match record.and_then(|record| record.format.as_ref()) {
            Some(OrUnknown::Unknown(name)) if medium == Medium::Document => {
                let detail =
                    format!("A newer release edits {} as {name:?}; upgrade @agent-connector/core.", path.display());
                return Err(Refusal::new("ledger-newer", detail));
            }
            recorded => format.or(recorded.and_then(OrUnknown::known)),
        };
        let body = match medium {
            Medium::File | Medium::Link => Body::Whole(whole(path, before.clone(), view)?),
            Medium::Text => Body::Text(text(path, &before)?, OnceCell::new()),
            Medium::Document => {
                let receipts = record.filter(|_| before != Node::Absent).map(|record| record.receipts.clone());
                let parsed =
                    Document::parse(format.unwrap_or(Format::Json), text(path, &before)?, receipts.unwrap_or_default());
                Body::Document(Box::new(Entries::new(parsed.map_err(|error| refusal(path, error))?)))
            }
        };
        Ok(OpenFile { path: path.to_owned(), before, format, body })
    }

    pub fn find(&self, slot: &Slot) -> Result<Found, Refusal> {
        let found = match (&self.body, slot) {
            (Body::Whole(content), _) => Ok(Found { content: content.clone(), ..Found::default() }),
            (Body::Text(..), Slot::Block { id }) => {
                return Ok(self.scan()?.map(|it| find_block(it, id)).unwrap_or_default());
            }
            (Body::Document(entries), _) => entries.find(slot),
            (Body::Text(..), _) => Ok(Found::default()),
        };
        found.map_err(|error| refusal(&self.path, error))
    }

    /// The ids of the blocks and stray markers in a text file.
    pub fn block_ids(&self) -> Result<BTreeSet<String>, Refusal> {
        let ids = |scan: &Scan| scan.blocks.iter().map(|block| &block.id).chain(&scan.strays).cloned().collect();
        Ok(self.scan()?.map(ids).unwrap_or_default())
    }

    fn scan(&self) -> Result<Option<&Scan>, Refusal> {
        let Body::Text(text, scan) = &self.body else { return Ok(None) };
        scan.get_or_init(|| block::scan(text)).as_ref().map(Some).map_err(|error| refusal(&self.path, error.clone()))
    }

    /// Whether a document holds anything but these top-level members.
    pub fn holds_more_than(&self, keys: &BTreeSet<&str>) -> bool {
        let Body::Document(entries) = &self.body else { return false };
        let root = edit::read(self.format.unwrap_or(Format::Json), entries.document.text());
        !matches!(root, Ok(Value::Object(members)) if members.keys().all(|key| keys.contains(key.as_str())))
    }

    /// A file that we are about to make is private if it is asked to be.
    pub fn is_private(&self) -> bool {
        !matches!(&self.before, Node::File(file) if file.mode & 0o077 != 0)
    }

    /// The slots are distinct, and [beside](Slot::is_beside) each other.
    pub fn write(&mut self, edits: &[(&Slot, Write)]) -> Result<(), Refusal> {
        let Some((_, last)) = edits.last() else { return Ok(()) };
        let done = match &mut self.body {
            Body::Whole(whole) => {
                *whole = last.content().cloned();
                Ok(())
            }
            Body::Text(text, scan) => {
                scan.take();
                write_blocks(text, edits)
            }
            Body::Document(entries) => entries.write(edits),
        };
        done.map_err(|error| refusal(&self.path, error))
    }

    pub fn close(self) -> Closed {
        match self.body {
            Body::Whole(content) => Closed::Whole(content),
            Body::Text(text, _) => Closed::Text(text, Receipts::default()),
            Body::Document(entries) => {
                let (text, receipts) = entries.document.into_parts();
                Closed::Text(text, receipts)
            }
        }
    }
}

/// A text file with the mode that it has, or else the mode of a new one.
pub fn text_node(text: String, before: &Node, private: bool) -> Node {
    let mode = match before {
        Node::File(file) => file.mode,
        _ if private => PRIVATE,
        _ => PLAIN,
    };
    Node::File(File { bytes: Arc::new(text.into_bytes()), mode })
}

fn refusal(path: &Path, error: EditError) -> Refusal {
    let cause = error.to_string();
    let detail = format!(
        "{}: {}; the file was left untouched, so mend it and run again.",
        path.display(),
        cause.trim_end_matches('.')
    );
    Refusal::new(error.code, detail)
}

fn text(path: &Path, node: &Node) -> Result<String, Refusal> {
    let Node::File(file) = node else { return Ok(String::new()) };
    let not_utf8 = |offset: usize| {
        let line = 1 + memchr::memchr_iter(b'\n', &file.bytes[..offset]).count();
        let message = format!("line {line}: the encoding is not UTF-8 (UTF-16 or a legacy code page, perhaps)");
        refusal(path, EditError { code: "unparsable", at: None, message })
    };
    // UTF-16 without a byte-order mark is valid UTF-8, full of NULs.
    if let Some(offset) = memchr::memchr(0, &file.bytes) {
        return Err(not_utf8(offset));
    }
    String::from_utf8(file.bytes.to_vec()).map_err(|error| not_utf8(error.utf8_error().valid_up_to()))
}

fn whole(path: &Path, node: Node, view: &dyn View) -> Result<Option<Content>, Refusal> {
    Ok(match node {
        Node::Absent => None,
        Node::File(file) => Some(Content::File(file)),
        Node::Link(target) => Some(Content::Link(target)),
        Node::Folder => {
            let mut entries = BTreeMap::new();
            for name in view.list(path) {
                let inner = path.join(&name);
                entries.extend(whole(&inner, view.node(&inner)?, view)?.map(|entry| (name, entry)));
            }
            Some(Content::Folder(entries))
        }
    })
}

fn find_block(scan: &Scan, id: &str) -> Found {
    let mut pairs = scan.blocks.iter().filter(|block| block.id == id);
    let first = pairs.next();
    Found {
        sealed: first.is_some_and(|block| !block.edited),
        content: first.map(|block| Content::Block(block.source.clone())),
        surplus: pairs.count() + scan.strays.iter().filter(|stray| *stray == id).count(),
    }
}

fn write_blocks(text: &mut String, edits: &[(&Slot, Write)]) -> Result<(), EditError> {
    let (mut written, mut removed) = (Vec::new(), Vec::new());
    for (slot, write) in edits {
        match (slot, write.content()) {
            (Slot::Block { id }, Some(Content::Block(source))) => written.push((&**id, &**source)),
            (Slot::Block { id }, _) => removed.push(&**id),
            _ => {}
        }
    }
    if !written.is_empty() {
        *text = block::put(text, &written)?;
    }
    if !removed.is_empty() {
        *text = block::remove(text, &removed)?;
    }
    Ok(())
}
