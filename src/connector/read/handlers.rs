//! Reads hooks, the status line and actions, which are the parts that hold functions.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::connector::check::{Field, MAX_NAME};
use crate::connector::{ActionDef, Confirm, Hook, OnError, Placement, Statusline, StatuslineHost, StatuslineOptions};
use crate::hook_event::HookEvent;

pub fn hooks(map: &Field) -> Option<BTreeMap<HookEvent, Vec<Hook>>> {
    let object = map.object(&HookEvent::NAMED.map(|(name, _)| name))?;
    let hooks_on = |(name, event)| {
        let field = object.get(name)?;
        let hooks = match field.value {
            Value::Array(_) => field.list(|item| hook(&item, event))?,
            _ => vec![hook(&field, event)?],
        };
        (!hooks.is_empty()).then_some((event, hooks))
    };
    Some(HookEvent::NAMED.into_iter().filter_map(hooks_on).collect())
}

fn hook(field: &Field, event: HookEvent) -> Option<Hook> {
    if field.tag().is_some() {
        return field.expected("an object such as { handler(event) {} }");
    }
    let object = field.object(&["matcher", "timeoutMs", "onError", "handler"])?;
    object.required("handler", Field::function);
    let on_error = [("continue", OnError::Continue), ("deny", OnError::Deny)];
    Some(Hook {
        matcher: object.optional("matcher", |field| matcher(field, event)),
        timeout_ms: object.optional("timeoutMs", |timeout| timeout.whole_number(1)),
        on_error: object.or_default("onError", |choice| choice.one_of(&on_error)),
    })
}

fn matcher(field: &Field, event: HookEvent) -> Option<String> {
    let pattern = field.line()?;
    let no_tool = format!("selects tools by name, and {} is not about a tool; remove it", event.as_str());
    field.unless(!event.has_tool(), &no_tool)?;
    field.unless(pattern == "*", "is not a regular expression; leave it out to match every tool")?;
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
