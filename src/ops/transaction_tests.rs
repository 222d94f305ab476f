//! An operation is all or nothing, whichever file operation fails and wherever the run is stopped.

#![allow(clippy::disallowed_methods, reason = "the tests set up a real disk")]

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::install::InstallOptions;
use super::uninstall::UninstallOptions;
use crate::apply::writer::{Op, RealWriter, Writer};
use crate::claim::{Claim, Desired, Ownership};
use crate::code::Code;
use crate::connector::Connector;
use crate::edit::Format;
use crate::engine::{self, CallContext, ContextOptions, PlanRequest, System, Targets, WriteOptions};
use crate::fs::view::View;
use crate::ids::HostId;
use crate::ops;
use crate::plan::OwnerClaims;
use crate::report::{ChangeKind, Report, Subject};

const MCP: &str = "project/.mcp.json";
/// The last operations remove the journal, its copy of the ledger and the project's list. The work is done by then.
const CLEAN_UP_TURNS: usize = 3;

/// A tree maps each path to its mode and content.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;
type Operation = fn(&CallContext) -> Report;

struct Machine(TempDir);

impl Machine {
    fn new() -> Machine {
        let machine = Machine(TempDir::new().unwrap());
        for (name, text) in [
            (MCP, "{\r\n\t\"mcpServers\": { \"mine\": { \"command\": \"m\" } }\r\n}"),
            ("project/.codex/config.toml", "# mine\nmodel = 'x'"),
            ("project/.claude/commands/old.md", "The user's own.\n"),
            ("project/AGENTS.md", "# Mine\n"),
            ("home/.profile", ""),
        ] {
            fs::create_dir_all(machine.path(name).parent().unwrap()).unwrap();
            fs::write(machine.path(name), text).unwrap();
        }
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn context(&self, writer: impl Writer + 'static) -> CallContext {
        let state = self.path("state").to_string_lossy().into_owned();
        let options = ContextOptions {
            home_dir: Some(self.path("home")),
            project_dir: Some(self.path("project")),
            env: Some([("AGENT_CONNECTOR_STATE_DIR".to_owned(), state)].into()),
            targets: Some(Targets::Named(vec!["claude-code".into(), "codex".into()])),
            ..ContextOptions::default()
        };
        let context = CallContext::new(System::current().unwrap(), options).unwrap();
        CallContext { writer: Arc::new(writer), ..context }
    }

    fn run(&self, operation: Operation) -> Report {
        let report = operation(&self.context(Unsynced));
        assert!(report.ok, "{:#?}", report.changes);
        report
    }

    fn tree(&self, folder: &str) -> Tree {
        let entries = walkdir::WalkDir::new(self.path(folder)).into_iter().flatten();
        let read = |path: &Path| {
            let content = fs::read_link(path).map(|target| target.into_os_string().into_encoded_bytes());
            let content = content.or_else(|_| fs::read(path)).unwrap_or_default();
            (path.strip_prefix(self.0.path()).unwrap().to_owned(), (path.symlink_metadata().unwrap().mode(), content))
        };
        entries.map(|entry| read(entry.path())).collect()
    }

    /// Any run that writes repairs what an earlier one left.
    fn recover(&self) {
        self.run(uninstall_nothing);
        let leftovers: Vec<PathBuf> = self.tree("").into_keys().filter(|path| is_leftover(path)).collect();
        assert_eq!(leftovers, [] as [PathBuf; 0]);
    }
}

fn is_leftover(path: &Path) -> bool {
    path.iter().any(|name| name.to_string_lossy().ends_with(".tmp")) || path.to_string_lossy().contains("journal")
}

/// Writes for real, but does not wait for the disk.
struct Unsynced;

impl Writer for Unsynced {
    fn perform(&self, op: Op) -> io::Result<()> {
        match op {
            Op::Create { path, bytes, mode, replaces, .. } => {
                RealWriter::default().perform(Op::Create { path, bytes, mode, replaces, sync: false })
            }
            Op::SyncFolder(_) => Ok(()),
            op => RealWriter::default().perform(op),
        }
    }
}

/// Asks a function before each operation, with its number. A file whose writing fails is left half written.
struct Interceptor<F>(Arc<AtomicUsize>, F);

fn interceptor<F: Fn(usize, Op) -> io::Result<()>>(before_each: F) -> Interceptor<F> {
    Interceptor(Arc::default(), before_each)
}

impl<F: Fn(usize, Op) -> io::Result<()> + Send + Sync> Writer for Interceptor<F> {
    fn perform(&self, op: Op) -> io::Result<()> {
        // The record of folders is written after the transaction, and has a test of its own.
        if is_about_folder_ids(op) {
            return Unsynced.perform(op);
        }
        let Err(error) = self.1(self.0.fetch_add(1, Ordering::SeqCst), op) else { return Unsynced.perform(op) };
        if let Op::Create { path, bytes, mode, replaces, sync } = op
            && error.kind() == ErrorKind::StorageFull
        {
            Unsynced.perform(Op::Create { path, bytes: &bytes[..bytes.len() / 2], mode, replaces, sync })?;
        }
        Err(error)
    }
}

fn is_about_folder_ids(op: Op) -> bool {
    let (Op::Create { path, .. } | Op::Remove(path) | Op::MakeFolder { path, .. }) = op else { return false };
    path.ancestors().any(|folder| folder.ends_with("state/folders"))
}

fn failing_at(turn: usize) -> impl Writer {
    interceptor(move |now, _| if now == turn { Err(ErrorKind::StorageFull.into()) } else { Ok(()) })
}

/// Acts as if it were killed, so nothing is done from that turn on, not even to clean up.
fn stopping_at(turn: usize) -> impl Writer {
    interceptor(move |now, _| match now.cmp(&turn) {
        std::cmp::Ordering::Less => Ok(()),
        std::cmp::Ordering::Equal => Err(ErrorKind::StorageFull.into()),
        std::cmp::Ordering::Greater => Err(io::Error::other("stopped")),
    })
}

fn install_version(version: u32, context: &CallContext, options: InstallOptions) -> Report {
    let command = if version == 1 { "old" } else { "new" };
    let definition = json!({
        "id": "acme",
        "version": format!("{version}.0.0"),
        "server": { "command": "acme", "args": [format!("v{version}")] },
        "commands": [{ "name": command, "description": "d", "prompt": "Go." }],
        "skills": [{ "name": "s", "description": "d", "body": "Do.", "resources": { format!("v{version}/r.txt"): "r" } }],
        "memory": [{ "content": format!("Use version {version}.") }],
    });
    ops::install::install(context, &Connector::from_json(&definition).unwrap(), &options).unwrap()
}

fn install(context: &CallContext) -> Report {
    install_version(
        1,
        context,
        InstallOptions { write: WriteOptions { force: true, ..Default::default() }, ..Default::default() },
    )
}

fn upgrade_to_links(context: &CallContext) -> Report {
    install_version(2, context, InstallOptions { link: Some(true), ..Default::default() })
}

fn upgrade_to_copies(context: &CallContext) -> Report {
    install_version(3, context, InstallOptions { link: Some(false), ..Default::default() })
}

fn uninstall(context: &CallContext) -> Report {
    ops::uninstall::uninstall(context, "acme", &UninstallOptions::default()).unwrap()
}

fn prepared(earlier: &[Operation]) -> Machine {
    let machine = Machine::new();
    earlier.iter().for_each(|operation| drop(machine.run(*operation)));
    machine
}

/// Returns the tree before and after an undisturbed run, and how many file operations that takes.
fn undisturbed(earlier: &[Operation], operation: Operation) -> (Tree, Tree, usize) {
    let machine = prepared(earlier);
    let before = machine.tree("project");
    let counter = interceptor(|_, _| Ok(()));
    let turns = counter.0.clone();
    assert!(operation(&machine.context(counter)).ok);
    let (after, turns) = (machine.tree("project"), turns.load(Ordering::SeqCst));
    assert!(before != after && turns > 15, "only {turns} operations");
    (before, after, turns)
}

fn assert_all_or_nothing(earlier: &[Operation], operation: Operation) {
    let (before, after, turns) = undisturbed(earlier, operation);
    for turn in 0..turns {
        let machine = prepared(earlier);
        let report = operation(&machine.context(failing_at(turn)));
        if turn >= turns - CLEAN_UP_TURNS {
            machine.recover();
        }
        assert!(machine.tree("project") == *if report.ok { &after } else { &before }, "failing at {turn}: {report:#?}");
        assert!(report.ok || report.changes.iter().all(|change| !change.writes()), "failing at {turn}: {report:#?}");
        assert!(!report.ok || turn >= turns - CLEAN_UP_TURNS, "a failure at {turn} went unreported");

        let machine = prepared(earlier);
        operation(&machine.context(stopping_at(turn)));
        for (path, entry) in machine.tree("project").iter().filter(|(path, _)| !is_leftover(path)) {
            assert!(
                before.get(path) == Some(entry) || after.get(path) == Some(entry),
                "stopping at {turn} tore {path:?}"
            );
        }
        let is_seen_as_skill = |path: &PathBuf| {
            path.ends_with("SKILL.md") && path.ancestors().nth(2).is_some_and(|folder| folder.ends_with("skills"))
        };
        for skill in machine.tree("project").into_keys().filter(is_seen_as_skill) {
            let is_outside_hosts = skill.iter().nth(1).is_some_and(|top| is_leftover(Path::new(top)));
            assert!(!is_leftover(&skill) || is_outside_hosts, "stopping at {turn} left {skill:?} for hosts to load");
        }
        machine.recover();
        assert!([&before, &after].contains(&&machine.tree("project")), "stopping at {turn} left a mixture");
        machine.run(operation);
        assert!(machine.tree("project") == after, "running again after a stop at {turn}");
    }
}

#[test]
fn an_install_is_all_or_nothing() {
    assert_all_or_nothing(&[], install);
}

#[test]
fn an_upgrade_to_links_is_all_or_nothing() {
    assert_all_or_nothing(&[install], upgrade_to_links);
}

#[test]
fn an_upgrade_to_copies_is_all_or_nothing() {
    assert_all_or_nothing(&[upgrade_to_links], upgrade_to_copies);
}

#[test]
fn an_uninstall_is_all_or_nothing() {
    assert_all_or_nothing(&[install], uninstall);
}

#[test]
fn a_record_of_folders_that_cannot_be_written_costs_nothing_else() {
    struct NoRecord;
    impl Writer for NoRecord {
        fn perform(&self, op: Op) -> io::Result<()> {
            if is_about_folder_ids(op) { Err(ErrorKind::StorageFull.into()) } else { Unsynced.perform(op) }
        }
    }
    let (_, after, _) = undisturbed(&[], install);
    let machine = prepared(&[]);
    assert!(install(&machine.context(NoRecord)).ok && !machine.path("state/folders").exists());
    assert!(machine.tree("project") == after);
}

#[test]
fn a_stopped_recovery_is_finished_by_the_next() {
    let (_, after, turns) = undisturbed(&[install], upgrade_to_links);
    let machine = prepared(&[install]);
    upgrade_to_links(&machine.context(stopping_at(turns / 2)));
    let runs = (0..turns).take_while(|_| !uninstall_nothing(&machine.context(stopping_at(1))).ok).count();
    assert!(runs > 5, "only {runs} recoveries were stopped");
    assert!(machine.tree("project") == after);
}

fn uninstall_nothing(context: &CallContext) -> Report {
    ops::uninstall::uninstall(context, "someone-else", &UninstallOptions::default()).unwrap()
}

fn add_setting(path: &Path) {
    let text = fs::read_to_string(path).unwrap();
    fs::write(path, text.replacen('{', "{\"theme\": \"dark\",", 1)).unwrap();
}

fn assert_has_both_changes(machine: &Machine) {
    let config: Value = serde_json::from_str(&machine.read(MCP)).unwrap();
    assert_eq!((&config["theme"], &config["mcpServers"]["acme"]["args"]), (&json!("dark"), &json!(["v2"])));
}

#[test]
fn what_a_host_writes_after_a_stop_survives_and_the_next_run_completes_the_rest() {
    let (_, _, turns) = undisturbed(&[install], upgrade_to_links);
    for turn in 0..turns {
        let machine = prepared(&[install]);
        upgrade_to_links(&machine.context(stopping_at(turn)));
        add_setting(&machine.path(MCP));
        let report = machine.run(upgrade_to_links);
        assert!(
            report.changes.iter().all(|change| !matches!(change.code, Code::Edited | Code::Foreign)),
            "{turn}: {report:#?}"
        );
        assert_has_both_changes(&machine);
    }
}

#[test]
fn a_folder_that_someone_makes_after_a_stop_gets_what_was_staged_for_it() {
    let (_, after, turns) = undisturbed(&[], install);
    for turn in 0..turns {
        let machine = prepared(&[]);
        install(&machine.context(stopping_at(turn)));
        let theirs = machine.path("project/.agents/skills/theirs.txt");
        fs::create_dir_all(theirs.parent().unwrap()).unwrap();
        fs::write(&theirs, "Theirs.").unwrap();
        machine.recover();
        let is_finished = machine.path("project/.agent-connector/ledger.json").exists();
        assert_eq!(machine.path("project/.agents/skills/s/v1/r.txt").exists(), is_finished, "stopping at {turn}");

        machine.run(install);
        fs::remove_file(theirs).unwrap();
        let files = |tree: Tree| Vec::from_iter(tree.into_iter().filter(|(path, _)| !path.ends_with("ledger.json")));
        assert!(files(machine.tree("project")) == files(after.clone()), "stopping at {turn}");
    }
}

fn install_enough_for_threads(context: &CallContext) -> Report {
    let skill =
        |n| json!({ "name": format!("s{n}"), "description": "d", "body": "Do.", "resources": { "a/r.txt": "r" } });
    let definition = json!({ "id": "acme", "skills": Vec::from_iter((0..40).map(skill)) });
    ops::install::install(context, &Connector::from_json(&definition).unwrap(), &InstallOptions::default()).unwrap()
}

#[test]
fn staging_on_several_threads_is_all_or_nothing() {
    let (before, after, turns) = undisturbed(&[], install_enough_for_threads);
    assert!(turns > 300, "only {turns} operations");
    for turn in (0..turns - CLEAN_UP_TURNS).step_by(23) {
        let machine = prepared(&[]);
        assert!(!install_enough_for_threads(&machine.context(failing_at(turn))).ok, "failing at {turn}");
        assert!(machine.tree("project") == before, "failing at {turn}");
        install_enough_for_threads(&machine.context(stopping_at(turn)));
        machine.recover();
        assert!([&before, &after].contains(&&machine.tree("project")), "stopping at {turn} left a mixture");
    }
}

#[test]
fn what_a_host_writes_after_the_plan_is_made_survives() {
    let machine = prepared(&[install]);
    let path = machine.path(MCP);
    let host = interceptor(move |now, _| {
        if now == 3 {
            add_setting(&path);
        }
        Ok(())
    });
    assert!(upgrade_to_links(&machine.context(host)).ok);
    assert_has_both_changes(&machine);
}

#[test]
fn a_file_that_never_stops_changing_ends_the_operation_with_nothing_changed() {
    let machine = prepared(&[]);
    let (mut before, path) = (machine.tree("project"), machine.path(MCP));
    let host = interceptor(move |now, _| fs::write(&path, format!("{{\"n\": {now}}}")));
    let report = install(&machine.context(host));
    assert!(
        report
            .changes
            .iter()
            .any(|change| change.action == ChangeKind::Error && change.detail.contains("keeps changing"))
    );
    let mut after = machine.tree("project");
    assert!(before.remove(Path::new(MCP)) != after.remove(Path::new(MCP)) && before == after);
}

#[test]
fn a_folder_that_refuses_writes_costs_only_its_own_files() {
    let machine = prepared(&[]);
    let locked = interceptor(|_, op| match op {
        Op::Create { path, .. } if path.parent().unwrap().ends_with(".codex") => {
            Err(ErrorKind::ReadOnlyFilesystem.into())
        }
        _ => Ok(()),
    });
    let report = install(&machine.context(locked));
    let errors: Vec<_> = report.changes.iter().filter(|change| change.action == ChangeKind::Error).collect();
    assert!(
        errors.iter().all(|error| error.code == Code::ReadOnly && error.subject.hosts == [HostId::of_row("codex")]),
        "{errors:#?}"
    );
    assert!(errors[0].detail.contains("[mcp_servers.acme]\ncommand = \"acme\""), "{}", errors[0].detail);
    assert!(machine.read(MCP).contains("acme"));
    assert_eq!(machine.read("project/.codex/config.toml"), "# mine\nmodel = 'x'");
}

#[test]
fn stubs_stand_in_where_links_cannot_be_made() {
    let machine = prepared(&[]);
    let before = machine.tree("project");
    let no_links =
        interceptor(
            |_, op| if matches!(op, Op::MakeLink { .. }) { Err(ErrorKind::Unsupported.into()) } else { Ok(()) },
        );
    let report = upgrade_to_links(&machine.context(no_links));
    assert!(report.ok && report.changes.iter().any(|change| change.code == Code::Stub), "{report:#?}");
    let skills = [".claude", ".agents"].map(|folder| machine.read(&format!("project/{folder}/skills/s/SKILL.md")));
    assert_eq!(skills.iter().filter(|skill| skill.contains("Do.")).count(), 1);
    machine.run(uninstall);
    assert!(machine.tree("project") == before);
}

#[test]
fn only_the_journal_the_ledger_backups_and_the_users_own_files_are_synced() {
    let machine = prepared(&[]);
    let synced = Arc::new(AtomicUsize::new(0));
    let count = synced.clone();
    let counter = interceptor(move |_, op| {
        count.fetch_add(usize::from(matches!(op, Op::Create { sync: true, .. })), Ordering::SeqCst);
        Ok(())
    });
    assert!(upgrade_to_links(&machine.context(counter)).ok);
    // The journal, the ledger, .mcp.json, config.toml and AGENTS.md.
    assert_eq!(synced.load(Ordering::SeqCst), 5);
}

#[test]
fn a_file_that_its_host_is_still_writing_is_never_saved_over() {
    for partial in ["", "{\"theme\": \"da"] {
        let machine = Machine::new();
        let path = machine.path(MCP);
        fs::write(&path, partial).unwrap();
        let report = engine::run(&machine.context(Unsynced), &WriteOptions::default(), "install", None, |snapshot| {
            if snapshot.disk.text(&path).as_deref() == Some(partial) {
                fs::write(&path, "{\"theme\": \"dark\"}").unwrap();
            }
            let desired = Desired::Key {
                format: Format::Json,
                at: vec!["ours".into()],
                value: json!(1),
                ownership: Ownership::Whole,
            };
            let claims = vec![Claim::new(&path, desired, Subject::default())];
            Ok(PlanRequest {
                owners: vec![OwnerClaims::new("acme".to_owned().into(), claims)],
                ..PlanRequest::default()
            })
        });
        assert!(report.unwrap().ok);
        assert_eq!(machine.read(MCP), "{\"theme\": \"dark\", \"ours\": 1}");
    }
}

/// So many files are replaced and removed by several threads.
fn install_many(version: u32, context: &CallContext) -> Report {
    let resources = Value::from_iter((0..200).map(|number| (format!("{number}.txt"), json!(format!("v{version}")))));
    let skill = json!({ "name": "s", "description": "d", "body": "Do.", "resources": resources });
    let connector = Connector::from_json(&json!({ "id": "acme", "skills": [skill] })).unwrap();
    ops::install::install(context, &connector, &InstallOptions::default()).unwrap()
}

#[test]
fn work_that_threads_share_is_all_or_nothing() {
    let operations: [Operation; 2] = [|context| install_many(2, context), uninstall];
    for operation in operations {
        let machine = prepared(&[|context| install_many(1, context)]);
        let before = machine.tree("project");
        let failing = interceptor(|_, op| match op {
            Op::Rename { to: path, .. } | Op::Remove(path) if path.ends_with(".claude/skills/s/150.txt") => {
                Err(ErrorKind::StorageFull.into())
            }
            _ => Ok(()),
        });
        assert!(!operation(&machine.context(failing)).ok);
        assert!(machine.tree("project") == before);
    }
}
