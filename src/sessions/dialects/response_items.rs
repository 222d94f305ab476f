//! Reads a header line, then items of the OpenAI Responses API. The `event_msg` lines between them repeat those.

use serde::Deserialize;
use serde_json::Value;

use super::{arguments, fill, list, opens_with, string, take, text_of};
use crate::sessions::model::{Block, Message, Record, Role, Session};
use crate::sessions::time;

/// This is context that the host sends as the user's. A prompt may open with `<` too, so each is named.
const INJECTED: [&str; 4] =
    ["<environment_context>", "<permissions instructions>", "<user_instructions>", "# AGENTS.md"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Line {
    r#type: Value,
    timestamp: Value,
    payload: Value,
}

pub fn read(line: Line, session: &mut Session) -> Option<Record> {
    let payload = line.payload;
    match line.r#type.as_str()? {
        // A fork repeats its parent's header after its own.
        "session_meta" if session.id.is_empty() => {
            session.id = payload["id"].as_str().unwrap_or_default().to_owned();
            session.started_at = time::of(&payload["timestamp"]).or_else(|| time::of(&line.timestamp));
            session.delegated = !payload["source"]["subagent"].is_null();
            fill(&mut session.cwd, &payload["cwd"]);
            fill(&mut session.branch, &payload["git"]["branch"]);
        }
        "turn_context" => fill(&mut session.model, &payload["model"]),
        "event_msg" if payload["type"] == "user_message" => {
            fill(&mut session.first_prompt, &request_in(payload["message"].as_str().unwrap_or_default()).into());
        }
        "response_item" => {
            let (role, blocks) = item(payload)?;
            return Some(Record::Append(Message::new(role, &line.timestamp, blocks)));
        }
        _ => {}
    }
    None
}

fn item(mut payload: Value) -> Option<(Role, Vec<Block>)> {
    let mut field = |name| take(&mut payload, name);
    let id = string(field("call_id"));
    let block = match field("type").as_str()? {
        "message" => return message(field("role").as_str()?, field("content")),
        "function_call" => Block::ToolUse { id, name: string(field("name")), input: arguments(field("arguments")) },
        "custom_tool_call" => Block::ToolUse { id, name: string(field("name")), input: field("input") },
        "function_call_output" | "custom_tool_call_output" => {
            Block::ToolResult { id, content: text_of(field("output")), failed: false }
        }
        _ => return None,
    };
    Some((Role::Assistant, vec![block]))
}

/// An editor puts the names of its open files before what the person typed.
fn request_in(text: &str) -> &str {
    let parts =
        text.split_once("## My request for Codex:").filter(|_| opens_with(text, &["# Context from my IDE setup"]));
    parts.map_or(text, |(_, request)| request.trim_start())
}

fn message(role: &str, content: Value) -> Option<(Role, Vec<Block>)> {
    let texts = list(content).into_iter().map(text_of);
    match role {
        "user" => {
            let typed = texts.map(|text| request_in(&text).to_owned()).filter(|text| !opens_with(text, &INJECTED));
            Some((Role::User, typed.map(Block::Text).collect()))
        }
        "assistant" => Some((Role::Assistant, texts.map(Block::Text).collect())),
        _ => None,
    }
}
