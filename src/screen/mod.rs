//! A report as the CLI shows it. It is worded here since a large install has thousands of changes, which would take
//! longer to carry to JavaScript and count there than to make.

mod grid;
mod notes;
mod report;

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde::Deserialize;

/// Where the text is going, and how much of it is wanted.
#[derive(Debug, Deserialize)]
pub struct Screen {
    color: bool,
    /// `None` where it is no terminal.
    columns: Option<usize>,
    cwd: PathBuf,
    home: PathBuf,
    #[serde(default)]
    diffs: bool,
    /// List each file that changes.
    #[serde(default)]
    files: bool,
    /// That, and leave no warning or step out.
    #[serde(default)]
    verbose: bool,
}

/// The terminal's codes that start and end it.
#[derive(Clone, Copy)]
struct Style(u8, u8);

const BOLD: Style = Style(1, 22);
const DIM: Style = Style(2, 22);
const RED: Style = Style(31, 39);
const GREEN: Style = Style(32, 39);
const YELLOW: Style = Style(33, 39);
const CYAN: Style = Style(36, 39);

impl Screen {
    /// Writes the paths in a text as a person would: from the working folder, or from `~`.
    pub fn shorten(&self, text: &str) -> String {
        starting_at(&self.home, &format!("~{MAIN_SEPARATOR}"), &starting_at(&self.cwd, "", text))
    }

    fn paint(&self, Style(on, off): Style, text: &str) -> String {
        if self.color && !text.is_empty() { format!("\x1b[{on}m{text}\x1b[{off}m") } else { text.to_owned() }
    }

    /// Indents a message, and on a terminal breaks its first line between words. Further lines are text to copy.
    fn indented(&self, message: &str) -> Vec<String> {
        let message = self.shorten(message);
        let mut given = message.split('\n');
        let mut lines: Vec<String> = Vec::new();
        for word in given.next().unwrap_or_default().split(' ') {
            let fits = |line: &String| self.columns.is_none_or(|most| line.chars().chain(word.chars()).count() < most);
            match lines.last_mut().filter(|line| fits(line)) {
                Some(line) => line.extend([" ", word]),
                None => lines.push(format!("  {word}")),
            }
        }
        lines.extend(given.map(|line| format!("  {line}")));
        lines
    }
}

fn starting_at(folder: &Path, short: &str, text: &str) -> String {
    let folder = format!("{}{MAIN_SEPARATOR}", folder.display());
    let mut pieces = text.split(&folder);
    let mut done = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        // Only where a path starts: "/home/me" is also in "/mnt/home/me".
        let starts_path = done.chars().next_back().is_none_or(|last| last.is_whitespace() || "\"'`(".contains(last));
        done.extend([if starts_path { short } else { &folder }, piece]);
    }
    done
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
