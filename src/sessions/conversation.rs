//! Builds the list of messages from a log's records, which may continue, replace or take back earlier ones.

use std::collections::HashMap;

use super::model::{Block, Message, Record, Role, files_in};
use super::text::one_line;

/// The first prompt is cut at this many characters.
pub const MAX_FIRST_PROMPT: usize = 100;

/// This is what is left of a block once the caller has looked at it.
pub struct Kept<B> {
    pub digest: B,
    /// For a tool call, this has the tool and the files that it names.
    pub call: Option<(String, Vec<String>)>,
}

pub struct Conversation<B> {
    pub messages: Vec<Message<Kept<B>>>,
    /// This says where each replaceable message stands.
    places: HashMap<String, usize>,
    /// This holds the tool of each call, for its result.
    tools: HashMap<String, String>,
    pub first_prompt: Option<String>,
    /// This is the index of the message that holds the first prompt.
    first_prompt_at: usize,
    /// The assistant has replied at least once.
    pub answered: bool,
}

impl<B> Default for Conversation<B> {
    fn default() -> Self {
        let (places, tools) = Default::default();
        Conversation { messages: Vec::new(), places, tools, first_prompt: None, first_prompt_at: 0, answered: false }
    }
}

impl<B> Conversation<B> {
    pub fn apply(&mut self, record: Record, digest: &impl Fn(&Block, Role, Option<&str>) -> B) {
        match record {
            Record::Append(message) => {
                let message = self.keep(message, digest);
                match self.messages.last_mut().filter(|last| last.id.is_some() && last.id == message.id) {
                    Some(last) => last.blocks.extend(message.blocks),
                    None if message.blocks.is_empty() => {}
                    None => self.messages.push(message),
                }
            }
            Record::Put(message) => {
                let message = self.keep(message, digest);
                let end = self.messages.len();
                let place = message.id.clone().map_or(end, |id| *self.places.entry(id).or_insert(end));
                match self.messages.get_mut(place) {
                    Some(earlier) => *earlier = message,
                    None => self.messages.push(message),
                }
            }
            Record::Rewind(id) => {
                let place = id.and_then(|id| self.places.get(&id).copied()).unwrap_or(0);
                for id in self.messages.drain(place..).filter_map(|dropped| dropped.id) {
                    self.places.remove(&id);
                }
                self.first_prompt.take_if(|_| place <= self.first_prompt_at);
            }
        }
    }

    fn keep(&mut self, message: Message, digest: &impl Fn(&Block, Role, Option<&str>) -> B) -> Message<Kept<B>> {
        let Message { id, role, time, blocks } = message;
        self.answered |= role == Role::Assistant;
        let keep_block = |block: &Block| match block {
            Block::Text(text) => {
                if role == Role::User && self.first_prompt.is_none() {
                    (self.first_prompt, self.first_prompt_at) =
                        (Some(one_line(text, MAX_FIRST_PROMPT)), self.messages.len());
                }
                Kept { digest: digest(block, role, None), call: None }
            }
            Block::ToolUse { id, name, input } => {
                self.tools.insert(id.clone(), name.clone());
                let files = files_in(input).into_iter().map(str::to_owned).collect();
                Kept { digest: digest(block, role, Some(name)), call: Some((name.clone(), files)) }
            }
            Block::ToolResult { id, .. } => {
                Kept { digest: digest(block, Role::Tool, self.tools.get(id).map(String::as_str)), call: None }
            }
        };
        Message { id, role, time, blocks: blocks.iter().map(keep_block).collect() }
    }
}
