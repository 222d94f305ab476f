//! Checks for relative paths that can exist, and mean the same, on every OS.

use std::collections::HashMap;
use std::path::Path;

use super::check::quote;

/// This limit leaves room for a root and a host's folder within the shortest limit on a whole path, macOS's 1,024
/// bytes.
const MAX_PATH: usize = 768;
const MAX_SEGMENT: usize = 255;

/// This is why a path cannot be used. As the message of an issue, it follows the path of its field.
#[derive(Debug, thiserror::Error)]
pub enum PathProblem {
    #[error("must be a relative path inside {0}")]
    Absolute(&'static str),
    #[error("must stay inside {0}, so it cannot hold \"..\"")]
    LeadsOut(&'static str),
    #[error("must name a file inside {0}")]
    NoFile(&'static str),
    #[error("must have at most {MAX_PATH} bytes")]
    TooLong,
    #[error("must have at most {MAX_SEGMENT} bytes between two slashes")]
    PartTooLong,
    #[error("must not hold two slashes in a row")]
    EmptyPart,
    #[error("must not hold {}, which Windows does not allow in a file name", quote(&.0.to_string()))]
    Character(char),
    #[error("cannot exist on Windows, where {} would lose its last character", quote(.0))]
    LastCharacter(String),
    #[error("cannot exist on Windows, where {} names a device", quote(.0))]
    Device(String),
    #[error("must not lead into \".git\"")]
    Git,
    #[error("must not be SKILL.md, which is made from the skill's own fields")]
    SkillFile,
    #[error("would make {} both a file and a folder", quote(.0))]
    FileAndFolder(String),
    #[error("differs only in case from {}, which macOS and Windows ignore", quote(.0))]
    OnlyCase(String),
    #[error("names the same file as another key, {}", quote(.0))]
    Duplicate(String),
}

/// Tells whether Windows takes this file name for a device, as it does whatever the extension.
pub fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let mut numbered = ["com", "lpt"].iter().filter_map(|port| stem.strip_prefix(port));
    ["con", "prn", "aux", "nul", "conin$", "conout$"].contains(&stem.as_str())
        || numbered.any(|digit| digit.chars().count() == 1 && "123456789¹²³".contains(digit))
}

/// Returns `path` with `/` between its parts, or why it cannot name a file inside `folder`. Either slash separates.
pub fn relative(path: &str, folder: &'static str) -> Result<String, PathProblem> {
    let parts: Vec<&str> = path.split(['/', '\\']).collect();
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if path.starts_with(['/', '\\']) || has_drive || parts[0] == "~" {
        return Err(PathProblem::Absolute(folder));
    }
    if parts.contains(&"..") {
        return Err(PathProblem::LeadsOut(folder));
    }
    if matches!(parts.last(), Some(&("" | "."))) {
        return Err(PathProblem::NoFile(folder));
    }
    if path.len() > MAX_PATH {
        return Err(PathProblem::TooLong);
    }
    let parts: Vec<&str> = parts.into_iter().filter(|part| *part != ".").collect();
    parts.iter().try_for_each(|part| check_part(part))?;
    Ok(parts.join("/"))
}

fn check_part(part: &str) -> Result<(), PathProblem> {
    if part.is_empty() {
        Err(PathProblem::EmptyPart)
    } else if let Some(bad) = part.chars().find(|c| c.is_control() || "<>:\"|?*".contains(*c)) {
        Err(PathProblem::Character(bad))
    } else if part.ends_with(['.', ' ']) {
        Err(PathProblem::LastCharacter(part.to_owned()))
    } else if is_device(part) {
        Err(PathProblem::Device(part.to_owned()))
    } else if part.eq_ignore_ascii_case(".git") {
        Err(PathProblem::Git)
    } else if part.len() > MAX_SEGMENT {
        Err(PathProblem::PartTooLong)
    } else {
        Ok(())
    }
}

/// This holds the files of one skill, as a file system that ignores case would see them.
#[derive(Default)]
pub struct SkillFolder {
    /// This maps each path in lower case to its spelling, and to whether it is a file.
    seen: HashMap<String, (String, bool)>,
}

impl SkillFolder {
    /// Returns the resource's path, or why it cannot stand beside those added before.
    pub fn add(&mut self, key: &str) -> Result<String, PathProblem> {
        let path = relative(key, "the skill's folder")?;
        if path.split('/').next().is_some_and(|first| first.eq_ignore_ascii_case("SKILL.md")) {
            return Err(PathProblem::SkillFile);
        }
        let folders = path.match_indices('/').map(|(end, _)| (&path[..end], false));
        let nodes: Vec<(&str, bool)> = folders.chain([(path.as_str(), true)]).collect();
        for &(spelling, is_file) in &nodes {
            let Some((other, other_is_file)) = self.seen.get(&spelling.to_lowercase()) else { continue };
            if is_file != *other_is_file {
                return Err(PathProblem::FileAndFolder(other.clone()));
            } else if other != spelling {
                return Err(PathProblem::OnlyCase(other.clone()));
            } else if is_file {
                return Err(PathProblem::Duplicate(other.clone()));
            }
        }
        self.seen.extend(nodes.iter().map(|&(node, is_file)| (node.to_lowercase(), (node.to_owned(), is_file))));
        Ok(path)
    }
}

/// Tells whether a file is by custom one person's own, and kept out of version control: `.env`, `CLAUDE.local.md`.
pub fn is_private(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_template = [".example", ".sample", ".template", ".dist"].iter().any(|end| name.ends_with(end));
    let holds_variables = name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc";
    let holds_keys = [".npmrc", ".netrc", ".pypirc", "id_rsa", "id_ecdsa", "id_ed25519"].contains(&&*name);
    !is_template && (holds_variables || holds_keys || name.contains(".local.") || name.ends_with(".override.md"))
}
