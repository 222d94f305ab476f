//! Works out what the user has chosen: in this call, and for the rest in the last one.

use std::collections::BTreeSet;

use super::install::InstallOptions;
use super::prune;
use super::saved::Documents;
use crate::code::Code;
use crate::connector::choices::{Choices, Selector, check_selectors};
use crate::connector::inputs::{self, Input, InputValues};
use crate::connector::{Connector, Items};
use crate::engine::Snapshot;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::fs::view::{Node, View};
use crate::handlers::own_files;
use crate::host::{self, Host};
use crate::ids::HostId;
use crate::state::ledger::{Installed, OrUnknown};
use crate::state::secrets::{self, Secrets};
use crate::surface::Surface;

/// This says which of a connector's items to install.
#[derive(Clone, Debug)]
pub enum Only {
    /// All are installed, and an earlier choice is forgotten.
    All,
    /// Each of these selectors is a name, or has a kind in front: `skill:pdf`.
    Items(Vec<String>),
}

/// These are a connector's choices, with nothing left open but `unanswered`.
pub struct Decided {
    pub choices: Choices,
    /// The ledger is to remember this.
    pub installed: Installed,
    /// These are the call's secrets, and the values of secret inputs.
    pub secrets: Secrets,
    /// These inputs are asked, and have no answer. Some have a default, and some need no value.
    pub unanswered: Vec<Input>,
}

/// This is what the hosts' files say about a connector's secrets.
#[derive(Default)]
pub struct InstalledSecrets {
    /// These are the fields that hold one, as the renderer wrote them.
    templates: String,
    /// These values can be told from the text around them.
    values: Secrets,
    /// Others can read the file in which these hosts keep their servers.
    exposed_hosts: BTreeSet<HostId>,
}

/// Refuses inputs and selectors that the connector does not have.
pub fn check(connector: &Connector, options: &InstallOptions) -> Result<()> {
    inputs::check_given(connector.inputs(), &options.inputs)?;
    match &options.only {
        Some(Only::Items(items)) if items.is_empty() => {
            Err(Error::call(Code::InvalidOption, "only must name at least one item, or be \"all\"."))
        }
        Some(Only::Items(items)) => check_selectors(connector, &selectors(items)),
        _ => Ok(()),
    }
}

fn selectors(items: &[String]) -> Vec<Selector> {
    items.iter().map(|item| Selector::parse(item)).collect()
}

impl Decided {
    /// Decides from the call, and from what the snapshot shows of the last install.
    pub fn on(snapshot: &Snapshot, connector: &Connector, options: &InstallOptions, hosts: &[&Host]) -> Decided {
        let last = snapshot.ledger.connectors.get(&connector.owner()).cloned().unwrap_or_default();
        Decided::new(connector, options, hosts, last, InstalledSecrets::find(connector, hosts, snapshot), snapshot.env)
    }

    pub fn new(
        connector: &Connector,
        options: &InstallOptions,
        hosts: &[&Host],
        last: Installed,
        found: InstalledSecrets,
        env: &Env,
    ) -> Decided {
        let installed = remembered(connector, options, hosts, last, env);
        let choices = Choices {
            values: inputs::values(connector.inputs(), &installed.inputs),
            only: installed.only.as_deref().map(selectors),
            paths: own_files::paths_in_prose(env, connector.id()),
            ..Choices::default()
        };
        let asked = Vec::from_iter(connector.inputs().iter().filter(|input| input.when.holds(&choices.values)));
        let mut decided =
            Decided { choices, installed, secrets: options.write.secrets.clone(), unanswered: Vec::new() };
        for input in asked {
            let is_answered = match input.secret {
                true => decided.add_secret(input, options, &found, hosts, env) || !decided.has_servers(connector),
                false => decided.installed.inputs.contains_key(&input.name),
            };
            if !is_answered {
                decided.unanswered.push(input.clone());
            }
        }
        if !decided.choices.stored_secrets.is_empty() {
            decided.choices.exposed_hosts = found.exposed_hosts;
        }
        decided
    }

    /// Decides how a secret gets to its server. Returns false if the user has yet to give it.
    fn add_secret(
        &mut self,
        input: &Input,
        options: &InstallOptions,
        found: &InstalledSecrets,
        hosts: &[&Host],
        env: &Env,
    ) -> bool {
        let (name, given) = (input.secret_name(), options.inputs.get(&input.name));
        let is_all_exposed = !hosts.is_empty() && hosts.iter().all(|host| found.exposed_hosts.contains(&host.id));
        if input.env.is_some() && (!env.destination().holds_secrets || is_all_exposed) {
            self.choices.referenced_secrets.insert(input.name.clone());
            return true;
        }
        if given.is_some_and(String::is_empty) {
            return false;
        }
        let of_variable = input.env.as_ref().and_then(|variable| env.var(variable)).map(str::to_owned);
        let value = given.or(self.secrets.get(&name)).cloned().or(of_variable).or(found.values.get(&name).cloned());
        let is_known = value.is_some() || found.templates.contains(&format!("${{secret:{name}}}"));
        self.secrets.extend(value.map(|value| (name, value)));
        // Where no secret can be stored, an answer would not help. The planner says why the server is left out.
        if is_known || input.required {
            self.choices.stored_secrets.insert(input.name.clone());
        }
        is_known || !env.destination().holds_secrets
    }

    /// Tells whether the user's choices leave any place for a secret.
    fn has_servers(&self, connector: &Connector) -> bool {
        self.installed.chosen_surfaces().contains(&Surface::Mcp)
            && (self.choices.only.is_none() || self.items(connector).declares(Surface::Mcp))
    }

    pub fn items(&self, connector: &Connector) -> Items {
        connector.chosen(&self.choices)
    }

    /// Returns the variables to which hosts get a reference in place of a secret.
    pub fn referenced_variables<'a>(&self, connector: &'a Connector) -> Vec<&'a str> {
        let Choices { referenced_secrets, stored_secrets, exposed_hosts, .. } = &self.choices;
        let is_referenced = |input: &&Input| {
            referenced_secrets.contains(&input.name)
                || !exposed_hosts.is_empty() && stored_secrets.contains(&input.name)
        };
        connector.inputs().iter().filter(is_referenced).filter_map(|input| input.env.as_deref()).collect()
    }

    /// Returns the inputs to ask a person: those that are needed, and at a first install also the optional ones.
    pub fn questions(&self, options: &InstallOptions, is_first: bool) -> Vec<Input> {
        let is_due = |input: &&Input| input.is_needed() || is_first && !options.inputs.contains_key(&input.name);
        self.unanswered.iter().filter(is_due).cloned().collect()
    }

    /// Fails if a required input has no value.
    pub fn check_complete(&self, connector: &Connector) -> Result<()> {
        let line = |input: &Input| {
            let choices =
                if input.choices.is_empty() { String::new() } else { format!(" ({})", input.choices.join(", ")) };
            let variable = input.env.as_ref().map_or(String::new(), |name| format!(", or set {name}"));
            format!("\n  {}: {}{choices}\n    Pass --input {0}=<value>{variable}.", input.name, input.description)
        };
        let lines: String = self.unanswered.iter().filter(|input| input.is_needed()).map(line).collect();
        let message = format!("{} needs a value for each of these `inputs`:{lines}", connector.id());
        if lines.is_empty() { Ok(()) } else { Err(Error::call(Code::MissingInput, message)) }
    }
}

/// Returns what the ledger is to remember: this call's choices, laid over the last ones.
fn remembered(
    connector: &Connector,
    options: &InstallOptions,
    hosts: &[&Host],
    last: Installed,
    env: &Env,
) -> Installed {
    let has_permissions = connector.all_items().any(|items| items.declares(Surface::Permissions));
    let surfaces = match &options.surfaces {
        // A program that lists the surfaces of the first release means all of them.
        Some(chosen)
            if Surface::all().all(|it| chosen.contains(&it) || it == Surface::Permissions && !has_permissions) =>
        {
            None
        }
        Some(chosen) => Some(Surface::all().filter(|it| chosen.contains(it)).map(OrUnknown::Known).collect()),
        None => last.surfaces,
    };
    let only = match &options.only {
        Some(Only::All) => None,
        Some(Only::Items(items)) => Some(Vec::from_iter(BTreeSet::from_iter(items.iter().cloned()))),
        None => last.only,
    };
    // An empty value takes an answer back. So does a new version that no longer allows it.
    let answer = |input: &Input| {
        let value = options.inputs.get(&input.name).or(last.inputs.get(&input.name))?;
        (!input.secret && !value.is_empty() && input.objection(value).is_none())
            .then(|| (input.name.clone(), value.clone()))
    };
    let inputs: InputValues = connector.inputs().iter().filter_map(answer).collect();
    Installed {
        version: connector.version().map(str::to_owned),
        description: connector.metadata().description.clone(),
        namespace: connector.namespace().map(str::to_owned),
        // The recorded hosts may include some that only a newer release knows.
        hosts: &last.hosts | &host::ids_of(hosts),
        link: options.link.unwrap_or(last.link),
        module: connector.module().and_then(|module| prune::module_to_record(module, env)),
        surfaces,
        inputs,
        only,
        ..last
    }
}

impl InstalledSecrets {
    fn find(connector: &Connector, hosts: &[&Host], snapshot: &Snapshot) -> InstalledSecrets {
        let Snapshot { env, disk, ledger, .. } = snapshot;
        let mut found = InstalledSecrets::default();
        if !env.destination().holds_secrets || !connector.inputs().iter().any(|input| input.secret) {
            return found;
        }
        let (owner, documents) = (connector.owner(), Documents::new(snapshot));
        for (path, record) in ledger.slots_of(&owner).filter(|(_, record)| !record.secrets.is_empty()) {
            if let Some(entry) = documents.find(path, &record.slot) {
                found.templates.extend(record.secrets.values().map(|template| template.to_string()));
                found.values.extend(secrets::read_back(&entry.value, &record.secrets));
            }
        }
        let is_exposed = |host: &&&Host| {
            let file = host.places(Surface::Mcp).and_then(|places| host.file_to_edit(places.own(env.scope), env, disk));
            file.is_some_and(|file| matches!(disk.node(&disk.real_path(&file)), Ok(Node::File(it)) if !it.is_private()))
        };
        found.exposed_hosts = hosts.iter().filter(is_exposed).map(|host| host.id.clone()).collect();
        found
    }
}
