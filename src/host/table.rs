//! The rows are compiled in. Each is parsed when it is first asked for.

use std::sync::OnceLock;

use super::Host;
use crate::code::Code;
use crate::error::Error;
use crate::ids::HostId;

/// Each pair is an id and its JSON. They are sorted by id.
const ROWS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rows.rs"));

static PARSED: [OnceLock<Box<Host>>; ROWS.len()] = [const { OnceLock::new() }; ROWS.len()];

/// Returns the hosts in the order of their ids.
pub fn all() -> impl Iterator<Item = &'static Host> {
    (0..ROWS.len()).map(row)
}

/// Returns the hosts whose rows hold this key or value. The other rows are not parsed.
pub fn mentioning(word: &str) -> impl Iterator<Item = &'static Host> {
    (0..ROWS.len()).filter(move |&index| ROWS[index].1.contains(word)).map(row)
}

pub fn find(id_or_alias: &str) -> Option<&'static Host> {
    let by_alias = || mentioning(id_or_alias).find(|host| host.aliases.iter().any(|alias| alias == id_or_alias));
    position(id_or_alias).map(row).or_else(by_alias)
}

/// Returns the hosts with these ids, less any that only another release knows.
pub fn known<'a>(ids: impl IntoIterator<Item = &'a HostId>) -> Vec<&'static Host> {
    ids.into_iter().filter_map(|id| find(id)).collect()
}

/// Finds the host that a caller's argument names.
pub fn require(id_or_alias: &str) -> crate::error::Result<&'static Host> {
    find_or_suggest(id_or_alias).map_err(|message| Error::call(Code::UnknownHost, message))
}

/// The error suggests the nearest id.
pub fn find_or_suggest(id_or_alias: &str) -> Result<&'static Host, String> {
    find(id_or_alias).ok_or_else(|| {
        let typed = id_or_alias.chars().take(64).collect::<String>().to_lowercase();
        let likeness = |host: &Host| names(host).map(|name| strsim::jaro_winkler(&typed, name)).fold(0.0, f64::max);
        let nearest = all().map(|host| (likeness(host), host)).max_by(|a, b| a.0.total_cmp(&b.0));
        match nearest.filter(|(likeness, _)| *likeness > 0.7) {
            Some((_, host)) => format!("unknown host \"{id_or_alias}\"; did you mean \"{}\"?", host.id),
            None => format!("unknown host \"{id_or_alias}\"; `agent-connector hosts` lists the known ones"),
        }
    })
}

fn names(host: &Host) -> impl Iterator<Item = &str> {
    host.aliases.iter().map(String::as_str).chain([&*host.id])
}

fn position(id: &str) -> Option<usize> {
    ROWS.binary_search_by_key(&id, |(id, _)| id).ok()
}

fn row(index: usize) -> &'static Host {
    PARSED[index].get_or_init(|| {
        let (id, text) = ROWS[index];
        Box::new(parse(id, text).unwrap_or_else(|problem| panic!("hosts/{id}.toml: {problem}")))
    })
}

fn parse(id: &'static str, json: &str) -> Result<Host, String> {
    // Only someone who is writing a row needs an error's place, and tracking it costs half a megabyte of code.
    let host: Host = match cfg!(debug_assertions) {
        true => serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
            .map_err(|it| it.to_string())?,
        false => serde_json::from_str(json).map_err(|error| error.to_string())?,
    };
    Ok(Host { id: HostId::of_row(id), ..host })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(id: &'static str, text: &str) -> Result<Host, String> {
        let rows = [("codex".to_owned(), include_str!("../../hosts/codex.toml").to_owned())].into();
        super::parse(id, &serde_json::to_string(&crate::host::compile::row(text, &rows)?).unwrap())
    }

    #[test]
    fn every_row_parses_and_answers_to_its_aliases() {
        for host in all() {
            for name in names(host) {
                assert_eq!(find(name).map(|found| &found.id), Some(&host.id), "{name}");
            }
        }
    }

    #[test]
    fn an_unknown_key_is_refused_with_its_place() {
        let error = parse("x", "inherits = 'codex'\nname = 'X'\n[mcp.fields]\ncomand = 'cmd'").unwrap_err();
        assert!(error.contains("mcp") && error.contains("comand"), "{error}");
    }

    #[test]
    fn a_row_overrides_and_drops_what_it_inherits() {
        let host = parse("x", "inherits = 'codex'\nname = 'X'\nskills = false\n[mcp]\nroot = ['servers']").unwrap();
        assert!(host.skills.is_none() && host.aliases.is_empty() && host.detect.binaries.is_empty());
        let mcp = host.mcp.unwrap();
        assert_eq!((mcp.root.as_slice(), mcp.format), (&["servers".to_owned()][..], crate::edit::Format::Toml));
        assert_ne!(mcp.places.evidence, crate::host::Evidence::Tested);
    }

    #[test]
    fn a_misspelt_id_gets_the_nearest_one() {
        assert!(find_or_suggest("claud-code").unwrap_err().contains("\"claude-code\""));
    }
}
