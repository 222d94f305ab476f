//! Computes the hashes that ledgers, journals and blocks record.

use sha2::{Digest, Sha256};

/// Returns the first `digits` hex digits of the SHA-256.
pub fn hex(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    let digest = Sha256::digest(bytes);
    let nibbles = digest.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.take(digits).filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
}

/// This hash is for values, which may be secrets, since it cannot be run backwards.
pub fn short(bytes: impl AsRef<[u8]>) -> String {
    hex(bytes, 16)
}

/// This hash is for whole files, where SHA-256 would take longer than all else that an install does.
pub fn quick(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes.as_ref()))
}
