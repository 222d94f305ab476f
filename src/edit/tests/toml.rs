use serde_json::json;

use super::*;
use crate::code::Code;
use crate::edit::Format::Toml;
use crate::edit::{print, read};

#[test]
fn new_text_follows_the_file() {
    for (before, after) in [
        ("", "[m.a]\nx = 1\n"),
        ("\u{feff}z = 1\r\n# end", "\u{feff}z = 1\r\n# end\r\n\r\n[m.a]\r\nx = 1"),
        ("[m.o]\n  y = 1\n# y = 2\n\n[z]\n", "[m.o]\n  y = 1\n# y = 2\n\n[m.a]\n  x = 1\n\n[z]\n"),
        ("[m]\n# about z\n[z]\n", "[m]\n\n[m.a]\nx = 1\n# about z\n[z]\n"),
        ("m = { o = { y = 1 } }\n", "m = { o = { y = 1 }, a = { x = 1 } }\n"),
        ("m = {}\n", "m = { a = { x = 1 } }\n"),
        ("m.o.y = 1\nz = 2\n", "m.o.y = 1\nm.a = { x = 1 }\nz = 2\n"),
    ] {
        assert_inserts(Toml, before, "m.a", json!({ "x": 1 }), after);
    }
}

#[test]
fn a_pair_goes_into_its_own_table() {
    assert_inserts(Toml, "# about z\n[z]\n", "a", json!(1), "a = 1\n\n# about z\n[z]\n");
    assert_inserts(Toml, "#:schema s.json\n[z]\n", "a", json!(1), "#:schema s.json\na = 1\n[z]\n");
    assert_inserts(Toml, "[m.o]\n", "m.a", json!(1), "[m.o]\n\n[m]\na = 1\n");
    assert_inserts(Toml, "[m]\ny = 1 # y\n[m.o]\n", "m.a", json!(1), "[m]\ny = 1 # y\na = 1\n[m.o]\n");
}

#[test]
fn an_entry_is_upgraded_field_by_field_in_any_spelling() {
    for text in [
        "[m.acme]\ncommand = 'a'\n\n[m.acme.env]\nOLD = '1'\n",
        "[\"m\" . 'acme'] # ours\ncommand = 'a'\nenv = { OLD = '1' }\n[desktop]\n[[rules]]\n# end\n",
        "[m.acme.env]\nOLD = '1'\n[other]\nz = 1\n[m.acme]\ncommand = 'a'",
        "m.acme.command = 'a'\nz = 1\nm.acme.env.OLD = '1'\n",
        "[m]\nacme.command = 'a'\n[m.acme.env]\nOLD = '1'\n",
        "m = { acme = { command = 'a', env = { OLD = '1' } } }\n",
        "m = { acme.command = 'a', z = 1, acme.env.OLD = '1' }\n",
    ] {
        let mut document = open(Toml, text);
        document.set(&path("m.acme.command"), &json!("b")).unwrap();
        document.set(&path("m.acme.args"), &json!(["dir\\users\\new"])).unwrap();
        document.set(&path("m.acme.env.NEW"), &json!("2")).unwrap();
        document.remove(&path("m.acme.env.OLD")).unwrap();
        let mut expected = read_elsewhere(Toml, text);
        expected["m"]["acme"] = json!({ "command": "b", "args": ["dir\\users\\new"], "env": { "NEW": "2" } });
        assert_eq!(read_elsewhere(Toml, document.text()), expected);
        document.remove(&path("m.acme")).unwrap();
        assert!(!document.text().contains("acme"), "{}", document.text());
    }
}

#[test]
fn what_follows_our_table_stays() {
    let text = "z = 1\n\n[m.a]\nx = 1\n[desktop]\n[[rules]]\n\n[m.a.env]\ny = 1\n# end\n";
    assert_removes(Toml, text, "m.a", "z = 1\n[desktop]\n[[rules]]\n# end\n");
    assert_removes(Toml, "[m.a] # one\n# two\nx = [ # three\n]\n", "m.a", "# one\n# two\n# three\n");
    assert_removes(Toml, "m = { a = [ # one\n], z = 1 }\n", "m.a", "# one\nm = { z = 1 }\n");
}

#[test]
fn arrays_of_tables_take_elements_and_fields() {
    assert_pushes(Toml, "", "h.0", json!({ "a": { "b": 1 } }), "[[h]]\n\n[h.a]\nb = 1\n");
    assert_pushes(Toml, "[[h]]\n[h.a]\n[z]\n", "h.1", json!({ "x": 1 }), "[[h]]\n[h.a]\n\n[[h]]\nx = 1\n[z]\n");
    assert_pushes(Toml, "h = [\n  1,\n]\n", "h.1", json!({ "x": 1 }), "h = [\n  1,\n  { x = 1 },\n]\n");
    assert_inserts(Toml, "[[h]]\n[[h]]\n", "h.0.a", json!({ "x": 1 }), "[[h]]\n\n[h.a]\nx = 1\n[[h]]\n");
    assert_sets(Toml, "[[h]]\nx = 1\n[[h]]\nx = 1\n", "h.1.x", json!(2), "[[h]]\nx = 1\n[[h]]\nx = 2\n");
}

#[test]
fn dotted_keys_between_braces_are_displaced_and_restored() {
    let text = "m = { a.x = 1,  a.y = 2, z = 3 }\n";
    let mut document = open(Toml, text);
    let excerpt = document.excerpt(&path("m.a")).unwrap().unwrap();
    document.displace(&path("m.a"), &json!({ "w": 0 })).unwrap();
    assert_eq!(document.text(), "m = { a = { w = 0 }, z = 3 }\n");
    document.restore(&path("m.a"), &excerpt).unwrap();
    assert_eq!(document.text(), text);
}

#[test]
fn a_prompt_keeps_its_lines_and_never_ends_in_four_quotes() {
    let text = print(Toml, &json!({ "prompt": "Say \"hi\" to\n\\d+ \"\"\"\n\"end\"" })).unwrap();
    assert_eq!(text, "prompt = \"\"\"\nSay \"hi\" to\n\\\\d+ \\\"\\\"\\\"\n\\\"end\\u0022\"\"\"\n");
}

#[test]
fn errors_give_line_column_and_cause_but_no_value() {
    for (text, at) in
        [("a = 1\nb = secret\n", (2, 5)), ("\u{feff}a = \"secret", (1, 12)), ("[secret]\n[secret]\n", (2, 2))]
    {
        let error = refusal(Toml, text);
        assert_eq!((error.code, error.at), (Code::Unparsable, Some(at)), "{error}");
        assert!(!error.message.contains("secret"), "{error}");
    }
    let error = refused_set(Toml, "z = 1\n[[m]]\n", "m.a", json!(1));
    assert_eq!(error.to_string(), "line 2, column 1: `m` is an array, but must be a map");
    assert_eq!(refused_set(Toml, "", "a", json!({ "b": null })).message, "TOML has no null; leave the field out");
}

#[test]
fn what_json_cannot_hold_is_read_as_text() {
    assert_eq!(read(Toml, "a = 2024-01-02\nb = inf").unwrap(), json!({ "a": "2024-01-02", "b": "inf" }));
}
