//! Reads hooks, the status line and actions, which are the parts that hold functions.

use std::collections::BTreeMap;

use serde_json::Value;

use super::inputs::without_secret;
use crate::connector::check::{Field, MAX_NAME, Object};
use crate::connector::{
    ActionDef, Confirm, Hook, OnError, Placement, Run, Statusline, StatuslineHost, StatuslineOptions, paths,
};
use crate::hook_event::HookEvent;

/// `variant` is the index of the variant that has these hooks.
pub fn hooks(map: &Field, variant: Option<usize>) -> Option<BTreeMap<HookEvent, Vec<Hook>>> {
    let object = map.object(&Vec::from_iter(HookEvent::all().map(HookEvent::as_str)))?;
    let hooks_on = |event: HookEvent| {
        let (field, mut indexes) = (object.get(event.as_str())?, 0..);
        let mut read = |field: Field| hook(&field, event, Run::Inline { variant, index: indexes.next()? });
        let hooks = match field.value {
            Value::Array(_) => field.list(read)?,
            _ => vec![read(field)?],
        };
        (!hooks.is_empty()).then_some((event, hooks))
    };
    Some(HookEvent::all().filter_map(hooks_on).collect())
}

fn hook(field: &Field, event: HookEvent, inline: Run) -> Option<Hook> {
    if field.tag().is_some() {
        return field.expected("an object such as { handler(event) {} }");
    }
    let object = field.object(&["matcher", "timeoutMs", "onError", "handler", "command", "module", "background"])?;
    let on_error = [("continue", OnError::Continue), ("deny", OnError::Deny)];
    let run = run(&object, inline);
    let on_error = object.or_default("onError", |choice| choice.one_of(&on_error));
    if on_error == OnError::Deny && matches!(run, Run::Command { background: true, .. }) {
        field.fail_at("onError", "cannot deny, since the host does not wait for a `background` command");
    }
    let source = field.value["handler"]["$fn"].as_str().or(field.value["command"].as_str());
    Some(Hook {
        run,
        source: source.unwrap_or_default().to_owned(),
        matcher: object.optional("matcher", |field| matcher(field, event)),
        timeout_ms: object.optional("timeoutMs", |timeout| timeout.whole_number(1)),
        on_error,
    })
}

/// Returns `inline` for a hook that has a `handler`.
fn run(hook: &Object, inline: Run) -> Run {
    let given: Vec<&str> = ["handler", "command", "module"].into_iter().filter(|key| hook.get(key).is_some()).collect();
    if let [first, second, ..] = given[..] {
        hook.field.fail(format!("has both a `{first}` and a `{second}`; keep one of the two"));
    }
    if let Some(background) = hook.get("background").filter(|_| !given.contains(&"command")) {
        background.fail("applies only to a `command`; remove it");
    }
    match given.first() {
        Some(&"command") => Run::Command {
            command: hook.required("command", without_secret),
            background: hook.or_default("background", Field::flag),
        },
        Some(&"module") => Run::Module(hook.required("module", module)),
        _ => {
            hook.required("handler", Field::function);
            inline
        }
    }
}

fn module(field: &Field) -> Option<String> {
    let written = field.string()?;
    field.fail_if(!field.definition["root"].is_string(), "names a file under `root`, which is not set");
    let path = paths::relative(written.strip_prefix("{{root}}/").unwrap_or(written), "`root`");
    path.map_err(|why| field.fail(format!("{} {why}", super::quote(written)))).ok()
}

/// Returns `None` for a matcher that fits everything.
fn matcher(field: &Field, event: HookEvent) -> Option<String> {
    field.string().filter(|pattern| !["", "*"].contains(pattern))?;
    let pattern = field.line()?;
    let no_tool = format_args!("selects tools by name, and {} is not about a tool; remove it", event.as_str());
    field.fail_if(!event.takes_matcher(), no_tool)?;
    if let Err(cause) = regex_lite::Regex::new(&pattern) {
        field.fail(format!("is not a valid regular expression: {cause}"));
    }
    Some(pattern)
}

pub fn statusline(field: &Field) -> Option<Statusline> {
    let object = field.object(&["render", "options", "hosts"])?;
    object.required("render", Field::function);
    let host = |field: &Field| {
        let object = field.object(&["render", "options"])?;
        let render = object.optional("render", Field::function).is_some();
        Some(StatuslineHost { render, options: object.or_default("options", statusline_options) })
    };
    Some(Statusline {
        options: object.or_default("options", statusline_options),
        hosts: object.or_default("hosts", |hosts| super::by_host(hosts, host)),
    })
}

fn statusline_options(field: &Field) -> Option<StatuslineOptions> {
    let known = ["refreshInterval", "padding", "respectUserColors", "hideContextIndicator", "maxLines"];
    let object = field.object(&known)?;
    Some(StatuslineOptions {
        refresh_interval: object.optional("refreshInterval", |number| number.whole_number(1)),
        padding: object.optional("padding", |number| number.whole_number(0)),
        respect_user_colors: object.optional("respectUserColors", Field::flag),
        hide_context_indicator: object.optional("hideContextIndicator", Field::flag),
        max_lines: object.optional("maxLines", |number| number.whole_number(1)),
    })
}

pub fn action(field: &Field) -> Option<ActionDef> {
    let object = field.object(&["id", "description", "label", "icon", "placement", "confirm", "run"])?;
    object.required("run", Field::function);
    let placements = [("palette", Placement::Palette), ("slash", Placement::Slash), ("panel", Placement::Panel)];
    Some(ActionDef {
        id: object.required("id", |id| super::file_name(id, MAX_NAME)),
        description: object.optional("description", Field::text),
        label: object.optional("label", Field::line),
        icon: object.optional("icon", Field::line),
        placement: object.optional("placement", |choice| choice.one_of(&placements)),
        confirm: object.or_default("confirm", confirm),
    })
}

fn confirm(field: &Field) -> Option<Confirm> {
    match field.value {
        Value::Bool(true) => Some(Confirm::Yes),
        Value::Bool(false) => Some(Confirm::No),
        Value::String(_) => field.text().map(Confirm::Question),
        _ => field.expected("true, false or the question to ask"),
    }
}
