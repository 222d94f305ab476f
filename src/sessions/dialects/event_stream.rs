//! Reads events with a dotted `type` and their `data`.

use serde::Deserialize;
use serde_json::Value;

use super::{arguments, fill, list, string, take, text_of};
use crate::sessions::model::{Block, Message, Record, Role, Session};
use crate::sessions::time;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    r#type: Value,
    timestamp: Value,
    /// This is set on a subagent's events.
    agent_id: Value,
    data: Value,
}

pub fn read(line: Line, session: &mut Session) -> Option<Record> {
    if !line.agent_id.is_null() {
        return None;
    }
    let mut data = line.data;
    let (role, blocks) = match line.r#type.as_str()? {
        "session.start" => {
            session.id = string(take(&mut data, "sessionId"));
            session.started_at = time::of(&data["startTime"]).or_else(|| time::of(&line.timestamp));
            fill(&mut session.model, &data["selectedModel"]);
            fill(&mut session.cwd, &data["context"]["cwd"]);
            fill(&mut session.branch, &data["context"]["branch"]);
            fill(&mut session.project, &data["context"]["repository"]);
            return None;
        }
        "user.message" => (Role::User, vec![Block::Text(text_of(take(&mut data, "content")))]),
        "assistant.message" => {
            fill(&mut session.model, &data["model"]);
            let text = Block::Text(text_of(take(&mut data, "content")));
            let requests = list(take(&mut data, "toolRequests")).into_iter().map(request);
            (Role::Assistant, std::iter::once(text).chain(requests).collect())
        }
        "tool.execution_complete" => {
            let failed = data["success"] == false;
            let content = match take(&mut data, "result") {
                Value::Null => take(&mut take(&mut data, "error"), "message"),
                mut result => take(&mut result, "content"),
            };
            let id = string(take(&mut data, "toolCallId"));
            (Role::Tool, vec![Block::ToolResult { id, content: text_of(content), failed }])
        }
        _ => return None,
    };
    Some(Record::Append(Message::new(role, &line.timestamp, blocks)))
}

/// Reads either `{toolCallId, name, arguments}` or `{id, function: {name, arguments}}`.
fn request(mut request: Value) -> Block {
    let (id, mut call) = match take(&mut request, "function") {
        Value::Null => (take(&mut request, "toolCallId"), request),
        function => (take(&mut request, "id"), function),
    };
    Block::ToolUse {
        id: string(id),
        name: string(take(&mut call, "name")),
        input: arguments(take(&mut call, "arguments")),
    }
}
