//! Puts together what the hosts have in a project, and decides which version of each item the definition takes.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use crate::claim::Claim;
use crate::code::Code;
use crate::connector::Permissions;
use crate::connector::choices::Selector;
use crate::engine::Snapshot;
use crate::fs::view::View;
use crate::fs::{hash, paths};
use crate::host::Host;
use crate::ids::HostId;
use crate::read::HostReader;
use crate::read::project::ProjectItem;
use crate::report::{Change, Subject};
use crate::surface::Surface;

pub struct Survey {
    pub hosts: Vec<&'static Host>,
    pub groups: Vec<Group>,
    pub permissions: Permissions,
    /// These hosts have hooks that stay their own.
    pub with_own_hooks: Vec<HostId>,
    pub instructions: Vec<PathBuf>,
    /// These are the warnings of the readers, each a file and a sentence.
    unread: BTreeSet<(Option<PathBuf>, String)>,
}

/// A group is all the copies of one item.
pub struct Group {
    pub copies: Vec<ItemCopy>,
}

/// A copy is one file or entry, which several hosts may read.
pub struct ItemCopy {
    pub item: ProjectItem,
    /// The first of these has it in a place of its own.
    pub hosts: Vec<HostId>,
    real_path: PathBuf,
}

#[derive(Serialize, TS)]
pub struct TakenItem {
    selector: String,
    paths: Vec<PathBuf>,
}

/// Two hosts have different items under one name. The definition takes the first.
#[derive(Serialize, TS)]
pub struct Disagreement {
    selector: String,
    versions: [ItemVersion; 2],
}

#[derive(Serialize, TS)]
struct ItemVersion {
    path: PathBuf,
    text: String,
}

impl Survey {
    pub fn of(hosts: Vec<&'static Host>, snapshot: &Snapshot) -> Survey {
        let (Snapshot { env, ledger, .. }, view) = (snapshot, &snapshot.view_to_render());
        // What a host has in its own place is read in its dialect. The richest dialect comes first.
        let mut in_order = hosts.clone();
        in_order.sort_by_key(|host| host.plugins.first().map_or(u32::MAX, |format| format.rank.into()));
        let mut survey = Survey {
            hosts,
            groups: Vec::new(),
            permissions: Permissions::default(),
            with_own_hooks: Vec::new(),
            instructions: Vec::new(),
            unread: BTreeSet::new(),
        };
        let mut found = Vec::new();
        for host in in_order {
            let set_up = HostReader::new(host, env, view, ledger).project_set_up();
            set_up.permissions.rules().for_each(|(decision, rule)| survey.permissions.add(decision, rule));
            survey.with_own_hooks.extend(set_up.keeps_hooks.then(|| host.id.clone()));
            survey.instructions.extend(set_up.instructions);
            survey.unread.extend(set_up.warnings.into_iter().map(|warning| (warning.path, warning.detail)));
            found.extend(set_up.items.into_iter().map(|item| (!is_own_place(host, &item, snapshot), host, item)));
        }
        survey.instructions.sort();
        survey.instructions.dedup();
        found.sort_by_key(|(is_borrowed, ..)| *is_borrowed);
        let paths = BTreeSet::from_iter(found.iter().map(|(.., item)| item.path.clone()));
        let instructions =
            String::from_iter(survey.instructions.iter().filter_map(|file| view.text(file))).replace('\r', "");
        for (_, host, mut item) in found {
            let real_path = view.real_path(&item.path);
            // A link to a whole folder leads to where the host's files really are.
            if view.link(&item.path).is_some() && !paths.contains(&real_path) {
                item.loss = Some("it is a link to a file that has other uses".to_owned());
            } else if item.fields["content"].as_str().is_some_and(|text| instructions.contains(text)) {
                item.loss = Some("an instruction file has the same text".to_owned());
            }
            survey.add(ItemCopy { item, hosts: vec![host.id.clone()], real_path });
        }
        survey
    }

    fn add(&mut self, copy: ItemCopy) {
        let is_same_item = |other: &ItemCopy| {
            other.item.surface == copy.item.surface && (other.item.name == copy.item.name || copy.is_same_rule(other))
        };
        let Some(group) = self.groups.iter_mut().find(|group| group.copies.iter().any(is_same_item)) else {
            return self.groups.push(Group { copies: vec![copy] });
        };
        match group.copies.iter_mut().find(|other| other.real_path == copy.real_path) {
            Some(same) => {
                for host in copy.hosts {
                    if !same.hosts.contains(&host) {
                        same.hosts.push(host);
                    }
                }
            }
            None => group.copies.push(copy),
        }
    }

    /// Leaves each copy that its own host would lose, or lose part of. Returns whether there was any.
    pub fn leave_lossy_copies(&mut self, notes: &[Change]) -> bool {
        let mut has_left = false;
        let copies = self.groups.iter_mut().flat_map(|group| &mut group.copies);
        for ItemCopy { item, hosts, .. } in copies.filter(|copy| copy.item.loss.is_none()) {
            let is_about = |note: &&Change| {
                let Subject { hosts: concerned, surface, name } = &note.subject;
                matches!(note.code, Code::Unsupported | Code::Lossy | Code::Unenforced)
                    && concerned.contains(&hosts[0])
                    && *surface == Some(item.surface)
                    && name.as_ref() == Some(&item.name)
            };
            item.loss = notes
                .iter()
                .find(is_about)
                .map(|note| format!("an install would change it: {}", note.detail.trim_end_matches('.')));
            has_left |= item.loss.is_some();
        }
        has_left
    }

    /// Returns claims that describe the content which the definition takes over.
    pub fn originals(&self) -> impl Iterator<Item = Claim> {
        self.groups.iter().flat_map(Group::taken).flat_map(|copy| {
            let subject = Subject::new(&copy.hosts, copy.item.surface, Some(&copy.item.name));
            copy.item.originals.iter().map(move |(path, desired)| Claim::new(path, desired.clone(), subject.clone()))
        })
    }

    pub fn taken(&self) -> Vec<TakenItem> {
        let taken = |group: &Group| {
            Some(TakenItem {
                selector: group.chosen()?.selector(),
                paths: group.taken().map(|copy| copy.item.path.clone()).collect(),
            })
        };
        self.groups.iter().filter_map(taken).collect()
    }

    pub fn disagreements(&self) -> Vec<Disagreement> {
        let pairs = self.groups.iter().filter_map(|group| Some((group.chosen()?, group.left())));
        let pairs = pairs
            .flat_map(|(chosen, left)| left.filter(|it| !it.agrees_with(chosen)).map(move |other| [chosen, other]));
        pairs.map(|pair| Disagreement { selector: pair[0].selector(), versions: pair.map(ItemCopy::version) }).collect()
    }

    /// Names all that stays as it is.
    pub fn notes(&self) -> Vec<Change> {
        let left = self.groups.iter().flat_map(|group| group.left().map(move |copy| (group.chosen(), copy)));
        let of_copy = |(chosen, copy): (Option<&ItemCopy>, &ItemCopy)| {
            let (code, why) = match (chosen.filter(|chosen| !copy.agrees_with(chosen)), &copy.item.loss) {
                (Some(chosen), _) => (
                    Code::Conflict,
                    format!("it differs from {}, which the definition takes", chosen.item.path.display()),
                ),
                (None, why) => (Code::NotRead, why.clone().unwrap_or_default()),
            };
            let detail = format!("Left {} as it is, and it stays yours: {why}.", copy.selector());
            Change::warn(code, Subject::new(&copy.hosts, copy.item.surface, Some(&copy.item.name)), detail)
                .at(&copy.item.path)
        };
        let of_file = |(path, detail): &(Option<PathBuf>, String)| Change {
            path: path.clone(),
            ..Change::warn(Code::NotRead, Subject::default(), detail)
        };
        left.map(of_copy).chain(self.unread.iter().map(of_file)).collect()
    }
}

impl Group {
    /// Returns the copy that the definition is made from.
    pub fn chosen(&self) -> Option<&ItemCopy> {
        self.copies.iter().find(|copy| copy.item.loss.is_none())
    }

    /// Returns the chosen copy and those that agree with it, which the install takes over.
    pub fn taken(&self) -> impl Iterator<Item = &ItemCopy> {
        self.copies.iter().filter(|copy| self.takes(copy))
    }

    /// Returns the copies that stay the team's own.
    fn left(&self) -> impl Iterator<Item = &ItemCopy> {
        self.copies.iter().filter(|copy| !self.takes(copy))
    }

    /// These hosts keep a version of their own, so they are not to get the definition's.
    pub fn hosts_with_their_own(&self) -> BTreeSet<&HostId> {
        let served = Vec::from_iter(self.taken().map(|copy| &copy.hosts[0]));
        self.left().flat_map(|copy| &copy.hosts).filter(|host| !served.contains(host)).collect()
    }

    fn takes(&self, copy: &ItemCopy) -> bool {
        copy.item.loss.is_none() && self.chosen().is_some_and(|chosen| copy.agrees_with(chosen))
    }
}

impl ItemCopy {
    fn agrees_with(&self, other: &ItemCopy) -> bool {
        self.item.fields == other.item.fields || self.is_same_rule(other)
    }

    /// Rules that say the same are one, whatever they are called.
    fn is_same_rule(&self, other: &ItemCopy) -> bool {
        let (ours, theirs) = (&self.item.fields, &other.item.fields);
        self.item.surface == Surface::Memory && ["content", "paths"].iter().all(|key| ours[key] == theirs[key])
    }

    fn selector(&self) -> String {
        if self.item.surface == Surface::Hooks {
            self.item.name.clone()
        } else {
            Selector::of(self.item.surface, &self.item.name).to_string()
        }
    }

    fn version(&self) -> ItemVersion {
        let text = match self.item.plain_files.split_first() {
            Some(((_, main), others)) => {
                let others = others.iter().map(|(name, file)| format!("{name} ({})\n", hash::hex(&*file.bytes, 7)));
                String::from_utf8_lossy(&main.bytes).into_owned() + &String::from_iter(others)
            }
            None => format!("{:#}", self.item.fields),
        };
        ItemVersion { path: self.item.path.clone(), text }
    }
}

fn is_own_place(host: &Host, item: &ProjectItem, Snapshot { env, disk, .. }: &Snapshot) -> bool {
    let places = host.places(item.surface).map(|row| row.at(env.scope));
    let rules = places.into_iter().flat_map(|at| [&at.paths, &at.rules]);
    rules.flat_map(|rules| host.resolve_all(rules, env, disk)).any(|place| paths::is_within(&place, &item.path))
}
