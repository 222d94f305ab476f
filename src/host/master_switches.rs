//! A `[[master_switches]]` table describes a setting that turns whole surfaces off.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{Host, PathRule};
use crate::edit::{self, Format};
use crate::env::Env;
use crate::fs::view::View;
use crate::surface::Surface;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MasterSwitch {
    surfaces: Vec<Surface>,
    /// The first of these that has the key decides.
    files: Vec<PathRule>,
    format: Format,
    key: Vec<String>,
    /// This value turns the surfaces off.
    off: Value,
}

impl Host {
    /// Returns the file that turns a surface off, and a sentence that says so.
    pub fn turned_off(&self, surface: Surface, env: &Env, view: &dyn View) -> Option<(PathBuf, String)> {
        self.master_switches.iter().filter(|switch| switch.surfaces.contains(&surface)).find_map(|switch| {
            let set_in = |file: PathBuf| {
                let text = view.text(&file).filter(|text| switch.key.last().is_some_and(|key| text.contains(key)))?;
                Some((edit::value_at(&edit::read(switch.format, &text).ok()?, &switch.key)?.clone(), file))
            };
            let (value, file) = self.resolve_all(&switch.files, env, view).into_iter().find_map(set_in)?;
            let (key, noun) = (switch.key.join("."), surface.facts().noun);
            let detail = format!(
                "`{key}` is {value} in {}, which turns the {noun} off in {}; take that setting out.",
                file.display(),
                self.name
            );
            (value == switch.off).then_some((file, detail))
        })
    }
}
