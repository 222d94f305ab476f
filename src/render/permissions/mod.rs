//! Puts rules about tools into a host's dialect. A denial never comes out narrower than it was written, and an approval
//! never wider.
//!
//! `tool_policy` is for the rules of one command or subagent. The rest is for a host's own settings, and serves both a
//! connector's `permissions` and the store's.

mod commands;
mod decision_map;
mod decision_order;
mod lists;
mod placement;
mod policy_file;
mod rule;
mod tool_policy;

use serde_json::Value;

pub use self::placement::Placement;
pub use self::rule::ToolRule;
pub use self::tool_policy::PolicyTranslator;
use super::RenderInput;
use super::renderer::SurfaceRenderer;
use crate::claim::Claim;
use crate::code::Code;
use crate::connector::Decision;
use crate::host::{Host, PermissionDialect, PermissionsRow};
use crate::report::{Change, Subject};

const NO_RULE: &str = "it has no rule for that tool";
const ALSO_LONGER: &str = "it also covers that command with further arguments";
const NO_EXACT_COMMAND: &str =
    "it would also allow that command with further arguments; end the rule with \" *\" to agree to that";

/// This is one rule in a host's dialect.
struct Entries {
    values: Vec<Value>,
    /// This says how the entries differ from the rule.
    loss: Option<&'static str>,
}

impl Entries {
    fn one(value: Value) -> Entries {
        Entries { values: vec![value], loss: None }
    }
}

/// This is what one host gets for the rules, in its own form.
pub struct Translation {
    /// The denials come first, and the approvals last.
    pub entries: Vec<(Decision, Value)>,
    pub warnings: Vec<Change>,
}

pub(super) fn render(out: &mut SurfaceRenderer) {
    let RenderInput { items, env, view, prior, .. } = out.input;
    let spelled =
        Vec::from_iter(items.permissions.rules().map(|(decision, rule)| (decision, rule, rule::respelled(rule))));
    let rules = spelled
        .iter()
        .map(|(decision, written, text)| (*decision, ToolRule { written, is_native: true, ..ToolRule::parse(text) }));
    let rules = Vec::from_iter(rules);
    let notice = format!("Written by agent-connector for \"{}\". Edit its `permissions` instead.", items.id);
    for host in out.supported_hosts() {
        let Some(placement) = Placement::of(host, &items.id, env, view) else { continue };
        let (claims, warnings) = placement.claims(translate(&rules, host, placement.row), &notice, &prior.own_keys);
        let surface = Some(out.surface);
        for claim in claims {
            out.claims.push(Claim { subject: Subject { surface, name: None, ..claim.subject }, ..claim });
        }
        for note in warnings {
            out.notes.push(Change { subject: Subject { surface, ..note.subject }, ..note });
        }
    }
}

pub fn translate(rules: &[(Decision, ToolRule)], host: &Host, row: &PermissionsRow) -> Translation {
    let mut translation = Translation { entries: Vec::new(), warnings: Vec::new() };
    let mut unenforced: Vec<(Decision, &ToolRule)> = Vec::new();
    let mut rules = Vec::from_iter(rules);
    rules.sort_by_key(|(decision, _)| std::cmp::Reverse(*decision));
    for &(decision, ref rule) in rules {
        let (label, name) = (rule.written, &host.name);
        let mut warn = |code, detail| translation.warnings.push(Change::warn(code, subject(host, label), detail));
        if let Some((kind, other)) =
            unenforced.iter().find(|(_, it)| decision == Decision::Allow && it.may_overlap(rule))
        {
            let (kind, other) = (noun(*kind), other.written);
            warn(
                Code::HeldBack,
                format!(
                    "Left out the approval \"{label}\", since {name} cannot enforce the {kind} \"{other}\" inside it."
                ),
            );
            continue;
        }
        let entries = match row.dialect {
            PermissionDialect::RuleLists => lists::translate(row, rule, decision),
            PermissionDialect::PolicyFile => policy_file::translate(host, rule, decision),
            PermissionDialect::PrefixRules => commands::prefix_rule(rule, decision),
            PermissionDialect::DecisionMap => decision_map::translate(host, row, rule, decision),
            PermissionDialect::BlockList => commands::blocked(rule, decision),
        };
        match (entries, decision) {
            (Err(why), Decision::Allow) => {
                warn(Code::Unsupported, format!("Left out the approval \"{label}\" for {name}: {why}."))
            }
            (Err(why), _) => {
                warn(Code::Unsupported, format!("{name} does NOT enforce the {} \"{label}\": {why}.", noun(decision)));
                unenforced.push((decision, rule));
            }
            (Ok(Entries { values, loss }), _) => {
                if let Some(loss) = loss {
                    warn(Code::Lossy, format!("\"{label}\" differs in {name}: {loss}."));
                }
                if let Some(more) = row.approval_also.as_ref().filter(|_| decision == Decision::Allow) {
                    warn(Code::Lossy, format!("In {name}, the approval \"{label}\" {more}."));
                }
                for entry in values.into_iter().map(|value| (decision, value)) {
                    if !translation.entries.contains(&entry) {
                        translation.entries.push(entry);
                    }
                }
            }
        }
    }
    translation
}

fn noun(decision: Decision) -> &'static str {
    match decision {
        Decision::Allow => "approval",
        Decision::Ask => "`ask` rule",
        Decision::Deny => "denial",
    }
}

fn subject(host: &Host, name: &str) -> Subject {
    Subject { hosts: vec![host.id.clone()], surface: None, name: Some(name.to_owned()) }
}
