//! Applies what the user chose, once and before rendering: variants, `only`, the namespace and the values of inputs.
//!
//! What comes out is plain [`Items`], in which nothing is left to look up.

mod fill;
mod namespace;
mod selector;
mod shell;

use std::collections::BTreeSet;

pub use self::fill::{DATA, INPUT_START, OwnPaths, Placeholder, ROOT, variable_of};
pub use self::namespace::{installed_name, rename_in};
pub use self::selector::{Selector, check_selectors};
use super::audience::Listed;
use super::inputs::{Input, InputValues};
use super::{Connector, Items};
use crate::ids::HostId;
use crate::surface::Surface;

#[derive(Default)]
pub struct Choices {
    /// These are the values of the inputs that are no secrets.
    pub values: InputValues,
    /// These secret inputs are written as `${secret:NAME}`.
    pub stored_secrets: BTreeSet<String>,
    /// These are written as a reference to their variable.
    pub referenced_secrets: BTreeSet<String>,
    /// The files of these hosts cannot hold a secret, so there each becomes a reference if it has a variable.
    pub exposed_hosts: BTreeSet<HostId>,
    /// `None` stands for all items.
    pub only: Option<Vec<Selector>>,
    pub paths: OwnPaths,
    /// This is set only for a plugin, whose servers keep their placeholders. Its host names the items of these
    /// surfaces `<id>:<name>`.
    pub plugin_prefixes: Option<Vec<Surface>>,
}

impl Connector {
    /// Returns the items with all of the choices applied.
    pub(crate) fn chosen(&self, choices: &Choices) -> Items {
        let mut items = self.items.clone();
        for variant in self.variants.iter().filter(|variant| variant.when.holds(&choices.values)) {
            lay_over(&mut items, variant.items.clone());
        }
        self.name_and_select(&mut items, choices);
        if self.root.is_some() || !self.inputs.is_empty() {
            fill::apply(&mut items, self, choices);
        }
        items
    }

    fn name_and_select(&self, items: &mut Items, choices: &Choices) {
        let namespace = self.namespace();
        if let Some(written) = self.written_namespace.as_deref().or(namespace) {
            namespace::apply(items, written, namespace, choices.plugin_prefixes.as_deref().unwrap_or_default());
        }
        if let Some(only) = &choices.only {
            items.retain(|surface, name| only.iter().any(|selector| selector.fits(surface, name, namespace)));
        }
    }

    /// Returns the selected items of the definition and of each variant, with nothing filled in.
    pub(crate) fn for_any_answers(&self, choices: &Choices) -> Vec<Items> {
        let mut all = Vec::from_iter(self.all_items().cloned());
        all.iter_mut().for_each(|items| self.name_and_select(items, choices));
        all
    }

    /// Tells whether an input matters to more than servers and hooks.
    pub(crate) fn needs_for_prose(&self, input: &str) -> bool {
        let placeholder = Input::placeholder(input);
        self.variants.iter().any(|variant| variant.when.0.contains_key(input))
            || self
                .all_items()
                .any(|items| items.clone().prose_mut().iter().any(|(text, _)| text.contains(&placeholder)))
    }

    /// Tells whether a variant or another input depends on this one.
    pub(crate) fn is_condition(&self, input: &str) -> bool {
        let mut conditions = self.variants.iter().map(|it| &it.when).chain(self.inputs.iter().map(|it| &it.when));
        conditions.any(|when| when.0.contains_key(input))
    }

    /// Returns a copy in which `change` has been made to the items of the definition and of each variant.
    pub(crate) fn with_items(&self, mut change: impl FnMut(&mut Items)) -> Connector {
        let mut copy = self.clone();
        change(&mut copy.items);
        copy.variants.iter_mut().for_each(|variant| change(&mut variant.items));
        copy
    }

    /// Returns the items of the definition and of each variant.
    pub(crate) fn all_items(&self) -> impl Iterator<Item = &Items> {
        [&self.items].into_iter().chain(self.variants.iter().map(|variant| &variant.items))
    }
}

/// Lists grow, and an item replaces one of the same name.
fn lay_over(items: &mut Items, over: Items) {
    for (host, platform) in &mut items.platforms {
        platform.servers.retain(|name, _| !over.servers.contains_key(name));
        platform.servers.extend(over.platforms.get(host).into_iter().flat_map(|it| it.servers.clone()));
    }
    items.servers.extend(over.servers);
    merge(&mut items.commands, over.commands);
    merge(&mut items.skills, over.skills);
    merge(&mut items.subagents, over.subagents);
    merge(&mut items.memory, over.memory);
    over.permissions.rules().for_each(|(decision, rule)| items.permissions.add(decision, rule));
    for (event, hooks) in over.hooks {
        items.hooks.entry(event).or_default().extend(hooks);
    }
}

fn merge<T: Listed>(list: &mut Vec<T>, over: Vec<T>) {
    let replaced: BTreeSet<&String> = over.iter().map(Listed::name).collect();
    list.retain(|item| !replaced.contains(item.name()));
    list.extend(over);
}
