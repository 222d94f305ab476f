//! Reads what a definition says about itself: its metadata, and where its own files are.

use std::path::PathBuf;

use crate::connector::check::{Field, Object};
use crate::connector::paths::PathProblem;
use crate::connector::{Author, Metadata, Root};

pub const METADATA_FIELDS: [&str; 6] = ["description", "author", "homepage", "repository", "license", "keywords"];

pub fn metadata(config: &Object) -> Metadata {
    Metadata {
        description: config.optional("description", Field::text),
        author: config.optional("author", author),
        homepage: config.optional("homepage", Field::line),
        repository: config.optional("repository", Field::line),
        license: config.optional("license", Field::line),
        keywords: config.or_default("keywords", |list| list.list(|word| word.line())),
    }
}

fn author(field: &Field) -> Option<Author> {
    if !field.value.is_object() {
        return Some(Author { name: field.line()?, ..Author::default() });
    }
    let object = field.object(&["name", "email", "url"])?;
    let (email, url) = (object.optional("email", Field::line), object.optional("url", Field::line));
    Some(Author { name: object.required("name", Field::line), email, url })
}

pub fn root(config: &Object) -> Option<Root> {
    if let (None, Some(files)) = (config.get("root"), config.get("files")) {
        files.fail("selects files under `root`, which is not set");
    }
    let files = config.optional("files", |list| list.list(|glob| files_glob(&glob)));
    let advice = "must be a file URL or an absolute path; use new URL(\".\", import.meta.url)";
    Some(Root { folder: config.optional("root", |field| absolute(field, advice))?, files })
}

pub fn absolute(field: &Field, advice: &str) -> Option<PathBuf> {
    let path = PathBuf::from(field.text()?);
    field.fail_if(!path.is_absolute(), advice).map(|()| path)
}

/// Returns the glob without a `./` in front or a slash at its end.
fn files_glob(field: &Field) -> Option<String> {
    let written = field.line()?;
    let (sign, glob) = written.split_at(usize::from(written.starts_with('!')));
    let is_absolute = glob.starts_with(['/', '\\', '~']) || matches!(glob.as_bytes(), [_, b':', ..]);
    let problem = match fast_glob::validate(glob) {
        _ if is_absolute => PathProblem::Absolute("`root`").to_string(),
        _ if glob.split(['/', '\\', '{', ',', '}']).any(|part| part == "..") => {
            PathProblem::LeadsOut("`root`").to_string()
        }
        Err(cause) => format!("is not a valid glob: {cause}"),
        Ok(()) => return Some(format!("{sign}{}", glob.trim_start_matches("./").trim_end_matches('/'))),
    };
    field.fail(format!("{} {problem}", super::quote(&written)));
    None
}
