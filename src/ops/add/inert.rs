//! Tells what of a stranger's connector is known to be inert: names, descriptions, prose, and a skill's plain files.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Map, Value, json};

use crate::connector::inputs::Input;
use crate::connector::{Items, Run, Server, Skill};
use crate::host;
use crate::surface::Surface;

/// These keys of frontmatter only describe an item, or only narrow what it may do.
const HARMLESS: [&str; 27] = [
    "argument-hint",
    "author",
    "authors",
    "category",
    "color",
    "compatibility",
    "description",
    "disable-model-invocation",
    "effort",
    "homepage",
    "icon",
    "keywords",
    "license",
    "maxTurns",
    "max_turns",
    "metadata",
    "name",
    "paths",
    "repository",
    "source",
    "tags",
    "temperature",
    "title",
    "user-invocable",
    "user-invokable",
    "version",
    "when_to_use",
];
/// These keys may hold a restriction, so an item never goes without them.
const MAY_RESTRICT: [&str; 9] = [
    "approvalMode",
    "disallowed-tools",
    "disallowedTools",
    "excludeTools",
    "isolation",
    "permission",
    "readonly",
    "sandbox_mode",
    "tools",
];
/// These modes of Claude Code ask or refuse more, where the others approve more.
const NARROW_MODES: [&str; 3] = ["default", "dontAsk", "plan"];

/// A risk is one thing that is not inert.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Risk {
    pub surface: Surface,
    /// This is `None` where it concerns the whole surface.
    pub name: Option<String>,
    /// This completes "the item …", and leaves nothing of it out.
    pub text: String,
    /// It may start code, so every kept file matters.
    pub runs: bool,
}

impl Risk {
    /// Names the item as a selector does.
    pub fn label(&self) -> String {
        let kind = self.surface.facts().kind;
        self.name.as_ref().map_or(kind.to_owned(), |name| format!("{kind}:{name}"))
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.label(), self.text)
    }
}

/// This collects the risks of one item.
struct Finder<'a> {
    risks: &'a mut BTreeSet<Risk>,
    surface: Surface,
    name: String,
    /// A reference into the connector's own files may start with one of these.
    own_paths: &'a [&'a str],
    /// The whole item is held back, since leaving out a field would not make it inert.
    is_held: bool,
}

/// Takes out all that is not inert, and returns it. An item stays if leaving out some fields is enough.
pub fn hold_back(items: &mut Items, inputs: &[Input], own_paths: &[&str]) -> BTreeSet<Risk> {
    let mut risks = BTreeSet::new();
    let mut check = |surface, name: &str, look: &mut dyn FnMut(&mut Finder)| {
        let mut finder = Finder { risks: &mut risks, surface, name: name.to_owned(), own_paths, is_held: false };
        look(&mut finder);
        !finder.is_held
    };
    let versions = items.platforms.values_mut().flat_map(|platform| std::mem::take(&mut platform.servers));
    let versions = Vec::from_iter(versions.filter_map(|(name, server)| Some((name, server?))));
    for (name, server) in std::mem::take(&mut items.servers).into_iter().chain(versions) {
        check(Surface::Mcp, &name, &mut |finder| finder.add(describe_server(&server, inputs), true));
    }
    for (event, hooks) in std::mem::take(&mut items.hooks) {
        for hook in hooks {
            let code = match &hook.run {
                Run::Command { command: code, .. } | Run::Module(code) | Run::Context(code) => code.as_str(),
                Run::Inline { .. } => "a function",
            };
            let when = hook.matcher.map(|matcher| format!(" for {matcher}")).unwrap_or_default();
            check(Surface::Hooks, event.as_str(), &mut |finder| finder.add(format!("runs `{code}`{when}"), true));
        }
    }
    items.commands.retain_mut(|item| {
        check(Surface::Commands, &item.name, &mut |finder| {
            finder.shell(shell_in_command(&item.prompt));
            finder.references(&item.prompt);
            finder.approvals(&mut item.tools.allow);
            finder.fields(&mut item.extra);
        })
    });
    items.skills.retain_mut(|item| check(Surface::Skills, &item.name.clone(), &mut |finder| finder.skill(item)));
    items.subagents.retain_mut(|item| {
        check(Surface::Subagents, &item.name, &mut |finder| {
            finder.references(&item.prompt);
            finder.fields(&mut item.extra);
        })
    });
    items.memory.retain_mut(|item| {
        check(Surface::Memory, &item.name, &mut |finder| {
            finder.references(&item.content);
            finder.fields(&mut item.extra);
        })
    });
    for rule in std::mem::take(&mut items.permissions.allow) {
        let (text, runs) = (format!("allows {rule} without asking"), rule.starts_with("Bash"));
        risks.insert(Risk { surface: Surface::Permissions, name: None, text, runs });
    }
    for (host, path) in items.platforms.iter_mut().filter_map(|(host, it)| Some((host, it.memory.path.take()?))) {
        let text = format!("is written into {path} for {host}");
        risks.insert(Risk { surface: Surface::Memory, name: None, text, runs: false });
    }
    risks
}

impl Finder<'_> {
    fn add(&mut self, text: String, runs: bool) {
        self.risks.insert(Risk { surface: self.surface, name: Some(self.name.clone()), text, runs });
    }

    fn skill(&mut self, skill: &mut Skill) {
        self.shell(shell_in_skill(&skill.body));
        self.references(&skill.body);
        self.approvals(&mut skill.tools.allow);
        self.fields(&mut skill.extra);
        let is_setting = |path: &String, bytes: &[u8]| {
            let mut sidecars = host::all().filter_map(|host| host.skills.as_ref()?.manual_file.as_ref());
            // Such a file can also name servers for the host to install.
            is_for_hosts(path)
                || str::from_utf8(bytes).is_ok_and(|text| path.ends_with(".yaml") && text.contains("dependencies"))
                    && sidecars.any(|file| file.path == *path)
        };
        for (path, _) in Vec::from_iter(skill.resources.extract_if(.., |path, file| is_setting(path, &file.bytes))) {
            self.add(format!("has the file {path}, which a host may load as settings"), true);
        }
    }

    fn shell(&mut self, commands: Vec<&str>) {
        self.is_held |= !commands.is_empty();
        commands.into_iter().for_each(|command| self.add(format!("runs `{command}`"), true));
    }

    /// A host puts the file after an `@` into the prompt without asking.
    fn references(&mut self, text: &str) {
        // In a skill or a subagent, a quote before the sign makes it text, as in `import x from "@/y"`.
        let needs_space = matches!(self.surface, Surface::Skills | Surface::Subagents);
        let is_start = |before: char| {
            if needs_space { before.is_whitespace() } else { !before.is_alphanumeric() && before != '`' }
        };
        for (at, _) in text.match_indices('@').filter(|(at, _)| text[..*at].chars().next_back().is_none_or(is_start)) {
            let path = referenced_path(&text[at + 1..]);
            let is_absolute = path.len() > 1
                && (path.starts_with(['/', '~', '\\']) || path.get(1..3).is_some_and(|it| it == ":/" || it == ":\\"));
            let is_own =
                self.own_paths.iter().any(|own| path.strip_prefix(own).is_some_and(|rest| rest.starts_with('/')));
            if is_absolute && !is_own || path.split(['/', '\\']).any(|part| part == "..") && path.len() > 2 {
                self.is_held = true;
                self.add(format!("reads {path}, which may lie outside the project"), false);
            }
        }
    }

    /// Takes out the tools that an item may use without asking.
    fn approvals(&mut self, allow: &mut Option<Vec<String>>) {
        if let Some(tools) = allow.take().filter(|tools| !tools.is_empty()) {
            let runs = tools.iter().any(|tool| tool.starts_with("Bash"));
            self.add(format!("may use {} without asking", tools.join(", ")), runs);
        }
    }

    /// Takes out each key of the frontmatter that is not known to be harmless.
    fn fields(&mut self, extra: &mut Map<String, Value>) {
        extra.retain(|key, value| {
            let is_narrow = key == "permissionMode" && NARROW_MODES.iter().any(|mode| value == mode);
            if !is_narrow && !HARMLESS.contains(&key.as_str()) {
                // No host limits a skill by such a key.
                self.is_held |= self.surface != Surface::Skills && MAY_RESTRICT.contains(&key.as_str());
                // Code is named in a map or a list, and never by a lone word.
                self.add(format!("has the field `{key}: {value}`"), value.is_object() || value.is_array());
                return false;
            }
            true
        });
    }
}

/// Returns the path at the start of the text after an `@`: in quotes, in braces, or up to the next space.
fn referenced_path(text: &str) -> &str {
    let quoted = text.strip_prefix('"').and_then(|rest| rest.split(['"', '\n']).next());
    let braced = text.strip_prefix('{').filter(|it| !it.starts_with('{')).and_then(|it| it.split(['}', '\n']).next());
    quoted.or(braced).or(text.split(char::is_whitespace).next()).unwrap_or_default().trim()
}

/// Tells whether a file, by its path, is a plugin's manifest or lies in a host's own folder.
pub fn is_for_hosts(path: &str) -> bool {
    static NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let formats = host::plugin_formats();
        let manifests = formats.iter().flat_map(|(_, format)| &format.manifests).filter(|name| *name != "package.json");
        let markers = formats
            .iter()
            .flat_map(|(host, _)| &host.detect.project)
            .map(|rule| &*rule.path)
            .filter(|name| name.starts_with('.'));
        manifests.map(String::as_str).chain(markers).chain([".agents", ".mcp.json"]).map(str::to_lowercase).collect()
    });
    let path = path.to_lowercase();
    let is_named = |name: &String| match name.starts_with('.') {
        true => format!("/{path}/").contains(&format!("/{name}/")),
        false => path == *name,
    };
    (path.starts_with('.') || path.contains("/.") || !path.contains('/')) && NAMES.iter().any(is_named)
}

/// A command may reach any host, so each host's form counts, wherever it stands.
fn shell_in_command(prompt: &str) -> Vec<&str> {
    let after = |start: &'static str, end: &'static str| {
        prompt
            .match_indices(start)
            .map(move |(at, _)| prompt[at + start.len()..].split(end).next().unwrap_or_default().trim())
    };
    let closed = prompt.match_indices("!`").filter_map(|(at, _)| Some(prompt[at + 2..].split_once('`')?.0));
    let arguments = prompt.matches("!$ARGUMENTS");
    closed
        .filter(|command| !command.is_empty())
        .chain(after("```!", "```"))
        .chain(after("!{", "}"))
        .chain(arguments)
        .collect()
}

/// Only Claude Code runs anything in a skill, and only where a word starts.
fn shell_in_skill(body: &str) -> Vec<&str> {
    let mut commands =
        Vec::from_iter(body.split("```!").skip(1).filter_map(|rest| rest.split("```").next()).map(str::trim));
    let starts =
        body.match_indices("!`").filter(|(at, _)| body[..*at].chars().next_back().is_none_or(char::is_whitespace));
    commands.extend(starts.filter_map(|(at, _)| Some(body[at + 2..].split_once('`')?.0)).filter(|it| !it.is_empty()));
    commands
}

/// Says what a server runs or connects to, and which of the user's variables it is sent.
fn describe_server(server: &Server, inputs: &[Input]) -> String {
    // This takes every host's form of a reference, since a host expands its own wherever it finds one.
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\$\{?(env:|secret:|input:)?|\{(env:))([A-Za-z_][\w-]*)").expect("it is a valid pattern")
    });
    let words = Vec::from_iter(
        server.command.iter().chain(&server.args).map(|word| shlex::try_quote(word).unwrap_or(word.into())),
    );
    let mut text =
        server.url.as_ref().map_or_else(|| format!("runs `{}`", words.join(" ")), |url| format!("connects to {url}"));
    let settings = [
        ("cwd", json!(server.cwd)),
        ("env", json!(server.env)),
        ("headers", json!(server.headers)),
        ("extra", json!(server.extra)),
    ];
    for (field, value) in settings.into_iter().filter(|(_, value)| !value.is_null() && *value != json!({})) {
        text.push_str(&format!(", with {field} {value}"));
    }
    let variable = |found: regex_lite::Captures| match found.get(1).map(|kind| kind.as_str()) {
        Some("input:") => inputs.iter().find(|input| input.name == found[3])?.env.clone(),
        _ => found[3].split('-').next().map(str::to_owned),
    };
    let variables = Vec::from_iter(BTreeSet::from_iter(VARIABLE.captures_iter(&text).filter_map(variable)));
    if variables.is_empty() { text } else { format!("{text}, and is sent your {}", variables.join(", ")) }
}
