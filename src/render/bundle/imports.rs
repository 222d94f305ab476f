//! Nothing installs a bundle's dependencies, so this warns of each package that its scripts import and it does not hold.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::{BundleFormat, BundleInput};
use crate::code::Code;
use crate::connector::choices::ROOT;
use crate::connector::{Items, Run};
use crate::fs::package::MODULES;
use crate::fs::paths;
use crate::handlers::own_files::OwnFiles;
use crate::report::Change;
use crate::surface::Surface;

/// Node has these under their bare names too.
const BUILT_IN: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel \
    dns domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl \
    stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib";
const ENDINGS: [&str; 7] = ["", ".js", ".mjs", ".cjs", ".ts", ".mts", "/index.js"];

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?:^\s*(?:import|export|\})[^"'`(]*\bfrom\s*|^\s*import\s*|\b(?:import|require)\s*\(\s*)["']([^"'\s]+)["']"#,
    )
    .expect("it is a pattern")
});

pub fn warnings(bundle: &BundleInput, items: &Items) -> Vec<Change> {
    let own = bundle.own_files;
    let of_servers = items.servers.iter().map(|(name, server)| {
        let scripts = server.strings().filter_map(|text| text.strip_prefix(ROOT)?.strip_prefix('/'));
        (Surface::Mcp, name.as_str(), Vec::from_iter(scripts))
    });
    let of_hooks = items.hooks.iter().map(|(event, hooks)| {
        let texts = hooks.iter().filter_map(|hook| match &hook.run {
            Run::Module(text) | Run::Command { command: text, .. } => Some(text),
            _ => None,
        });
        let is_run = |name: &&String| texts.clone().any(|text| text.contains(*name));
        (Surface::Hooks, event.as_str(), own.files.keys().filter(is_run).map(String::as_str).collect())
    });
    let warning = |(surface, name, scripts): (Surface, &str, Vec<&str>)| {
        let missing = Vec::from_iter(missing(own, &scripts)).join(", ");
        let detail = format!(
            "The {} \"{name}\" imports {missing}, which the bundle does not hold; build it into one file, or name its `node_modules` in `files`.",
            surface.facts().kind
        );
        (!missing.is_empty()).then(|| {
            Change::warn(Code::MissingPackage, BundleFormat::subject(bundle.formats, Some(surface), Some(name)), detail)
        })
    };
    of_servers.chain(of_hooks).filter_map(warning).collect()
}

/// Returns the packages that the scripts import and the files do not hold. It follows relative imports.
fn missing(own: &OwnFiles, scripts: &[&str]) -> BTreeSet<String> {
    let mut pending = Vec::from_iter(scripts.iter().map(|script| script.to_string()));
    let (mut seen, mut missing) = (BTreeSet::new(), BTreeSet::new());
    while let Some(written) = pending.pop() {
        let found = ENDINGS.iter().find_map(|ending| own.files.get_key_value(&format!("{written}{ending}")));
        // Every ending of JavaScript and TypeScript that Node runs has `s` last.
        let Some((name, file)) = found.filter(|(name, _)| name.ends_with('s') && seen.insert(*name)) else { continue };
        for import in imports_in(&String::from_utf8_lossy(&file.bytes)) {
            let package = Vec::from_iter(import.split('/').take(1 + usize::from(import.starts_with('@')))).join("/");
            if import.starts_with('.') {
                pending.push(paths::slashed(&paths::join(Path::new(name), &format!("../{import}"))));
            } else if !import.contains([':', '#']) && !BUILT_IN.split(' ').any(|it| it == package) {
                let folder = format!("{MODULES}/{package}/");
                if !own.files.keys().any(|file| file.contains(&folder)) {
                    missing.insert(package);
                }
            }
        }
    }
    missing
}

fn imports_in(script: &str) -> impl Iterator<Item = &str> {
    let is_code = |line: &&str| !["//", "*", "import type "].iter().any(|start| line.trim_start().starts_with(start));
    let may_import = |line: &&str| ["import", "require", "from"].iter().any(|word| line.contains(word));
    let lines = script.lines().filter(is_code).filter(may_import);
    lines.flat_map(|line| IMPORT.captures_iter(line)).filter_map(|found| Some(found.get(1)?.as_str()))
}
