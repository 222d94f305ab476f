//! These are the block functions that users call on plain text, with no ledger to consult.

use serde::Serialize;
use ts_rs::TS;

use super::{Block, MARKERS};
use crate::code::Code;
use crate::edit::{EditError, meaning};
use crate::error::{Error, Result};
use crate::report::ChangeKind;

#[derive(Serialize, TS)]
pub struct EditedText {
    text: String,
    action: ChangeKind,
}

/// A listed block is one managed block of a text.
#[derive(Serialize, TS)]
pub struct ListedBlock {
    id: String,
    content: String,
    hash: String,
    /// The content no longer fits the hash in its marker.
    edited: bool,
}

impl From<Block> for ListedBlock {
    fn from(Block { id, content, hash, edited, .. }: Block) -> ListedBlock {
        ListedBlock { id, content, hash, edited }
    }
}

pub fn upsert(text: &str, id: &str, content: &str, force: bool) -> Result<EditedText> {
    check_id(id)?;
    if let Some(marker) = MARKERS.into_iter().find(|marker| content.contains(marker)) {
        return Err(Error::call(
            Code::InvalidOption,
            format!("block.content must not hold \"{marker}\", which marks a block."),
        ));
    }
    let copies: Vec<Block> = list(text)?.into_iter().filter(|block| block.id == id).collect();
    let says_the_same = |block: &Block| meaning::of_markdown(&block.content) == meaning::of_markdown(content);
    if !force && copies.iter().any(|block| block.edited && !says_the_same(block)) {
        return Ok(EditedText { text: text.to_owned(), action: ChangeKind::Warn });
    }
    let fresh = super::source(id, content);
    // A blank line next to a marker does not reach the hash, so an intact block can be reformatted too.
    let has_same_hash = |block: &Block| block.source.lines().next() == fresh.lines().next();
    let reformatted = copies.first().filter(|first| if first.edited { !force } else { has_same_hash(first) });
    let source = reformatted.map_or(&fresh, |first| &first.source);
    let action = if copies.is_empty() { ChangeKind::Create } else { ChangeKind::Update };
    outcome(text, super::put(text, &[(id, source)]), action)
}

pub fn remove(text: &str, id: &str) -> Result<EditedText> {
    check_id(id)?;
    outcome(text, super::remove(text, &[id]), ChangeKind::Remove)
}

pub fn list(text: &str) -> Result<Vec<Block>> {
    Ok(super::scan(text).map_err(problem)?.blocks)
}

fn outcome(before: &str, after: Result<String, EditError>, action: ChangeKind) -> Result<EditedText> {
    let text = after.map_err(problem)?;
    Ok(EditedText { action: if text == before { ChangeKind::Skip } else { action }, text })
}

fn problem(error: EditError) -> Error {
    Error::call(error.code, error.to_string())
}

fn check_id(id: &str) -> Result<()> {
    let is_part = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if id.split('/').all(is_part) {
        return Ok(());
    }
    let message =
        "A block's id is letters, digits, \"-\", \"_\" and \".\", with \"/\" between its parts: \"acme/memory\".";
    Err(Error::call(Code::InvalidOption, message))
}
