//! Installs a connector into a scratch project with no Node, lists what was written, and takes it out again.
//!
//! Run it with `cargo run --example install`.

use agent_connector::{
    CallContext, Connector, ContextOptions, InstallOptions, System, Targets, UninstallOptions, install, uninstall,
};
use serde_json::json;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let connector = Connector::from_json(&json!({
        "id": "acme",
        "server": { "command": "acme-mcp" },
        "skills": [{ "name": "triage", "description": "Sorts new issues", "body": "Label each issue." }],
        "memory": [{ "content": "Ask the acme server before you guess." }],
    }))?;

    let (home, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let place = ContextOptions {
        home_dir: Some(home.path().into()),
        project_dir: Some(project.path().into()),
        targets: Some(Targets::Named(vec!["claude-code".into(), "codex".into()])),
        ..ContextOptions::default()
    };
    let context = CallContext::new(System::current()?, place)?;

    let report = install(&context, &connector, &InstallOptions::default())?;
    assert!(report.ok, "{report:#?}");
    for path in report.changes.iter().filter(|change| change.writes()).filter_map(|change| change.path.as_ref()) {
        println!("Wrote {}", path.display());
    }

    uninstall(&context, "acme", &UninstallOptions::default())?;
    // Only an empty folder can be removed this way.
    std::fs::remove_dir(project.path())?;
    println!("The uninstall left the project empty.");
    Ok(())
}
