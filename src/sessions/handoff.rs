//! Writes a session as Markdown, for a person or another host to pick up.

use std::io;

use super::conversation::Kept;
use super::database::{Database, Row};
use super::log::Log;
use super::model::{Block, Message, Role, Session};
use super::read::{self, Transcript};
use super::text::shorten;
use super::time;
use crate::error::Diagnostic;

const MAX_TOOL_INPUT_CHARS: usize = 200;
const MAX_TOOL_RESULT_CHARS: usize = 500;
const MAX_BRIEF_MESSAGES: usize = 12;
const MAX_BRIEF_MESSAGE_CHARS: usize = 2000;

const CHECKPOINT_PARTS: [(&str, &str); 4] = [
    ("overview", "Overview"),
    ("work_done", "Work done"),
    ("technical_details", "Technical details"),
    ("next_steps", "Next steps"),
];

pub struct Handoff {
    pub session: Session,
    pub markdown: String,
    pub warning: Option<Diagnostic>,
}

/// Returns the whole conversation, with tool traffic cut short.
pub fn export(log: &Log) -> io::Result<Handoff> {
    let transcript = read::whole(log, |block, _, tool| match block {
        Block::Text(text) => text.trim().to_owned(),
        Block::ToolUse { name, input, .. } => {
            let input = input.as_str().map_or_else(|| input.to_string(), str::to_owned);
            format!("**Tool: {name}**\n\n{}", fenced(&shorten(&input, MAX_TOOL_INPUT_CHARS)))
        }
        Block::ToolResult { content, failed, .. } => {
            let label = if *failed { "Error" } else { "Result" };
            let from = tool.map(|tool| format!(": {tool}")).unwrap_or_default();
            format!("**{label}{from}**\n\n{}", fenced(&shorten(content.trim(), MAX_TOOL_RESULT_CHARS)))
        }
    })?;
    let id = &transcript.session.id;
    let database = log.source.database();
    let files = transcript.files_touched(&database.map(|it| it.files(id)).unwrap_or_default());
    let rows = |query: fn(&Database, &str) -> Vec<Row>| database.map(|it| query(it, id)).unwrap_or_default();
    let turns = transcript.messages.iter().map(|message| turn(message, &text_of(message)));
    let markdown = document(
        "Session Handoff",
        [
            ("Context", context(log, &transcript)),
            ("Files Touched", join(files.iter().map(|file| format!("- {file}")), "\n")),
            ("Checkpoints", join(rows(Database::checkpoints).iter().map(checkpoint), "\n\n")),
            ("References", join(rows(Database::references).iter().filter_map(reference), "\n")),
            ("Conversation", join(turns, "\n\n")),
        ],
    );
    Ok(Handoff { markdown, session: transcript.session, warning: transcript.warning })
}

/// Returns what another host needs to go on: the last words of both sides, or with `full` the whole export.
pub fn brief(log: &Log, note: Option<&str>, full: bool) -> io::Result<Handoff> {
    let transcript = read::whole(log, |block, _, _| match block {
        Block::Text(text) if !full => shorten(text.trim(), MAX_BRIEF_MESSAGE_CHARS),
        _ => String::new(),
    })?;
    let spoken = transcript.messages.iter().rev().map(|message| (message, text_of(message)));
    let last = spoken.filter(|(_, text)| !text.is_empty()).take(MAX_BRIEF_MESSAGES);
    let last: Vec<String> =
        last.map(|(message, text)| turn(message, &shorten(&text, MAX_BRIEF_MESSAGE_CHARS))).collect();
    let mut markdown = document(
        "Routed Session Context",
        [
            ("Context", context(log, &transcript)),
            ("Note", note.unwrap_or_default().trim().to_owned()),
            ("Recent Conversation", join(last.into_iter().rev(), "\n\n")),
        ],
    );
    if full {
        markdown = format!("{markdown}\n{}", export(log)?.markdown);
    }
    Ok(Handoff { markdown, session: transcript.session, warning: transcript.warning })
}

fn document<const N: usize>(title: &str, sections: [(&str, String); N]) -> String {
    let filled = sections.iter().filter(|(_, body)| !body.is_empty());
    filled.fold(format!("# {title}\n"), |text, (heading, body)| text + &format!("\n## {heading}\n\n{body}\n"))
}

fn context(log: &Log, transcript: &Transcript<String>) -> String {
    let session = &transcript.session;
    let facts = [
        ("Source", Some(format!("{} (session {})", log.source.host.name, session.id))),
        ("Project", session.project.clone()),
        ("Folder", session.cwd.clone()),
        ("Date", session.started_at.map(time::iso)),
        ("Branch", session.branch.clone()),
        ("Name", session.name.clone()),
        ("Summary", session.summary.clone()),
        ("Tools Used", Some(transcript.tools_used().join(", ")).filter(|tools| !tools.is_empty())),
    ];
    join(facts.into_iter().filter_map(|(label, value)| Some(format!("- **{label}:** {}", value?))), "\n")
}

fn text_of(message: &Message<Kept<String>>) -> String {
    join(message.blocks.iter().map(|block| block.digest.clone()).filter(|text| !text.is_empty()), "\n\n")
}

fn turn<B>(message: &Message<B>, body: &str) -> String {
    let speaker = match message.role {
        Role::User => "User",
        Role::Assistant => "Assistant",
        Role::Tool => "Tool",
    };
    let at = message.time.map(|time| format!(" ({})", time::clock(time))).unwrap_or_default();
    format!("### {speaker}{at}\n\n{}", with_fence_closed(body))
}

fn checkpoint(row: &Row) -> String {
    let field = |name: &str| row.get(name).map_or("", |value| value.trim());
    let heading = format!("### Checkpoint {}: {}", field("checkpoint_number"), field("title"));
    let parts = CHECKPOINT_PARTS.iter().filter(|(column, _)| !field(column).is_empty());
    let parts = parts.map(|(column, label)| with_fence_closed(&format!("**{label}**\n\n{}", field(column))));
    join(std::iter::once(heading.trim_end_matches([':', ' ']).to_owned()).chain(parts), "\n\n")
}

fn reference(row: &Row) -> Option<String> {
    Some(format!("- {}: {}", row.get("ref_type")?, row.get("ref_value")?))
}

fn join(items: impl Iterator<Item = String>, between: &str) -> String {
    items.collect::<Vec<_>>().join(between)
}

/// Puts the text in a fence longer than any that it holds.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}\n{text}\n{fence}")
}

/// Closes a fence that the text leaves open, as cut text often does. It would swallow the rest of the document.
fn with_fence_closed(text: &str) -> String {
    let mut open: Option<&str> = None;
    for line in text.lines() {
        let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
        let fence = &line[..line.len() - rest.len()];
        open = match open {
            None if fence.len() >= 3 && !rest.contains('`') => Some(fence),
            Some(opening) if fence.starts_with(opening) && rest.trim().is_empty() => None,
            unchanged => unchanged,
        };
    }
    open.map_or_else(|| text.to_owned(), |fence| format!("{text}\n{fence}"))
}
