//! Finds where Markdown has fenced code.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

#[derive(Default)]
pub struct Fences {
    /// The ranges are in order.
    ranges: Vec<Range<usize>>,
    /// This is a fence that would swallow whatever is appended.
    pub unclosed: Option<Unclosed>,
}

pub struct Unclosed {
    pub line_start: usize,
    pub closer: String,
}

/// `text` has no BOM, which would hide a fence on the first line.
pub fn find(text: &str) -> Fences {
    let mut fences = Fences::default();
    if !text.contains("```") && !text.contains("~~~") {
        return fences;
    }
    // A line after the text shows whether the last fence is still open, or ended with its list or quote.
    let mut probe: String = text.split_inclusive('\n').flat_map(without_html_block).collect();
    probe.push_str("\n\nprobe");
    for (event, range) in Parser::new(&probe).into_offset_iter() {
        if !matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))) {
            continue;
        }
        if range.end == probe.len() {
            let opener = probe[range.start..].trim_start();
            let sign = if opener.starts_with('~') { '~' } else { '`' };
            fences.unclosed = Some(Unclosed {
                line_start: probe[..range.start].rfind('\n').map_or(0, |end| end + 1),
                closer: opener.chars().take_while(|c| *c == sign).collect(),
            });
        }
        fences.ranges.push(range);
    }
    fences
}

/// To CommonMark a fence right under `<details>` or `<example>` is HTML, but its writer meant a fence. So the tag
/// becomes text of the same length.
fn without_html_block(line: &str) -> [&str; 3] {
    let (indent, rest) = line.split_at(line.len() - line.trim_start_matches(' ').len());
    match rest.strip_prefix('<').filter(|tag| !tag.starts_with("!--") && !tag.starts_with("pre>")) {
        Some(tag) => [indent, "x", tag],
        None => [line, "", ""],
    }
}

impl Fences {
    /// Tells whether one fence holds all of `range`.
    pub fn hold(&self, range: &Range<usize>) -> bool {
        let starting_before = &self.ranges[..self.ranges.partition_point(|fence| fence.start <= range.start)];
        starting_before.last().is_some_and(|fence| range.end <= fence.end)
    }
}
