//! Reads a header and messages that later lines may replace or take back. The older form is one header that holds them
//! all.

use serde_json::Value;

use super::{fill, list, opens_with, string, take, text_of};
use crate::sessions::model::{Block, Message, Record, Role, Session};
use crate::sessions::time;

const INJECTED: [&str; 2] = ["<session_context>", "<hook_context>"];

pub fn read(mut line: Value, session: &mut Session) -> Vec<Record> {
    if let Value::String(id) = take(&mut line, "$rewindTo") {
        return vec![Record::Rewind(Some(id))];
    }
    if line["type"].is_string() {
        return message(line, session).into_iter().collect();
    }
    let mut header = Some(take(&mut line, "$set")).filter(Value::is_object).unwrap_or(line);
    if let Value::String(id) = take(&mut header, "sessionId") {
        session.id = id;
    }
    if let Value::String(summary) = take(&mut header, "summary") {
        session.summary = Some(summary);
    }
    session.started_at = session.started_at.or_else(|| time::of(&header["startTime"]));
    session.delegated |= header["kind"] == "subagent";
    let Value::Array(messages) = take(&mut header, "messages") else { return Vec::new() };
    std::iter::once(Record::Rewind(None)).chain(messages.into_iter().filter_map(|it| message(it, session))).collect()
}

/// A notice gives an empty message, since a rewind may name it.
fn message(mut line: Value, session: &mut Session) -> Option<Record> {
    fill(&mut session.model, &line["model"]);
    let mut parts = list(take(&mut line, "content"));
    parts.retain(|part| part["thought"] != true);
    let texts = parts.into_iter().map(text_of);
    let (role, blocks) = match take(&mut line, "type").as_str()? {
        "user" => (Role::User, texts.filter(|text| !opens_with(text, &INJECTED)).map(Block::Text).collect()),
        "gemini" => {
            let calls = list(take(&mut line, "toolCalls")).into_iter().flat_map(call);
            (Role::Assistant, texts.map(Block::Text).chain(calls).collect())
        }
        _ => (Role::Tool, Vec::new()),
    };
    let id = line["id"].as_str().map(str::to_owned);
    Some(Record::Put(Message { id, ..Message::new(role, &line["timestamp"], blocks) }))
}

fn call(mut call: Value) -> Vec<Block> {
    let mut field = |name| take(&mut call, name);
    let id = string(field("id"));
    let mut blocks = vec![Block::ToolUse { id: id.clone(), name: string(field("name")), input: field("args") }];
    let results: Vec<Value> = list(field("result")).into_iter().map(response).collect();
    if !results.is_empty() {
        blocks.push(Block::ToolResult { id, content: text_of(results.into()), failed: field("status") == "error" });
    }
    blocks
}

/// A result is text, or the response as the model got it.
fn response(mut part: Value) -> Value {
    let mut response = take(&mut take(&mut part, "functionResponse"), "response");
    ["output", "error"].into_iter().map(|field| take(&mut response, field)).find(Value::is_string).unwrap_or(part)
}
