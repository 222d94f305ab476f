//! Streams one log through its dialect. Logs are only ever opened for reading.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::conversation::{Conversation, Kept, MAX_FIRST_PROMPT};
use super::dialects::read_line;
use super::log::{Log, MAX_SUMMARY};
use super::model::{Block, Message, Role, Session};
use super::text::one_line;
use crate::code::Code;
use crate::error::Diagnostic;
use crate::host::LogDialect;

/// Every dialect gives its metadata before the first reply. That may never come, so the head ends here at the latest.
const HEAD_LINES: usize = 200;
const MAX_LINE_BYTES: u64 = 64 << 20;
/// This much of a log's end is searched for the session's name.
const TAIL_BYTES: u64 = 64 << 10;

pub struct Transcript<B> {
    pub session: Session,
    pub messages: Vec<Message<Kept<B>>>,
    pub warning: Option<Diagnostic>,
}

impl<B> Transcript<B> {
    fn calls(&self) -> impl Iterator<Item = &(String, Vec<String>)> {
        self.messages.iter().flat_map(|message| &message.blocks).filter_map(|block| block.call.as_ref())
    }

    pub fn tools_used(&self) -> Vec<String> {
        distinct(self.calls().map(|(tool, _)| tool))
    }

    /// Returns the files that tool calls name, and then `others`.
    pub fn files_touched(&self, others: &[String]) -> Vec<String> {
        distinct(self.calls().flat_map(|(_, files)| files).chain(others))
    }
}

fn distinct<'a>(items: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = HashSet::new();
    items.filter(|item| !item.is_empty() && seen.insert(*item)).cloned().collect()
}

/// Reads the metadata, from the log's first lines.
pub fn head(log: &Log) -> io::Result<Transcript<()>> {
    let mut head = stream(log, true, |_, _, _| ())?;
    if log.source.dialect == LogDialect::ContentBlocks {
        head.session.name = last_name(log)?.or(head.session.name);
    }
    Ok(head)
}

/// A session gets its name at any time, so the line that says so is looked for at the log's end too.
fn last_name(log: &Log) -> io::Result<Option<String>> {
    let (mut file, mut tail, mut session) = (File::open(&log.path)?, Vec::new(), Session::default());
    file.seek(SeekFrom::Start(log.bytes.saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    for at in memchr::memmem::find_iter(&tail, b"\"custom-title\"") {
        let start = memchr::memrchr(b'\n', &tail[..at]).map_or(0, |before| before + 1);
        let line = tail[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        _ = read_line(log.source.dialect, line, &mut session);
    }
    Ok(session.name.map(|name| one_line(&name, MAX_SUMMARY)))
}

/// Reads the whole conversation. `digest` gets each block with its role and tool, and returns what is to be kept of it.
pub fn whole<B>(log: &Log, digest: impl Fn(&Block, Role, Option<&str>) -> B) -> io::Result<Transcript<B>> {
    stream(log, false, digest)
}

fn stream<B>(
    log: &Log,
    head_only: bool,
    digest: impl Fn(&Block, Role, Option<&str>) -> B,
) -> io::Result<Transcript<B>> {
    let mut reader = BufReader::with_capacity(64 * 1024, log.open()?);
    let mut session = Session::default();
    let mut conversation = Conversation::default();
    let (mut line, mut skipped) = (Vec::new(), Vec::new());
    for number in 1.. {
        if head_only && (conversation.answered || number > HEAD_LINES) {
            break;
        }
        line.clear();
        let mut limited = reader.by_ref().take(MAX_LINE_BYTES);
        let length = if log.is_one_document() {
            limited.read_to_end(&mut line)?
        } else {
            limited.read_until(b'\n', &mut line)?
        };
        if length == 0 {
            break;
        }
        if length as u64 == MAX_LINE_BYTES {
            if log.is_one_document() {
                return Err(io::Error::other("it is one JSON document of over 64 MiB"));
            }
            reader.skip_until(b'\n')?;
            skipped.push(number);
            continue;
        }
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if json.is_empty() {
            continue;
        }
        let dialect = log.source.dialect;
        match read_line(dialect, json, &mut session).or_else(|_| read_line(dialect, &repaired(json), &mut session)) {
            Ok(records) => records.into_iter().for_each(|record| conversation.apply(record, &digest)),
            Err(_) => skipped.push(number),
        }
    }

    let logged_prompt = session.first_prompt.take().map(|prompt| one_line(&prompt, MAX_FIRST_PROMPT));
    session.first_prompt = logged_prompt.or(conversation.first_prompt);
    let mut messages = conversation.messages;
    messages.retain(|message| !message.blocks.is_empty());
    session.started_at = session.started_at.or_else(|| messages.first()?.time);
    Ok(Transcript { session: log.complete(session), messages, warning: warning_about(log, &skipped) })
}

/// Returns one warning for all the lines that were skipped, if any were.
fn warning_about(log: &Log, skipped: &[usize]) -> Option<Diagnostic> {
    let (first, rest) = skipped.split_first()?;
    let others = if rest.is_empty() { String::new() } else { format!(", like {} more", rest.len()) };
    let cause = "is cut off, is not a JSON record or is over 64 MiB";
    Some(Diagnostic::in_file(Code::Unparsable, &log.path, format!("line {first} {cause}, and was skipped{others}")))
}

/// Hosts cut long output in the middle of a character, and JSON parsers refuse the half that is left.
fn repaired(json: &[u8]) -> Vec<u8> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    let replace = |found: &Captures| if found.get(1).is_some() { "\u{fffd}" } else { &found[0] }.to_owned();
    ESCAPES.replace_all(&String::from_utf8_lossy(json), replace).into_owned().into_bytes()
}
