//! Warnings and errors: like ones are said once.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{BOLD, DIM, RED, Screen, YELLOW, count, grid};
use crate::report::{Action, Change};

/// These describe hosts, and come by the hundred. Any other code is about a file of the user's, and asks for a decision.
const ABOUT_HOSTS: [&str; 3] = ["unsupported", "lossy", "overlap"];
const MOST_SHOWN: usize = 10;
const MOST_HOSTS_NAMED: usize = 6;

impl Screen {
    pub fn notes(&self, changes: &[Change]) -> Vec<String> {
        let mut lines = Vec::new();
        for (action, label) in
            [(Action::Warn, self.paint(YELLOW, "warning")), (Action::Error, self.paint(RED, "error"))]
        {
            let (mut groups, mut details) = (Vec::<Vec<&Change>>::new(), HashSet::default());
            for note in changes.iter().filter(|change| change.action == action) {
                details.insert(&note.detail);
                let is_alike =
                    |other: &Change| (other.code, other.subject.surface) == (note.code, note.subject.surface);
                match groups.iter_mut().find(|group| is_alike(group[0])) {
                    Some(group) => group.push(note),
                    None => groups.push(vec![note]),
                }
            }
            lines.extend(groups.iter().flat_map(|group| self.group(&label, group, details.len() > MOST_SHOWN)));
        }
        lines
    }

    fn group(&self, label: &str, notes: &[&Change], is_one_of_many: bool) -> Vec<String> {
        let Change { code, subject, .. } = notes[0];
        let mut hosts = BTreeSet::new();
        hosts.extend(notes.iter().flat_map(|note| &note.subject.hosts).map(String::as_str));
        let about = [subject.surface.map(grid::name), (!hosts.is_empty()).then(|| self.some_of(Vec::from_iter(hosts)))];
        let about = Vec::from_iter(about.into_iter().flatten()).join(" on ");
        let mut lines =
            vec![format!("{label} {}{}{about}", self.paint(BOLD, code), if about.is_empty() { "" } else { ": " })];

        let mut seen = HashSet::default();
        let mut sentences: Vec<Cow<str>> = notes.iter().map(|note| self.sentence(note)).collect();
        sentences.retain(|sentence| seen.insert(sentence.clone()));
        let hidden =
            self.cut(&mut sentences, if is_one_of_many && ABOUT_HOSTS.contains(code) { 1 } else { MOST_SHOWN });
        lines.extend(sentences.iter().flat_map(|sentence| self.indented(sentence)));
        lines.extend(hidden.map(|hidden| self.rest(&format!("{} like it", count(hidden, "other")))));
        lines
    }

    fn sentence<'a>(&self, Change { path, detail, .. }: &'a Change) -> Cow<'a, str> {
        let is_unsaid = |path: &Cow<str>| !detail.contains(&**path) && !detail.contains(&self.shorten(path));
        let path = path.as_ref().map(|path| path.to_string_lossy()).filter(is_unsaid);
        path.map_or(detail.into(), |path| format!("{path}: {detail}").into())
    }

    /// "a, b, c and 4 more"
    fn some_of(&self, mut names: Vec<&str>) -> String {
        let hidden = self.cut(&mut names, MOST_HOSTS_NAMED);
        names.join(", ") + &hidden.map(|hidden| format!(" and {hidden} more")).unwrap_or_default()
    }

    /// Keeps the first `most`, and tells how many went. A single one takes no more room than saying that it is left out.
    pub(super) fn cut<T>(&self, items: &mut Vec<T>, most: usize) -> Option<usize> {
        (!self.verbose && items.len() > most + 1).then(|| items.drain(most..).count())
    }

    pub(super) fn rest(&self, what: &str) -> String {
        self.paint(DIM, &format!("  and {what} (--verbose lists them)"))
    }
}
