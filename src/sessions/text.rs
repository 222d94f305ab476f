//! Folds case, collapses white space and shortens text, for search and export.

use std::sync::LazyLock;

use wide::u8x32;

/// Returns a character without its case. The result has the same length in UTF-8, so folded text keeps its offsets, and
/// nothing outside ASCII folds into it.
pub fn fold_char(original: char) -> char {
    fn only(mut mapped: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if mapped.len() == 1 { mapped.next() } else { None }
    }
    // Going through upper case makes a final sigma equal to the ordinary one.
    let folded = only(original.to_uppercase()).and_then(|upper| only(upper.to_lowercase()));
    folded.filter(|folded| folded.len_utf8() == original.len_utf8()).unwrap_or(original)
}

/// Takes many bytes at a time, since a build for size does not vectorise `make_ascii_lowercase`.
pub fn lowercase_ascii(bytes: &mut [u8]) {
    let (blocks, rest) = bytes.as_chunks_mut();
    for block in blocks {
        let all = u8x32::from_array(*block);
        let is_upper = all.max(u8x32::splat(b'A')).min(u8x32::splat(b'Z')).simd_eq(all);
        *block = (all | is_upper & u8x32::splat(b'a' - b'A')).to_array();
    }
    rest.make_ascii_lowercase();
}

/// Folds UTF-8 in place. Bytes that are no whole character stay as they are.
pub fn fold(bytes: &mut [u8]) {
    /// This table covers Greek, Cyrillic and accented Latin, for which a look-up per character would be the whole cost
    /// of a search.
    static TWO_BYTES: LazyLock<Vec<char>> = LazyLock::new(|| ('\0'..='\u{7ff}').map(fold_char).collect());
    const STRIDE: usize = 32;

    lowercase_ascii(bytes);
    let mut at = 0;
    while at < bytes.len() {
        if bytes.get(at..at + STRIDE).is_some_and(<[u8]>::is_ascii) {
            at += STRIDE;
            continue;
        }
        let stop = bytes.len().min(at + STRIDE);
        while at < stop {
            let width = (bytes[at].leading_ones() as usize).max(1);
            let whole = bytes.get(at..at + width).filter(|_| width > 1).and_then(|it| str::from_utf8(it).ok());
            let Some(original) = whole.and_then(|text| text.chars().next()) else {
                at += 1;
                continue;
            };
            let folded = TWO_BYTES.get(original as usize).copied().unwrap_or_else(|| fold_char(original));
            at += folded.encode_utf8(&mut bytes[at..]).len();
        }
    }
}

pub fn folded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    fold(&mut bytes);
    bytes
}

pub fn contains_folded(text: &str, part: &str) -> bool {
    memchr::memmem::find(&folded(text), &folded(part)).is_some()
}

/// Turns every run of white space into one space, and leaves none at the ends.
pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns at most `limit` characters, the last of which is an ellipsis if any were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// Returns the text as one line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    shorten(&collapse(text), limit)
}

/// Returns about `width` characters of `text` around the byte range `found`.
pub fn excerpt(text: &str, found: std::ops::Range<usize>, width: usize) -> String {
    let lead = width.saturating_sub(text[found.clone()].chars().count()) / 2;
    let start = text[..found.start].char_indices().rev().take(lead).last().map_or(found.start, |(at, _)| at);
    match start {
        0 => shorten(text, width),
        _ => format!("…{}", shorten(&text[start..], width.saturating_sub(1))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_lowercased_as_the_standard_library_does_it() {
        let bytes: Vec<u8> = (0..=255).chain(*b"AZ@[z").collect();
        let mut lowercased = bytes.clone();
        lowercase_ascii(&mut lowercased);
        assert_eq!(lowercased, bytes.to_ascii_lowercase());
    }
}
