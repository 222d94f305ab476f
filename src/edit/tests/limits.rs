use serde_json::json;

use super::*;
use crate::code::Code;
use crate::edit::path::nest;

/// This is half of what Rust gives a thread, and an eighth of what libuv does.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

#[test]
fn nesting_past_the_limit_is_refused() {
    on_a_small_stack(|| {
        for depth in [129, 20_000] {
            let long_key = vec!["a"; 70].join(".");
            for (format, text) in [
                (Format::Json, nested("[", "", "]", depth)),
                (Format::Json5, nested("{a:", "1", "}", depth)),
                (Format::Toml, format!("a = {}", nested("[", "", "]", depth))),
                (Format::Toml, format!("a = {}", nested("{a = ", "1", "}", depth))),
                (Format::Toml, format!("a = {}", nested(&format!("{{{long_key} = "), "1", "}", 70))),
                (Format::Toml, nested("a.", "a = 1", "", depth)),
                (Format::Toml, format!("[{}]", nested("a.", "a", "", depth))),
                (Format::Yaml, nested("[", "", "]", depth)),
                (Format::Yaml, nested("- ", "a", "", depth)),
                (Format::Yaml, format!("- &a {}\n- {}", nested("[", "", "]", 100), nested("[", "*a", "]", 100))),
            ] {
                let error = refusal(format, &text);
                assert_eq!(error.code, Code::TooDeep, "{format:?} {}: {error}", &text[..20]);
                assert!(error.message.contains("128"), "{error}");
            }
        }
    });
}

#[test]
fn nesting_at_the_limit_can_be_edited() {
    on_a_small_stack(|| {
        for (format, text, depth) in [
            (Format::Json, nested("{\"a\":", "1", "}", 128), 128),
            (Format::Yaml, nested("{a: ", "1", "}", 128), 128),
            (Format::Toml, format!("a = {}", nested("{a = ", "1", "}", 79)), 80),
        ] {
            let mut document = open(format, &text);
            let at = vec![PathSegment::from("a"); depth];
            document.set(&at[..1], &nest(&at[1..], &json!(2))).unwrap();
            assert_eq!(document.text(), text.replace('1', "2"));
            assert_eq!(document.set(&at, &json!([[[]]])).unwrap_err().code, Code::TooDeep);
        }
    });
}

#[test]
fn aliases_cannot_blow_up() {
    let levels = (1..30).map(|level| format!("- &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", ")));
    let error = refusal(Format::Yaml, &format!("- &a0 laugh\n{}", levels.collect::<String>()));
    assert!(error.message.contains("limit"), "{error}");
}
