//! Reads a host's instruction files as memory: one entry for each managed block, and one for the rest of each file.

use std::collections::BTreeSet;
use std::path::Path;

use super::instructions::Instructions;
use super::{FoundItem, HostReader};
use crate::connector::{Memory, slug};
use crate::render::parse_condition;

/// A section is one managed block of a file, or the rest of its text.
struct Section<'a> {
    file: &'a Instructions,
    /// It gets this name if that is still free. This may be empty.
    short_name: &'a str,
    /// Otherwise its name is made from this: a block's id, a folder or the file's name.
    long_name: String,
    content: &'a String,
}

impl HostReader<'_> {
    pub(super) fn memory(&mut self) -> Vec<FoundItem<Memory>> {
        let (mut files, nested) = (self.instructions(), self.nested_instructions());
        files.retain(|file| nested.iter().all(|other| other.path != file.path));
        files.extend(nested);
        self.memory_of(&files, true)
    }

    /// With `is_main`, the text of a lone file gets the usual name, and not that of its file.
    pub(super) fn memory_of(&mut self, files: &[Instructions], is_main: bool) -> Vec<FoundItem<Memory>> {
        let mut entries = Vec::new();
        let (mut names, mut seen) = (BTreeSet::new(), BTreeSet::new());
        for Section { file, short_name, long_name, content } in sections(files, is_main) {
            if content.trim().is_empty() || !seen.insert((short_name, content, &file.paths, &file.dir)) {
                continue;
            }
            let worded = parse_condition(content);
            // A host may have an entry both in its own form and in the words that another host needs.
            let has_own_form =
                |other: &Instructions| other.is_scoped() && other.blocks.iter().any(|block| block.id == long_name);
            if worded.is_some() && files.iter().any(has_own_form) {
                continue;
            }
            let entry = worded.unwrap_or_else(|| Memory {
                paths: file.paths.clone(),
                dir: file.dir.clone(),
                content: content.clone(),
                ..Memory::default()
            });
            let is_free = !short_name.is_empty() && names.insert(short_name);
            let name = if is_free { short_name.to_owned() } else { slug(&long_name, 64) };
            entries.extend(
                self.fitted_entries(&file.path, Memory { name, description: file.description.clone(), ..entry }),
            );
        }
        entries
    }

    /// Returns the entry as a definition can hold it, which takes several if it is long.
    fn fitted_entries(&mut self, path: &Path, entry: Memory) -> Vec<FoundItem<Memory>> {
        let content = self.without_markers(path, &entry.content);
        let parts = split(content.trim_matches('\n').trim_end());
        if parts.len() > 1 {
            self.warn(path, format!("it has over 16 KiB, so it becomes {} entries; consider a skill", parts.len()));
        }
        let found = |(index, content): (usize, &str)| {
            let name = if index == 0 { entry.name.clone() } else { format!("{}-{}", entry.name, index + 1) };
            let item = Memory { name: name.clone(), content: content.to_owned(), ..entry.clone() };
            FoundItem { name, path: path.to_owned(), item }
        };
        parts.into_iter().enumerate().map(found).collect()
    }

    fn without_markers(&mut self, path: &Path, content: &str) -> String {
        let plain = Memory::MARKERS
            .iter()
            .fold(content.to_owned(), |text, marker| text.replace(marker, &marker.replace(':', " ")));
        if plain != content {
            self.warn(path, "memory cannot hold the words of a block's markers, so they lose their colon");
        }
        plain
    }
}

/// Returns the blocks of all files, and then the rest of each file.
fn sections(files: &[Instructions], is_main: bool) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    for file in files {
        for block in &file.blocks {
            let short_name = block.id.rsplit('/').next().unwrap_or_default();
            sections.push(Section { file, short_name, long_name: block.id.clone(), content: &block.content });
        }
    }
    let has_lone_file = is_main && files.iter().filter(|file| !file.is_scoped()).count() == 1;
    for file in files {
        let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
        let long_name = file.dir.as_deref().filter(|_| is_main).unwrap_or(stem.trim_end_matches(".instructions"));
        let short_name = if has_lone_file && !file.is_scoped() { "memory" } else { "" };
        sections.push(Section { file, short_name, long_name: long_name.to_owned(), content: &file.text });
    }
    sections
}

/// Returns parts that each fit in an entry, cut at the best kind of place that keeps them over half full.
fn split(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while text.len() > Memory::MAX_BYTES {
        let limit = (0..=Memory::MAX_BYTES).rev().find(|at| text.is_char_boundary(*at)).unwrap_or_default();
        let mut places = ["\n\n#", "\n\n", "\n", " "].iter().filter_map(|place| text[..limit].rfind(place));
        let (part, rest) = text.split_at(places.find(|at| *at > limit / 2).unwrap_or(limit));
        parts.push(part);
        text = rest.trim_start_matches('\n');
    }
    parts.push(text);
    parts
}
