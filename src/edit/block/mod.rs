//! Reads and writes managed blocks in a user's Markdown.
//!
//! An edit can be undone with no record of it. A new block follows one blank line and copies the text's habit of ending
//! with a newline or not, so removal can tell from the text alone what to take back.

mod fences;
mod layout;
#[cfg(test)]
mod tests;
pub mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::layout::Layout;
use super::EditError;
use crate::code::Code;
use crate::fs::hash;

const BEGIN: &str = "agent-connector:begin";
const END: &str = "agent-connector:end";
/// A block's content must hold neither of these.
pub(crate) const MARKERS: [&str; 2] = [BEGIN, END];
const NOTICE_START: &str = "<!-- Managed by agent-connector";
const CLOSED_FENCE: &str = "<!-- agent-connector closed this code fence. -->";
const HASH_DIGITS: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub id: String,
    /// The content has LF line ends, and not the notice.
    pub content: String,
    /// This is the hash that the begin marker states.
    pub hash: String,
    /// The text no longer matches the hash.
    pub edited: bool,
    /// The source runs from the begin line to the end line, with LF line ends and none after the last.
    pub source: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scan {
    /// The blocks are in order, and include duplicates.
    pub blocks: Vec<Block>,
    /// This holds the id of each marker that has no partner.
    pub strays: Vec<String>,
}

/// This maps each id to a block's source, or to `None` for a block that is to go.
type Wanted<'a> = BTreeMap<&'a str, Option<&'a str>>;

/// Blocks whose ids start with this belong to all connectors.
pub const SHARED_PREFIX: &str = "_shared/";

/// Blocks whose ids start with this stand in Git's list of ignored files, where a comment starts with `# `.
pub const LOCAL_PREFIX: &str = "_local/";

/// Returns a whole block. `content` must hold no marker.
pub fn source(id: &str, content: &str) -> String {
    if id.starts_with(LOCAL_PREFIX) {
        let inner = format!(
            "# These files are one person's own. `agent-connector uninstall --scope local` removes them.\n{content}"
        );
        return format!("# <!-- {BEGIN} {id} hash={} -->\n{inner}\n# <!-- {END} {id} -->", hash_of(&inner));
    }
    let content = to_lf(content);
    let content = trim(&content);
    let mut inner = format!("{}\n{content}", notice(id));
    // Left open, the author's fence would turn the end marker and all the user's text after it into code.
    if let Some(fence) = fences::find(content).unclosed {
        inner.push_str(&format!("\n{}\n{CLOSED_FENCE}", fence.closer));
    }
    format!("<!-- {BEGIN} {id} hash={} -->\n{}\n<!-- {END} {id} -->", hash_of(&inner), inner.trim_end())
}

/// Refuses text in which it is unclear where a block ends: overlapping pairs, or a merge conflict that touches one.
pub fn scan(text: &str) -> Result<Scan, EditError> {
    let layout = Layout::of(text)?;
    Ok(Scan {
        blocks: layout.pairs.into_iter().map(|pair| pair.block).collect(),
        strays: layout.strays.into_iter().map(|stray| stray.id.to_owned()).collect(),
    })
}

/// For each id and source, replaces the first block with that id, or appends one. Its other copies and its stray
/// markers go.
pub fn put(text: &str, blocks: &[(&str, &str)]) -> Result<String, EditError> {
    let layout = Layout::of(text)?;
    let wanted: Wanted = blocks.iter().map(|&(id, source)| (id, Some(source))).collect();
    let present: BTreeSet<&str> = layout.pairs.iter().map(|pair| pair.block.id.as_str()).collect();
    let new: Vec<&str> = blocks.iter().filter(|(id, _)| !present.contains(id)).map(|(_, source)| *source).collect();
    let rewritten = rewrite(text, &layout, wanted.clone());
    checked(if new.is_empty() { rewritten } else { add(&rewritten, &new.join("\n\n")) }, &layout, &wanted)
}

/// Takes out every block with one of these ids, the separators that came with them, and their stray markers.
pub fn remove(text: &str, ids: &[&str]) -> Result<String, EditError> {
    let layout = Layout::of(text)?;
    let wanted: Wanted = ids.iter().map(|&id| (id, None)).collect();
    checked(rewrite(text, &layout, wanted.clone()), &layout, &wanted)
}

/// Returns the blocks, and the text as it would be without any of them or their stray markers.
pub fn split(text: &str) -> Result<(Vec<Block>, String), EditError> {
    let layout = Layout::of(text)?;
    let ids = layout.pairs.iter().map(|pair| pair.block.id.as_str()).chain(layout.strays.iter().map(|stray| stray.id));
    let rest = rewrite(text, &layout, ids.map(|id| (id, None)).collect());
    Ok((layout.pairs.into_iter().map(|pair| pair.block).collect(), rest))
}

fn notice(id: &str) -> String {
    match id.split('/').next().unwrap_or(id) {
        "_shared" => format!(
            "{NOTICE_START} for every connector that needs it. Do not edit between these markers: this block goes \
             when the last of them is uninstalled. -->"
        ),
        connector => format!(
            "{NOTICE_START} for \"{connector}\". Do not edit between these markers: run your connector package's \
             upgrade/sync command to rewrite this block; run its uninstall command to remove it (framework fallback: \
             `agent-connector uninstall {connector}`). -->"
        ),
    }
}

fn to_lf(text: &str) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}

/// Keeps the first line's indent, which can make it code.
fn trim(text: &str) -> &str {
    let leading_space = &text[..text.len() - text.trim_start().len()];
    text[leading_space.rfind('\n').map_or(0, |last| last + 1)..].trim_end()
}

fn hash_of(inner: &str) -> String {
    hash::hex(inner.trim(), HASH_DIGITS)
}

impl Block {
    /// `lines` runs from the begin marker to the end marker.
    fn read(id: &str, hash: &str, lines: &str) -> Block {
        let source = to_lf(lines);
        let inner = &source[source.find('\n').unwrap_or(0)..source.rfind('\n').unwrap_or(0)];
        let edited = hash_of(inner) != hash;
        let inner = trim(inner);
        let (first, rest) = inner.split_once('\n').unwrap_or((inner, ""));
        // A notice with the user's words in it counts as content, so that the edit shows.
        let has_notice = if edited { first.trim() == notice(id) } else { first.starts_with(NOTICE_START) };
        let content = trim(if has_notice { rest } else { inner });
        let unclosed = content.strip_suffix(CLOSED_FENCE).and_then(|rest| rest.trim_end().rsplit_once('\n'));
        let unclosed = unclosed.filter(|(_, closer)| closer.chars().all(|c| matches!(c, '`' | '~')));
        let content = unclosed.map_or(content, |(content, _)| content).to_owned();
        Block { id: id.to_owned(), content, hash: hash.to_owned(), edited, source }
    }
}

/// Puts each wanted source in place of the first pair with its id, and cuts out all else that bears such an id.
fn rewrite(text: &str, layout: &Layout, mut wanted: Wanted) -> String {
    let is_meant = |id: &str| wanted.contains_key(id);
    let pairs =
        layout.pairs.iter().filter(|pair| is_meant(&pair.block.id)).map(|pair| (&pair.lines, Some(&pair.block)));
    let strays = layout.strays.iter().filter(|stray| is_meant(stray.id)).map(|stray| (&stray.line, None));
    let mut cuts: Vec<(&Range<usize>, Option<&Block>)> = pairs.chain(strays).collect();
    cuts.sort_by_key(|(lines, _)| lines.start);

    let mut done = bom(text).len();
    let mut out = String::with_capacity(text.len());
    for (lines, block) in cuts {
        // A stray marker inside the pair before it has gone with that pair.
        let Some(before) = text.get(done..lines.start) else { continue };
        out.push_str(before);
        let last_newline = newline_at(&text[lines.end..]);
        done = lines.end + last_newline.len();
        let Some(block) = block else { continue };
        if let Some(source) = wanted.get_mut(block.id.as_str()).and_then(Option::take) {
            let old = &text[lines.clone()];
            let new = source.replace('\n', usual_newline(old));
            out.push_str(if block.source == source { old } else { &new });
            out.push_str(last_newline);
        } else if out.is_empty() {
            // The block had no separator, and the next one, now first, has no more use for its own.
            let next = done + newline_at(&text[done..]).len();
            if layout.pairs.binary_search_by_key(&next, |pair| pair.lines.start).is_ok() {
                done = next;
            }
        } else {
            take_back_separator(&mut out, last_newline.is_empty());
        }
    }
    [bom(text), &out, &text[done..]].concat()
}

fn take_back_separator(before: &mut String, block_ends_the_text: bool) {
    let newline = if before.ends_with("\r\n") { "\r\n" } else { "\n" };
    let Some(rest) = before.strip_suffix(newline).filter(|rest| rest.is_empty() || rest.ends_with('\n')) else {
        return;
    };
    let unended = rest.strip_suffix("\r\n").or(rest.strip_suffix('\n')).filter(|_| block_ends_the_text);
    before.truncate(unended.unwrap_or(rest).len());
}

/// Adds the block at the end, or before a code fence that is never closed, in which the block would not count.
fn add(text: &str, source: &str) -> String {
    let body = &text[bom(text).len()..];
    let (head, tail) = body.split_at(fences::find(body).unclosed.map_or(body.len(), |fence| fence.line_start));
    // A bare LF after a last CR would read as one CRLF, and removal would take both.
    let newline = if head.ends_with('\r') { "\r\n" } else { usual_newline(body) };
    let block = source.replace('\n', newline);
    let parts: &[&str] = match head {
        "" => &[&block, newline],
        _ if head.ends_with('\n') => &[newline, &block, newline],
        _ => &[newline, newline, &block],
    };
    [bom(text), head, &parts.concat(), tail].concat()
}

/// Returns `result`, if the blocks are now as wanted and every other block is still there.
fn checked(result: String, before: &Layout, wanted: &Wanted) -> Result<String, EditError> {
    // Only ids are compared, since a stray marker of ours that lay inside another block has changed that one.
    let other_ids = |layout: &Layout| -> Vec<String> {
        layout.pairs.iter().map(|pair| pair.block.id.clone()).filter(|id| !wanted.contains_key(id.as_str())).collect()
    };
    let is_right = Layout::of(&result).is_ok_and(|after| {
        let blocks = after.pairs.iter().map(|pair| (pair.block.id.as_str(), pair.block.source.as_str()));
        let mut ours: Vec<_> = blocks.filter(|(id, _)| wanted.contains_key(id)).collect();
        ours.sort_unstable();
        ours.into_iter().eq(wanted.iter().filter_map(|(id, source)| Some((*id, (*source)?))))
            && other_ids(&after) == other_ids(before)
            && after.strays.iter().all(|stray| !wanted.contains_key(stray.id))
    });
    if is_right {
        return Ok(result);
    }
    let ids = Vec::from_iter(wanted.keys().copied()).join("\" and \"");
    let message =
        format!("changing the block \"{ids}\" would change which text is code; check the code fences near it");
    Err(EditError { code: Code::UnsafeEdit, at: None, message })
}

fn bom(text: &str) -> &'static str {
    if text.starts_with('\u{feff}') { "\u{feff}" } else { "" }
}

fn newline_at(text: &str) -> &'static str {
    ["\r\n", "\n"].into_iter().find(|newline| text.starts_with(newline)).unwrap_or("")
}

/// Returns the line end that most lines have.
fn usual_newline(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" }
}
