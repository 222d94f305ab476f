//! Places a command or a subagent in a host's folder, or in its one file for all of them.

pub mod content;
pub mod limits;

use std::path::Path;

use self::content::{PromptContent, PromptForm};
use super::SurfaceRenderer;
use crate::claim::{Desired, Ownership};
use crate::fs::paths::join;
use crate::host::{Host, Prompts};

pub fn claim(
    out: &mut SurfaceRenderer,
    host: &Host,
    dialect: &Prompts,
    place: &Path,
    name: &str,
    content: PromptContent,
) {
    match content.form {
        PromptForm::Element { format, at, value } => {
            let identity = format!("/{}", dialect.keys.name.as_deref().unwrap_or("name"));
            out.claim(
                host,
                Some(name),
                place,
                Desired::Item { format, at, identity, value, ownership: Ownership::Whole },
            );
        }
        PromptForm::File { text, body } => {
            let path = join(place, &format!("{name}{}", dialect.ext()));
            out.claim(host, Some(name), &path, Desired::text(text));
            if let Some((file, body)) = dialect.body_file.as_ref().zip(body) {
                let body_path = join(place, &file.replace("<name>", name));
                out.claim_beside(host, Some(name), body_path, Desired::text(body), &path);
            }
        }
    }
    out.lossy(host, name, &content.losses);
}
