//! Brings each memory entry that has `paths` or `dir` to each host, in the best form that the host has for it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::claim::Desired;
use crate::code::Code;
use crate::connector::{Audience, Memory, globs};
use crate::edit::{block, frontmatter};
use crate::fs::paths;
use crate::host::{self, GlobStyle, Host, Nested, Rules, ScopedRules};
use crate::render::fields::add_extra;
use crate::render::notes::Loss;
use crate::render::{RenderInput, SurfaceRenderer};
use crate::report::{Change, Subject};

/// These are the entries that go into instruction files as blocks, each for the hosts that get it there.
#[derive(Default)]
pub struct Blocks {
    pub at_top: Vec<Memory>,
    /// These go into the files of a subfolder.
    pub nested: BTreeMap<PathBuf, Vec<Memory>>,
}

enum Form {
    RuleFile,
    NestedFile,
    Words,
}

/// Claims the rule files, and returns what is left to write as blocks.
pub fn distribute(out: &mut SurfaceRenderer, hosts: &[&'static Host]) -> Blocks {
    let RenderInput { items, env, .. } = out.input;
    let mut blocks = Blocks::default();
    for entry in &items.memory {
        if entry.paths.is_empty() && entry.dir.is_none() {
            blocks.at_top.push(entry.clone());
            continue;
        }
        let hosts = Vec::from_iter(hosts.iter().copied().filter(|host| entry.audience.has(&host.id)));
        let folder = entry.dir.as_ref().map(|dir| paths::join(&env.project, dir));
        if folder.as_ref().is_some_and(|folder| !check_folder(out, entry, &hosts, folder)) {
            continue;
        }
        let (mut with_rule, mut nested, mut in_words) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for host in hosts {
            match form(out, host, entry) {
                Form::RuleFile => with_rule.push(host),
                Form::NestedFile => drop(nested.insert(host.id.clone())),
                Form::Words => {
                    out.lossy(host, &entry.name, &[Loss::ConditionInWords]);
                    in_words.insert(host.id.clone());
                }
            }
        }
        claim_rules(out, entry, &with_rule);
        let plain = |content, hosts| Memory {
            content,
            audience: Audience::Only(hosts),
            paths: Vec::new(),
            dir: None,
            ..entry.clone()
        };
        if let Some(folder) = folder.filter(|_| !nested.is_empty()) {
            blocks.nested.entry(folder).or_default().push(plain(entry.content.clone(), nested));
        }
        blocks.at_top.extend((!in_words.is_empty()).then(|| plain(with_condition(entry), in_words)));
    }
    blocks
}

/// Tells whether the entry's folder is one of the project, and reports an error if not. A user's own rules hold in
/// every project, so there the folder need not exist.
fn check_folder(out: &mut SurfaceRenderer, entry: &Memory, hosts: &[&Host], folder: &Path) -> bool {
    let RenderInput { env, view, .. } = out.input;
    if !env.destination().is_in_project || view.is_bare() {
        return true;
    }
    let (code, why) = if !paths::is_within(&env.project, &view.real_path(folder)) {
        (Code::OutsideProject, "leads out of the project")
    } else if !view.is_folder(folder) {
        (Code::MissingFolder, "is not a folder that exists")
    } else {
        return true;
    };
    let detail = format!(
        "The `dir` of the memory entry \"{}\", {}, {why}; name a folder of the project.",
        entry.name,
        out.show(folder)
    );
    let subject = Subject::new(hosts.iter().map(|host| &host.id), out.surface, Some(&entry.name));
    out.notes.push(Change::error(code, subject, detail).at(folder));
    false
}

fn form(out: &mut SurfaceRenderer, host: &'static Host, entry: &Memory) -> Form {
    let has_own_file = entry.dir.is_some() && out.input.env.destination().is_committed;
    match host.memory.as_ref().and_then(|row| row.nested).filter(|_| has_own_file) {
        Some(Nested::OnRead) => Form::NestedFile,
        _ if scoped_rules(out, host).is_some() => Form::RuleFile,
        Some(Nested::AtStart) => {
            out.lossy(host, &entry.name, &[Loss::OnlyWhenStartedThere]);
            Form::NestedFile
        }
        None => Form::Words,
    }
}

fn scoped_rules(out: &SurfaceRenderer, host: &'static Host) -> Option<(PathBuf, &'static Rules, &'static ScopedRules)> {
    let row = host.memory.as_ref()?;
    let folder = out.resolve(host, &row.places.at(out.input.env.scope).rules).into_iter().next()?;
    row.rules.as_ref().and_then(|rules| Some((folder, rules, rules.scoped.as_ref()?)))
}

/// A host that also loads another target's rules shares that one's file.
fn claim_rules(out: &mut SurfaceRenderer, entry: &Memory, hosts: &[&'static Host]) {
    let RenderInput { items, env, prior, .. } = out.input;
    let has_rule = |id: &&crate::ids::HostId| {
        let is_kept = |(_, it): &(PathBuf, Subject)| {
            it.hosts.contains(id) && it.surface == Some(out.surface) && it.name.as_ref() == Some(&entry.name)
        };
        hosts.iter().any(|host| host.id == **id) || prior.other_hosts_items.iter().any(is_kept)
    };
    let shared_with = |host: &Host| {
        let id = host.memory.as_ref()?.rules.as_ref()?.also_of.as_ref().filter(has_rule)?;
        host::find(id).filter(|_| env.destination().is_in_project)
    };
    let forms = hosts.iter().filter_map(|host| Some((*host, scoped_rules(out, shared_with(host).unwrap_or(host))?)));
    for (host, (folder, rules, scoped)) in Vec::from_iter(forms) {
        let id = format!("{}/{}", items.id, entry.name);
        let text = rule_text(entry, scoped, &block::source(&id, &entry.content));
        out.claim(host, Some(&entry.name), super::rule_file(out, &folder, rules, entry), Desired::text(text));
    }
}

pub fn rule_text(entry: &Memory, scoped: &ScopedRules, body: &str) -> String {
    let globs = entry.globs();
    // A host that splits at commas would split inside braces too.
    let plain = globs.iter().flat_map(|glob| globs::expanded(glob).unwrap_or_else(|_| vec![glob.clone()]));
    let joined = Vec::from_iter(plain).join(",");
    let mut fields = scoped.frontmatter.clone();
    fields.insert(scoped.key.clone(), if scoped.style == GlobStyle::List { json!(globs) } else { json!(joined) });
    add_extra(&mut fields, &entry.extra);
    let text = frontmatter::write(&fields, body);
    let line = |value: &str| format!("\n{}: {value}\n", scoped.key);
    match scoped.style {
        GlobStyle::BareCommas => text.replacen(&line(&json!(joined).to_string()), &line(&joined), 1),
        GlobStyle::List | GlobStyle::Commas => text,
    }
}

const FOR_FOLDER: &str = "The following applies only when you work in ";
const FOR_FILES: &str = "The following applies only when you work on files that match ";

/// Returns the entry's text after a sentence that says which files it is for.
pub fn with_condition(entry: &Memory) -> String {
    let condition = match &entry.dir {
        Some(dir) => format!("{FOR_FOLDER}`{dir}/`"),
        None => format!("{FOR_FILES}`{}`", entry.paths.join("` or `")),
    };
    format!("{condition}:\n\n{}", entry.content)
}

/// Returns the entry from which [`with_condition`] made this text.
pub fn parse_condition(text: &str) -> Option<Memory> {
    let (first, content) = text.split_once("`:\n\n").filter(|(first, _)| !first.contains('\n'))?;
    let entry = Memory { content: content.to_owned(), ..Memory::default() };
    Some(match first.strip_prefix(FOR_FOLDER) {
        Some(dir) => Memory { dir: Some(dir.strip_prefix('`')?.strip_suffix('/')?.to_owned()), ..entry },
        None => Memory {
            paths: first.strip_prefix(FOR_FILES)?.strip_prefix('`')?.split("` or `").map(str::to_owned).collect(),
            ..entry
        },
    })
}
