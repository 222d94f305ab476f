//! Reads times in logs and in filters. All are UTC once read.

use std::time::{Duration, SystemTime};

use serde::Serializer;
use serde_json::Value;

const DAY: Duration = Duration::from_secs(86_400);

pub fn of(value: &Value) -> Option<SystemTime> {
    rfc3339(value.as_str()?)
}

/// humantime reads UTC only, so an offset is taken off here.
fn rfc3339(text: &str) -> Option<SystemTime> {
    let offset_at = text.len().checked_sub("+00:00".len()).filter(|at| *at >= "0000-00-00T00:00:00".len());
    let offset = offset_at.and_then(|at| text.split_at_checked(at)).filter(|(_, end)| end.starts_with(['+', '-']));
    let Some((local, offset)) = offset else { return humantime::parse_rfc3339_weak(text).ok() };
    let (hours, minutes) = offset[1..].split_once(':')?;
    let shift = Duration::from_secs(hours.parse::<u64>().ok()? * 3600 + minutes.parse::<u64>().ok()? * 60);
    let local = humantime::parse_rfc3339_weak(local).ok()?;
    if offset.starts_with('+') {
        local.checked_sub(shift).filter(is_printable)
    } else {
        Some(local + shift).filter(is_printable)
    }
}

/// humantime prints the years 1970 to 9999, and an offset can push a time out of them.
fn is_printable(time: &SystemTime) -> bool {
    time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since.as_secs() < 253_402_300_800)
}

/// Reads a filter's bound: a date (its first moment), a time, or an age before `now`.
pub fn bound(text: &str, now: SystemTime) -> Option<SystemTime> {
    let age = || {
        let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
        let unit = match unit {
            "m" => Duration::from_secs(60),
            "h" => Duration::from_secs(3600),
            "d" => DAY,
            "w" => DAY * 7,
            _ => return None,
        };
        now.checked_sub(unit.checked_mul(count.parse().ok()?)?)
    };
    rfc3339(text).or_else(|| rfc3339(&format!("{text}T00:00:00Z"))).or_else(age)
}

/// Prints the time as JavaScript's `toISOString` does.
pub fn iso(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()
}

/// Prints the time like `09:00:01`.
pub fn clock(time: SystemTime) -> String {
    iso(time)[11..19].to_owned()
}

pub fn serialize<S: Serializer>(time: &Option<SystemTime>, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&time.map(iso), serializer)
}
