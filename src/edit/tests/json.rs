use serde_json::json;

use super::*;
use crate::code::Code;
use crate::edit::Format::{Json, Json5, JsonComments, Jsonc};
use crate::edit::read;

#[test]
fn new_text_follows_the_file() {
    for (format, before, after) in [
        (Json, "", "{\n  \"m\": {\n    \"a\": [\n      1\n    ]\n  }\n}\n"),
        (Json, "\u{feff}{}", "\u{feff}{\n  \"m\": {\n    \"a\": [\n      1\n    ]\n  }\n}"),
        (Json, "{\r\n\t\"m\": { }\r\n}", "{\r\n\t\"m\": {\r\n\t\t\"a\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}"),
        (Json, "{\n \"m\": {\n }\n}", "{\n \"m\": {\n  \"a\": [\n   1\n  ]\n }\n}"),
        (Json, r#"{"z":1.0}"#, r#"{"z":1.0,"m":{"a":[1]}}"#),
        (Json, r#"{ "z": "\u00e9" }"#, r#"{ "z": "\u00e9", "m": { "a": [1] } }"#),
        (JsonComments, "// mine", "// mine\n{\n  \"m\": {\n    \"a\": [\n      1\n    ]\n  }\n}"),
        (Jsonc, r#"{/* mine */"z":"a//b",}"#, r#"{/* mine */"z":"a//b","m":{"a":[1]},}"#),
        (Jsonc, "{\n \"z\": 1, // z\n}", "{\n \"z\": 1, // z\n \"m\": {\n  \"a\": [\n   1,\n  ],\n },\n}"),
        (Json5, "{ z: 'x' }", "{ z: 'x', m: { a: [1] } }"),
    ] {
        assert_inserts(format, before, "m.a", json!([1]), after);
    }
}

#[test]
fn the_root_can_be_an_array() {
    assert_pushes(Jsonc, "// tasks\n", "0", json!({ "a": 1 }), "// tasks\n[\n  {\n    \"a\": 1\n  }\n]\n");
    assert_pushes(Json, "[\n  1\n]", "1", json!(2), "[\n  1,\n  2\n]");
    assert_pushes(Json, "[1, 2]", "2", json!(3), "[1, 2, 3]");
    assert_sets(Json, r#"[{"a":1},{"a":2}]"#, "1.a", json!(3), r#"[{"a":1},{"a":3}]"#);
}

#[test]
fn comments_in_and_beside_a_member_stay() {
    let text = "{\n  // above\n  \"a\": { // inside\n    \"b\": 1\n  }, // beside\n  \"z\": 2\n}";
    assert_removes(Jsonc, text, "a", "{\n  // above\n  // inside\n   // beside\n  \"z\": 2\n}");
    assert_sets(Jsonc, text, "a", json!({ "b": 2 }), &text.replace('1', "2"));
    assert_sets(Jsonc, text, "a", json!(0), "{\n  // above\n  // inside\n  \"a\": 0, // beside\n  \"z\": 2\n}");
    assert_removes(Jsonc, "{\"a\": 1, // a\n\"b\": 2}", "b", "{\"a\": 1 // a\n}");
}

#[test]
fn a_comment_added_to_our_value_outlasts_a_restore() {
    let excerpt = open(Jsonc, "{\n  \"a\": 1.0\n}").excerpt(&path("a")).unwrap().unwrap();
    let mut document = open(Jsonc, "{\n  \"a\": [/* mine */ 2]\n}");
    document.restore(&path("a"), &excerpt).unwrap();
    assert_eq!(document.text(), "{\n  /* mine */\n  \"a\": 1.0\n}");
}

#[test]
fn a_container_that_we_made_stays_while_the_user_has_something_in_it() {
    let mut document = open(Json, r#"{"z":0}"#);
    document.set(&path("m.ours"), &json!(1)).unwrap();
    let (text, empty_layouts) = document.into_parts();
    assert_eq!(serde_json::to_value(&empty_layouts).unwrap(), json!({ "/m": "made" }));
    let mut document = Document::parse(Json, text.replace("1}", r#"1,"mine":2}"#), empty_layouts).unwrap();
    document.remove(&path("m.ours")).unwrap();
    assert_eq!(document.text(), r#"{"z":0,"m":{"mine":2}}"#);
}

#[test]
fn empty_layouts_follow_an_element_that_moves_up() {
    let mut document = open(Json, r#"[0,{"z":0}]"#);
    document.set(&path("1.m.a"), &json!(1)).unwrap();
    document.remove(&path("0")).unwrap();
    document.remove(&path("0.m.a")).unwrap();
    assert_eq!(document.text(), r#"[{"z":0}]"#);
}

#[test]
fn errors_give_line_column_and_cause() {
    for (format, text, expected) in [
        (Json, r#"{"theme":"dark" "m":{}}"#, "line 1, column 17: expected `,` or `}`"),
        (Json, "\u{feff}{\r\n \"é\": secret}", "line 2, column 7: expected a value"),
        (Json, "{\"a\": [1,\n", "line 2, column 1: expected a value, but the file ends"),
        (Json, "{} // c", "line 1, column 4: this file may not have comments"),
        (JsonComments, "[1,]", "line 1, column 3: this file may not have a comma after the last member"),
        (Jsonc, "{a: 1}", "line 1, column 2: expected a key in double quotes"),
        (Jsonc, "[\"secret\n]", "line 1, column 9: this string has no closing quote"),
        (Jsonc, r#"["C:\users"]"#, r"line 1, column 5: this escape is not valid; a backslash is written `\\`"),
        (Jsonc, "{} /* c", "line 1, column 4: this comment has no closing `*/`"),
        (Json, "[\u{a0}1]", "line 1, column 2: expected a value (this line has a no-break space)"),
        (Jsonc, "{} {}", "line 1, column 4: expected the end of the file"),
    ] {
        assert_eq!(refusal(format, text).to_string(), expected);
    }
}

#[test]
fn a_type_is_never_changed_to_make_room() {
    for (text, expected) in [
        ("[]", "line 1, column 1: the top level is an array, but must be a map"),
        (r#"{"m":[]}"#, "line 1, column 6: `m` is an array, but must be a map"),
        (r#"{"m":null}"#, "line 1, column 6: `m` is a single value, but must be a map"),
        (r#"{"m":{},"\u006d":{}}"#, "line 1, column 9: `m` appears twice; remove one"),
    ] {
        let error = refused_set(Json, text, "m.a", json!(1));
        assert_eq!((error.code, error.to_string().as_str()), (Code::WrongShape, expected));
    }
    assert_eq!(open(Json, r#"{"m":{}}"#).append(&path("m"), &[(None, &json!(1))]).unwrap_err().code, Code::WrongShape);
    assert_eq!(refused_set(Json, r#"{"m":[]}"#, "m.1", json!(1)).code, Code::WrongShape);
    assert_inserts(Json, r#"{"z":1,"z":2}"#, "a", json!(1), r#"{"z":1,"z":2,"a":1}"#);
}

#[test]
fn an_edit_that_fails_half_way_leaves_nothing_behind() {
    refused_set(Json, r#"{"m":{"a":1,"b":1,"b":2}}"#, "m", json!({ "a": 2, "b": 3 }));
}

#[test]
fn strict_json_is_what_serde_json_accepts() {
    let tokens = [
        "{", "}", "[", "]", ",", ":", "\"a\"", "\"", "\\", "\\u12", "0", "1", "-", "+", ".", "e", "true", " ", "\t",
        "'",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..rng.usize(1..6)).map(|_| rng.choice(tokens).unwrap()).collect();
        let theirs = serde_json::from_str::<Value>(&text);
        assert_eq!(read(Json, &text).is_ok(), theirs.is_ok() || text.trim().is_empty(), "{text}");
    }
}

#[test]
fn values_are_read_in_every_spelling() {
    let text =
        "{\u{a0}$a: 'it\\'s\\\n\\x41', 'b': [+1, .5, 5., -0x1F, 1e2, Infinity], \\u0063: \"\\ud83d\\ude00\\ud83d\",}";
    let expected = json!({ "$a": "it'sA", "b": [1, 0.5, 5.0, -31, 100.0, "Infinity"], "c": "😀\u{fffd}" });
    assert_eq!(read(Json5, text).unwrap(), expected);
    assert_eq!(read(Json, "[9007199254740993]").unwrap(), json!([9007199254740993_u64]));
    assert_eq!(read(Jsonc, " // blank\n").unwrap(), json!({}));
}

#[test]
fn large_values_around_the_edit_are_jumped_over_rightly() {
    let large = json!({ "history": vec!["x".repeat(5000); 3] }).to_string();
    let before = format!(r#"{{"a":{large},"m":{{"b":{large}}},"z":{large}}}"#);
    let mut document = open(Json, &before);
    for at in ["m.ours", "a.ours", "m.b.ours", "ours"] {
        document.set(&path(at), &json!(at)).unwrap();
    }
    assert_eq!(document.get(&[]).unwrap(), Some(read_elsewhere(Json, document.text())));
    for at in ["a.ours", "ours", "m.ours", "m.b.ours"] {
        document.remove(&path(at)).unwrap();
    }
    assert_eq!(document.text(), before);
}
