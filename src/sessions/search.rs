//! Finds text in sessions. Metadata and raw bytes rule out most logs; only the rest are parsed, newest first.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use serde::Serialize;
use ts_rs::TS;

use super::filter::{Bounds, ListFilter, TranscriptFilter};
use super::log::Log;
use super::matcher::Matcher;
use super::model::{Block, Role, Session, input_text};
use super::prefilter::Prefilter;
use super::scan::{self, OnProgress};
use super::text::contains_folded;
use super::{locate, newest_first, read, time};
use crate::env::Env;
use crate::error::{Diagnostic, Result};

const DEFAULT_RESULTS: usize = 20;
const DEFAULT_HITS: usize = 3;
const DEFAULT_EXCERPT: usize = 160;

#[derive(Debug, Default, Serialize, TS)]
pub struct SearchReport {
    pub results: Vec<SearchResult>,
    /// More sessions match than were asked for.
    pub truncated: bool,
    /// This many logs passed the filters on metadata.
    pub candidates: usize,
    /// This many candidates were ruled out by their raw bytes.
    pub prefiltered: usize,
    /// This many candidates were parsed.
    pub scanned: usize,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SearchResult {
    #[serde(flatten)]
    session: Session,
    message_count: usize,
    /// This counts the texts, tool calls and tool results that match.
    match_count: usize,
    files_touched: Vec<String>,
    tools_used: Vec<String>,
    matches: Vec<SearchMatch>,
}

#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
struct SearchMatch {
    /// This is the message's place in the conversation, from 0.
    index: usize,
    role: Role,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "time::serialize")]
    #[ts(optional, as = "Option<String>")]
    timestamp: Option<SystemTime>,
    #[ts(type = r#""text" | "tool_use" | "tool_result""#)]
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    excerpt: String,
}

/// This is what the first pass finds out about a log.
enum Screened {
    /// Its metadata does not pass the filters.
    Outside,
    /// Its raw bytes cannot hold a match.
    RuledOut,
    Possible(Box<Session>),
}

pub fn search(
    env: &Env,
    query: &str,
    list: &ListFilter,
    filter: &TranscriptFilter,
    on_progress: OnProgress,
) -> Result<SearchReport> {
    let bounds = list.bounds(env)?;
    let matcher = Matcher::new(query, filter)?;
    let prefilter = Prefilter::new((!filter.regex).then_some(query).into_iter().chain(filter.tool.as_deref()));
    let mut report = SearchReport::default();
    let logs = locate::logs(env, &bounds.hosts, &mut report.warnings);
    let logs = possible_logs(logs, &bounds, &prefilter, on_progress, &mut report);

    // One match past the limit shows that the list is cut.
    let limit = list.limit.unwrap_or(DEFAULT_RESULTS);
    let matched = AtomicUsize::new(0);
    let examine_and_count = |log: &Log| {
        let outcome = examine(log, matcher.as_ref(), filter);
        matched.fetch_add(matches!(outcome, Ok((Some(_), _))).into(), Ordering::Relaxed);
        outcome
    };
    let outcomes =
        scan::each(&logs, "read", on_progress, || matched.load(Ordering::Relaxed) > limit, examine_and_count);
    for (outcome, log) in outcomes.into_iter().zip(&logs) {
        report.scanned += 1;
        let (found, warning) = outcome.unwrap_or_else(|error| (None, Some(Diagnostic::skipped(&log.path, &error))));
        report.warnings.extend(warning);
        report.truncated = found.is_some() && report.results.len() == limit;
        if report.truncated {
            break;
        }
        report.results.extend(found);
    }
    Ok(report)
}

/// Returns the logs that may match, newest first, and counts the candidates in `report`.
fn possible_logs(
    logs: Vec<Log>,
    bounds: &Bounds,
    prefilter: &Prefilter,
    on_progress: OnProgress,
    report: &mut SearchReport,
) -> Vec<Log> {
    let outcomes = scan::each(&logs, "scan", on_progress, || false, |log| screen(log, bounds, prefilter));
    let mut possible = Vec::new();
    for (outcome, log) in outcomes.into_iter().zip(logs) {
        match outcome {
            Ok(Screened::Outside) => {}
            Ok(Screened::RuledOut) => report.prefiltered += 1,
            Ok(Screened::Possible(session)) => possible.push((session, log)),
            Err(error) => report.warnings.push(Diagnostic::skipped(&log.path, &error)),
        }
    }
    report.candidates = report.prefiltered + possible.len();
    possible.sort_by(|(a, _), (b, _)| newest_first(a, b));
    possible.into_iter().map(|(_, log)| log).collect()
}

/// Metadata goes first where it can rule a log out. Otherwise it is read only for the few logs that may match.
fn screen(log: &Log, bounds: &Bounds, prefilter: &Prefilter) -> io::Result<Screened> {
    let early = if bounds.is_open() { None } else { Some(read::head(log)?.session) };
    if early.as_ref().is_some_and(|session| !bounds.admit(session)) {
        return Ok(Screened::Outside);
    }
    if !prefilter.admits(log.open()?)? {
        return Ok(Screened::RuledOut);
    }
    let session = early.map_or_else(|| read::head(log).map(|head| head.session), Ok)?;
    Ok(if bounds.admit(&session) { Screened::Possible(session.into()) } else { Screened::Outside })
}

/// Parses a log. Returns its result if it matches, and a warning if any of its lines were skipped.
fn examine(
    log: &Log,
    matcher: Option<&Matcher>,
    filter: &TranscriptFilter,
) -> io::Result<(Option<SearchResult>, Option<Diagnostic>)> {
    let hit = |block: &Block, role: Role, tool: Option<&str>| {
        if filter.role.is_some_and(|wanted| wanted != role) {
            return None;
        }
        let input;
        let (kind, text) = match block {
            Block::Text(text) => ("text", text),
            Block::ToolResult { content, .. } => ("tool_result", content),
            Block::ToolUse { name, input: value, .. } => {
                input = format!("{name} {}", input_text(value));
                ("tool_use", &input)
            }
        };
        let width = filter.excerpt.unwrap_or(DEFAULT_EXCERPT);
        let excerpt = matcher.map_or_else(|| Some(String::new()), |matcher| matcher.excerpt(text, width))?;
        Some(Box::new(SearchMatch { index: 0, role, timestamp: None, kind, tool: tool.map(str::to_owned), excerpt }))
    };
    let transcript = read::whole(log, hit)?;
    let listed = log.source.database().map(|database| database.files(&transcript.session.id));
    let files_touched = transcript.files_touched(&listed.unwrap_or_default());
    let tools_used = transcript.tools_used();
    let message_count = transcript.messages.len();

    let hits = transcript.messages.into_iter().enumerate().flat_map(|(index, message)| {
        let hits = message.blocks.into_iter().filter_map(|block| block.digest);
        hits.map(move |hit| SearchMatch { index, timestamp: message.time, ..*hit })
    });
    let mut matches: Vec<SearchMatch> = hits.collect();
    let wanted = !matches.is_empty()
        && filter.file.as_ref().is_none_or(|part| files_touched.iter().any(|file| contains_folded(file, part)))
        && filter.tool.as_ref().is_none_or(|name| tools_used.iter().any(|tool| tool.eq_ignore_ascii_case(name)));
    let match_count = if matcher.is_some() { matches.len() } else { 0 };
    matches.truncate(match_count.min(filter.hits.unwrap_or(DEFAULT_HITS)));
    matches.shrink_to_fit();
    let found =
        SearchResult { session: transcript.session, message_count, match_count, files_touched, tools_used, matches };
    Ok((wanted.then_some(found), transcript.warning))
}
