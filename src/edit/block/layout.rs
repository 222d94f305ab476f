//! Finds the markers in a text and pairs them.

use std::collections::HashMap;
use std::ops::Range;

use super::{BEGIN, Block, END, LOCAL_PREFIX, bom, fences};
use crate::code::Code;
use crate::edit::EditError;

#[derive(Default)]
pub struct Layout<'a> {
    /// The pairs are in order, and never overlap.
    pub pairs: Vec<Pair>,
    /// These markers have no partner. They are in order too.
    pub strays: Vec<Marker<'a>>,
}

pub struct Pair {
    /// The range leaves out the last line end.
    pub lines: Range<usize>,
    pub block: Block,
}

pub struct Marker<'a> {
    /// The range leaves out the line end.
    pub line: Range<usize>,
    pub id: &'a str,
    /// Only a begin marker has a hash. It is empty if someone deleted it.
    hash: Option<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str) -> Result<Layout<'a>, EditError> {
        if !text.contains("agent-connector:") {
            return Ok(Layout::default());
        }
        let offset = bom(text).len();
        let fences = fences::find(&text[offset..]);
        let is_code = |range: &Range<usize>| fences.hold(&(range.start - offset..range.end - offset));
        let markers = lines(text).filter_map(|line| marker(text, line));
        let (pairs, strays) = pair_up(markers.filter(|marker| !is_code(&marker.line)));

        // Reading stops at the first overlap, so that no text is read twice.
        let overlap = pairs.windows(2).position(|two| two[1].0.line.start < two[0].1.line.end);
        let read = |(begin, end): &(Marker, Marker)| {
            let lines = begin.line.start..end.line.end;
            Pair { block: Block::read(begin.id, begin.hash.unwrap_or_default(), &text[lines.clone()]), lines }
        };
        let layout =
            Layout { pairs: pairs[..overlap.map_or(pairs.len(), |at| at + 1)].iter().map(read).collect(), strays };

        if let Some(conflict) = layout.conflicts(text).find(|conflict| !is_code(conflict) && layout.touches(conflict)) {
            let message = "a merge conflict touches a managed block; resolve it and run this again";
            return Err(EditError::located(Code::Unparsable, text, conflict.start, message));
        }
        if let Some(at) = overlap {
            let (outer, inner) = (&pairs[at].0, &pairs[at + 1].0);
            let message = format!(
                "the block \"{}\" begins inside the block \"{}\"; move or delete their marker lines so that one ends \
                 before the other begins",
                inner.id, outer.id
            );
            return Err(EditError::located(Code::Unparsable, text, inner.line.start, message));
        }
        Ok(layout)
    }

    fn pair_reaching(&self, range: &Range<usize>) -> Option<&Pair> {
        let first = self.pairs.partition_point(|pair| pair.lines.end <= range.start);
        self.pairs.get(first).filter(|pair| pair.lines.start < range.end)
    }

    fn touches(&self, range: &Range<usize>) -> bool {
        let first = self.strays.partition_point(|stray| stray.line.end <= range.start);
        self.pair_reaching(range).is_some() || self.strays.get(first).is_some_and(|stray| stray.line.start < range.end)
    }

    /// Returns each stretch from `<<<<<<<` to `>>>>>>>`. Such lines in an intact block are its author's text.
    fn conflicts(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let mut start = None;
        lines(text).filter_map(move |line| {
            let is = |sign: &str| {
                text[line.clone()].starts_with(sign) && self.pair_reaching(&line).is_none_or(|pair| pair.block.edited)
            };
            if is("<<<<<<<") {
                start = Some(line.start);
            }
            start.take_if(|_| is(">>>>>>>")).map(|start| start..line.end)
        })
    }
}

/// Returns each line without its line end.
fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut next = bom(text).len();
    text[next..].split_inclusive('\n').map(move |line| {
        let start = next;
        next += line.len();
        start..start + line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line).len()
    })
}

fn marker(text: &str, line: Range<usize>) -> Option<Marker<'_>> {
    let whole = &text[line.clone()];
    // Four spaces or a tab make a line code.
    let unindented = Some(whole.trim_start_matches(' ')).filter(|rest| whole.len() - rest.len() < 4)?;
    let unindented = unindented.strip_prefix("# ").filter(|rest| rest.contains(LOCAL_PREFIX)).unwrap_or(unindented);
    let inside = unindented.trim_end_matches([' ', '\t']).strip_prefix("<!--")?.strip_suffix("-->")?;
    let mut words = inside.split([' ', '\t']).filter(|word| !word.is_empty());
    let (kind, id) = (words.next()?, words.next()?);
    let hash = match (kind, words.next(), words.next()) {
        (BEGIN, None, _) => Some(""),
        (BEGIN, Some(hash), None) => Some(hash.strip_prefix("hash=")?),
        (END, None, _) => None,
        _ => return None,
    };
    (!inside.contains("-->") && !inside.contains('\r')).then_some(Marker { line, id, hash })
}

/// A begin marker pairs with the next marker of its own id, if that is an end. Other ids play no part, so removing one
/// block never turns another's strays into a pair around the user's text.
fn pair_up<'a>(markers: impl Iterator<Item = Marker<'a>>) -> (Vec<(Marker<'a>, Marker<'a>)>, Vec<Marker<'a>>) {
    let (mut pairs, mut strays) = (Vec::new(), Vec::new());
    let mut open = HashMap::new();
    for marker in markers {
        if marker.hash.is_some() {
            strays.extend(open.insert(marker.id, marker));
        } else if let Some(begin) = open.remove(marker.id) {
            pairs.push((begin, marker));
        } else {
            strays.push(marker);
        }
    }
    strays.extend(open.into_values());
    strays.sort_by_key(|stray| stray.line.start);
    pairs.sort_by_key(|(begin, _)| begin.line.start);
    (pairs, strays)
}
