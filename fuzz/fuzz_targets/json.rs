#![no_main]

use agent_connector_fuzz::check_editor;
use agent_connector::edit::{Format, read};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if serde_json::from_str::<serde_json::Value>(text).is_ok() {
        read(Format::Json, text).unwrap();
    }
    for format in [Format::Json, Format::JsonComments, Format::Jsonc, Format::Json5] {
        check_editor(format, text);
    }
});
