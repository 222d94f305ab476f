//! These are the moments at which a host runs a hook, under Claude Code's names.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use ts_rs::TS;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
    TS,
)]
#[ts(rename = "HookEventName")]
pub enum HookEvent {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PermissionRequest,
    Notification,
    Stop,
    SubagentStart,
    SubagentStop,
    PreCompact,
    PostToolBatch,
    StopFailure,
    PostCompact,
    PermissionDenied,
    UserPromptExpansion,
    Setup,
    CwdChanged,
    FileChanged,
    InstructionsLoaded,
    ConfigChange,
}

impl HookEvent {
    pub fn all() -> impl Iterator<Item = HookEvent> {
        HookEvent::VARIANTS.iter().copied()
    }

    pub fn named(name: &str) -> Option<HookEvent> {
        name.parse().ok()
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Returns the fields that a handler gets, besides those of every event.
    pub fn fields(self) -> &'static [&'static str] {
        match self {
            HookEvent::SessionStart => &["source"],
            HookEvent::SessionEnd => &["reason"],
            HookEvent::UserPromptSubmit => &["prompt"],
            HookEvent::PreToolUse | HookEvent::PermissionRequest => &["toolName", "toolInput"],
            HookEvent::PostToolUse => &["toolName", "toolInput", "toolOutput"],
            HookEvent::PostToolUseFailure => &["toolName", "toolInput", "error"],
            HookEvent::PermissionDenied => &["toolName", "toolInput", "reason"],
            HookEvent::PostToolBatch => &[],
            HookEvent::Notification => &["message"],
            HookEvent::Stop => &["stopHookActive"],
            HookEvent::StopFailure => &["error"],
            HookEvent::SubagentStart => &["agentType"],
            HookEvent::SubagentStop => &["agentType", "stopHookActive"],
            HookEvent::PreCompact | HookEvent::Setup => &["trigger"],
            HookEvent::PostCompact => &["trigger", "summary"],
            HookEvent::UserPromptExpansion => &["commandName", "prompt"],
            HookEvent::CwdChanged => &["oldCwd", "newCwd"],
            HookEvent::FileChanged => &["filePath", "change"],
            HookEvent::InstructionsLoaded => &["reason", "filePath"],
            HookEvent::ConfigChange => &["source", "filePath"],
        }
    }

    /// Tells whether a hook on this event may have a matcher, which looks at the first of the event's fields.
    pub fn takes_matcher(self) -> bool {
        use HookEvent::{
            CwdChanged, Notification, PostToolBatch, SessionEnd, Stop, SubagentStart, SubagentStop, UserPromptSubmit,
        };
        !matches!(
            self,
            SessionEnd
                | UserPromptSubmit
                | Notification
                | Stop
                | SubagentStart
                | SubagentStop
                | PostToolBatch
                | CwdChanged
        )
    }

    /// Tells whether the event is about one tool call.
    pub fn has_tool(self) -> bool {
        self.fields().contains(&"toolName")
    }
}
