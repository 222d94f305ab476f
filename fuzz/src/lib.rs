//! What must hold for an editor on any text at all.

use agent_connector::edit::{Document, EmptyLayouts, Format, PathSegment, read};
use serde_json::{Value, json};

/// An edit may be refused, but it never panics, never half happens, and can always be undone.
pub fn check_editor(format: Format, text: &str) {
    let Ok(document) = Document::parse(format, text.to_owned(), EmptyLayouts::default()) else { return };
    let root = read(format, text).unwrap();
    let mut paths = Vec::new();
    collect_paths(&root, &mut Vec::new(), &mut paths);
    // The fuzzer varies the choice by varying the length.
    let at = &paths[text.len() % paths.len()];
    let ours = json!({ "command": "no", "args": ["a\n\"b\""], "env": { "A": "1.10" } });

    check_insert(format, document.clone(), at, &ours);
    check_displace(document.clone(), at, &ours);
    let mut removed = document;
    assert!(removed.remove(at).is_ok() || removed.text() == text);
}

fn check_insert(format: Format, mut document: Document, parent: &[PathSegment], ours: &Value) {
    let before = document.text().to_owned();
    let steps = match document.get(parent) {
        Ok(Some(Value::Array(items))) => vec![PathSegment::Index(items.len())],
        _ => vec!["made".into(), "ours".into()],
    };
    let at = [parent, &steps].concat();
    if !matches!(document.get(&[parent, &steps[..1]].concat()), Ok(None)) || document.set(&at, ours).is_err() {
        return assert_eq!(document.text(), before);
    }
    let (text, receipts) = document.into_parts();
    let mut document = Document::parse(format, text, receipts).unwrap();
    assert_eq!(document.get(&at).unwrap().as_ref(), Some(ours));
    document.remove(&at).unwrap();
    assert_eq!(document.into_parts(), (before, EmptyLayouts::default()));
}

fn check_displace(mut document: Document, at: &[PathSegment], ours: &Value) {
    let before = document.text().to_owned();
    let Ok(Some(excerpt)) = document.excerpt(at) else { return };
    if document.displace(at, ours).is_ok() {
        document.restore(at, &excerpt).unwrap();
    }
    assert_eq!(document.text(), before);
}

fn collect_paths(value: &Value, at: &mut Vec<PathSegment>, paths: &mut Vec<Vec<PathSegment>>) {
    paths.push(at.clone());
    let fields = value.as_object().into_iter().flatten().map(|(key, value)| (PathSegment::from(key.as_str()), value));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, value)| (PathSegment::Index(index), value));
    for (step, member) in fields.chain(items).take(8) {
        at.push(step);
        collect_paths(member, at, paths);
        at.pop();
    }
}
