//! Tests what the public API cannot reach from one machine: other systems, and a file system with no links.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::*;
use crate::claim::Desired;
use crate::code::Code;
use crate::destination::Scope;
use crate::edit::frontmatter;
use crate::env::Os;
use crate::fs::view::Empty;
use crate::ids::HostId;

fn rendered(definition: Value, hosts: &[&str], scope: Scope, os: Os, skills: SkillMode) -> Rendered {
    let items = crate::connector::Connector::from_json(&definition).unwrap();
    let hosts: Vec<&Host> = hosts.iter().map(|id| crate::host::require(id).unwrap()).collect();
    let (home, project) = ("/home".into(), "/project".into());
    let env = Env { scope, home, project, vars: BTreeMap::new(), os, now: SystemTime::UNIX_EPOCH };
    let prior = &PriorInstall::default();
    render(&RenderInput {
        secrets: &BTreeMap::new(),
        items: items.items(),
        hosts: &hosts,
        surfaces: Surface::ALL,
        skills,
        env: &env,
        view: &Empty,
        prior,
        location: &Default::default(),
    })
}

fn npx(host: &str, arg: &str, scope: Scope, os: Os) -> (Value, Rendered) {
    let definition = json!({ "id": "acme", "server": { "command": "npx", "args": [arg] } });
    let rendered = rendered(definition, &[host], scope, os, SkillMode::Copies);
    let Desired::Key { value, .. } = &rendered.claims[0].desired else { panic!("a server is a key") };
    (value.clone(), rendered)
}

#[test]
fn npx_gets_a_shell_only_in_a_windows_home() {
    let (entry, _) = npx("claude-code", "acme", Scope::User, Os::Windows);
    assert_eq!(entry, json!({ "type": "stdio", "command": "cmd", "args": ["/c", "npx", "acme"] }));
    assert_eq!(npx("opencode", "acme", Scope::User, Os::Windows).0["command"], json!(["cmd", "/c", "npx", "acme"]));
    for (scope, os) in [(Scope::Project, Os::Windows), (Scope::User, Os::Macos)] {
        assert_eq!(npx("claude-code", "acme", scope, os).0["command"], "npx");
    }
}

#[test]
fn an_argument_that_cmd_would_act_on_is_warned_of() {
    let (_, rendered) = npx("claude-code", "https://example.com/?a=1&b=2", Scope::User, Os::Windows);
    assert_eq!(rendered.notes.iter().map(|note| note.code).collect::<Vec<_>>(), [Code::Lossy]);
}

#[test]
fn appdata_defaults_from_the_home() {
    let (_, rendered) = npx("zed", "acme", Scope::User, Os::Windows);
    assert_eq!(rendered.claims[0].path, Path::new("/home/AppData/Roaming/Zed/settings.json"));
}

#[test]
fn a_stub_has_the_frontmatter_and_points_to_the_real_skill() {
    let skill =
        json!({ "name": "tune", "description": "Tunes: queries", "body": "Tune.", "resources": { "a.txt": "a" } });
    let definition = json!({ "id": "acme", "skills": [skill] });
    let rendered = rendered(definition, &["claude-code", "codex"], Scope::Project, Os::Windows, SkillMode::Stubs);
    let [real, _resource, stub] = &rendered.claims[..] else { panic!("{:?}", rendered.claims) };
    assert_eq!(real.subject.hosts, ["claude-code", "codex"].map(HostId::of_row));
    assert_eq!(stub.path, Path::new("/project/.claude/skills/tune/SKILL.md"));
    assert_eq!(stub.requires.as_ref(), Some(&real.path));
    let Desired::File { bytes, .. } = &stub.desired else { panic!("a stub is a file") };
    let (fields, body) = frontmatter::read(str::from_utf8(bytes).unwrap()).unwrap();
    assert_eq!(Value::from(fields), json!({ "name": "tune", "description": "Tunes: queries" }));
    assert!(body.contains("`../../../.agents/skills/tune/SKILL.md`"), "{body}");
    assert_eq!(rendered.notes.iter().map(|note| note.code).collect::<Vec<_>>(), [Code::Stub]);
}
