//! Tests the editors through [`Document`], with parsers other than ours as the judge of values.

mod json;
mod layouts;
mod limits;
mod properties;
mod toml;
mod yaml;

use serde_json::Value;

use super::{Document, EditError, EmptyLayouts, Format, PathSegment};

/// `a.0.b` is the key `b` in the first element of `a`.
fn path(dotted: &str) -> Vec<PathSegment> {
    let steps = dotted.split('.').filter(|step| !step.is_empty());
    steps.map(|step| step.parse::<usize>().map_or_else(|_| step.into(), PathSegment::Index)).collect()
}

fn open(format: Format, text: &str) -> Document {
    Document::parse(format, text.to_owned(), EmptyLayouts::default()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Opens the file as the next run would: parsed afresh, with the empty layouts read back from a ledger.
fn reopen(format: Format, document: Document) -> Document {
    let (text, empty_layouts) = document.into_parts();
    Document::parse(format, text, through_serde(&empty_layouts)).unwrap()
}

fn through_serde<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

fn refusal(format: Format, text: &str) -> EditError {
    super::read(format, text).expect_err(text)
}

fn read_elsewhere(format: Format, text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    let value = match format {
        Format::Json if text.trim().is_empty() => Ok(Value::Null),
        Format::Json => serde_json::from_str(text).map_err(|error| error.to_string()),
        Format::Toml => toml_edit::de::from_str(text).map_err(|error| error.to_string()),
        Format::Yaml => serde_saphyr::from_str(text).map_err(|error| error.to_string()),
        _ => {
            let allow_trailing_commas = format != Format::JsonComments;
            let options =
                jsonc_parser::ParseOptions { allow_trailing_commas, allow_missing_commas: false, ..Default::default() };
            jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| error.to_string())
        }
    };
    value.unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Checks the text after `set`, and that `remove` gives the old one back.
#[track_caller]
fn assert_inserts(format: Format, before: &str, at: &str, value: Value, after: &str) {
    let mut document = open(format, before);
    document.set(&path(at), &value).unwrap();
    assert_comes_out(format, document, at, after, before);
}

/// Does the same for `append`. `at` ends with the index that the element gets.
#[track_caller]
fn assert_pushes(format: Format, before: &str, at: &str, value: Value, after: &str) {
    let mut document = open(format, before);
    document.append(path(at).split_last().unwrap().1, &[(None, &value)]).unwrap();
    assert_comes_out(format, document, at, after, before);
}

#[track_caller]
fn assert_comes_out(format: Format, document: Document, at: &str, now: &str, then: &str) {
    assert_eq!(document.text(), now);
    let mut document = reopen(format, document);
    document.remove(&path(at)).unwrap();
    assert_eq!(document.into_parts(), (then.to_owned(), EmptyLayouts::default()));
}

#[track_caller]
fn assert_sets(format: Format, before: &str, at: &str, value: Value, after: &str) {
    let mut document = open(format, before);
    document.set(&path(at), &value).unwrap();
    assert_eq!(document.text(), after);
}

#[track_caller]
fn assert_removes(format: Format, before: &str, at: &str, after: &str) {
    let mut document = open(format, before);
    document.remove(&path(at)).unwrap();
    assert_eq!(document.text(), after);
}

/// Returns the error of a `set` that must leave the document as it was.
#[track_caller]
fn refused_set(format: Format, text: &str, at: &str, value: Value) -> EditError {
    let mut document = open(format, text);
    let error = document.set(&path(at), &value).expect_err(text);
    assert_eq!(document.into_parts(), (text.to_owned(), EmptyLayouts::default()));
    error
}
