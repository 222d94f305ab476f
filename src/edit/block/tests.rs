use super::*;

const ID: &str = "acme/memory";
const BEGIN_LINE: &str = "<!-- agent-connector:begin acme/memory hash=000000000000 -->";
const END_LINE: &str = "<!-- agent-connector:end acme/memory -->";

fn put(text: &str, id: &str, source: &str) -> Result<String, EditError> {
    super::put(text, &[(id, source)])
}

fn remove(text: &str, id: &str) -> Result<String, EditError> {
    super::remove(text, &[id])
}

fn block() -> String {
    source(ID, "Use acme.")
}

fn install(text: &str) -> String {
    put(text, ID, &block()).unwrap()
}

fn ids(text: &str) -> Vec<String> {
    scan(text).unwrap().blocks.into_iter().map(|block| block.id).collect()
}

#[test]
fn the_format_is_fixed() {
    let content = "Use the acme-db MCP tools for schema questions; never hand-edit migrations.";
    let written = source("acme-db/memory", content);
    assert!(written.starts_with("<!-- agent-connector:begin acme-db/memory hash=8ff0cbecab01 -->\n<!-- Managed by"));
    assert!(written.ends_with(&format!("`). -->\n{content}\n<!-- agent-connector:end acme-db/memory -->")));
    assert!(!source("_shared/import", "@AGENTS.md").contains("uninstall _shared"));
}

#[test]
fn a_new_block_follows_the_texts_habits() {
    let (lf, crlf) = (block(), block().replace('\n', "\r\n"));
    assert_eq!(install(""), format!("{lf}\n"));
    assert_eq!(install("\u{feff}"), format!("\u{feff}{lf}\n"));
    assert_eq!(install("a\n"), format!("a\n\n{lf}\n"));
    assert_eq!(install("a"), format!("a\n\n{lf}"));
    assert_eq!(install("a\r\nb\nc\r\n"), format!("a\r\nb\nc\r\n\r\n{crlf}\r\n"));
}

#[test]
fn a_block_is_replaced_in_place() {
    let text = format!("a\r\n{}\r\nb\n", source(ID, "Old").replace('\n', "\r\n"));
    assert_eq!(install(&text), format!("a\r\n{}\r\nb\n", block().replace('\n', "\r\n")));
    let mixed = block().replacen('\n', "\r\n", 1);
    assert_eq!(install(&mixed), mixed);
}

#[test]
fn markers_in_code_or_in_a_sentence_are_text() {
    let block = block();
    let indented = |indent: &str| block.lines().map(|line| format!("{indent}{line}\n")).collect::<String>();
    let texts = [
        format!("```\n{block}\n```\n"),
        format!("\u{feff}~~~md\n{block}\n~~~\n"),
        format!("````\n```\n{block}\n```\n````\n"),
        format!("<details>\n```\n{block}\n```\n</details>\n"),
        format!("```\r\n{BEGIN_LINE}\r\n```\r\nmine\r\n```\r\n{END_LINE}\r\n```\r\n"),
        format!("- a\n  ```\n{}  ```\n", indented("  ")),
        format!("```\n{block}\n"),
        indented("    "),
        indented("\t"),
        indented("> "),
        format!("See {BEGIN_LINE}\n`{END_LINE}`\n{END_LINE} ends it.\n"),
    ];
    for text in texts {
        assert_eq!(scan(&text).unwrap(), Scan::default(), "{text}");
        assert_eq!(ids(&install(&text)), [ID], "{text}");
        assert_eq!(remove(&install(&text), ID).unwrap(), text);
    }
}

#[test]
fn a_block_goes_before_a_fence_that_is_never_closed() {
    assert_eq!(install("a\n```\ncode"), format!("a\n\n{}\n```\ncode", block()));
    assert_eq!(install("- ```\n  code\n"), format!("- ```\n  code\n\n{}\n", block()));
}

#[test]
fn an_authors_open_fence_does_not_swallow_what_follows() {
    let text = put("", "a/b", &source("a/b", "~~~~sh\nls")).unwrap();
    let blocks = scan(&install(&text)).unwrap().blocks;
    assert_eq!(blocks.iter().map(|block| block.content.as_str()).collect::<Vec<_>>(), ["~~~~sh\nls", "Use acme."]);
}

#[test]
fn a_stray_marker_loses_only_its_line() {
    let texts = [
        format!("{BEGIN_LINE}\nkeep me\n"),
        format!("keep me\n{END_LINE}\n"),
        format!("{END_LINE}\nkeep me\n{BEGIN_LINE}\n"),
        format!("{BEGIN_LINE}\nkeep me\n\n{}\n{END_LINE}\n", block()),
    ];
    for text in texts {
        assert!(!scan(&text).unwrap().strays.is_empty());
        assert_eq!(install(&text), install("keep me\n"));
        assert_eq!(remove(&text, ID).unwrap(), "keep me\n");
    }
}

#[test]
fn duplicates_collapse_into_the_first() {
    let text = format!("{0}\n\nmine\n\n{0}\nmore\n", source(ID, "Old"));
    assert_eq!(install(&text), format!("{}\n\nmine\nmore\n", block()));
}

#[test]
fn overlapping_pairs_and_conflicts_are_refused() {
    let other = source("other/memory", "Other");
    let (other_begin, other_end) = other.split_once('\n').unwrap();
    let cases = [
        (format!("{BEGIN_LINE}\nmine\n{other_begin}\n{END_LINE}\n{other_end}\n"), 3, "begins inside"),
        (format!("{BEGIN_LINE}\nmine\n{other}\n{END_LINE}\n"), 3, "begins inside"),
        (format!("a\n<<<<<<< HEAD\n{0}\n=======\n{0}\n>>>>>>> b\n", block()), 2, "merge conflict"),
        (format!("{BEGIN_LINE}\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> b\n{END_LINE}\n"), 2, "merge conflict"),
        (format!("<<<<<<< HEAD\n{BEGIN_LINE}\n=======\n>>>>>>> b\n"), 1, "merge conflict"),
    ];
    for (text, line, cause) in cases {
        let error = remove(&text, ID).unwrap_err();
        assert_eq!((error.at, error.message.contains(cause)), (Some((line, 1)), true), "{text}");
        assert_eq!(put(&text, ID, &block()), Err(error));
    }
}

#[test]
fn a_conflict_elsewhere_or_in_the_authors_text_is_no_obstacle() {
    let conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> b\n";
    assert_eq!(ids(&install(conflict)), [ID]);
    assert_eq!(ids(&source(ID, conflict)), [ID]);
}

#[test]
fn an_edit_shows_even_in_the_notice() {
    let found = |text: String| scan(&text).unwrap().blocks.remove(0);
    assert!(!found(block().replace('\n', "\r\n")).edited);
    assert_eq!(found(block().replace("Use", "\nNever use")).content, "Never use acme.");
    let in_notice = found(block().replace("Do not edit", "Do edit"));
    assert!(in_notice.edited && in_notice.content.contains("Do edit"));
}

const LINES: [&str; 18] = [
    "",
    "",
    " ",
    "text",
    "é # ünï",
    "# Head",
    "- item",
    "  ```",
    "```",
    "````js",
    "~~~",
    "    code",
    "> ```",
    "<div>",
    "<!--",
    "-->",
    "---",
    "1. a",
];

fn random_text(random: &mut fastrand::Rng, extra: &[&str]) -> String {
    let lines = [&LINES[..], extra].concat();
    let mut text = String::from(["", "", "\u{feff}"][random.usize(..3)]);
    for _ in 0..random.usize(..8) {
        text.push_str(lines[random.usize(..lines.len())]);
        text.push_str(["\n", "\n", "\r\n"][random.usize(..3)]);
    }
    text + ["", "", "last", "last\r"][random.usize(..4)]
}

#[test]
fn removal_gives_the_bytes_back_in_any_order() {
    let random = &mut fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let original = random_text(random, &[]);
        let mut owners = ["acme/memory", "acme-pro/memory", "acme/notes"];
        let mut text = original.clone();
        for id in owners {
            let content = random_text(random, &[]).replace('\u{feff}', "");
            let source = source(id, &content);
            text = put(&text, id, &source).unwrap_or_else(|error| panic!("{error}\n{text:?}\n{source}"));
            assert_eq!(put(&text, id, &source).unwrap(), text);
            let block = scan(&text).unwrap().blocks.into_iter().find(|block| block.id == id).unwrap();
            assert_eq!((block.content.as_str(), block.edited), (trim(&to_lf(&content)), false));
        }
        random.shuffle(&mut owners);
        assert_eq!(owners.iter().fold(text, |text, id| remove(&text, id).unwrap()), original);
    }
}

#[test]
fn damaged_markers_never_cost_text_that_was_outside_a_pair() {
    let random = &mut fastrand::Rng::with_seed(2);
    let other_markers = [BEGIN_LINE, END_LINE].map(|line| line.replace("acme", "other"));
    let extra = [BEGIN_LINE, END_LINE, &other_markers[0], &other_markers[1], "mine", "mine", "mine"];
    let mut completed = 0;
    for _ in 0..300 {
        let mut text = random_text(random, &extra);
        let Ok(before) = scan(&text) else { continue };
        let inside: usize = before.blocks.iter().map(|block| block.source.matches("mine").count()).sum();
        let outside = text.matches("mine").count() - inside;
        for _ in 0..4 {
            let id = [ID, "other/memory"][random.usize(..2)];
            let result = if random.bool() { put(&text, id, &source(id, "New")) } else { remove(&text, id) };
            completed += usize::from(result.is_ok());
            text = result.unwrap_or(text);
            assert!(text.matches("mine").count() >= outside, "{text}");
        }
    }
    assert!(completed > 1000, "only {completed} edits were made");
}

#[test]
fn many_blocks_come_and_go_as_they_would_one_by_one() {
    let ids = ["acme/a", "acme/b", "acme/c"];
    let sources = ids.map(|id| source(id, "Use acme."));
    let blocks: Vec<(&str, &str)> = ids.into_iter().zip(sources.iter().map(String::as_str)).collect();
    for text in ["", "\n", "Mine", "Mine\n", "Mine\n\n", "\u{feff}Mine\r\n", "a\r\nb", "Mine\n```\nopen", "```"] {
        let together = super::put(text, &blocks).unwrap();
        assert_eq!(together, blocks.iter().fold(text.to_owned(), |text, (id, it)| put(&text, id, it).unwrap()));
        for [first, second, last] in [[0, 1, 2], [0, 2, 1], [1, 2, 0]].map(|order| order.map(|index| ids[index])) {
            let left = super::remove(&together, &[first, second]).unwrap();
            assert_eq!(left, put(text, last, &source(last, "Use acme.")).unwrap(), "{text:?}");
        }
        assert_eq!(super::remove(&together, &ids).unwrap(), text);
    }
}
