#![no_main]

use agent_connector_fuzz::check_editor;
use agent_connector::edit::Format;

libfuzzer_sys::fuzz_target!(|text: &str| check_editor(Format::Yaml, text));
