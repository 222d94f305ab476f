//! Examines the instruction files on a machine for what the user wrote in them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};
use serde_json::Value;

use super::{IMPORT_BLOCK, budget};
use crate::connector::paths::is_private;
use crate::edit::block::{self, Block};
use crate::edit::{EditError, as_list};
use crate::env::Env;
use crate::fs::paths::join;
use crate::fs::view::{Node, View};
use crate::host::{Host, Setting};
use crate::memo::Memo;
use crate::render::RenderInput;

pub const AGENTS_MD: &str = "AGENTS.md";
/// Hosts follow imports this deep.
const IMPORT_DEPTH: usize = 4;

pub struct Files<'a> {
    pub input: RenderInput<'a>,
    /// Many hosts ask about the same few files.
    known: Memo<OsString, Rc<Facts>>,
}

#[derive(Default)]
struct Facts {
    is_file: bool,
    is_blank: bool,
    /// We made it, and it holds nothing but blocks.
    is_ours: bool,
    block_ids: Vec<String>,
    /// These are the imports in the text outside the blocks.
    mentions: Vec<String>,
    flattened_link: Option<PathBuf>,
    real: PathBuf,
}

impl<'a> Files<'a> {
    pub fn new(input: RenderInput<'a>) -> Files<'a> {
        Files { input, known: Memo::default() }
    }

    fn facts(&self, path: &Path) -> Rc<Facts> {
        self.known.get(path.as_os_str(), || Rc::new(self.examine(path)))
    }

    fn examine(&self, path: &Path) -> Facts {
        let RenderInput { view, prior, .. } = self.input;
        if !view.exists(path) {
            let dangling = view.link(path).zip(path.parent()).map(|(target, folder)| {
                if target.is_absolute() { target } else { join(folder, &target.to_string_lossy()) }
            });
            return Facts { real: view.real_path(dangling.as_deref().unwrap_or(path)), ..Facts::default() };
        }
        let real = view.real_path(path);
        let Some(text) = view.text(&real) else {
            return Facts { is_file: view.node(&real) != Ok(Node::Folder), real, ..Facts::default() };
        };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let blocks = block::scan(&text).map(|scan| scan.blocks).unwrap_or_default();
        let users_text = outside(&text, &blocks);
        let flattened_link = flattened_link(path, &text, view);
        Facts {
            is_file: true,
            is_blank: text.trim().is_empty(),
            is_ours: prior.has_created(&real) && users_text.trim().is_empty(),
            block_ids: blocks.into_iter().map(|block| block.id).collect(),
            mentions: mentions(&users_text),
            real: flattened_link.as_ref().map_or(real, |target| view.real_path(target)),
            flattened_link,
        }
    }

    /// A file that we made, and that holds nothing but blocks, is not the user's. Choices that rest on this are the
    /// same on a second run.
    pub fn is_users(&self, path: &Path) -> bool {
        let facts = self.facts(path);
        facts.is_file && !facts.is_ours
    }

    /// Tells whether the user has a file of this name in some folder below it, as a repository's packages do.
    pub fn has_nested(&self, path: &Path) -> bool {
        budget::nested_bytes(self.input.view, path, budget::QUICK_NAMES) > 0
    }

    pub fn is_blank(&self, path: &Path) -> bool {
        self.facts(path).is_blank
    }

    /// Tells whether the file will be there whatever this run decides.
    pub fn stays(&self, path: &Path) -> bool {
        let facts = self.facts(path);
        let is_kept = || self.input.prior.other_hosts_items.iter().any(|(kept, _)| *kept == facts.real);
        facts.is_file && (!facts.is_ours || self.holds_others(path) || is_kept())
    }

    /// Tells whether another connector has a block there.
    pub fn holds_others(&self, path: &Path) -> bool {
        let own = format!("{}/", self.input.items.id);
        self.facts(path).block_ids.iter().any(|id| id != IMPORT_BLOCK && !id.starts_with(&own))
    }

    pub fn holds_import_block(&self, path: &Path) -> bool {
        self.facts(path).block_ids.iter().any(|id| id == IMPORT_BLOCK)
    }

    pub fn flattened_link(&self, path: &Path) -> Option<PathBuf> {
        self.facts(path).flattened_link.clone()
    }

    /// Returns the file to which a path leads, by which two paths can be compared.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.facts(path).real.clone()
    }

    /// Returns the real paths of what the user's own text in these files imports.
    pub fn imported(&self, files: &[PathBuf]) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        let mut next = files.to_vec();
        for _ in 0..IMPORT_DEPTH {
            let imports = next.iter().flat_map(|file| self.imports_of(file));
            next = imports.filter(|file| found.insert(file.clone())).collect();
        }
        found
    }

    fn imports_of(&self, file: &Path) -> Vec<PathBuf> {
        let RenderInput { env, view, .. } = self.input;
        let Some(folder) = file.parent() else { return Vec::new() };
        let resolve = |name: &String| match name.strip_prefix("~/") {
            Some(rest) => join(&env.home, rest),
            None if Path::new(name).is_absolute() => PathBuf::from(name),
            None => join(folder, name),
        };
        // A cloned project is untrusted, so its text leads us to no file outside it.
        let may_read =
            |path: &PathBuf| !env.destination().is_in_project || view.real_path(path).starts_with(&env.project);
        let facts = self.facts(file);
        let paths = facts.mentions.iter().filter(|name| name.ends_with(".md")).map(resolve).filter(may_read);
        let is_shared = |path: &PathBuf| !env.destination().is_committed || !is_private(path);
        paths.filter(is_shared).map(|path| self.real(&path)).filter(may_read).collect()
    }
}

/// Returns the text outside the blocks. `text` has LF line ends, as the blocks' sources do.
fn outside(text: &str, blocks: &[Block]) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    for block in blocks {
        if let Some((before, after)) = rest.split_once(&block.source) {
            kept.push_str(before);
            rest = after;
        }
    }
    kept + rest
}

/// Where Git cannot make a link, it checks one out as a file that holds the target's name.
fn flattened_link(path: &Path, text: &str, view: &dyn View) -> Option<PathBuf> {
    let name = text.trim();
    let is_name = name.ends_with(".md") && !name.starts_with(['@', '/']) && !name.contains(char::is_whitespace);
    let target = join(path.parent().filter(|_| is_name)?, name);
    (target != path && (target.ends_with(AGENTS_MD) || view.exists(&target))).then_some(target)
}

/// Returns each `@name` that a host takes for an import: after white space, and outside code.
pub fn mentions(markdown: &str) -> Vec<String> {
    if !markdown.contains('@') {
        return Vec::new();
    }
    let mut names = Vec::new();
    let mut in_code = false;
    for event in TextMergeStream::new(Parser::new(markdown)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => {
                let words = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
                let is_path = |name: &&str| name.starts_with(|c: char| c.is_alphanumeric() || "./~".contains(c));
                names.extend(words.filter(is_path).map(str::to_owned));
            }
            _ => {}
        }
    }
    names
}

/// Returns the host's files at this scope in its own order, under the names that its settings give them.
pub fn own_memory_files(host: &Host, env: &Env, view: &dyn View) -> Vec<PathBuf> {
    files_by_settings(host, env, view, |_| true)
}

/// Returns the files among which the blocks' place is chosen. What is committed may not depend on one person's files.
pub fn shared_files(host: &Host, env: &Env, view: &dyn View) -> Vec<PathBuf> {
    if !env.destination().is_committed {
        return own_memory_files(host, env, view);
    }
    let in_project = |setting: &Setting| host.resolve(&setting.project, env, view);
    let project_setting = host.memory.as_ref().and_then(|row| in_project(row.names_setting.as_ref()?));
    let mut files = files_by_settings(host, env, view, |file| Some(file) == project_setting.as_ref());
    files.retain(|file| !is_private(file));
    files
}

fn files_by_settings(host: &Host, env: &Env, view: &dyn View, counts: impl Fn(&PathBuf) -> bool) -> Vec<PathBuf> {
    let Some(row) = &host.memory else { return Vec::new() };
    let files = host.resolve_all(row.places.own(env.scope), env, view);
    let names = row.names_setting.as_ref().and_then(|setting| {
        configured_names(setting.read(host, env, view).into_iter().filter(|(file, _)| counts(file)))
    });
    match names.zip(files.first().and_then(|file| file.parent())) {
        Some((names, folder)) => names.iter().map(|name| join(folder, name)).collect(),
        None => files,
    }
}

fn configured_names(mut values: impl Iterator<Item = (PathBuf, Result<Value, EditError>)>) -> Option<Vec<String>> {
    values.find_map(|(_, value)| {
        let value = value.as_ref().ok()?;
        let names = as_list(value);
        let inside = |name: &str| crate::connector::paths::relative(name.trim(), "the folder").ok();
        let names: Vec<String> = names.iter().filter_map(|name| inside(name.as_str()?)).collect();
        Some(names).filter(|names| !names.is_empty())
    })
}
