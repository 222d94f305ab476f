//! Offers the library as calls with one JSON request and one JSON reply, for bindings to other languages.
//!
//! A reply is `{"value": …}` or `{"error": {code, message, issues?}}`. Serde alone decides which requests are valid.
//! The calls are no stable interface: a binding is released together with the library.

mod definition;
mod describe;
mod operations;
mod options;
mod panics;
mod runner;
mod sources;
mod tally;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use self::describe::Types;
pub use self::describe::describe;
pub use self::panics::catch as catch_panic;
use crate::code::Code;
use crate::error::{Error, Result};
use crate::sessions::Progress;
use crate::source::OnFetch;

/// Lists each call once, for both the dispatch and the generated types.
macro_rules! calls {
    ($($name:literal => $function:path,)* ; $($fetching_name:literal => $fetching:path,)*) => {
        fn dispatch(name: &str, request: &str, on_fetch: OnFetch) -> Result<String> {
            match name {
                $($name => answer(request, $function),)*
                $($fetching_name => answer(request, |request| $fetching(request, on_fetch)),)*
                _ => Err(Error::call(Code::Internal, format!("The addon has no call \"{name}\"; build it again."))),
            }
        }

        fn add_calls(types: &mut Types) {
            $(types.add_call($name, $function);)*
            $(types.add_call($fetching_name, |request| $fetching(request, &|_| {}));)*
        }
    };
}

calls! {
    "install" => operations::install,
    "installBriefly" => operations::install_briefly,
    "uninstall" => operations::uninstall,
    "uninstallBriefly" => operations::uninstall_briefly,
    "prune" => operations::prune,
    "bundle" => operations::bundle,
    "disable" => operations::disable,
    "enable" => operations::enable,
    "initTeam" => operations::init_team,
    "hasAgentFiles" => operations::has_agent_files,
    "doctor" => operations::doctor,
    "status" => operations::status,
    "detect" => operations::detect,
    "history" => operations::history,
    "revert" => operations::revert,
    "explain" => operations::explain,
    "questions" => operations::questions,
    "hosts" => operations::hosts,
    "parseRows" => operations::parse_rows,
    "ingest" => operations::ingest,
    "edits" => operations::edits,
    "runLifecycle" => operations::run_lifecycle,
    "sandboxSigns" => operations::sandbox_signs,
    "installedModule" => operations::installed_module,
    "percentWritten" => operations::percent_written,
    "tally" => tally::tally,
    "validate" => definition::validate,
    "loadSkill" => definition::load_skill,
    "skillFile" => definition::skill_file,
    "upsertBlock" => definition::upsert_block,
    "removeBlock" => definition::remove_block,
    "listBlocks" => definition::list_blocks,
    "protocol" => runner::protocol,
    "hookPlan" => runner::hook_plan,
    "hookSample" => runner::hook_sample,
    "hostIds" => runner::host_ids,
    "loadConnector" => sources::load_connector,
    "projectDefinition" => sources::project_definition,
    // These tell of each fetch.
    ;
    "add" => sources::add,
    "addBriefly" => sources::add_briefly,
    "update" => sources::update,
    "updateBriefly" => sources::update_briefly,
    "preview" => sources::preview,
}

/// This call reports the progress of a scan.
const STORE: &str = "store";

/// Answers the call of that name. A panic becomes an error, since it would otherwise end the caller's process.
///
/// A long call gives `on_progress` a JSON message from time to time.
pub fn call(name: &str, request: &str, on_progress: &(dyn Fn(String) + Sync)) -> String {
    let report = |progress: Progress| on_progress(json!(progress).to_string());
    let reply = panics::catch(|| match name {
        STORE => answer(request, |request| operations::store(request, &report)),
        _ => dispatch(name, request, &|fetching| on_progress(json!(fetching).to_string())),
    });
    let error = match reply {
        Ok(value) => return format!(r#"{{"value":{value}}}"#),
        Err(error) => error,
    };
    let issues = if let Error::Config(issues) = &error { Some(issues) } else { None };
    json!({ "error": { "code": error.code(), "message": error.to_string(), "issues": issues } }).to_string()
}

fn answer<Q: DeserializeOwned, A: Serialize>(request: &str, work: impl FnOnce(Q) -> Result<A>) -> Result<String> {
    let request = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(request))
        .map_err(|error| Error::call(Code::InvalidOption, as_callers_problem(&error.to_string())))?;
    serde_json::to_string(&work(request)?).map_err(|error| Error::call(Code::Internal, error.to_string()))
}

/// Drops the position and the outer keys, which are those of our own request, and which the caller never sees.
fn as_callers_problem(message: &str) -> &str {
    let cause = message.rsplit_once(" at line ").map_or(message, |(cause, _)| cause);
    let outer_keys = ["call.operands.", "call.operands: ", "call.", "search.", "filter.", "bounds.", "route."];
    outer_keys.iter().fold(cause, |rest, key| rest.strip_prefix(key).unwrap_or(rest))
}
