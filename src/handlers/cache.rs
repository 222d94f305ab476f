//! A package that runs from the cache of npx or its like is copied into our state folder, since the cache may go.

use std::path::{Path, PathBuf};

use super::command;
use super::obstacle::Obstacle;
use crate::claim::Desired;
use crate::code::Code;
use crate::connector::{Connector, Items, MAX_BYTES, MAX_FILES};
use crate::env::Env;
use crate::fs::files;
use crate::fs::package::MODULES;
use crate::fs::view::{Node, View};
use crate::surface::Surface;

/// pnpm names a folder in its `dlx` cache by a hash of at least this many characters.
const DLX_KEY_LENGTH: usize = 26;

/// This is a cache's `node_modules`, which holds one package and its dependencies.
#[derive(Debug)]
pub struct CachedPackage {
    from: PathBuf,
    to: PathBuf,
    pub files: Vec<(PathBuf, Desired)>,
}

/// Returns the `node_modules` of the package runner's cache that holds this path.
pub fn holding(path: &Path) -> Option<&Path> {
    let modules = path.ancestors().filter(|folder| folder.ends_with(MODULES)).last()?;
    let above: Vec<_> = modules.iter().rev().skip(1).take(3).map(|name| name.to_string_lossy()).collect();
    let is_cache = match above.as_slice() {
        [_, npx, ..] if npx == "_npx" => true,
        [_, key, dlx] if dlx == "dlx" => key.len() >= DLX_KEY_LENGTH,
        [own, ..] => own.starts_with("bunx-"),
        [] => false,
    };
    is_cache.then_some(modules)
}

/// Returns the surfaces on which an item names a path in the cache that holds the connector.
pub fn surfaces_in_cache(connector: &Connector, items: &mut Items) -> Vec<Surface> {
    let Some(cache) = connector.module().and_then(holding) else { return Vec::new() };
    let cache = cache.to_string_lossy();
    Surface::all().filter(|&surface| items.texts_mut(surface).iter().any(|text| text.contains(&*cache))).collect()
}

impl CachedPackage {
    /// Reads the cache that holds the module, if one does.
    pub fn of(
        module: &Path,
        connector_id: &str,
        env: &Env,
        view: &dyn View,
    ) -> Result<Option<CachedPackage>, Obstacle> {
        let Some(from) = holding(module) else { return Ok(None) };
        let to = command::folder(env, connector_id).join(MODULES);
        let mut copy = CachedPackage { from: from.to_owned(), to, files: Vec::new() };
        copy.read(view)?;
        Ok(Some(copy))
    }

    /// Returns where the copy of a path is.
    pub fn moved(&self, path: &Path) -> Option<PathBuf> {
        path.strip_prefix(&self.from).ok().map(|inside| self.to.join(inside))
    }

    /// Makes the paths in the items lead into the copy.
    pub fn relocate(&self, items: &mut Items) {
        items.relocate(&self.from, &self.to);
    }

    fn read(&mut self, view: &dyn View) -> Result<(), Obstacle> {
        let (mut pending, mut bytes) = (vec![self.from.clone()], 0);
        while let Some(path) = pending.pop() {
            let node = view.node(&path).map_err(|it| {
                if it.code == Code::TooLarge { Obstacle::CacheTooLarge } else { Obstacle::CacheUnreadable(it) }
            })?;
            let desired = match node {
                Node::Absent => return Err(Obstacle::CacheUnreadable(files::odd_name(&path))),
                Node::Folder => {
                    // These belong to the package manager, and to no package.
                    let is_kept = |name: &String| !matches!(name.as_str(), ".bin" | ".cache" | ".package-lock.json");
                    pending.extend(view.list(&path).into_iter().filter(is_kept).map(|name| path.join(name)));
                    continue;
                }
                Node::Link(_) if !view.exists(&path) => continue,
                Node::Link(_) => {
                    let target = view.real_path(&path);
                    Desired::Link { target: self.moved(&target).unwrap_or(target) }
                }
                Node::File(file) => {
                    bytes += file.bytes.len();
                    Desired::File { bytes: file.bytes, executable: file.mode & 0o111 != 0, private: false }
                }
            };
            self.files.extend(self.moved(&path).map(|to| (to, desired)));
            if self.files.len() > MAX_FILES || bytes > MAX_BYTES {
                return Err(Obstacle::CacheTooLarge);
            }
        }
        Ok(())
    }
}
