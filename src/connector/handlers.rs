//! These types hold the hooks, the status line and the actions. Of a function they record only that it is there.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ids::HostId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    pub run: Run,
    /// This is the handler's code, as far as it is known. It is only searched for the replies that it may give.
    pub source: String,
    /// This is a regular expression over the whole tool name, source or trigger, in the syntax that `regex-lite` and
    /// JavaScript share.
    pub matcher: Option<String>,
    pub timeout_ms: Option<u64>,
    pub on_error: OnError,
}

/// This is what a hook runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Run {
    /// It calls a function in the definition, or in one of its variants. The index counts the hooks of its event there.
    Inline { variant: Option<usize>, index: usize },
    /// It runs a shell command that speaks Claude Code's protocol.
    Command { command: String, background: bool },
    /// It calls the default export of this file under `root`.
    Module(String),
    /// It adds this text to the model's context. Only a bundle has such a hook, for a host that loads no memory file.
    Context(String),
}

impl Hook {
    pub fn is_inline(&self) -> bool {
        matches!(self.run, Run::Inline { .. })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    #[default]
    Continue,
    Deny,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statusline {
    pub options: StatuslineOptions,
    pub hosts: BTreeMap<HostId, StatuslineHost>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatuslineHost {
    /// The host has a `render` of its own.
    pub render: bool,
    pub options: StatuslineOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatuslineOptions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh_interval: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub padding: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub respect_user_colors: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hide_context_indicator: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_lines: Option<u64>,
}

impl Statusline {
    /// Returns a host's options, merged over the top-level ones.
    pub fn options_for(&self, host: &str) -> StatuslineOptions {
        let own = self.hosts.get(host).map(|host| host.options).unwrap_or_default();
        StatuslineOptions {
            refresh_interval: own.refresh_interval.or(self.options.refresh_interval),
            padding: own.padding.or(self.options.padding),
            respect_user_colors: own.respect_user_colors.or(self.options.respect_user_colors),
            hide_context_indicator: own.hide_context_indicator.or(self.options.hide_context_indicator),
            max_lines: own.max_lines.or(self.options.max_lines),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ActionDef {
    pub id: String,
    pub description: Option<String>,
    pub label: Option<String>,
    pub icon: Option<String>,
    pub placement: Option<Placement>,
    pub confirm: Confirm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Palette,
    Slash,
    Panel,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Confirm {
    #[default]
    No,
    Yes,
    Question(String),
}
