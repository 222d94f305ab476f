//! Puts rules about tools into a host's dialect. A restriction never comes out wider than it was written.
//!
//! `tool_policy` is for the rules of one command or subagent. The rest is for a host's own settings.

mod lists;
mod policy_file;
mod rule;
mod tool_policy;

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

pub use self::rule::ToolRule;
pub use self::tool_policy::PolicyTranslator;
use crate::claim::{Claim, Desired, Ownership};
use crate::code::Code;
use crate::edit::{self, EditError, Format};
use crate::host::{Host, Permissions};
use crate::ids::HostId;
use crate::report::{Change, Subject};

const NO_RULE: &str = "it has no rule for that tool";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Allow,
    Deny,
}

/// This is one rule in a host's dialect.
struct Entries {
    values: Vec<Value>,
    /// This says what the entries leave out.
    loss: Option<&'static str>,
}

impl Entries {
    fn one(value: Value) -> Entries {
        Entries { values: vec![value], loss: None }
    }
}

/// This is what one host gets for the rules, in its own form.
#[derive(Debug, Serialize, TS)]
pub struct HostPermissions {
    host: HostId,
    #[ts(type = "(string | Record<string, unknown>)[]")]
    allow: Vec<Value>,
    #[ts(type = "(string | Record<string, unknown>)[]")]
    deny: Vec<Value>,
    pub warnings: Vec<Change>,
}

pub fn translate(allow: &[ToolRule], deny: &[ToolRule], host: &Host, row: &Permissions) -> HostPermissions {
    let mut translation =
        HostPermissions { host: host.id.clone(), allow: Vec::new(), deny: Vec::new(), warnings: Vec::new() };
    let mut unenforced: Vec<&ToolRule> = Vec::new();
    let denials = deny.iter().map(|rule| (rule, Decision::Deny));
    for (rule, decision) in denials.chain(allow.iter().map(|rule| (rule, Decision::Allow))) {
        let (label, name) = (rule.written, &host.name);
        let mut warn = |code, detail| translation.warnings.push(Change::warn(code, subject(host, label), detail));
        if let Some(denial) = unenforced.iter().find(|it| decision == Decision::Allow && it.may_overlap(rule)) {
            let denial = denial.written;
            warn(
                Code::HeldBack,
                format!(
                    "Left out the approval \"{label}\", since {name} cannot enforce the denial \"{denial}\" inside it."
                ),
            );
            continue;
        }
        let entries = match row {
            Permissions::RuleLists { .. } => lists::translate(rule, decision),
            Permissions::PolicyFile { .. } => policy_file::translate(host, rule, decision),
        };
        match (entries, decision) {
            (Err(why), Decision::Allow) => {
                warn(Code::Unsupported, format!("Left out the approval \"{label}\" for {name}: {why}."))
            }
            (Err(why), Decision::Deny) => {
                warn(Code::Unsupported, format!("{name} does NOT enforce the denial \"{label}\": {why}."));
                unenforced.push(rule);
            }
            (Ok(Entries { values, loss }), _) => {
                loss.inspect(|loss| warn(Code::Lossy, format!("{name} takes only part of \"{label}\": {loss}.")));
                let list = if decision == Decision::Allow { &mut translation.allow } else { &mut translation.deny };
                for value in values {
                    if !list.contains(&value) {
                        list.push(value);
                    }
                }
            }
        }
    }
    translation
}

/// Approvals and denials share one file, so that the first never arrive without the second.
///
/// A whole file of ours gets the name `source` in reports, and starts with the comment `notice`.
pub fn claims(
    host: &Host,
    row: &Permissions,
    path: &Path,
    translation: &HostPermissions,
    source: &str,
    notice: &str,
) -> Result<Vec<Claim>, EditError> {
    let lists = [("allow", &translation.allow), ("deny", &translation.deny)];
    match row {
        Permissions::RuleLists { format, root, .. } => {
            let item = |list: &str, value: &Value| {
                let at = [root.as_slice(), &[list.to_owned()]].concat();
                let desired = Desired::Item {
                    format: *format,
                    at,
                    identity: String::new(),
                    value: value.clone(),
                    ownership: Ownership::Whole,
                };
                Claim::new(path, desired, subject(host, &format!("{list} {}", value.as_str().unwrap_or_default())))
            };
            Ok(lists.iter().flat_map(|(list, values)| values.iter().map(|value| item(list, value))).collect())
        }
        Permissions::PolicyFile { .. } if lists.iter().all(|(_, values)| values.is_empty()) => Ok(Vec::new()),
        Permissions::PolicyFile { .. } => {
            let rules = json!({ "rule": ([translation.deny.as_slice(), &translation.allow].concat()) });
            let text = edit::print(Format::Toml, &rules)?;
            Ok(vec![Claim::new(path, Desired::text(format!("# {notice}\n\n{text}")), subject(host, source))])
        }
    }
}

fn subject(host: &Host, name: &str) -> Subject {
    Subject { hosts: vec![host.id.clone()], surface: None, name: Some(name.to_owned()) }
}
