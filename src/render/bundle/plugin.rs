//! Renders one host's plugin, and finds it a place among the others.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::{
    BundleFormat, BundleInput, FormatError, Outcome, Setting, hooks, manifest, prompts, runtime, servers, warnings,
};
use crate::claim::{Claim, Desired, Rendered};
use crate::code::Code;
use crate::connector::Items;
use crate::connector::choices::{Choices, OwnPaths};
use crate::fs::paths::{self, join};
use crate::handlers::location::HandlerLocation;
use crate::handlers::plugin::{FILES, Tokens};
use crate::host::{BundleGuest, BundleRow, Host, MemoryForm, PluginFormat, fill};
use crate::render::renderer::SurfaceRenderer;
use crate::render::{RenderInput, SkillMode};
use crate::report::{Change, Subject};
use crate::surface::Surface;

/// This maps each place at the top of the tree that some host reads to the files there.
pub type TopPlaces = BTreeMap<PathBuf, BTreeMap<PathBuf, Desired>>;

pub struct Plugin<'a> {
    pub bundle: &'a BundleInput<'a>,
    pub settings: &'a [Setting],
    pub host: &'static Host,
    pub format: &'static PluginFormat,
    pub row: &'static BundleRow,
    pub tokens: Tokens,
    /// The host itself may not be among the formats, but only some of its guests.
    pub is_for_host: bool,
    /// These other formats read this plugin too, and are wanted.
    pub guests: Vec<&'static BundleGuest>,
    /// It has moved out of the usual places, where another host needs other files.
    pub is_apart: bool,
}

/// The surfaces put these into the plugin's manifest or module.
#[derive(Default)]
pub struct Parts {
    pub inline: Map<String, Value>,
    /// These surfaces have files.
    pub placed: Vec<Surface>,
    pub needs_runner: bool,
    /// The model has to be told what the tokens stand for.
    pub needs_legend: bool,
}

impl<'a> Plugin<'a> {
    /// Returns `None` if none of its formats is wanted.
    pub fn new(
        bundle: &'a BundleInput<'a>,
        settings: &'a [Setting],
        host: &'static Host,
        format: &'static PluginFormat,
        row: &'static BundleRow,
    ) -> Option<Plugin<'a>> {
        let is_wanted = |name: &'static str| bundle.formats.contains(&BundleFormat::Plugin(name));
        let guests = Vec::from_iter(row.guests.iter().filter(|guest| is_wanted(&guest.format)));
        let (is_for_host, tokens) = (is_wanted(&host.id), Tokens::new(bundle.connector.id()));
        (is_for_host || !guests.is_empty()).then_some(Plugin {
            bundle,
            settings,
            host,
            format,
            row,
            tokens,
            is_for_host,
            guests,
            is_apart: false,
        })
    }

    pub fn formats(&self) -> Vec<BundleFormat> {
        self.formats_with(None)
    }

    fn formats_with(&self, surface: Option<Surface>) -> Vec<BundleFormat> {
        let guests = self.guests.iter().filter(|guest| surface.is_none_or(|it| !guest.lacks.contains(&it)));
        let names = self.is_for_host.then_some(&*self.host.id).into_iter().chain(guests.map(|guest| &*guest.format));
        names.map(BundleFormat::Plugin).collect()
    }

    /// Returns its folder in the tree, which is empty for the top.
    pub fn folder(&self) -> &'static str {
        self.row.apart_folder.as_ref().filter(|_| self.is_apart).unwrap_or(&self.row.folder)
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        join(&join(&self.bundle.env.project, self.folder()), inside)
    }

    /// Returns where a surface's files go in the plugin.
    pub fn place(&self, surface: Surface) -> Option<&'static str> {
        if surface == Surface::Commands && self.row.commands_as_skills {
            return self.place(Surface::Skills);
        }
        let apart = self.row.apart_paths.get(&surface).filter(|_| self.is_apart);
        apart.or(self.row.paths.get(&surface)).map(String::as_str).or(self.usual_place(surface))
    }

    fn usual_place(&self, surface: Surface) -> Option<&'static str> {
        self.format.part(surface)?.paths.first().map(String::as_str)
    }

    /// Returns what the host puts before the names of the plugin's servers.
    pub fn server_prefix(&self) -> Option<String> {
        Some(fill::text(self.row.server_prefix.as_ref()?, &[("<id>", self.bundle.connector.id().into())]))
    }

    pub fn is_in_module(&self, surface: Surface) -> bool {
        self.row.module.as_ref().is_some_and(|module| module.holds.contains(&surface))
    }

    pub fn can_hold(&self, surface: Surface) -> bool {
        self.place(surface).is_some()
            || self.is_in_module(surface)
            || surface == Surface::Mcp && self.format.mcp.key.is_some()
            || surface == Surface::Memory && self.row.memory == MemoryForm::Hook
    }

    /// Tells whether the plugin gets the items of a surface.
    pub fn takes(&self, items: &Items, surface: Surface) -> bool {
        items.wants(&self.host.id, surface) && self.can_hold(surface) && !self.formats_with(Some(surface)).is_empty()
    }

    /// Returns the claim on a file that belongs to no surface.
    pub fn claim(&self, name: &str, path: PathBuf, desired: Desired) -> Claim {
        Claim::new(path, desired, self.subject(name))
    }

    pub fn subject(&self, name: &str) -> Subject {
        BundleFormat::subject(&self.formats(), None, Some(name))
    }

    /// Renders it, and moves it apart if a host would find another's files in its places.
    pub fn render_among(&mut self, at_top: &mut TopPlaces) -> Outcome {
        let (mut rendered, parts) = self.render()?;
        if !self.folder().is_empty() {
            return Ok(rendered);
        }
        let own = self.top_places(&rendered, &parts);
        let Some(shared) = own.keys().find(|place| at_top.get(*place).is_some_and(|files| *files != own[*place]))
        else {
            at_top.extend(own);
            return Ok(rendered);
        };
        self.is_apart = true;
        rendered = self.render()?.0;
        if let Some(folder) = &self.row.apart_folder {
            let detail = format!(
                "{} needs other files in {} than another host does, so its plugin is in {folder}, and users install it from a clone.",
                self.host.name,
                paths::from(&self.bundle.env.project, shared)
            );
            rendered.notes.push(Change::warn(Code::Lossy, self.subject("manifest"), detail));
        }
        Ok(rendered)
    }

    /// A host reads a surface's usual place unless its manifest names another.
    fn top_places(&self, rendered: &Rendered, parts: &Parts) -> TopPlaces {
        let read =
            |surface| if parts.placed.contains(&surface) { self.place(surface) } else { self.usual_place(surface) };
        let files_in = |place: PathBuf| {
            let claims = rendered.claims.iter().filter(|claim| paths::is_within(&place, &claim.path));
            let files = claims.map(|claim| (claim.path.clone(), claim.desired.clone())).collect();
            (place, files)
        };
        Surface::all().filter_map(read).map(|place| files_in(self.path(place))).collect()
    }

    fn render(&self) -> Result<(Rendered, Parts), FormatError> {
        let (mut items, mut parts, mut rendered) = (self.items(), Parts::default(), Rendered::default());
        let mut own_files = if items.uses_root { self.bundle.own_files.clone() } else { Default::default() };
        own_files
            .prepare_for(&mut items)
            .map_err(|problem| FormatError { code: problem.code, detail: problem.detail })?;
        warnings::of_surfaces(self, &items, &mut rendered);
        parts.needs_legend = prompts::needs_legend(self, &items);
        let has_hooks = hooks::add_context(self, &mut items, &parts, &mut rendered);

        let BundleInput { env, view, prior, .. } = *self.bundle;
        let input = RenderInput {
            items: &items,
            hosts: &[self.host],
            surfaces: Surface::ALL,
            skills: SkillMode::Copies,
            env,
            view,
            prior,
            location: &HandlerLocation::default(),
            secrets: &BTreeMap::new(),
        };
        let is_held =
            |&surface: &Surface| if surface == Surface::Hooks { has_hooks } else { self.takes(&items, surface) };
        for surface in Surface::all().filter(is_held) {
            self.render_surface(SurfaceRenderer::new(input, surface), &mut parts, &mut rendered);
        }
        warnings::of_inputs(self, &items, &mut rendered);
        runtime::add(self, &items, &own_files, &parts, &mut rendered);
        manifest::add(self, &parts, &mut rendered)?;
        Ok((rendered, parts))
    }

    fn render_surface(&self, mut out: SurfaceRenderer, parts: &mut Parts, rendered: &mut Rendered) {
        match out.surface {
            Surface::Mcp => servers::render(self, &mut out, parts),
            Surface::Commands => prompts::commands(self, &mut out, parts),
            Surface::Skills => prompts::skills(self, &mut out),
            Surface::Subagents => prompts::subagents(self, &mut out, parts),
            Surface::Hooks => hooks::render(self, &mut out, parts),
            Surface::Memory => prompts::memory(self, &mut out),
            Surface::Statusline | Surface::Actions | Surface::Permissions => {}
        }
        if !out.claims.is_empty() {
            parts.placed.push(out.surface);
        }
        let hosts = BundleFormat::subject(&self.formats_with(Some(out.surface)), None, None).hosts;
        let subjects =
            out.claims.iter_mut().map(|it| &mut it.subject).chain(out.notes.iter_mut().map(|it| &mut it.subject));
        subjects.for_each(|subject| subject.hosts = hosts.clone());
        rendered.claims.append(&mut out.claims);
        rendered.notes.append(&mut out.notes);
    }

    /// Returns the items, with the connector's folders and inputs spelled as this plugin has them.
    fn items(&self) -> Items {
        let (connector, row) = (self.bundle.connector, self.row);
        let chosen = |paths: OwnPaths, value: &dyn Fn(&Setting) -> String| {
            let open = self.settings.iter().filter(|it| !it.input.secret).map(|it| (it.input.name.clone(), value(it)));
            let values = open.chain(self.bundle.fixed.clone()).collect();
            connector.chosen(&Choices {
                values,
                paths,
                plugin_prefixes: Some(row.prefixed.clone()),
                ..Choices::default()
            })
        };
        let in_words = |it: &Setting| {
            it.input
                .default
                .clone()
                .unwrap_or_else(|| format!("[the value of the environment variable {}]", it.variable))
        };
        let mut items = chosen(OwnPaths { root: self.tokens.root.clone(), data: self.tokens.data.clone() }, &in_words);
        if let (true, Some(root), Some(data)) = (row.fills_prompts, &row.root_in_servers, &row.data_in_servers) {
            // The host fills nothing in what a hook says.
            let paths = OwnPaths { root: format!("{root}/{FILES}"), data: data.clone() };
            items = Items { memory: items.memory, ..chosen(paths, &Setting::in_user_config) };
        }
        prompts::follow_prefixes(self, &mut items);
        items
    }
}
