#![allow(clippy::disallowed_methods, reason = "it reads the rows at build time")]

#[path = "src/host/compile.rs"]
mod compile;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

fn main() {
    println!("cargo::rerun-if-changed=hosts");
    let rows = read("hosts", ".toml");
    let json = |table| Value::Object(table).to_string();
    compile_in("rows", &rows, |text| compile::row(text, &rows).map(json));
    compile_in("dialects", &read("hosts/dialects", ".toml"), |text| compile::table(text).map(json));
    compile_in("modules", &read("hosts/modules", ".js"), |text| Ok(text.replace("\r\n", "\n")));
}

/// Returns a folder's texts by name, so that a new host needs no list to be kept.
fn read(folder: &str, ext: &str) -> BTreeMap<String, String> {
    let named = |entry: fs::DirEntry| {
        let file = entry.file_name().to_string_lossy().into_owned();
        let name = file.strip_suffix(ext).filter(|name| !name.starts_with('.'))?;
        Some((name.to_owned(), fs::read_to_string(entry.path()).unwrap_or_else(|error| panic!("{file}: {error}"))))
    };
    fs::read_dir(folder).expect("hosts/ is readable").flatten().filter_map(named).collect()
}

/// Writes `<list>.rs`: sorted pairs of name and text.
fn compile_in(list: &str, texts: &BTreeMap<String, String>, convert: impl Fn(&str) -> Result<String, String>) {
    let pair = |(name, text): (&String, &String)| {
        let text = convert(text).unwrap_or_else(|problem| panic!("{name}, among the {list} in hosts/: {problem}"));
        format!("({name:?}, {text:?}),\n")
    };
    let file = Path::new(&env::var("OUT_DIR").expect("Cargo sets OUT_DIR")).join(format!("{list}.rs"));
    fs::write(file, format!("&[\n{}]", texts.iter().map(pair).collect::<String>())).expect("OUT_DIR is writable");
}
