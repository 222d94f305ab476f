//! Reads Markdown as its parsed events, without what a formatter is free to choose.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// This holds words, with one space wherever the source had any, and signs for structure.
#[derive(Default)]
struct Canonical {
    text: String,
    space_is_due: bool,
    /// White space means nothing at the edge of a block.
    in_line: bool,
}

impl Canonical {
    fn words(&mut self, words: &str) {
        for (index, word) in words.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            if index > 0 {
                self.space_is_due = self.in_line;
            }
            if !word.is_empty() {
                self.text.extend(std::mem::take(&mut self.space_is_due).then_some(' '));
                self.text.push_str(word);
                self.in_line = true;
            }
        }
    }

    fn inline(&mut self, sign: &str) {
        self.words(&format!("\0{sign}\0"));
    }

    fn block(&mut self, sign: &str) {
        self.text.extend(["\0", sign, "\0"]);
        (self.space_is_due, self.in_line) = (false, false);
    }
}

pub fn canonical(text: &str, depth: usize) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut out = Canonical::default();
    let mut code: Option<(String, String)> = None;
    let mut covered = Vec::new();
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        if !matches!(event, Event::Start(_) | Event::End(_)) {
            covered.push(range);
        }
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                code = Some((label.to_string(), String::new()))
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => code = Some(Default::default()),
            Event::End(TagEnd::CodeBlock) => {
                let (label, source) = code.take().unwrap_or_default();
                let language = label.split([' ', '{']).next().unwrap_or_default().to_lowercase();
                let lines: Vec<&str> = source.lines().map(str::trim_end).collect();
                out.block(&format!("code {label}\0{}", super::canonical(&language, &lines.join("\n"), depth)));
            }
            Event::Text(text) => match &mut code {
                Some((_, source)) => source.push_str(&text),
                None => out.words(&text),
            },
            Event::Html(html) | Event::InlineHtml(html) => out.words(&html),
            Event::Code(code) => out.inline(&format!("`{code}`")),
            Event::SoftBreak => out.words(" "),
            Event::HardBreak => out.block("break"),
            Event::Rule => out.block("rule"),
            Event::TaskListMarker(done) => out.block(if done { "done" } else { "to do" }),
            // A tight list has no paragraphs and a loose one has, so only the gap between two runs of text counts.
            Event::Start(Tag::Paragraph | Tag::HtmlBlock) if out.in_line => out.block("gap"),
            Event::Start(tag) => start(&mut out, &tag),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image) => {
                out.inline("/");
            }
            Event::End(TagEnd::Paragraph | TagEnd::HtmlBlock) => {}
            Event::End(_) => out.block("/"),
            // These need options that are off.
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }
    out.block(&words_outside_events(text, &covered));
    out.text
}

/// Returns the words that the parser gives no event for: link definitions, used or not, and the cells that a row has
/// too many of. A formatter may renumber a list, so numbers that open an item are left out.
fn words_outside_events(text: &str, covered: &[Range<usize>]) -> String {
    let mut words = Vec::new();
    let mut done = 0;
    for range in covered.iter().chain([&(text.len()..text.len())]) {
        let pieces = text[done.min(range.start)..range.start].split_whitespace().filter(|piece| !is_item_number(piece));
        words.extend(
            pieces.flat_map(|piece| piece.split(|c: char| c.is_ascii_punctuation())).filter(|word| !word.is_empty()),
        );
        done = done.max(range.end);
    }
    words.join(" ")
}

fn is_item_number(piece: &str) -> bool {
    piece.strip_suffix(['.', ')']).is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
}

fn start(out: &mut Canonical, tag: &Tag) {
    match tag {
        Tag::Emphasis => out.inline("emphasis"),
        Tag::Strong => out.inline("strong"),
        Tag::Strikethrough => out.inline("struck"),
        Tag::Link { dest_url, title, .. } => out.inline(&format!("link {dest_url}\0{title}")),
        Tag::Image { dest_url, title, .. } => out.inline(&format!("image {dest_url}\0{title}")),
        Tag::Heading { level, .. } => out.block(&format!("heading {}", *level as u8)),
        Tag::List(Some(first)) => out.block(&format!("list {first}")),
        Tag::List(None) => out.block("list"),
        Tag::BlockQuote(_) => out.block("quote"),
        Tag::Paragraph | Tag::HtmlBlock => {}
        _ => out.block("part"),
    }
}
