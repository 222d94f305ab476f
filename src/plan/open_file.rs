//! Opens a file so that its slots can be read and written alike, whatever kind they are.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::entries::Entries;
use crate::code::Code;
use crate::edit::block::{self, Scan};
use crate::edit::{self, Document, EditError, EmptyLayouts, Format};
use crate::error::Diagnostic;
use crate::fs::view::{File, Node, PLAIN, PRIVATE, View};
use crate::fs::{disk, files};
use crate::state::ledger::{FileRecord, OrUnknown};
use crate::state::slot::{Content, OpenAs, Slot};

pub struct OpenFile {
    pub path: PathBuf,
    pub before: Node,
    pub format: Option<Format>,
    body: Body,
}

enum Body {
    Whole(Option<Content>),
    Document(Box<Entries>),
    /// The text comes with its blocks, once they are asked for.
    Text(String, OnceCell<Result<Scan, EditError>>),
}

#[derive(Default)]
pub struct SlotContent {
    pub content: Option<Content>,
    /// This counts further copies, and stray markers.
    pub duplicates: usize,
    /// A block vouches for itself: its marker carries the hash of its text.
    pub hash_matches: bool,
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
    /// Takes the member out, and adds it again at the end of its container.
    Last(Content),
    Remove,
}

impl Write {
    /// Returns what takes the slot's place as a whole.
    pub fn content(&self) -> Option<&Content> {
        match self {
            Write::Put(content) | Write::Displace(content) | Write::Last(content) => Some(content),
            Write::Merge { .. } | Write::Remove => None,
        }
    }

    /// Returns what a slot of a document is to hold.
    pub fn value(&self) -> Option<&Value> {
        if let Write::Merge { entry, .. } = self { Some(entry) } else { self.content()?.value() }
    }
}

/// This is what a file holds once its slots are written.
pub enum Closed {
    Whole(Option<Content>),
    Text(String, EmptyLayouts),
}

impl OpenFile {
    pub fn open(
        path: &Path,
        open_as: OpenAs,
        format: Option<Format>,
        record: Option<&FileRecord>,
        view: &dyn View,
    ) -> Result<OpenFile, Diagnostic> {
        let before = view.node(path)?;
        if before == Node::Folder && open_as != OpenAs::Link {
            let detail = format!("{} is a folder where a file is needed; move it away.", path.display());
            return Err(Diagnostic::new(Code::WrongShape, detail));
        }
        let format = match record.and_then(|record| record.format.as_ref()) {
            Some(OrUnknown::Unknown(name)) if open_as == OpenAs::Document => {
                let detail = format!(
                    "The ledger gives {} the format {name:?}, which this release does not know; upgrade \
                     @agent-connector/core, or restore the ledger if it was edited.",
                    path.display()
                );
                return Err(Diagnostic::new(Code::LedgerNewer, detail));
            }
            recorded => format.or(recorded.and_then(OrUnknown::known)),
        };
        let body = match open_as {
            OpenAs::File | OpenAs::Link => Body::Whole(whole(path, before.clone(), view)?),
            OpenAs::Text => Body::Text(text(path, &before)?, OnceCell::new()),
            OpenAs::Document => {
                let empty_layouts =
                    record.filter(|_| before != Node::Absent).map(|record| record.empty_layouts.clone());
                let parsed = Document::parse(
                    format.unwrap_or(Format::Json),
                    text(path, &before)?,
                    empty_layouts.unwrap_or_default(),
                );
                Body::Document(Box::new(Entries::new(parsed.map_err(|error| problem(path, error))?)))
            }
        };
        Ok(OpenFile { path: path.to_owned(), before, format, body })
    }

    pub fn find(&self, slot: &Slot) -> Result<SlotContent, Diagnostic> {
        let found = match (&self.body, slot) {
            (Body::Whole(content), _) => Ok(SlotContent { content: content.clone(), ..SlotContent::default() }),
            (Body::Text(..), Slot::Block { id }) => {
                return Ok(self.scan()?.map(|it| find_block(it, id)).unwrap_or_default());
            }
            (Body::Document(entries), _) => entries.find(slot),
            (Body::Text(..), _) => Ok(SlotContent::default()),
        };
        found.map_err(|error| problem(&self.path, error))
    }

    /// Returns the ids of the blocks and stray markers in a text file.
    pub fn block_ids(&self) -> Result<BTreeSet<String>, Diagnostic> {
        let ids = |scan: &Scan| scan.blocks.iter().map(|block| &block.id).chain(&scan.strays).cloned().collect();
        Ok(self.scan()?.map(ids).unwrap_or_default())
    }

    fn scan(&self) -> Result<Option<&Scan>, Diagnostic> {
        let Body::Text(text, scan) = &self.body else { return Ok(None) };
        scan.get_or_init(|| block::scan(text)).as_ref().map(Some).map_err(|error| problem(&self.path, error.clone()))
    }

    /// Tells whether a document holds anything but these top-level members.
    pub fn holds_more_than(&self, keys: &BTreeSet<&str>) -> bool {
        let Body::Document(entries) = &self.body else { return false };
        let root = edit::read(self.format.unwrap_or(Format::Json), entries.document.text());
        !matches!(root, Ok(Value::Object(members)) if members.keys().all(|key| keys.contains(key.as_str())))
    }

    /// A file that we are about to make is private if it is asked to be.
    pub fn is_private(&self) -> bool {
        !matches!(&self.before, Node::File(file) if !file.is_private())
    }

    /// The slots are distinct, and [beside](Slot::is_beside) each other.
    pub fn write(&mut self, edits: &[(&Slot, Write)]) -> Result<(), Diagnostic> {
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
        done.map_err(|error| problem(&self.path, error))
    }

    /// Refuses to take a file past the size at which we could no longer open it to take our part out again.
    pub fn check_size(&self) -> Result<(), Diagnostic> {
        let size = match &self.body {
            Body::Whole(_) => 0,
            Body::Text(text, _) => text.len(),
            Body::Document(entries) => entries.document.text().len(),
        };
        let limit = self.format.and_then(Format::max_bytes).unwrap_or(disk::MAX_FILE_BYTES as usize);
        let message = format!("with our part it would be past the limit of {} MiB", limit >> 20);
        if size > limit {
            Err(problem(&self.path, EditError { code: Code::TooLarge, at: None, message }))
        } else {
            Ok(())
        }
    }

    pub fn close(self) -> Closed {
        match self.body {
            Body::Whole(content) => Closed::Whole(content),
            Body::Text(text, _) => Closed::Text(text, EmptyLayouts::default()),
            Body::Document(entries) => {
                let (text, empty_layouts) = entries.document.into_parts();
                Closed::Text(text, empty_layouts)
            }
        }
    }
}

/// Returns a text file with the mode that it has, or else the mode of a new one.
pub fn text_node(text: String, before: &Node, private: bool) -> Node {
    let mode = match before {
        Node::File(file) => file.mode,
        _ if private => PRIVATE,
        _ => PLAIN,
    };
    Node::File(File { bytes: Arc::new(text.into_bytes()), mode })
}

fn problem(path: &Path, error: EditError) -> Diagnostic {
    let cause = error.to_string();
    let detail = format!(
        "{}: {}; the file was left untouched, so fix it and run again.",
        path.display(),
        cause.trim_end_matches('.')
    );
    Diagnostic::new(error.code, detail)
}

fn text(path: &Path, node: &Node) -> Result<String, Diagnostic> {
    let Node::File(file) = node else { return Ok(String::new()) };
    let not_utf8 = |offset: usize| {
        let line = 1 + memchr::memchr_iter(b'\n', &file.bytes[..offset]).count();
        let message = format!("line {line}: the encoding is not UTF-8 (UTF-16 or a legacy code page, perhaps)");
        problem(path, EditError { code: Code::Unparsable, at: None, message })
    };
    // UTF-16 without a byte-order mark is valid UTF-8, full of NULs.
    if let Some(offset) = memchr::memchr(0, &file.bytes) {
        return Err(not_utf8(offset));
    }
    String::from_utf8(file.bytes.to_vec()).map_err(|error| not_utf8(error.utf8_error().valid_up_to()))
}

fn whole(path: &Path, node: Node, view: &dyn View) -> Result<Option<Content>, Diagnostic> {
    Ok(match node {
        Node::Absent => None,
        Node::File(file) => Some(Content::File(file)),
        Node::Link(target) => Some(Content::Link(target)),
        Node::Folder => {
            let mut entries = BTreeMap::new();
            for name in view.list(path) {
                let inner = path.join(&name);
                let entry = whole(&inner, view.node(&inner)?, view)?.ok_or_else(|| files::odd_name(&inner))?;
                entries.insert(name, entry);
            }
            Some(Content::Folder(entries))
        }
    })
}

fn find_block(scan: &Scan, id: &str) -> SlotContent {
    let mut pairs = scan.blocks.iter().filter(|block| block.id == id);
    let first = pairs.next();
    SlotContent {
        hash_matches: first.is_some_and(|block| !block.edited),
        content: first.map(|block| Content::Block(block.source.clone())),
        duplicates: pairs.count() + scan.strays.iter().filter(|stray| *stray == id).count(),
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
