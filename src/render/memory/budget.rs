//! Warns of an instruction file that is past its host's budget. Hosts cut off the end, which is where our blocks are.

use std::collections::VecDeque;
use std::path::Path;

use crate::code::Code;
use crate::edit::block;
use crate::env::Env;
use crate::fs::view::View;
use crate::host::{Budget, Host};
use crate::render::{RenderInput, SurfaceRenderer};

/// Folders of these names hold what was built or fetched.
pub const NOT_SOURCE: [&str; 4] = ["node_modules", "target", "dist", "vendor"];

/// An install looks at no more names than this in search of nested files.
pub(super) const QUICK_NAMES: usize = 2_000;
const THOROUGH_NAMES: usize = 100_000;

/// This says how hard to look for nested files.
#[derive(Clone, Copy)]
pub enum Effort {
    /// This is for an install, which is to cost no more in a large project than in a small one.
    Quick,
    Thorough,
}

/// `blocks` are the ids and sources that the file is to hold.
pub fn check(out: &mut SurfaceRenderer, host: &Host, file: &Path, blocks: &[(&str, &str)]) {
    let RenderInput { env, view, .. } = out.input;
    let text = || {
        let text = view.text(file).unwrap_or_default();
        block::put(&text, blocks).unwrap_or(text)
    };
    for overrun in memory_overruns(host, file, text, Effort::Quick, env, view) {
        out.warn_at(Code::Budget, host, file, overrun.sentence(&out.show(file)));
    }
}

/// An overrun is a file that is longer than its host reads.
pub struct Overrun<'a> {
    host: &'a Host,
    size: usize,
    limit: usize,
    unit: &'static str,
    counts_nested: bool,
}

impl Overrun<'_> {
    pub fn sentence(&self, file: &str) -> String {
        let Overrun { host, size, limit, unit, counts_nested } = self;
        let with = if *counts_nested { " with those in its subfolders" } else { "" };
        format!(
            "{file} comes to {size} {unit}{with}, past {}'s budget of {limit}, so the end is cut off; shorten it.",
            host.name
        )
    }
}

/// Returns an overrun for each of the host's budgets that `text` is past.
pub fn memory_overruns<'a>(
    host: &'a Host,
    file: &Path,
    text: impl Fn() -> String,
    effort: Effort,
    env: &Env,
    view: &dyn View,
) -> Vec<Overrun<'a>> {
    let overrun = |budget: &Budget| {
        let (size, default, unit) = match budget.bytes {
            Some(limit) => (text().len(), limit, "bytes"),
            None => (text().chars().count(), budget.chars?, "characters"),
        };
        let limit = chosen_limit(host, budget, env, view).unwrap_or(default);
        let nested = match effort {
            _ if !budget.nested || size > limit => 0,
            // A short file is not what tips the sum over, and then the walk is not worth its time.
            Effort::Quick if size < limit / 8 => 0,
            Effort::Quick => nested_bytes(view, file, QUICK_NAMES),
            Effort::Thorough => nested_bytes(view, file, THOROUGH_NAMES),
        };
        (size + nested > limit).then_some(Overrun { host, size: size + nested, limit, unit, counts_nested: nested > 0 })
    };
    let budgets = host.memory.iter().flat_map(|row| &row.budgets);
    budgets.filter(|budget| budget.scope.is_none_or(|scope| scope == env.scope)).filter_map(overrun).collect()
}

fn chosen_limit(host: &Host, budget: &Budget, env: &Env, view: &dyn View) -> Option<usize> {
    let values = budget.setting.as_ref()?.read(host, env, view);
    values.into_iter().find_map(|(_, value)| value.ok()?.as_u64()?.try_into().ok())
}

/// Returns the most that files of the same name add on the way down to any one subfolder. It looks at `most_names` at
/// most.
pub(super) fn nested_bytes(view: &dyn View, file: &Path, most_names: usize) -> usize {
    let Some((root, name)) = file.parent().zip(file.file_name()) else { return 0 };
    let mut queue = VecDeque::from([(root.to_owned(), 0)]);
    let (mut most, mut left) = (0, most_names);
    while let Some((folder, above)) = queue.pop_front() {
        let mut names = view.list(&folder);
        let has_file = folder != root && names.iter().any(|entry| name == entry.as_str());
        let sum = above + has_file.then(|| view.text(&folder.join(name))).flatten().map_or(0, |text| text.len());
        most = most.max(sum);
        names.retain(|entry| !entry.contains('.') && !NOT_SOURCE.contains(&entry.as_str()));
        names.truncate(left);
        left -= names.len();
        let inside = names.iter().map(|entry| folder.join(entry)).filter(|path| view.link(path).is_none());
        queue.extend(inside.map(|path| (path, sum)));
    }
    most
}
