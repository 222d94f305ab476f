//! Finds a query in one text, and cuts an excerpt around it.

use std::ops::Range;

use memchr::memmem::Finder;
use regex_lite::{Regex, RegexBuilder};

use super::filter::TranscriptFilter;
use super::text::{collapse, excerpt, folded};
use crate::code::Code;
use crate::error::{Error, Result};

pub enum Matcher {
    Literal { phrase: Box<Finder<'static>>, longest_word: Box<Finder<'static>>, any_case: bool },
    Pattern(Regex),
}

impl Matcher {
    /// Returns `None` for a blank query, which leaves the choice to the filters.
    pub fn new(query: &str, filter: &TranscriptFilter) -> Result<Option<Matcher>> {
        let any_case = !filter.case_sensitive;
        let Some(longest_word) = query.split_whitespace().max_by_key(|word| word.len()) else { return Ok(None) };
        if filter.regex {
            let invalid =
                |error| Error::call(Code::InvalidOption, format!("The query is not a regular expression: {error}."));
            let pattern = RegexBuilder::new(query).case_insensitive(any_case).build().map_err(invalid)?;
            return Ok(Some(Matcher::Pattern(pattern)));
        }
        let finder = |text: &str| Box::new(Finder::new(&comparable(text, any_case)).into_owned());
        Ok(Some(Matcher::Literal { phrase: finder(&collapse(query)), longest_word: finder(longest_word), any_case }))
    }

    /// Returns `None` if the text does not match.
    pub fn excerpt(&self, text: &str, width: usize) -> Option<String> {
        // Collapsing is the slow step, and most text lacks even this word.
        if let Matcher::Literal { longest_word, any_case, .. } = self {
            longest_word.find(&comparable(text, *any_case))?;
        }
        let text = collapse(text);
        Some(excerpt(&text, self.find(&text)?, width))
    }

    fn find(&self, text: &str) -> Option<Range<usize>> {
        match self {
            Matcher::Literal { phrase, any_case, .. } => {
                phrase.find(&comparable(text, *any_case)).map(|start| start..start + phrase.needle().len())
            }
            Matcher::Pattern(pattern) => pattern.find(text).map(|found| found.range()),
        }
    }
}

fn comparable(text: &str, any_case: bool) -> Vec<u8> {
    if any_case { folded(text) } else { text.as_bytes().to_vec() }
}
