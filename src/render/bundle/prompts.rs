//! Renders a plugin's skills, commands, subagents and memory files.

use std::collections::BTreeSet;

use super::plugin::{Parts, Plugin};
use crate::claim::Desired;
use crate::connector::{Items, Memory, PromptSyntax, ResourceFile, SKILL_FILE};
use crate::edit::frontmatter;
use crate::fs::paths::{self, join};
use crate::handlers::plugin::FILES;
use crate::host::{MemoryForm, Prompts};
use crate::render::commands::warn_of_hiding_skill;
use crate::render::memory::{rule_text, with_condition};
use crate::render::notes::{LeftOut, Loss};
use crate::render::prompts::content::{self, PromptContent, PromptForm};
use crate::render::renderer::SurfaceRenderer;
use crate::render::skills::{Item, warn_of_budget};
use crate::surface::Surface;

/// Makes the tool lists name the connector's own servers, subagents and skills as the host does.
pub fn follow_prefixes(plugin: &Plugin, items: &mut Items) {
    let (id, row) = (items.id.clone(), plugin.row);
    let mut names = Vec::new();
    if let Some(prefix) = plugin.server_prefix() {
        names.extend(items.servers.keys().map(|name| (format!("mcp__{name}"), format!("mcp__{prefix}{name}"))));
    }
    for (tool, surface) in [
        ("Agent", Surface::Subagents),
        ("Task", Surface::Subagents),
        ("Skill", Surface::Skills),
        ("Skill", Surface::Commands),
    ] {
        let prefixed = items.names(surface).into_iter().filter(|_| row.prefixed.contains(&surface));
        names.extend(prefixed.map(|name| (format!("{tool}({name})"), format!("{tool}({id}:{name})"))));
    }
    for rule in items.setting_texts_mut() {
        let follow = |(written, theirs): &(String, String)| {
            rule.strip_prefix(written)
                .filter(|rest| rest.is_empty() || rest.starts_with("__"))
                .map(|rest| format!("{theirs}{rest}"))
        };
        *rule = names.iter().find_map(follow).unwrap_or_else(|| rule.clone());
    }
}

/// Tells whether a text has a token that neither the host, nor the plugin's code, nor a skill's last line resolves.
pub fn needs_legend(plugin: &Plugin, items: &Items) -> bool {
    let (tokens, row) = (&plugin.tokens, plugin.row);
    let is_open = |surface| plugin.takes(items, surface) && !plugin.is_in_module(surface);
    let has = |text: &str, is_skill: bool| text.contains(&tokens.data) || !is_skill && text.contains(&tokens.root);
    is_open(Surface::Skills) && items.skills.iter().any(|it| has(&it.body, true))
        || is_open(Surface::Commands) && items.commands.iter().any(|it| has(&it.prompt, row.commands_as_skills))
        || is_open(Surface::Memory)
            && row.memory != MemoryForm::Hook
            && row.module.is_none()
            && items.memory.iter().any(|it| has(&it.content, false))
}

fn has_token(plugin: &Plugin, text: &str) -> bool {
    text.contains(&plugin.tokens.root) || text.contains(&plugin.tokens.data)
}

pub fn skills(plugin: &Plugin, out: &mut SurfaceRenderer) {
    for skill in out.input.items.skills.iter().filter(|skill| skill.audience.has(&plugin.host.id)) {
        put_skill(plugin, out, Item::Skill(skill));
    }
    warn_of_budget(out, plugin.host);
}

fn put_skill(plugin: &Plugin, out: &mut SurfaceRenderer, item: Item) {
    let (host, name) = (plugin.host, item.name());
    if let Some(why) = item.left_out(host) {
        return out.leave_out(host, name, &why);
    }
    let folder = plugin.path(plugin.place(Surface::Skills).unwrap_or_default()).join(name);
    let mut text = item.text(&item.content(&[host]));
    if text.contains(&plugin.tokens.root) {
        let path = paths::slashed(&paths::relative(&folder, &plugin.path(FILES)));
        text = format!("{}{}{path}\n", text.trim_end(), plugin.tokens.skill_legend());
    }
    out.claim(host, Some(name), folder.join(SKILL_FILE), Desired::text(text));
    let mut files = if let Item::Skill(skill) = item { skill.resources.clone() } else { Default::default() };
    files.extend(item.sidecars(&[host]));
    for (path, ResourceFile { bytes, executable, .. }) in files {
        let desired = Desired::File { bytes, executable, private: false };
        out.claim_beside(host, Some(name), join(&folder, &path), desired, &folder.join(SKILL_FILE));
    }
    out.lossy(host, name, &item.losses(host, &[host]));
}

pub fn commands(plugin: &Plugin, out: &mut SurfaceRenderer, parts: &mut Parts) {
    let (items, host) = (out.input.items, plugin.host);
    let skills =
        items.skills.iter().filter(|skill| skill.audience.has(&host.id) && plugin.takes(items, Surface::Skills));
    let skills = BTreeSet::from_iter(skills.map(|skill| &skill.name));
    let Some(dialect) = plugin.format.commands.dialect(host).commands.as_deref() else { return };
    let own_dialect = host.commands.as_deref().filter(|own| !own.as_skills);
    let dialect = own_dialect.filter(|_| plugin.format.commands.dialect_of.is_some()).unwrap_or(dialect);
    for command in items.commands.iter().filter(|command| command.audience.has(&host.id)) {
        let name = &command.name;
        if skills.contains(name)
            && (plugin.row.commands_as_skills || host.skills.as_ref().is_some_and(|it| it.slash_invocable))
        {
            warn_of_hiding_skill(out, host, name);
        }
        if plugin.row.commands_as_skills {
            if !skills.contains(name) {
                put_skill(plugin, out, Item::Command(command));
            }
            continue;
        }
        let content = content::command(host, dialect, command).map(|mut content| {
            let mut shell_commands = command.prompt.split("!`").skip(1).filter_map(|rest| rest.split('`').next());
            let is_lost = command.syntax == PromptSyntax::ClaudeCode
                && dialect.syntax.shell.is_some()
                && !plugin.is_in_module(out.surface);
            if is_lost && shell_commands.any(|it| has_token(plugin, it)) {
                content.losses.push(Loss::NoFolderInCommand);
            }
            content
        });
        put_prompt(plugin, out, parts, dialect, name, content);
    }
}

pub fn subagents(plugin: &Plugin, out: &mut SurfaceRenderer, parts: &mut Parts) {
    let Some(dialect) = plugin.host.subagents.as_deref() else { return };
    for subagent in out.input.items.subagents.iter().filter(|it| it.audience.has(&plugin.host.id)) {
        let content = content::subagent(plugin.host, dialect, subagent).map(|mut content| {
            let is_lost = has_token(plugin, &subagent.prompt) && !plugin.is_in_module(out.surface);
            content.losses.extend(is_lost.then_some(Loss::NoFolderInSubagent));
            content
        });
        put_prompt(plugin, out, parts, dialect, &subagent.name, content);
    }
}

fn put_prompt(
    plugin: &Plugin,
    out: &mut SurfaceRenderer,
    parts: &mut Parts,
    dialect: &Prompts,
    name: &str,
    content: Result<PromptContent, LeftOut>,
) {
    match (content, plugin.place(out.surface), &dialect.inline) {
        (Err(why), ..) => out.leave_out(plugin.host, name, &why),
        (Ok(content), Some(place), _) => {
            crate::render::prompts::claim(out, plugin.host, dialect, &plugin.path(place), name, content)
        }
        (Ok(PromptContent { form: PromptForm::File { text, .. }, losses }), None, Some(inline)) => {
            let (mut fields, body) = frontmatter::read(&text).expect("it has just been written");
            fields.insert(inline.body_key.clone(), body.trim().into());
            parts.inline.entry(&inline.key).or_insert(serde_json::Value::Null)[name] = fields.into();
            out.lossy(plugin.host, name, &losses);
        }
        _ => unreachable!("hosts/{}.toml: a module can hold only what the host takes inline", plugin.host.id),
    }
}

pub fn memory(plugin: &Plugin, out: &mut SurfaceRenderer) {
    let (items, host) = (out.input.items, plugin.host);
    let rules =
        host.memory.as_ref().and_then(|row| row.rules.as_ref()).filter(|_| plugin.row.memory == MemoryForm::Rules);
    let place = plugin.place(Surface::Memory).map(|place| plugin.path(place));
    let entries = items.memory.iter().filter(|entry| entry.audience.has(&host.id));
    let (Some(rules), Some(folder)) = (rules, &place) else {
        for entry in entries.filter(|entry| !entry.globs().is_empty()) {
            out.lossy(host, &entry.name, &[Loss::ConditionInWords]);
        }
        if let Some(file) = place {
            out.claim(host, Some("memory"), file, Desired::text(memory_text(plugin, items)));
        }
        return;
    };
    for entry in entries {
        let text = match rules.scoped.as_ref().filter(|_| !entry.globs().is_empty()) {
            Some(scoped) => rule_text(entry, scoped, &entry.content),
            None => frontmatter::write(&rules.frontmatter, &entry.content),
        };
        out.claim(host, Some(&entry.name), folder.join(format!("{}{}", entry.name, rules.ext)), Desired::text(text));
    }
}

/// Returns all of a host's entries as one text.
pub fn memory_text(plugin: &Plugin, items: &Items) -> String {
    let text = |entry: &Memory| if entry.globs().is_empty() { entry.content.clone() } else { with_condition(entry) };
    let entries = items.memory.iter().filter(|entry| entry.audience.has(&plugin.host.id));
    Vec::from_iter(entries.map(|entry| format!("{}\n", text(entry).trim_end()))).join("\n")
}
