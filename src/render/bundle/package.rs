//! Claims the keys of `package.json` that a plugin needs. The file may be the author's, whose own keys stay.

use serde_json::{Map, Value, json};

use super::FormatError;
use super::plugin::Plugin;
use crate::claim::{Desired, Ownership, Rendered};
use crate::code::Code;
use crate::edit::{self, Format};
use crate::fs::package;
use crate::host::PACKAGE_FILE;

const EXPORTS: &str = "exports";

pub fn add(plugin: &Plugin, mut manifest: Map<String, Value>, rendered: &mut Rendered) -> Result<(), FormatError> {
    let (path, prior) = (plugin.path(PACKAGE_FILE), plugin.bundle.prior);
    let present = package::manifest(&plugin.path(""), plugin.bundle.view);
    let is_authors = |at: &[String]| {
        edit::value_at(&present, at).is_some() && !prior.own_keys.contains(&(path.clone(), at.to_vec()))
    };

    if let Some(Value::Object(exports)) = manifest.get_mut(EXPORTS) {
        let theirs = &present[EXPORTS];
        if !theirs.is_null() && theirs.as_object().is_none_or(|paths| paths.keys().any(|key| !key.starts_with('.'))) {
            let detail = format!(
                "The format {} adds a path to `exports` in {}; put what is there under the key \".\".",
                plugin.host.id,
                path.display()
            );
            return Err(FormatError { code: Code::WrongShape, detail });
        }
        // A first `exports` would hide all other files of the package from those who import it.
        let has_own = theirs
            .as_object()
            .is_some_and(|paths| paths.keys().any(|key| is_authors(&[EXPORTS.to_owned(), key.clone()])));
        if let Some(main) = present["main"].as_str().filter(|_| !has_own) {
            exports.extend([
                (".".to_owned(), json!(format!("./{}", main.trim_start_matches("./")))),
                ("./*".to_owned(), json!("./*")),
            ]);
        }
    }
    for (key, value) in manifest {
        // The author's words about the package win, but the host cannot do without the members of its own key.
        let members = match (value, plugin.row.manifest.get(&key)) {
            (Value::Object(members), Some(_)) => {
                Vec::from_iter(members.into_iter().map(|(inner, it)| (vec![key.clone(), inner], it)))
            }
            _ if is_authors(std::slice::from_ref(&key)) => continue,
            (value, _) => vec![(vec![key], value)],
        };
        for (at, value) in members {
            let desired = Desired::Key { format: Format::Json, at, value, ownership: Ownership::Whole };
            rendered.claims.push(plugin.claim("manifest", path.clone(), desired));
        }
    }
    Ok(())
}
