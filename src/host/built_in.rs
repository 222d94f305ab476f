//! The `[built_in]` table lists the names that a host has taken for itself.

use serde::Deserialize;

use super::Host;
use crate::surface::Surface;

/// The host has slash commands and subagents of its own under these names.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BuiltIn {
    commands: Vec<String>,
    subagents: Vec<String>,
}

impl Host {
    /// Tells whether an item has the name of one of the host's own. A skill counts where it is a slash command too.
    pub fn has_built_in(&self, surface: Surface, name: &str) -> bool {
        let names = match surface {
            Surface::Commands => &self.built_in.commands,
            Surface::Skills if self.skills.as_ref().is_some_and(|row| row.slash_invocable) => &self.built_in.commands,
            Surface::Subagents => &self.built_in.subagents,
            _ => return false,
        };
        names.iter().any(|own| own == name)
    }
}
