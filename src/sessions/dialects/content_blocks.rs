//! Reads lines that wrap a message of the Anthropic API, each repeating the session's metadata.

use serde::Deserialize;
use serde_json::Value;

use super::{fill, list, opens_with, string, take, text_of};
use crate::sessions::model::{Block, Message, Record, Role, Session};
use crate::sessions::time;

/// The host logs text that starts like this as if the person had typed it. The first two open a slash command.
const INJECTED: [&str; 9] = [
    "<command-name>",
    "<command-message>",
    "<local-command-stdout>",
    "<local-command-stderr>",
    "<local-command-caveat>",
    "<system-reminder>",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    r#type: Value,
    timestamp: Value,
    cwd: Value,
    git_branch: Value,
    is_meta: Value,
    is_sidechain: Value,
    is_compact_summary: Value,
    summary: Value,
    custom_title: Value,
    attachment: Value,
    message: Body,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    id: Value,
    model: Value,
    content: Value,
}

pub fn read(mut line: Line, session: &mut Session) -> Option<Record> {
    fill(&mut session.cwd, &line.cwd);
    fill(&mut session.branch, &line.git_branch);
    session.started_at = session.started_at.or_else(|| time::of(&line.timestamp));
    let role = match line.r#type.as_str()? {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "summary" => {
            fill(&mut session.summary, &line.summary);
            return None;
        }
        "custom-title" => {
            session.name = line.custom_title.as_str().map(str::to_owned);
            return None;
        }
        // The person typed this while the agent was at work.
        "attachment" if line.attachment["type"] == "queued_command" && line.attachment["commandMode"] == "prompt" => {
            line.message.content = take(&mut line.attachment, "prompt");
            Role::User
        }
        _ => return None,
    };
    if line.is_meta == true || line.is_sidechain == true || line.is_compact_summary == true {
        return None;
    }
    if line.message.model != "<synthetic>" {
        fill(&mut session.model, &line.message.model);
    }
    let mut blocks: Vec<Block> = list(line.message.content).into_iter().filter_map(block).collect();
    if role == Role::User {
        blocks = blocks.into_iter().filter_map(as_typed).collect();
    }
    let id = line.message.id.as_str().map(str::to_owned);
    Some(Record::Append(Message { id, ..Message::new(role, &line.timestamp, blocks) }))
}

/// Returns a block of the user's as the person typed it, or `None` if the host injected it.
fn as_typed(block: Block) -> Option<Block> {
    let Block::Text(text) = block else { return Some(block) };
    let text = typed_command(&text).unwrap_or(text);
    (!opens_with(&text, &INJECTED)).then_some(Block::Text(text))
}

/// Returns a slash command as it was typed, if it has words after its name.
fn typed_command(text: &str) -> Option<String> {
    let tagged = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0.trim());
    let words = opens_with(text, &INJECTED[..2]).then(|| tagged("command-args"))?.filter(|words| !words.is_empty())?;
    Some(format!("{} {words}", tagged("command-name")?))
}

fn block(mut part: Value) -> Option<Block> {
    if let Value::String(text) = part {
        return Some(Block::Text(text));
    }
    let mut field = |name| take(&mut part, name);
    match field("type").as_str()? {
        "text" => Some(Block::Text(string(field("text")))),
        "tool_use" => {
            Some(Block::ToolUse { id: string(field("id")), name: string(field("name")), input: field("input") })
        }
        "tool_result" => Some(Block::ToolResult {
            id: string(field("tool_use_id")),
            content: text_of(field("content")),
            failed: field("is_error") == true,
        }),
        _ => None,
    }
}
