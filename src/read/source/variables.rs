//! Turns the names that hosts give a plugin's folders and tools into a definition's.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::connector::Server;
use crate::connector::choices::{DATA, ROOT};
use crate::edit::change_strings;
use crate::host::{self, PluginFormat, WorkingFolder};

/// Each host's variables count in every format, since plugins are written for several.
static FOLDERS: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
    let pattern = |names: fn(&PluginFormat) -> &Vec<String>| {
        let names = host::plugin_formats().into_iter().flat_map(|(_, format)| names(format)).map(String::as_str);
        let names = Vec::from_iter(names).join("|");
        Regex::new(&format!(r"\$\{{(?:{names})(?::?-[^{{}}]*)?\}}|\$(?:{names})\b")).expect("the names are plain words")
    };
    [(pattern(|format| &format.root_variables), ROOT), (pattern(|format| &format.data_variables), DATA)]
});

pub fn with_placeholders(text: &str) -> String {
    if !text.contains('$') {
        return text.to_owned();
    }
    let text = ["${/}", "${pathSeparator}"].iter().fold(text.to_owned(), |text, slash| text.replace(slash, "/"));
    // The search is slow on long text, so it sees only the lines that may match.
    let line = |line: &str| {
        if !line.contains('$') {
            return line.to_owned();
        }
        FOLDERS.iter().fold(line.to_owned(), |line, (names, ours)| names.replace_all(&line, *ours).into_owned())
    };
    text.split_inclusive('\n').map(line).collect()
}

/// Replaces the host's variables for folders, which the reader of servers would take for the user's own. A setting
/// passes through that reader as a variable, and becomes an input afterwards.
pub fn prepare_servers(document: &mut Value) {
    change_strings(document, &|text| {
        let text = super::settings::as_variables(&with_placeholders(text));
        ["${CLAUDE_PROJECT_DIR}", "${workspacePath}"].iter().fold(text, |text, project| text.replace(project, "."))
    });
}

/// A server keeps the working folder that its format gives it.
pub fn set_working_folder(server: &mut Server, cwd: Option<&str>, usual: WorkingFolder) {
    let is_relative = |path: &str| !path.starts_with(['/', '{', '$', '~']);
    let in_plugin = |path: &str| {
        Vec::from_iter([ROOT].into_iter().chain(path.split('/').filter(|part| !["", "."].contains(part)))).join("/")
    };
    server.cwd = match (cwd.filter(|_| server.command.is_some()), usual) {
        (None, WorkingFolder::Plugin) if server.command.is_some() => Some(ROOT.to_owned()),
        (Some(cwd), WorkingFolder::ByCwd) if is_relative(cwd) => Some(in_plugin(cwd)),
        (Some(cwd), WorkingFolder::Plugin) if cwd.starts_with("./") => Some(in_plugin(cwd)),
        (cwd, _) => cwd.filter(|cwd| *cwd != ".").map(str::to_owned),
    };
    // Some hosts cannot set the folder, and a path from the plugin holds there too.
    if server.cwd.as_deref() == Some(ROOT) {
        let paths = server.command.iter_mut().chain(&mut server.args).filter(|word| word.starts_with("./"));
        paths.for_each(|word| *word = in_plugin(word));
    }
}

/// Claude Code puts the plugin's name before those of its servers.
pub fn without_server_prefix(text: &str, plugin: &str) -> String {
    text.replace(&format!("mcp__plugin_{plugin}_"), "mcp__")
}
