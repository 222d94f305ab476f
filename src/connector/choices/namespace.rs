//! Puts a namespace before the names of commands and subagents, and updates each `<namespace>:<name>` in text.

use std::collections::BTreeMap;

use crate::connector::{Items, ResourceFile};
use crate::surface::Surface;

/// Returns the name under which hosts get an item.
pub fn installed_name(surface: Surface, name: &str, namespace: Option<&str>) -> String {
    let has_it =
        |namespace: &&str| name.strip_prefix(namespace).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    match namespace.filter(|it| matches!(surface, Surface::Commands | Surface::Subagents) && !has_it(it)) {
        Some(namespace) => format!("{namespace}-{name}"),
        None => name.to_owned(),
    }
}

/// Texts name the items by the `written` namespace. On the `prefixed` surfaces, the host itself puts the id before a
/// name.
pub fn apply(items: &mut Items, written: &str, namespace: Option<&str>, prefixed: &[Surface]) {
    let namespace_on = |surface| namespace.filter(|_| !prefixed.contains(&surface));
    let references = references(items, written, namespace, prefixed);
    for command in &mut items.commands {
        command.name = installed_name(Surface::Commands, &command.name, namespace_on(Surface::Commands));
    }
    for subagent in &mut items.subagents {
        subagent.name = installed_name(Surface::Subagents, &subagent.name, namespace_on(Surface::Subagents));
    }
    let rename = |text: &mut String| {
        if let Some(new) = renamed(text, &references) {
            *text = new;
        }
    };
    items.prose_mut().into_iter().for_each(|(text, _)| rename(text));
    items.setting_texts_mut().into_iter().for_each(rename);
    items.skills.iter_mut().flat_map(|skill| skill.resources.values_mut()).for_each(|it| rename_in(it, &references));
    items.references = references;
}

/// Returns the installed name for each way in which a text can refer to an item.
fn references(items: &Items, written: &str, namespace: Option<&str>, prefixed: &[Surface]) -> BTreeMap<String, String> {
    // Where items share a name, a bare reference means the last of these, and one after a slash means the command.
    let (mut references, mut short_forms) = (BTreeMap::new(), Vec::new());
    for surface in [Surface::Commands, Surface::Subagents, Surface::Skills] {
        for name in items.names(surface) {
            let installed = match prefixed.contains(&surface) {
                true => format!("{}:{name}", items.id),
                false => installed_name(surface, name, namespace),
            };
            if let Some(short) = name.strip_prefix(written).and_then(|rest| rest.strip_prefix('-')) {
                short_forms.push((format!("{written}:{short}"), installed.clone()));
            }
            let earlier = references.insert(format!("{written}:{name}"), installed);
            if let Some(command) = earlier.filter(|_| items.commands.iter().any(|it| it.name == name)) {
                references.entry(format!("/{written}:{name}")).or_insert(command);
            }
        }
    }
    // `kit:plan` also names an item that is called `kit-plan` already.
    for (reference, installed) in short_forms {
        references.entry(reference).or_insert(installed);
    }
    references
}

/// Replaces the references in a file with the installed names, if it is text.
pub fn rename_in(file: &mut ResourceFile, references: &BTreeMap<String, String>) {
    if let Some(text) = str::from_utf8(&file.bytes).ok().and_then(|text| renamed(text, references)) {
        file.bytes = text.into_bytes().into();
    }
}

/// Returns `None` if the text has no reference. js/runner/names.ts does the same to what a hook says.
fn renamed(text: &str, references: &BTreeMap<String, String>) -> Option<String> {
    let start = references.keys().next_back()?.split_inclusive(':').next()?;
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    let (mut result, mut done) = (String::new(), 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), start).filter(|at| !text[..*at].ends_with(is_in_name)) {
        let name = &text[at + start.len()..];
        let end = text.len() - name.trim_start_matches(is_in_name).len();
        let with_slash = text[..at].ends_with('/').then(|| references.get(&text[at - 1..end])).flatten();
        if let Some(installed) = with_slash.or(references.get(&text[at..end])).filter(|_| at >= done) {
            result.extend([&text[done..at], installed]);
            done = end;
        }
    }
    (done > 0).then(|| result + &text[done..])
}
