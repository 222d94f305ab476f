//! A response → what to print for one host. A reply never grants more than the response did.

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::adapter::HookAdapter;
use super::response::{Decision, Response};
use crate::hook_event::HookEvent;
use crate::host::{Form, Host, fill};

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[ts(rename = "HookReply")]
pub struct Reply {
    pub stdout: String,
    /// What the host will do differently from what was said.
    pub losses: Vec<String>,
    /// Why handlers failed.
    pub failures: Vec<String>,
}

/// `response.updated_input` has the host's own keys.
pub fn write(adapter: &HookAdapter, response: &Response, connector: &str) -> Reply {
    let choice = choose(adapter, response);
    let verb = match choice.decision {
        Some(Decision::Deny) => "Denied",
        Some(Decision::Ask) => "Confirmation requested",
        _ => "Allowed",
    };
    let said = response.reason.clone().filter(|reason| !reason.trim().is_empty());
    let reason = match (said, choice.explanation) {
        (Some(said), Some(explanation)) => format!("{said} (\"{connector}\" {explanation}.)"),
        (None, Some(explanation)) => format!("\"{connector}\" {explanation}."),
        (said, None) => said.unwrap_or_else(|| format!("{verb} by \"{connector}\".")),
    };
    let values = [
        ("<event>", adapter.event_name.into()),
        ("<reason>", reason.into()),
        ("<context>", json!(response.additional_context)),
        ("<input>", json!(response.updated_input)),
    ];
    let mut whole = json!({});
    for template in choice.forms.iter().filter_map(|&form| adapter.form(form)) {
        merge(&mut whole, fill::value(template, &values));
    }
    let stdout = if whole == json!({}) { adapter.dialect.silence.clone() } else { ascii(&whole.to_string()) };
    Reply {
        stdout,
        losses: choice.losses.iter().map(|loss| loss.sentence(adapter.host)).collect(),
        failures: Vec::new(),
    }
}

/// What the host would do differently, for each thing that a handler of this event may say.
pub fn possible_losses(adapter: &HookAdapter) -> Vec<ReplyLoss> {
    let decide = |decision| Response { decision: Some(decision), ..Response::default() };
    let (allow, ask, deny) = (decide(Decision::Allow), decide(Decision::Ask), decide(Decision::Deny));
    let context = Response { additional_context: Some("text".to_owned()), ..Response::default() };
    let rewrite = Response { updated_input: Some(Default::default()), ..Response::default() };
    let responses = match adapter.event {
        HookEvent::PreToolUse => vec![deny, ask, allow, rewrite, context],
        HookEvent::PermissionRequest => vec![deny, ask, allow],
        HookEvent::UserPromptSubmit => vec![deny, context],
        HookEvent::Stop | HookEvent::SubagentStop => vec![deny],
        HookEvent::SessionStart | HookEvent::SubagentStart => vec![context],
        HookEvent::PostToolUse | HookEvent::PostToolUseFailure => vec![context],
        HookEvent::SessionEnd | HookEvent::Notification | HookEvent::PreCompact => Vec::new(),
    };
    responses.iter().flat_map(|response| choose(adapter, response).losses).collect()
}

/// This is something that a host does otherwise than a handler said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplyLoss {
    #[error("`{0}` is ignored")]
    Ignored(&'static str),
    #[error("`ask` denies")]
    AskDenies,
    #[error("`updatedInput` without `allow` asks")]
    PlainRewriteAsks,
    #[error("`updatedInput` without `allow` denies")]
    PlainRewriteDenies,
    #[error("`updatedInput` denies")]
    RewriteDenies,
    #[error("there is no {} hook", .0.as_str())]
    NoEvent(HookEvent),
}

impl ReplyLoss {
    pub fn sentence(self, host: &Host) -> String {
        format!("On {}, {self}.", host.id)
    }
}

#[derive(Default)]
struct Choice {
    forms: Vec<Form>,
    /// The decision that the host gets.
    decision: Option<Decision>,
    /// Why that is not the handler's, for the user and the model.
    explanation: Option<&'static str>,
    losses: Vec<ReplyLoss>,
}

fn choose(adapter: &HookAdapter, response: &Response) -> Choice {
    let mut choice = Choice { decision: response.decision, ..Choice::default() };
    let before_tool = matches!(adapter.event, HookEvent::PreToolUse | HookEvent::PermissionRequest);
    if response.updated_input.is_some() && choice.decision != Some(Decision::Deny) {
        if before_tool { choice.rewrite(adapter) } else { choice.losses.push(ReplyLoss::Ignored("updatedInput")) }
    }
    let decided = choice.forms.iter().any(|form| matches!(form, Form::AllowRewrite | Form::AskRewrite));
    if choice.decision == Some(Decision::Ask) && !decided && !adapter.has(Form::Ask) && adapter.has(Form::Deny) {
        choice.instead(
            Decision::Deny,
            ReplyLoss::AskDenies,
            "wants the user to confirm this, and this agent cannot ask",
        );
    }
    match choice.decision.filter(|_| !decided) {
        Some(Decision::Deny) => {
            choice.forms.clear();
            choice.say(adapter, Form::Deny, "deny");
        }
        Some(Decision::Ask) => choice.say(adapter, Form::Ask, "ask"),
        Some(Decision::Allow) if before_tool => choice.say(adapter, Form::Allow, "allow"),
        // Other events go ahead unless they are denied.
        Some(Decision::Allow) | None => {}
    }
    if response.additional_context.is_some() {
        choice.say(adapter, Form::Context, "additionalContext");
    }
    choice
}

impl Choice {
    /// Running the old input, or approving the new one, would both be more than the handler said.
    fn rewrite(&mut self, adapter: &HookAdapter) {
        match self.decision {
            Some(Decision::Allow) if adapter.has(Form::AllowRewrite) => self.forms.push(Form::AllowRewrite),
            Some(Decision::Ask) if adapter.has(Form::AskRewrite) => self.forms.push(Form::AskRewrite),
            _ if adapter.has(Form::Rewrite) => self.forms.push(Form::Rewrite),
            _ if adapter.has(Form::AskRewrite) => {
                self.forms.push(Form::AskRewrite);
                self.instead(Decision::Ask, ReplyLoss::PlainRewriteAsks, "has changed this call's input");
            }
            _ if adapter.has(Form::AllowRewrite) => self.instead(
                Decision::Deny,
                ReplyLoss::PlainRewriteDenies,
                "must change this call's input, which this agent cannot do without approving the call",
            ),
            _ => self.instead(
                Decision::Deny,
                ReplyLoss::RewriteDenies,
                "must change this call's input, which this agent cannot do",
            ),
        }
    }

    fn instead(&mut self, decision: Decision, loss: ReplyLoss, explanation: &'static str) {
        (self.decision, self.explanation) = (Some(decision), Some(explanation));
        self.losses.push(loss);
    }

    fn say(&mut self, adapter: &HookAdapter, form: Form, field: &'static str) {
        if adapter.has(form) { self.forms.push(form) } else { self.losses.push(ReplyLoss::Ignored(field)) }
    }
}

fn merge(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            for (key, value) in more {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, more) => *base = more,
    }
}

/// Escaped JSON comes through a Windows shell's code page unharmed.
fn ascii(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character.is_ascii() {
            escaped.push(character);
        } else {
            escaped.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    escaped
}
