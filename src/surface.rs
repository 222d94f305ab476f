//! Every list of surfaces, here and in TypeScript, comes from this file.

use serde::{Deserialize, Serialize};
use strum::VariantArray;
use ts_rs::TS;

/// A surface is one kind of thing that a host can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, VariantArray, TS)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
// Surfaces are installed in this order. Memory is last, since it tells the model to use the rest.
pub enum Surface {
    Mcp,
    Commands,
    Skills,
    Subagents,
    Hooks,
    Statusline,
    Actions,
    Permissions,
    Memory,
}

/// This is what all code that treats surfaces alike needs to know of one.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct SurfaceFacts {
    pub surface: Surface,
    /// A definition declares the surface under this key.
    pub field: &'static str,
    /// A selector names an item as `<kind>:<name>`.
    pub kind: &'static str,
    /// Messages say "Zed has no {noun}".
    pub noun: &'static str,
    pub form: ItemForm,
    /// `platforms.<host>.<field>` is a plain switch, and takes no overrides.
    pub is_switch: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ItemForm {
    /// Each item is an entry in the host's configuration.
    Entry,
    /// The field is a list, each item of which counts as a file towards the limits.
    Text,
    /// The host calls the author's own code.
    Handler,
}

impl Surface {
    /// Lists the surfaces in the order of installation.
    pub const ALL: &[Surface] = Surface::VARIANTS;

    pub(crate) fn facts(self) -> SurfaceFacts {
        let (field, kind, noun, form, is_switch) = match self {
            Surface::Mcp => ("servers", "server", "MCP servers", ItemForm::Entry, false),
            Surface::Commands => ("commands", "command", "commands", ItemForm::Text, true),
            Surface::Skills => ("skills", "skill", "skills", ItemForm::Text, true),
            Surface::Subagents => ("subagents", "subagent", "subagents", ItemForm::Text, true),
            Surface::Hooks => ("hooks", "hook", "hooks", ItemForm::Handler, true),
            Surface::Statusline => ("statusline", "statusline", "status line", ItemForm::Handler, true),
            Surface::Actions => ("actions", "action", "actions", ItemForm::Handler, true),
            Surface::Permissions => ("permissions", "permission", "permissions", ItemForm::Entry, true),
            Surface::Memory => ("memory", "memory", "memory", ItemForm::Text, false),
        };
        SurfaceFacts { surface: self, field, kind, noun, form, is_switch }
    }

    /// A connector has at most one status line and one set of permissions, so each goes by the name of its field.
    pub(crate) fn sole_name(self) -> Option<&'static str> {
        matches!(self, Surface::Statusline | Surface::Permissions).then(|| self.facts().field)
    }

    pub(crate) fn all() -> impl Iterator<Item = Surface> {
        Surface::ALL.iter().copied()
    }

    pub(crate) fn with_form(form: ItemForm) -> impl Iterator<Item = Surface> {
        Surface::all().filter(move |surface| surface.facts().form == form)
    }
}
