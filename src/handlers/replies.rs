//! Decides what a host is told for each thing that handlers can say. A reply never grants more than they did.

use agent_connector_launcher::manifest::BY_STATUS;
use foldhash::HashSet;
use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantArray;
use ts_rs::TS;

use super::adapter::HookAdapter;
use crate::hook_event::HookEvent;
use crate::host::{Form, fill};

/// A case is what the handlers of one event have said together. Context may come with any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, VariantArray, TS)]
#[serde(rename_all = "camelCase")]
pub enum ReplyCase {
    Nothing,
    Deny,
    Ask,
    Allow,
    /// The handlers gave a new input, and no decision.
    Rewrite,
    AskRewrite,
    AllowRewrite,
    /// The new input changes a key that the host would not apply.
    PartialRewrite,
    Context,
}

/// This is the reply for one case.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ReplyForm {
    /// A string that is exactly `<reason>`, `<context>` or `<input>` stands for that value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "unknown")]
    pub template: Option<Value>,
    /// The tool has run, and the host takes no denial then. So the reason goes to the model as context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_context: Option<bool>,
    /// This is the reason where the handlers gave none.
    #[serde(skip_serializing_if = "Option::is_none")]
    default_reason: Option<String>,
    /// This tells the user and the model why the decision is not the handlers'.
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<String>,
    /// Only `simulate` needs these, so a manifest has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub losses: Option<Vec<String>>,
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
    #[error("`updatedInput` denies if it changes a key that the host does not apply")]
    PartialRewriteDenies,
}

/// Returns the reply that this host gets for a case.
pub fn form(adapter: &HookAdapter, case: ReplyCase, connector_id: &str) -> ReplyForm {
    let Choice { forms, decision, explanation, as_context, losses } = choose(adapter, case);
    let mut template = json!({});
    for part in forms.into_iter().filter_map(|form| adapter.form(form)) {
        merge(&mut template, fill::value(part, &[("<event>", adapter.event_name.into())]));
    }
    let verb = match decision {
        Some(Decision::Deny) => "Denied",
        Some(Decision::Ask) => "Confirmation requested",
        _ => "Allowed",
    };
    let needs_reason = as_context || explanation.is_none() && fill::pointer_to(&template, "<reason>").is_some();
    ReplyForm {
        as_context: as_context.then_some(true),
        default_reason: needs_reason.then(|| format!("{verb} by \"{connector_id}\".")),
        explanation: explanation.map(|explanation| format!("\"{connector_id}\" {explanation}.")),
        losses: Some(losses.iter().map(|loss| format!("On {}, {loss}.", adapter.host.id)).collect()),
        template: Some(template).filter(|template| *template != json!({})),
    }
}

/// Returns the reply for the launcher to give when Node dies or hangs. Without the payload, a stop is never refused.
pub fn refusal(adapter: &HookAdapter, connector_id: &str) -> Option<String> {
    let stops = matches!(adapter.event, HookEvent::Stop | HookEvent::SubagentStop);
    let reason = format!("The {} hook of \"{connector_id}\" did not finish.", adapter.event.as_str());
    let template = form(adapter, ReplyCase::Deny, connector_id).template.filter(|_| !stops)?;
    Some(match fill::value(&template, &[("<reason>", reason.into())]) {
        Value::String(reason) => format!("{BY_STATUS}{reason}"),
        reply => reply.to_string(),
    })
}

/// Returns what the host would do differently, for each thing that a handler with this source seems to say.
pub fn possible_losses(adapter: &HookAdapter, source: &str) -> Vec<ReplyLoss> {
    use ReplyCase::{Allow, Ask, Context, Deny, PartialRewrite, Rewrite};
    let cases: &[ReplyCase] = match adapter.event {
        HookEvent::PreToolUse if adapter.row.applied_keys.is_empty() => &[Deny, Ask, Allow, Rewrite, Context],
        HookEvent::PreToolUse => &[Deny, Ask, Allow, Rewrite, PartialRewrite, Context],
        HookEvent::PermissionRequest => &[Deny, Ask, Allow],
        HookEvent::UserPromptSubmit | HookEvent::UserPromptExpansion | HookEvent::PostToolUse => &[Deny, Context],
        HookEvent::Stop | HookEvent::SubagentStop | HookEvent::ConfigChange => &[Deny],
        HookEvent::SessionStart
        | HookEvent::SubagentStart
        | HookEvent::PostToolUseFailure
        | HookEvent::PostToolBatch
        | HookEvent::Setup => &[Context],
        HookEvent::SessionEnd
        | HookEvent::Notification
        | HookEvent::PreCompact
        | HookEvent::PostCompact
        | HookEvent::StopFailure
        | HookEvent::PermissionDenied
        | HookEvent::CwdChanged
        | HookEvent::FileChanged
        | HookEvent::InstructionsLoaded => &[],
    };
    let words: HashSet<&str> = source.split(|it: char| !it.is_ascii_alphabetic()).collect();
    let shows = |case: &ReplyCase| match case {
        Deny => words.contains("deny") || words.contains("block") || source.contains("exit 2"),
        Ask => words.contains("ask"),
        Allow => words.contains("allow"),
        Rewrite | PartialRewrite => words.contains("updatedInput"),
        _ => words.contains("additionalContext"),
    };
    let mut said: Vec<ReplyCase> = cases.iter().copied().filter(shows).collect();
    // The reply may come from code that we cannot see. Then it counts as the first case, which is the event's purpose.
    if said.is_empty() {
        said.extend(cases.first());
    }
    let shows_message = words.contains("systemMessage") || source.contains("message:");
    let of_message = (shows_message && adapter.row.message.is_none()).then_some(ReplyLoss::Ignored("message"));
    said.into_iter().flat_map(|case| choose(adapter, case).losses).chain(of_message).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Decision {
    Allow,
    Ask,
    Deny,
}

/// This is how one host is told one case.
#[derive(Default)]
struct Choice {
    /// The templates of these forms are merged into the reply.
    forms: Vec<Form>,
    /// The host gets this decision.
    decision: Option<Decision>,
    explanation: Option<&'static str>,
    as_context: bool,
    losses: Vec<ReplyLoss>,
}

fn choose(adapter: &HookAdapter, case: ReplyCase) -> Choice {
    let decision = match case {
        ReplyCase::Deny => Some(Decision::Deny),
        ReplyCase::Ask | ReplyCase::AskRewrite => Some(Decision::Ask),
        ReplyCase::Allow | ReplyCase::AllowRewrite => Some(Decision::Allow),
        ReplyCase::Nothing | ReplyCase::Rewrite | ReplyCase::PartialRewrite | ReplyCase::Context => None,
    };
    let mut choice = Choice { decision, ..Choice::default() };
    let before_tool = matches!(adapter.event, HookEvent::PreToolUse | HookEvent::PermissionRequest);
    match case {
        ReplyCase::Nothing | ReplyCase::Deny | ReplyCase::Ask | ReplyCase::Allow => {}
        ReplyCase::Context => choice.say(adapter, Form::Context, "additionalContext"),
        _ if !before_tool => choice.losses.push(ReplyLoss::Ignored("updatedInput")),
        ReplyCase::PartialRewrite => choice.decide_instead(
            Decision::Deny,
            ReplyLoss::PartialRewriteDenies,
            "must change a part of this call's input that this agent cannot change",
        ),
        ReplyCase::Rewrite | ReplyCase::AskRewrite | ReplyCase::AllowRewrite => choice.rewrite(adapter),
    }
    let has_told_decision = choice.forms.iter().any(|form| matches!(form, Form::AllowRewrite | Form::AskRewrite));
    if choice.decision == Some(Decision::Ask)
        && !has_told_decision
        && !adapter.has(Form::Ask)
        && adapter.has(Form::Deny)
    {
        choice.decide_instead(
            Decision::Deny,
            ReplyLoss::AskDenies,
            "wants the user to confirm this, and this agent cannot ask",
        );
    }
    let after_tool = adapter.event.has_tool() && !before_tool;
    match choice.decision.filter(|_| !has_told_decision) {
        Some(Decision::Deny) if after_tool && !adapter.has(Form::Deny) && adapter.has(Form::Context) => {
            choice.as_context = true;
        }
        Some(Decision::Deny) => {
            choice.forms.clear();
            choice.say(adapter, Form::Deny, "deny");
        }
        Some(Decision::Ask) => choice.say(adapter, Form::Ask, "ask"),
        Some(Decision::Allow) if before_tool => choice.say(adapter, Form::Allow, "allow"),
        // Other events go ahead unless they are denied.
        Some(Decision::Allow) | None => {}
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
                self.decide_instead(Decision::Ask, ReplyLoss::PlainRewriteAsks, "has changed this call's input");
            }
            _ if adapter.has(Form::AllowRewrite) => self.decide_instead(
                Decision::Deny,
                ReplyLoss::PlainRewriteDenies,
                "must change this call's input, which this agent cannot do without approving the call",
            ),
            _ => self.decide_instead(
                Decision::Deny,
                ReplyLoss::RewriteDenies,
                "must change this call's input, which this agent cannot do",
            ),
        }
    }

    /// Gives the host a stricter decision than the handlers', since it cannot do what they said.
    fn decide_instead(&mut self, decision: Decision, loss: ReplyLoss, explanation: &'static str) {
        (self.decision, self.explanation) = (Some(decision), Some(explanation));
        self.losses.push(loss);
    }

    /// Adds a form to the reply, or else notes that the host ignores that field of the handler's response.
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
