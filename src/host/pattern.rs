//! A pattern is a regular expression in a row. It is compiled when it is first needed, which most never are.

use std::ops::{Deref, Range};
use std::sync::OnceLock;

use regex_lite::Regex;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    source: String,
    regex: OnceLock<Regex>,
    anchored: OnceLock<Regex>,
}

impl TryFrom<String> for Pattern {
    type Error = regex_lite::Error;

    fn try_from(source: String) -> Result<Pattern, Self::Error> {
        // A debug build refuses the row, and the tests read every row.
        if cfg!(debug_assertions) {
            Regex::new(&source)?;
        }
        Ok(Pattern { source, regex: OnceLock::new(), anchored: OnceLock::new() })
    }
}

impl Pattern {
    /// Returns the matches that start with the pattern's first sign, as in `\$\d+` or `!\{`.
    ///
    /// The regex engine is slow on long text, so it runs only where that sign stands.
    pub fn after_sign<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let source = self.source.as_str();
        let sign = source.strip_prefix('\\').unwrap_or(source).chars().next().unwrap_or_default();
        text.match_indices(sign).filter_map(move |(start, _)| {
            let anchored = self.anchored.get_or_init(|| compiled(&format!("^(?:{source})")));
            anchored.find(&text[start..]).map(|found| start..start + found.end())
        })
    }

    pub(super) fn starts_with_sign(&self) -> bool {
        match self.source.as_bytes() {
            [b'\\', sign, ..] => sign.is_ascii_punctuation(),
            [sign, ..] => b"!@#%&<:/`~".contains(sign),
            [] => false,
        }
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.regex.get_or_init(|| compiled(&self.source))
    }
}

fn compiled(source: &str) -> Regex {
    Regex::new(source).unwrap_or_else(|error| panic!("a row's pattern {source} is wrong: {error}"))
}
