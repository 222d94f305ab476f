//! Finds the hosts' skill folders, and claims the copies, links and stubs that go in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::choice::{Role, SkillHost, choose_folders};
use super::file::{Item, STUB, SkillContent};
use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::connector::{Command, ResourceFile, SKILL_FILE};
use crate::fs::paths::{PathMap, join, relative};
use crate::host::Host;
use crate::ids::HostId;
use crate::render::{RenderInput, SkillMode, SurfaceRenderer};
use crate::report::{Change, Subject};
use crate::surface::Surface;

/// This is the folder that is no one host's own, so any host that scans it may be served there.
const COMMON: &str = ".agents/skills";

/// Folders go by their number.
pub struct SkillFolders {
    folders: Vec<PathBuf>,
    /// Folders that link to each other are one.
    numbers: BTreeMap<PathBuf, usize>,
    /// This has the same numbers, under the paths that hosts name. Many of those lead to one folder.
    named: PathMap<usize>,
    common: usize,
    members: Vec<Member>,
    /// This is what earlier runs installed, by the item's name.
    kept: BTreeMap<String, Kept>,
    /// Most items have the same hosts, and so the same folders.
    choices: BTreeMap<(Vec<Role>, Vec<usize>), Vec<usize>>,
}

struct Member {
    host: &'static Host,
    is_target: bool,
    own: Vec<usize>,
    scans: Vec<usize>,
}

#[derive(Clone, Default)]
struct Kept {
    forms: BTreeMap<usize, SkillMode>,
    hosts: Vec<HostId>,
}

impl SkillFolders {
    pub fn new(out: &SurfaceRenderer) -> SkillFolders {
        let RenderInput { env, view, .. } = out.input;
        let mut folders = SkillFolders {
            folders: Vec::new(),
            numbers: BTreeMap::new(),
            named: PathMap::default(),
            common: 0,
            members: Vec::new(),
            kept: BTreeMap::new(),
            choices: BTreeMap::new(),
        };
        folders.common = folders.number(out, &join(env.root(), COMMON));
        for host in out.audience() {
            let Some(row) = &host.skills else { continue };
            let own =
                out.resolve(host, row.places.own(env.scope)).iter().map(|path| folders.number(out, path)).collect();
            let mut scans = Vec::new();
            for path in out.scanned(host, Surface::Skills) {
                let folder = folders.number(out, &path);
                scans.extend((!scans.contains(&folder)).then_some(folder));
            }
            let is_target = out.input.hosts.iter().any(|target| target.id == host.id);
            folders.members.push(Member { host, is_target, own, scans });
        }
        for (path, subject) in out.other_hosts_items() {
            let Some(name) = &subject.name else { continue };
            let (folder, form) = match path.parent() {
                Some(skill) if skill.ends_with(name) && path.ends_with(SKILL_FILE) => {
                    let is_stub = view.text(path).is_some_and(|text| text.contains(STUB));
                    (skill.parent(), if is_stub { SkillMode::Stubs } else { SkillMode::Copies })
                }
                folder if path.ends_with(name) && view.link(path).is_some() => (folder, SkillMode::Links),
                _ => continue,
            };
            let Some(folder) = folder.map(|folder| folders.number(out, folder)) else { continue };
            let kept = folders.kept.entry(name.clone()).or_default();
            kept.forms.insert(folder, form);
            kept.hosts.extend(subject.hosts.iter().cloned());
        }
        folders
    }

    fn number(&mut self, out: &SurfaceRenderer, folder: &Path) -> usize {
        if let Some(&number) = self.named.get(folder) {
            return number;
        }
        let number = *self.numbers.entry(out.input.view.real_path(folder)).or_insert_with(|| {
            self.folders.push(folder.to_owned());
            self.folders.len() - 1
        });
        self.named.insert(folder, number);
        number
    }

    /// `served` have the command as a file of their own.
    pub fn put_command(
        &mut self,
        out: &mut SurfaceRenderer,
        command: &Command,
        supported_hosts: &[&'static Host],
        served: &[&'static Host],
    ) {
        self.put(out, Item::Command(command), supported_hosts, served);
    }

    pub(super) fn put(
        &mut self,
        out: &mut SurfaceRenderer,
        item: Item,
        supported_hosts: &[&'static Host],
        served: &[&'static Host],
    ) {
        let kept = self.kept.get(item.name()).cloned().unwrap_or_default();
        let role = |member: &Member| {
            let is_among = |hosts: &[&Host]| hosts.iter().any(|host| host.id == member.host.id);
            if is_among(supported_hosts) {
                item.left_out(member.host).map_or(Role::Needs, |why| {
                    out.leave_out(member.host, item.name(), &why);
                    Role::Barred
                })
            } else if is_among(served) {
                Role::Served
            } else if member.is_target {
                Role::Barred
            } else if kept.hosts.contains(&member.host.id) && member.scans.iter().any(|at| kept.forms.contains_key(at))
            {
                Role::Needs
            } else {
                Role::Indifferent
            }
        };
        let roles: Vec<Role> = self.members.iter().map(role).collect();
        let chosen = self.choose(out.input.skills, &roles, &kept);
        let mut forms = self.forms(out.input.skills, &roles, &chosen, &kept);
        self.copy_where_links_fail(out, item.name(), &roles, &mut forms);
        self.note_overlaps(out, item.name(), &roles, &forms);
        self.claim(out, item, &roles, &forms);
    }

    fn choose(&mut self, mode: SkillMode, roles: &[Role], kept: &Kept) -> Vec<usize> {
        let SkillFolders { members, common, choices, .. } = self;
        let kept: Vec<usize> = kept.forms.keys().copied().collect();
        let search = |(roles, kept): &(Vec<Role>, Vec<usize>)| {
            let reader = |(member, role): (&Member, &Role)| {
                let mut scans = member.scans.clone();
                // Links should lead to the common folder, which outlives any one host.
                scans.sort_by_key(|folder| mode != SkillMode::Copies && folder != common);
                SkillHost { role: *role, scans, lists_once: member.lists_once(mode == SkillMode::Links) }
            };
            let readers: Vec<SkillHost> = members.iter().zip(roles).map(reader).collect();
            // A host that is not a target gets no folder.
            let needy = members.iter().zip(roles).filter(|(member, role)| member.is_target && **role == Role::Needs);
            let mut open: Vec<usize> =
                needy.flat_map(|(member, _)| member.own.iter().copied()).chain([*common]).collect();
            open.sort_unstable();
            open.dedup();
            choose_folders(&readers, &open, kept)
        };
        choices.entry((roles.to_vec(), kept)).or_insert_with_key(search).clone()
    }

    /// Returns what each chosen folder gets. The first copy is the one to which links and stubs lead.
    fn forms(&self, mode: SkillMode, roles: &[Role], chosen: &[usize], kept: &Kept) -> BTreeMap<usize, SkillMode> {
        let mut forms = kept.forms.clone();
        for &folder in chosen.iter().filter(|folder| !kept.forms.contains_key(folder)) {
            let has_copy = forms.values().any(|&form| form == SkillMode::Copies);
            let ignores_links = |member: &Member| member.host.skills.as_ref().is_some_and(|row| row.ignores_links);
            let needs_copy = mode == SkillMode::Links && self.readers(roles, folder).any(ignores_links);
            forms.insert(folder, if has_copy && !needs_copy { mode } else { SkillMode::Copies });
        }
        forms
    }

    /// A link needs its place to itself, and a real copy that is ours.
    fn copy_where_links_fail(
        &self,
        out: &mut SurfaceRenderer,
        name: &str,
        roles: &[Role],
        forms: &mut BTreeMap<usize, SkillMode>,
    ) {
        let RenderInput { prior, view, .. } = out.input;
        for (&folder, form) in forms.iter_mut().filter(|(_, form)| **form == SkillMode::Links) {
            let place = self.folders[folder].join(name);
            if !prior.unlinkable.contains(&view.real_path(&self.folders[folder]).join(name)) {
                continue;
            }
            *form = SkillMode::Copies;
            // Where the user's own skill is in the way, the plan says so.
            let skill = view.real_path(&place.join(SKILL_FILE));
            if (view.exists(&place) && !view.is_folder(&place)) || (view.exists(&skill) && !prior.has_created(&skill)) {
                continue;
            }
            let subject =
                Subject::new(self.readers(roles, folder).map(|member| &member.host.id), out.surface, Some(name));
            let detail = format!(
                "{} is not made a link, since it or the folder that it would lead to holds files that are not ours; move those away and install again.",
                out.show(&place)
            );
            out.notes.push(Change::warn(Code::Foreign, subject, detail).at(place));
        }
    }

    fn readers(&self, roles: &[Role], folder: usize) -> impl Iterator<Item = &Member> {
        let needy = self.members.iter().zip(roles).filter(|(_, role)| **role == Role::Needs);
        needy.map(|(member, _)| member).filter(move |member| member.scans.contains(&folder))
    }

    fn note_overlaps(&self, out: &mut SurfaceRenderer, name: &str, roles: &[Role], forms: &BTreeMap<usize, SkillMode>) {
        let all_linked = forms.values().filter(|&&form| form != SkillMode::Links).count() == 1;
        for (member, role) in self.members.iter().zip(roles) {
            let seen = member.scans.iter().filter(|folder| forms.contains_key(folder));
            let mut seen: Vec<PathBuf> = seen.map(|&folder| self.folders[folder].clone()).collect();
            match role {
                Role::Needs if seen.len() > 1 && !member.lists_once(all_linked) => {
                    out.overlaps.twice(member.host, name, &seen)
                }
                Role::Served if !seen.is_empty() => {
                    seen.extend(member.host.usual_path(out.surface, out.input.env, out.input.view));
                    out.overlaps.twice(member.host, name, &seen);
                }
                Role::Barred if !seen.is_empty() => out.overlaps.unmeant(member.host, name, &seen),
                _ => {}
            }
        }
    }

    fn claim(&self, out: &mut SurfaceRenderer, item: Item, roles: &[Role], forms: &BTreeMap<usize, SkillMode>) {
        let name = item.name();
        let Some(real) = forms.iter().find(|(_, form)| **form == SkillMode::Copies).map(|(folder, _)| *folder) else {
            return;
        };
        let real_folder = self.folders[real].join(name);
        let mut warned: Vec<&str> = Vec::new();
        // Most copies say the same, and so share one file.
        let mut last_file: Option<(SkillContent, Desired)> = None;
        for (&folder, &form) in forms {
            // The real copy is also for the hosts that come to it through a link or a stub.
            let leads_here = |(other, form): (&usize, &SkillMode)| {
                (*other == folder || (folder == real && *form != SkillMode::Copies)).then_some(*other)
            };
            let members: Vec<&Member> =
                forms.iter().filter_map(leads_here).flat_map(|at| self.readers(roles, at)).collect();
            let readers: Vec<&Host> = members.iter().map(|member| member.host).collect();
            let owners: Vec<&'static Host> =
                members.iter().filter(|member| member.is_target).map(|member| member.host).collect();
            if owners.is_empty() {
                continue;
            }
            let subject = Subject::new(owners.iter().map(|host| &host.id), out.surface, Some(name));
            let place = self.folders[folder].join(name);
            let requires = Some(real_folder.join(SKILL_FILE));
            match form {
                SkillMode::Copies => {
                    let resources = if let Item::Skill(skill) = item { Some(&skill.resources) } else { None };
                    let sidecars = item.sidecars(&readers);
                    let content = item.content(&readers);
                    let same = last_file.take().filter(|(last, _)| *last == content);
                    let file = same.map_or_else(|| Desired::text(item.text(&content)), |(_, file)| file);
                    last_file = Some((content, file.clone()));
                    out.claims.push(Claim::new(place.join(SKILL_FILE), file, subject.clone()));
                    let own = resources.into_iter().flatten().filter(|(path, _)| !sidecars.contains_key(*path));
                    claim_resources(out, &place, &subject, own.chain(&sidecars));
                    for host in owners {
                        if !warned.contains(&&*host.id) {
                            warned.push(&host.id);
                            out.lossy(host, name, &item.losses(host, &readers));
                        }
                    }
                }
                SkillMode::Links => {
                    let link = Desired::Link { target: real_folder.clone() };
                    out.claims.push(Claim { requires, ..Claim::new(place, link, subject) });
                }
                SkillMode::Stubs => {
                    let real_path = |folder: usize| out.input.view.real_path(&self.folders[folder]).join(name);
                    let stub = Desired::text(item.stub(&readers, &relative(&real_path(folder), &real_path(real))));
                    out.claims.push(Claim { requires, ..Claim::new(place.join(SKILL_FILE), stub, subject.clone()) });
                    claim_resources(out, &place, &subject, item.sidecars(&readers).iter());
                    let (shown, real) = (out.show(&place), out.show(&real_folder));
                    let detail = format!(
                        "No link can be made at {shown}, so its SKILL.md points to {real}; install without `link` for \
                         a full copy."
                    );
                    out.notes.push(Change::warn(Code::Stub, subject, detail).at(place.join(SKILL_FILE)));
                }
            }
        }
    }
}

impl Member {
    fn lists_once(&self, linked: bool) -> bool {
        self.host.skills.as_ref().is_some_and(|row| row.places.lists_once || (linked && row.lists_links_once))
    }
}

fn claim_resources<'a>(
    out: &mut SurfaceRenderer,
    skill: &Path,
    subject: &Subject,
    files: impl Iterator<Item = (&'a String, &'a ResourceFile)>,
) {
    out.claims.extend(files.map(|(path, ResourceFile { bytes, executable, private })| {
        let file = Desired::File { bytes: bytes.clone(), executable: *executable, private: *private };
        Claim { requires: Some(skill.join(SKILL_FILE)), ..Claim::new(join(skill, path), file, subject.clone()) }
    }));
}
