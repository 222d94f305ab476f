//! Subagents: a file for each host, since their dialects differ.

use super::prompt_file::PromptFile;
use super::{RenderInput, SurfaceRenderer, overlap, syntax};
use crate::surface::Surface;

pub fn render(out: &mut SurfaceRenderer) {
    let RenderInput { items, env, view, .. } = out.input;
    for host in out.supported_hosts() {
        let Some((row, place)) = host.subagents.as_ref().zip(host.usual_path(Surface::Subagents, env, view)) else {
            continue;
        };
        for subagent in &items.subagents {
            let mut file = PromptFile::new(host, row, &subagent.name);
            file.set("description", row.keys.description.as_deref(), Some(&subagent.description));
            file.set_model(subagent.model.as_deref());
            file.losses.extend(syntax::live_text(&subagent.prompt, &row.syntax));
            match file.translator().subagent(&subagent.tools, subagent.readonly) {
                Ok(restrictions) => {
                    file.fields.extend(restrictions);
                    file.claim(out, &place, &subagent.prompt);
                }
                Err(why) => out.leave_out(host, &subagent.name, &why),
            }
        }
    }
    overlap::among_claims(out);
}
