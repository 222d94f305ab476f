//! Makes random values, and random untidy ways to spell them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::edit::Format;
use crate::edit::path::members;

/// This is text that some format would take for something else.
pub const AWKWARD: [&str; 36] = [
    "",
    "no",
    "On",
    "1.10",
    "e3",
    "0x1F",
    "1:30",
    "2024-01-02",
    "~",
    "null",
    "---",
    "a\n---\nb\n",
    "- a",
    "a: b",
    "a #b",
    "<<",
    "*.ts",
    "[env]",
    "{a}",
    "a,b",
    " a ",
    "${env:A}",
    "@acme/db",
    "https://example.com/a//b",
    "/* a */",
    "dir\\users\\new",
    "\"\"\"",
    "'''",
    "a\n\"",
    "a\n\"\"\"\"\nb\\",
    "\\\"\n\\\\\"",
    "a\r\nb",
    "\t\u{0}\u{7f}",
    "\u{85}\u{2028}\u{feff}",
    "é😀",
    "plain",
];

/// Returns a value whose strings are drawn from `strings`. It has no null, which TOML lacks.
pub fn value(rng: &mut Rng, strings: &[&str], depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 3 } else { 8 }) {
        0 => json!(rng.i32(-5..100)),
        1 => json!(rng.bool()),
        2 => json!(rng.choice(strings)),
        3 => (0..rng.usize(..3)).map(|_| value(rng, strings, depth - 1)).collect(),
        4 => (0..rng.usize(1..3)).map(|_| map(rng, strings, depth - 1)).collect(),
        _ => map(rng, strings, depth - 1),
    }
}

pub fn map(rng: &mut Rng, strings: &[&str], depth: usize) -> Value {
    (0..rng.usize(..4)).map(|index| (format!("k{index}"), value(rng, strings, depth))).collect()
}

/// Returns a user's file. Each comment in it is `note` and a number of its own.
pub fn file(rng: &mut Rng, format: Format) -> String {
    let root = map(rng, &["one", "two words"], 3);
    let mut writer = Writer { rng, format, notes: 0 };
    let body = match format {
        Format::Toml => writer.toml_table(&[], &root),
        Format::Yaml if root == json!({}) => writer.pick(&["", "{}\n", "---\n", "~\n", "{ } # mine\n"]).to_owned(),
        Format::Yaml => writer.pick(&["", "", "---\n"]).to_owned() + &writer.yaml_block(&root, 0),
        _ if root == json!({}) && writer.rng.bool() => writer.gap(0),
        _ => [writer.gap(0), writer.bracketed(&root, 0), writer.gap(0)].concat(),
    };
    let hashed = matches!(format, Format::Toml | Format::Yaml);
    let text = if hashed { [writer.filler(), body, writer.filler()].concat() } else { body };
    let text = if rng.usize(..4) == 0 { text.trim_end_matches('\n') } else { &text };
    let crlf_in_four = rng.choice([0, 0, 2, 4]).unwrap();
    let lines = text
        .split_inclusive('\n')
        .map(|line| line.replace('\n', if rng.usize(..4) < crlf_in_four { "\r\n" } else { "\n" }));
    let text: String = lines.collect();
    if rng.usize(..5) == 0 { format!("\u{feff}{text}") } else { text }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    format: Format,
    notes: usize,
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn note(&mut self) -> String {
        self.notes += 1;
        format!("note{},", self.notes)
    }

    /// Returns white space and comments between the tokens of a bracketed value that must stay right of `column`.
    fn gap(&mut self, column: usize) -> String {
        let newline = format!("\n{}", " ".repeat(column + self.rng.usize(..3)));
        match (self.rng.usize(..10), self.format) {
            (0..=2, _) => String::new(),
            (3..=5, _) | (8.., Format::Json) => " ".to_owned(),
            (6, _) => newline,
            (7, _) => format!(" \n{newline}"),
            (_, Format::Toml | Format::Yaml) => format!(" # {}{newline}", self.note()),
            (8, _) => format!("// {}{newline}", self.note()),
            _ => format!("/* {} */", self.note()),
        }
    }

    fn bracketed(&mut self, value: &Value, column: usize) -> String {
        let (open, close) = match value {
            Value::Object(_) => ("{", "}"),
            Value::Array(_) => ("[", "]"),
            _ => return value.to_string(),
        };
        let mut parts = Vec::new();
        for (step, member) in members(value) {
            let key = step.key().map_or(String::new(), |key| match self.format {
                Format::Toml => format!("{} = ", self.toml_key(key)),
                Format::Yaml | Format::Json5 => format!("{key}: "),
                _ => format!("\"{key}\"{}:{}", self.pick(&["", "", " "]), self.gap(column)),
            });
            let after = if self.rng.usize(..4) == 0 { self.gap(column) } else { String::new() };
            parts.push([self.gap(column), key, self.bracketed(member, column), after].concat());
        }
        let trailing =
            !parts.is_empty() && !matches!(self.format, Format::Json | Format::JsonComments) && self.rng.bool();
        [open, &parts.join(","), if trailing { "," } else { "" }, &self.gap(column), close].concat()
    }

    /// Returns whole lines that say nothing.
    fn filler(&mut self) -> String {
        match self.rng.usize(..9) {
            0 => "\n".to_owned(),
            1 => format!("# {}\n", self.note()),
            2 => format!("\n# {}\n\n", self.note()),
            _ => String::new(),
        }
    }

    fn line_end(&mut self) -> String {
        if self.rng.usize(..5) == 0 {
            format!(" # {}\n", self.note())
        } else {
            self.pick(&["\n", "\n", " \n"]).to_owned()
        }
    }

    fn toml_key(&mut self, key: &str) -> String {
        let quote = self.pick(&["", "", "", "\"", "'"]);
        format!("{quote}{key}{quote}")
    }

    /// Returns the pairs of a table, and then its sections.
    fn toml_table(&mut self, at: &[String], table: &Value) -> String {
        let (mut pairs, mut sections) = (Vec::new(), Vec::new());
        self.toml_members(at, at.len(), table, &mut pairs, &mut sections);
        self.rng.shuffle(&mut pairs);
        self.rng.shuffle(&mut sections);
        pairs.concat() + &sections.concat()
    }

    fn toml_members(
        &mut self,
        at: &[String],
        header: usize,
        table: &Value,
        pairs: &mut Vec<String>,
        sections: &mut Vec<String>,
    ) {
        for (key, value) in table.as_object().unwrap() {
            let at = [at, &[self.toml_key(key)]].concat();
            let tables = value.as_array().filter(|items| !items.is_empty() && items.iter().all(Value::is_object));
            match (self.rng.usize(..5), value.as_object(), tables) {
                (0, Some(map), _) if !map.is_empty() => self.toml_members(&at, header, value, pairs, sections),
                (1..=3, Some(map), _) => {
                    // Its sub-tables join the parent's sections, and so end up anywhere among them.
                    let mut own = Vec::new();
                    self.toml_members(&at, at.len(), value, &mut own, sections);
                    if map.is_empty() || !own.is_empty() || self.rng.bool() {
                        sections.push(format!(
                            "{}[{}]{}{}",
                            self.filler(),
                            at.join("."),
                            self.line_end(),
                            own.concat()
                        ));
                    }
                }
                (1.., _, Some(tables)) => {
                    let mut element =
                        |table| format!("{}[[{}]]\n{}", self.filler(), at.join("."), self.toml_table(&at, table));
                    sections.push(tables.iter().map(&mut element).collect());
                }
                _ => {
                    let (filler, indent, value) = (self.filler(), self.pick(&["", "", "\t"]), self.bracketed(value, 0));
                    pairs.push(format!("{filler}{indent}{} = {value}{}", at[header..].join("."), self.line_end()));
                }
            }
        }
    }

    fn yaml_block(&mut self, container: &Value, column: usize) -> String {
        let mut text = String::new();
        for (step, value) in members(container) {
            let head = step.key().map_or("-".to_owned(), |key| format!("{key}:"));
            let tail = self.yaml_tail(step.key().is_some(), value, column);
            text += &[" ".repeat(column), head, tail, self.filler()].concat();
        }
        text
    }

    fn yaml_tail(&mut self, keyed: bool, value: &Value, column: usize) -> String {
        let inner = column + self.rng.choice([1, 2, 2, 4]).unwrap();
        match (self.rng.usize(..4), value, members(value).count()) {
            (0, Value::String(text), _) => {
                let (header, indent) = (self.pick(&["|", "|-", "|+", ">"]), " ".repeat(inner));
                format!(" {header}{}{indent}{text}\n{indent}# text\n{}", self.line_end(), self.pick(&["", "\n"]))
            }
            (1, Value::String(text), _) => format!(" {text}{}", self.line_end()),
            (0, Value::Object(_) | Value::Array(_), 0) => {
                self.pick(&["", "", " ~", "  null"]).to_owned() + &self.line_end()
            }
            (1, Value::Array(_), 1..) if keyed => self.line_end() + &self.yaml_block(value, column),
            (1 | 2, _, 1..) if !keyed => format!(" {}", self.yaml_block(value, column + 2).trim_start()),
            (1.., _, 1..) => self.line_end() + &self.yaml_block(value, inner),
            _ => format!(" {}{}", self.bracketed(value, column + 1), self.line_end()),
        }
    }
}
