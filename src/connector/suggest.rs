//! Suggests the name that someone may have meant.

use super::MAX_NAME;

/// People bring these names along from the hosts' own formats. Each is listed with our names for it.
const OTHER_NAMES: [(&str, &[&str]); 10] = [
    ("mcp", &["servers"]),
    ("mcpservers", &["servers"]),
    ("agents", &["subagents"]),
    ("hosts", &["platforms"]),
    ("type", &["transport"]),
    ("name", &["id"]),
    ("allowedtools", &["tools"]),
    ("body", &["prompt", "content"]),
    ("prompt", &["body", "content"]),
    ("content", &["prompt", "body"]),
];

/// Returns the name without case, hyphens and underscores.
fn comparable(name: &str) -> String {
    name.chars().take(MAX_NAME).filter(|c| !"-_".contains(*c)).collect::<String>().to_lowercase()
}

/// Returns the known name that is most like `name`, if any is like it.
pub fn nearest<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    let likeness = |known: &str| strsim::jaro_winkler(&comparable(name), &comparable(known));
    known.filter(|known| likeness(known) > 0.8).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Returns the end of a message about a name that is not among `known`.
pub fn suggestion(name: &str, known: &[&str]) -> String {
    let renamed =
        OTHER_NAMES.iter().filter(|(other, _)| *other == comparable(name)).flat_map(|(_, ours)| *ours).copied();
    let nearest = nearest(name, known.iter().copied());
    match renamed.filter(|ours| known.contains(ours)).chain(nearest).next() {
        Some(nearest) => format!("; did you mean \"{nearest}\"?"),
        None if known.is_empty() => String::new(),
        None => format!("; use one of {}", known[..known.len().min(20)].join(", ")),
    }
}
