use serde_json::json;

use super::*;
use crate::code::Code;
use crate::edit::Format::Yaml;
use crate::edit::read;

#[test]
fn new_text_follows_the_file() {
    for (before, after) in [
        ("", "m:\n  a:\n    x:\n      - 1\n"),
        ("\u{feff}# mine", "\u{feff}# mine\nm:\n  a:\n    x:\n      - 1"),
        ("{}\n", "m:\n  a:\n    x:\n      - 1\n"),
        ("m:\r\nz: 1\r\n", "m:\r\n  a:\r\n    x:\r\n      - 1\r\nz: 1\r\n"),
        ("m: {} # none\n", "m: # none\n  a:\n    x:\n      - 1\n"),
        ("m: null\n", "m:\n  a:\n    x:\n      - 1\n"),
        ("m:\n    o: 1\n\nz: 1\n", "m:\n    o: 1\n    a:\n        x:\n            - 1\n\nz: 1\n"),
        ("m:\n  o:\n  - 0\n   # more\n", "m:\n  o:\n  - 0\n   # more\n  a:\n    x:\n    - 1\n"),
        ("m: {o: 1}\n", "m: {o: 1, a: { x: [1] }}\n"),
        ("m:\n  o: |+\n    t\n\nz: 1\n", "m:\n  o: |+\n    t\n\n  a:\n    x:\n      - 1\nz: 1\n"),
        ("m:\n  o: |\n    t\n\nz: 1\n", "m:\n  o: |\n    t\n  a:\n    x:\n      - 1\n\nz: 1\n"),
        ("m:\n  o: |\n    t", "m:\n  a:\n    x:\n      - 1\n  o: |\n    t"),
        ("b: &b {o: 1}\nm:\n  <<: *b\n", "b: &b {o: 1}\nm:\n  <<: *b\n  a:\n    x:\n      - 1\n"),
    ] {
        assert_inserts(Yaml, before, "m.a", json!({ "x": [1] }), after);
    }
}

#[test]
fn sequences_take_items_and_fields() {
    assert_pushes(Yaml, "s:\n- 1\n", "s.1", json!({ "a": 1, "b": "no" }), "s:\n- 1\n- a: 1\n  b: \"no\"\n");
    assert_pushes(Yaml, "s: []\n", "s.0", json!("1.10"), "s:\n  - \"1.10\"\n");
    assert_pushes(Yaml, "s: [a]\n", "s.1", json!("b:c"), "s: [a, \"b:c\"]\n");
    assert_inserts(Yaml, "- a: 1\n- b: 2\n", "0.c", json!(3), "- a: 1\n  c: 3\n- b: 2\n");
    assert_removes(Yaml, "- a: 1\n  c: 3\n", "0.a", "- c: 3\n");
    assert_removes(Yaml, "- a: 1\n", "0.a", "- {}\n");
}

#[test]
fn comments_in_and_beside_a_member_stay() {
    let text = "m:\n  a: # one\n    # two\n    x: |\n      # text\n  z: 1 # z\n";
    assert_removes(Yaml, text, "m.a", "m:\n  # one\n  # two\n  z: 1 # z\n");
    assert_sets(Yaml, text, "m.z", json!(2), &text.replace('1', "2"));
    assert_sets(Yaml, text, "m.a.x", json!("t"), "m:\n  a: # one\n    # two\n    x: t\n  z: 1 # z\n");
}

#[test]
fn what_is_shared_is_read_but_not_edited() {
    for (text, expected) in [
        ("m: &m\n  a: 1\nz: *m\n", "line 1, column 1: `m` has an anchor"),
        ("z: &z {a: 1}\nm: *z\n", "line 2, column 1: `m` is an alias"),
        ("z: &z {m: {a: 1}}\n<<: *z\n", "line 1, column 1: `m` comes from a merge"),
        ("z: &z {a: 1}\nm:\n  <<: *z\n", "line 2, column 1: `m.a` comes from a merge"),
    ] {
        assert_eq!(open(Yaml, text).get(&path("m.a")).unwrap(), Some(json!(1)));
        let error = refused_set(Yaml, text, "m.a", json!(2));
        assert!(error.code == Code::UnsafeEdit && error.to_string().starts_with(expected), "{error}");
    }
    assert_eq!(refused_set(Yaml, "m: {a: &a 1}\nz: *a\n", "m.a", json!(2)).code, Code::UnsafeEdit);
}

#[test]
fn errors_give_line_column_and_cause_but_no_value() {
    for (text, line, cause) in [
        ("a: 1\n---\nb: secret\n", 2, "only one document"),
        ("a: secret\nb: 1\na: 2\n", 3, "duplicate key"),
        ("a:\n\t- secret\n", 2, "tab"),
        ("\u{feff}a: 1\nb: *secret\n", 2, "anchor"),
        ("a: &secret [*secret]\n", 1, "anchor"),
        ("a: 1\nb: [secret\n", 2, "bracket"),
    ] {
        let error = refusal(Yaml, text);
        assert_eq!(error.at.map(|(line, _)| line), Some(line), "{error}");
        assert!(error.message.contains(cause) && !error.message.contains("secret"), "{error}");
    }
    let error = refused_set(Yaml, "z: 1\nm:\n- 1\n", "m.a", json!(1));
    assert_eq!(error.to_string(), "line 2, column 1: `m` is an array, but must be a map");
}

#[test]
fn scalars_are_read_by_the_core_schema() {
    let text = "[no, true, ~, 0x1F, 1.5, -2, '1', !!str 2, .inf, infinity, 1_000]";
    assert_eq!(
        read(Yaml, text).unwrap(),
        json!(["no", true, null, 31, 1.5, -2, "1", "2", ".inf", "infinity", "1_000"])
    );
}

#[test]
fn a_long_run_of_comments_is_no_trouble() {
    let before = format!("m:\n{}  o: 1\n", "  # comment\n".repeat(3000));
    assert_inserts(Yaml, &before, "m.a", json!(1), &format!("{before}  a: 1\n"));
}

#[test]
fn a_key_with_no_colon_takes_no_value() {
    for (text, at) in [("? m\n", "m"), ("? m\n", "m.a"), ("{m}", "m"), ("{m}", "m.a")] {
        assert_eq!(refused_set(Yaml, text, at, json!(1)).message, "this key has no colon; add one");
    }
}

#[test]
fn a_member_can_follow_a_key_with_a_question_mark() {
    assert_inserts(Yaml, "?\r", "a", json!(1), "?\na: 1\r");
    assert_inserts(Yaml, "?\n# end\r\r", "a", json!(1), "?\na: 1\n# end\r\r");
    assert_inserts(Yaml, "? z\n: 0\n", "a", json!(1), "? z\n: 0\na: 1\n");
}
