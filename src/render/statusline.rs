//! Renders the status line. It is one key, which only one connector, or the user, can hold.

use serde_json::{Value, json};

use super::notes::Loss;
use super::{RenderInput, SurfaceRenderer, handler_files};
use crate::claim::{Desired, Ownership};
use crate::handlers::command::SavedCommand;
use crate::host::fill;

/// The runner applies this one itself.
const MAX_LINES: &str = "maxLines";

pub fn render(out: &mut SurfaceRenderer) {
    let RenderInput { items, env, .. } = out.input;
    for (host, path) in handler_files::supported_hosts(out) {
        let Some((row, statusline)) = host.statusline.as_ref().zip(items.statusline.as_ref()) else { continue };
        let saved =
            SavedCommand::new(env, &items.id, &path, row.project_variable.as_deref(), &["statusline", host.runs_as()]);
        let mut value = fill::value(&row.value.clone().into(), &[("<command>", saved.line(row.windows_shell).into())]);

        let options = statusline.options_for(&host.id);
        let mut losses = Vec::new();
        let Value::Object(given) = json!(options) else { continue };
        for (option, setting) in given.into_iter().filter(|(option, _)| option != MAX_LINES) {
            if row.options.contains(&option) {
                value[option] = setting;
            } else {
                losses.push(Loss::Ignored(option));
            }
        }
        if let Some(most) = row.max_lines.filter(|&most| options.max_lines > Some(most)) {
            losses.push(Loss::MaxLines(most));
        }
        out.lossy(host, "statusline", &losses);
        out.claim(
            host,
            None,
            path,
            Desired::Key { format: row.format, at: row.at.clone(), value, ownership: Ownership::Whole },
        );
    }
}
