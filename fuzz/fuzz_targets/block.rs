#![no_main]

use agent_connector::edit::block::{put, remove, scan, source};

const ID: &str = "acme/memory";

// The input is the user's file. What comes before a NUL, if there is one, is the author's content.
libfuzzer_sys::fuzz_target!(|input: &str| {
    let (content, text) = input.split_once('\0').unwrap_or(("Use acme.", input));
    let Ok(before) = scan(text) else { return };
    if content.contains("agent-connector:") {
        return;
    }
    let source = source(ID, content);
    let Ok(installed) = put(text, &[(ID, &source)]) else { return };

    let blocks = scan(&installed).unwrap().blocks;
    let ours: Vec<_> = blocks.iter().filter(|block| block.id == ID).collect();
    assert!(matches!(ours[..], [block] if block.source == source && !block.edited));
    assert_eq!(put(&installed, &[(ID, &source)]).unwrap(), installed);

    let removed = remove(&installed, &[ID]).unwrap();
    if !before.blocks.iter().map(|block| &block.id).chain(&before.strays).any(|id| id == ID) {
        assert_eq!(removed, text);
    }
});
