//! Tests what must hold for any file. A failure prints its seed; `EDIT_SEEDS=100000` runs more of them.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use serde_json::{Value, json};

use super::layouts::{self, AWKWARD};
use super::{open, read_elsewhere, reopen, through_serde};
use crate::edit::path::{child, find, members};
use crate::edit::syntax::Change;
use crate::edit::{Document, EmptyLayouts, Format, PathSegment, print, read};

const FORMATS: [Format; 6] =
    [Format::Json, Format::JsonComments, Format::Jsonc, Format::Json5, Format::Toml, Format::Yaml];

fn for_each_file(property: impl Fn(&mut Rng, Format, &str)) {
    let seeds = std::env::var("EDIT_SEEDS").map_or(100, |seeds| seeds.parse().unwrap());
    for (seed, format) in (0..seeds).flat_map(|seed| FORMATS.map(|format| (seed, format))) {
        let mut rng = Rng::with_seed(seed * 8 + format as u64);
        let text = layouts::file(&mut rng, format);
        let outcome = catch_unwind(AssertUnwindSafe(|| property(&mut rng, format, &text)));
        assert!(outcome.is_ok(), "seed {seed}, {format:?}: {text:?}");
    }
}

/// Returns the path of every value, the root's first.
fn paths(value: &Value, at: &[PathSegment]) -> Vec<Vec<PathSegment>> {
    let inner = members(value).flat_map(|(step, member)| paths(member, &child(at, step)));
    [at.to_vec()].into_iter().chain(inner).collect()
}

fn any_member(rng: &mut Rng, root: &Value) -> Option<Vec<PathSegment>> {
    rng.choice(paths(root, &[]).split_off(1))
}

/// An owner is someone with one value in the file: under a key, or in an array, where its `id` tells it from the
/// others.
#[derive(Debug)]
struct Owner {
    id: String,
    container: Vec<PathSegment>,
    in_array: bool,
}

impl Owner {
    fn new(rng: &mut Rng, id: String, root: &Value, containers: &[Vec<PathSegment>]) -> Owner {
        let mut container = rng.choice(containers).unwrap().clone();
        let mut in_array = find(root, &container).unwrap().is_array();
        if !in_array && rng.bool() {
            let made = rng.choice([&["made"][..], &["made", "inner"], &["list"], &["made", "list"]]).unwrap();
            container.extend(made.iter().map(|&key| PathSegment::from(key)));
            in_array = made.ends_with(&["list"]);
        }
        Owner { id, container, in_array }
    }

    fn path(&self, document: &Document) -> Vec<PathSegment> {
        if !self.in_array {
            return child(&self.container, self.id.as_str());
        }
        let items = document.items(&self.container).unwrap();
        child(&self.container, items.iter().position(|item| item["id"] == self.id).unwrap_or(items.len()))
    }

    /// Installs, or upgrades to another value.
    fn write(&self, rng: &mut Rng, format: Format, document: &mut Document) {
        let mut value = layouts::value(rng, &AWKWARD, 2);
        if self.in_array {
            value = json!({ "id": self.id, "rest": value });
        }
        let at = self.path(document);
        let is_new_element = self.in_array && document.get(&at).unwrap().is_none();
        let outcome = if is_new_element {
            document.append(&self.container, &[(None, &value)])
        } else {
            document.set(&at, &value)
        };
        outcome.unwrap_or_else(|error| panic!("{error}: {at:?} = {value} in {:?}", document.text()));
        assert_eq!(find(&read_elsewhere(format, document.text()), &at), Some(&value), "{}", document.text());
    }
}

#[test]
fn owners_leave_in_any_order_and_the_bytes_come_back() {
    for_each_file(|rng, format, text| {
        let root = read(format, text).unwrap();
        let mut containers = paths(&root, &[]);
        containers.retain(|at| matches!(find(&root, at), Some(Value::Object(_) | Value::Array(_) | Value::Null)));
        // No item can follow a block scalar that the file ends in, without adding a line break to its value.
        if text.ends_with("# text") {
            containers.retain(|at| !find(&root, at).unwrap().is_array());
        }
        rng.shuffle(&mut containers);
        containers.truncate(2);
        let owners: Vec<_> = (0..4).map(|index| Owner::new(rng, format!("owner{index}"), &root, &containers)).collect();

        let mut document = open(format, text);
        let mut turns: Vec<_> = owners.iter().chain(&owners).chain(&owners).collect();
        rng.shuffle(&mut turns);
        let mut expected = text.to_owned();
        while let Some(owner) = turns.pop() {
            if turns.iter().any(|later| later.id == owner.id) {
                owner.write(rng, format, &mut document);
            } else {
                let at = owner.path(&document);
                document.remove(&at).unwrap_or_else(|error| panic!("{error}: {at:?} in {:?}", document.text()));
            }
            document = reopen(format, document);
            if rng.usize(..40) == 0 {
                let to_crlf = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
                let (text, empty_layouts) = document.into_parts();
                document = Document::parse(format, to_crlf(&text), empty_layouts).unwrap();
                expected = to_crlf(&expected);
            }
        }
        assert_eq!(document.into_parts(), (expected, EmptyLayouts::default()), "{owners:?}");
    });
}

#[test]
fn many_members_come_and_go_as_they_would_one_by_one() {
    for_each_file(|rng, format, text| {
        let root = read(format, text).unwrap();
        let mut containers = paths(&root, &[]);
        containers.retain(|at| matches!(find(&root, at), Some(Value::Object(_) | Value::Array(_) | Value::Null)));
        let Owner { container, in_array, .. } = Owner::new(rng, String::new(), &root, &containers);
        let owner = |index| Owner { id: format!("owner{index}"), container: container.clone(), in_array };
        let mut owners: Vec<Owner> = (0..7).map(owner).collect();
        let values: Vec<Value> =
            owners.iter().map(|owner| json!({ "id": owner.id, "rest": layouts::value(rng, &AWKWARD, 2) })).collect();
        let members: Vec<_> =
            owners.iter().zip(&values).map(|(it, value)| ((!in_array).then_some(&*it.id), value)).collect();

        // One by one, a TOML table takes its indent from the one before, which shows none if it is empty.
        let parts = |document: &Document| {
            let (text, empty_layouts) = document.clone().into_parts();
            let lines = text.split_inclusive('\n').map(|line| line.trim_start_matches([' ', '\t']));
            (if format == Format::Toml { lines.collect() } else { text }, empty_layouts)
        };
        let (mut together, mut singly) = (open(format, text), open(format, text));
        let outcome = together.append(&container, &members);
        assert_eq!(outcome, members.chunks(1).try_for_each(|member| singly.append(&container, member)));
        // No member can follow a block scalar that the file ends in, without adding a line break to its value.
        if outcome.is_err() && text.ends_with("# text") {
            return assert_eq!(together.text(), text);
        }
        assert_eq!(parts(&together), parts(&singly));

        let changed = |(owner, value): (&Owner, &Value)| {
            let rest = if rng.bool() { renamed(&value["rest"]) } else { layouts::value(rng, &AWKWARD, 1) };
            (owner.path(&together), json!({ "id": owner.id, "rest": rest }))
        };
        let changed: Vec<_> = owners.iter().zip(&values).map(changed).collect();
        together.replace_scalars(&changed);
        for document in [&mut together, &mut singly] {
            changed.iter().for_each(|(at, value)| document.set(at, value).unwrap());
        }
        assert_eq!(parts(&together), parts(&singly));

        rng.shuffle(&mut owners);
        let (first, second) = owners.split_at(rng.usize(..=7));
        for leaving in [first, second] {
            let steps: Vec<PathSegment> = leaving.iter().map(|owner| owner.path(&together).pop().unwrap()).collect();
            together.remove_all(&container, &steps).unwrap();
            leaving.iter().for_each(|owner| singly.remove(&owner.path(&singly)).unwrap());
            assert_eq!(parts(&together), parts(&singly));
        }
        assert_eq!(together.into_parts(), (text.to_owned(), EmptyLayouts::default()));
    });
}

/// Returns the same shape, with other strings.
fn renamed(value: &Value) -> Value {
    match value {
        Value::String(text) => format!("{text}2").into(),
        Value::Array(items) => items.iter().map(renamed).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), renamed(member))).collect(),
        _ => value.clone(),
    }
}

#[test]
fn single_values_of_many_members_are_replaced_ahead() {
    for format in FORMATS {
        let old = json!({ "a": { "x": "1", "y": [1] }, "b": { "x": "2" }, "c": { "x": "3" } });
        let mut document = open(format, &print(format, &json!({ "m": old })).unwrap());
        let new = [("a", renamed(&old["a"])), ("b", json!({ "z": "2" })), ("c", renamed(&old["c"]))];
        document.replace_scalars(&new.map(|(key, value)| (vec!["m".into(), key.into()], value)));
        let wanted = json!({ "a": { "x": "12", "y": [1] }, "b": { "x": "2" }, "c": { "x": "32" } });
        assert_eq!(read_elsewhere(format, document.text())["m"], wanted, "{format:?}");
    }
}

#[test]
fn any_value_can_be_changed_or_removed_and_every_comment_stays() {
    for_each_file(|rng, format, text| {
        let mut document = open(format, text);
        for _ in 0..3 {
            let before = document.text().to_owned();
            let Some(at) = any_member(rng, &read(format, &before).unwrap()) else { break };
            let value = rng.bool().then(|| layouts::value(rng, &AWKWARD, 2));
            let outcome = match &value {
                Some(value) => document.set(&at, value),
                None => document.remove(&at),
            };
            // A block scalar takes in the lines that come to stand below it, and an array of tables holds only tables.
            let in_array = at.last().unwrap().key().is_none();
            if outcome.is_err()
                && (before.contains("# text") || (format == Format::Toml && in_array && value.is_some()))
            {
                assert_eq!(document.text(), before);
                continue;
            }
            outcome.unwrap_or_else(|error| panic!("{error}: {at:?} = {value:?} in {before:?}"));
            let (old, new) = (read_elsewhere(format, &before), read_elsewhere(format, document.text()));
            assert!(
                Change::check(&[Change { at: &at, value: value.as_ref() }], &old, &new).is_ok(),
                "{at:?} {old} {new}"
            );
            assert_eq!(notes(document.text()), notes(text), "{at:?} = {value:?}: {:?}", document.text());
        }
    });
}

fn notes(text: &str) -> Vec<&str> {
    let mut notes: Vec<_> = text.split("note").skip(1).filter_map(|rest| rest.split(',').next()).collect();
    notes.sort();
    notes
}

#[test]
fn a_displaced_value_comes_back_byte_for_byte() {
    for_each_file(|rng, format, text| {
        let mut document = open(format, text);
        let root = read(format, text).unwrap();
        let Some(at) = any_member(rng, &root) else { return };
        let ours = json!({ "command": "acme", "env": layouts::map(rng, &AWKWARD, 1) });
        let excerpt = through_serde(&document.excerpt(&at).unwrap().unwrap());
        assert_eq!(Some(excerpt.value()), find(&root, &at));

        document.displace(&at, &ours).unwrap_or_else(|error| panic!("{error}: {at:?}"));
        assert_eq!(find(&read_elsewhere(format, document.text()), &at), Some(&ours));
        let mut document = reopen(format, document);
        document.set(&child(&at, "command"), &json!("acme-2")).unwrap();
        document.restore(&at, &excerpt).unwrap();
        assert_eq!(document.into_parts(), (text.to_owned(), EmptyLayouts::default()), "{at:?}");
    });
}

#[test]
fn printed_documents_read_back_the_same() {
    for format in FORMATS {
        let value: Value = AWKWARD.iter().map(|&text| (text, json!([text, { text: text }]))).collect();
        let value = json!({ "strings": value, "flat": AWKWARD.iter().map(|&text| (text, text)).collect::<Value>() });
        let text = print(format, &value).unwrap();
        assert_eq!(read_elsewhere(format, &text), value, "{text}");
        assert!(format != Format::Toml || !text.contains("\"\"\"\""), "{text}");
    }
}

#[test]
fn a_forged_empty_layout_changes_no_value() {
    let forgeries = json!(["made", "open", "implicit", { "spaced": "\"evil\": 1" }, { "spelled": " {evil: 1}" }, { "spelled": "~" }]);
    for_each_file(|rng, format, text| {
        let root = read(format, text).unwrap();
        let pointer = |at: &Vec<PathSegment>| {
            at.iter().map(|step| format!("/{}", json!(step)).replace('"', "")).collect::<String>()
        };
        let forged: Value =
            paths(&root, &[]).iter().map(|at| (pointer(at), forgeries[rng.usize(..6)].clone())).collect();
        let mut document = Document::parse(format, text.to_owned(), serde_json::from_value(forged).unwrap()).unwrap();
        let Some(at) = any_member(rng, &root).filter(|at| at.last().unwrap().key().is_some()) else { return };
        let removed = document.remove(&at).is_ok();

        let after = read(format, document.text()).unwrap();
        let is_scalar = |root, at: &[PathSegment]| {
            matches!(find(root, at), Some(Value::Bool(_) | Value::Number(_) | Value::String(_)))
        };
        let scalars = |root| paths(root, &[]).into_iter().filter(move |at| is_scalar(root, at));
        let kept = scalars(&root).filter(|path| !(removed && path.starts_with(&at)));
        assert!(kept.inspect(|at| assert_eq!(find(&after, at), find(&root, at))).count() == scalars(&after).count());
    });
}
