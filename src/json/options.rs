//! JavaScript callers spread one object of options into any call, so each call accepts them all and takes its own.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

use crate::code::Code;
use crate::destination::Scope;
use crate::engine::{ContextOptions, Targets, WriteOptions};
use crate::error::{Error, Result};
use crate::ops::add::{AddOptions, Namespace, UpdateOptions};
use crate::ops::bundle::BundleOptions;
use crate::ops::choices::Only;
use crate::ops::history::RevertOptions;
use crate::ops::install::InstallOptions;
use crate::ops::uninstall::UninstallOptions;
use crate::state::secrets::Secrets;
use crate::surface::Surface;

#[derive(Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Options {
    scope: Option<Scope>,
    project_dir: Option<PathBuf>,
    home_dir: Option<PathBuf>,
    #[ts(optional, type = "Record<string, string | undefined>")]
    env: Option<BTreeMap<String, Option<String>>>,
    targets: Option<Names>,
    dry_run: Option<bool>,
    force: Option<bool>,
    pub surfaces: Option<Vec<Surface>>,
    pub link: Option<bool>,
    /// The secrets are checked later, since serde would quote a value of the wrong type.
    #[ts(optional, type = "unknown")]
    secrets: Option<Value>,
    /// These are checked later too, since some are secrets.
    #[ts(optional, type = "unknown")]
    inputs: Option<Value>,
    only: Option<Names>,
    pub probe: Option<bool>,
    /// This is the history entry to revert, or the id to give a source.
    id: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    path: Option<String>,
    plugin: Option<String>,
    #[ts(optional, type = "string | false")]
    namespace: Option<Value>,
    best_effort: Option<bool>,
    trust: Option<bool>,
    locked: Option<bool>,
    pub everywhere: Option<bool>,
    pub out_dir: Option<PathBuf>,
    formats: Option<Vec<String>>,
}

#[derive(Clone, Deserialize, TS)]
#[serde(untagged, expecting = "expected a list of names, or \"all\"")]
enum Names {
    Listed(Vec<String>),
    Word(String),
}

impl Names {
    /// Returns `None` for all.
    fn listed(self, option: &str) -> Result<Option<Vec<String>>> {
        match self {
            Names::Listed(names) => Ok(Some(names)),
            Names::Word(word) if word == "all" => Ok(None),
            Names::Word(word) => Err(Error::call(
                Code::InvalidOption,
                format!("{option} must be \"all\" or a list, such as [{word:?}]."),
            )),
        }
    }
}

impl Options {
    pub fn context(&self, default_scope: Scope) -> Result<ContextOptions> {
        let targets = self.targets.clone().map(|names| names.listed("targets")).transpose()?;
        let targets = targets.map(|names| names.map_or(Targets::All, Targets::Named));
        let if_set = |(name, value): (String, Option<String>)| Some((name, value?));
        Ok(ContextOptions {
            scope: self.scope.unwrap_or(default_scope),
            project_dir: self.project_dir.clone(),
            home_dir: self.home_dir.clone(),
            env: self.env.clone().map(|vars| vars.into_iter().filter_map(if_set).collect()),
            targets,
        })
    }

    /// An empty value counts as none.
    pub fn secrets(&self) -> Result<Secrets> {
        let secrets = self.secrets.as_ref().map(Secrets::deserialize).transpose();
        let secrets = secrets
            .map_err(|_| Error::call(Code::InvalidOption, "secrets must be an object whose values are strings."))?;
        Ok(secrets.into_iter().flatten().filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn write(&self) -> Result<WriteOptions> {
        Ok(WriteOptions {
            dry_run: self.dry_run == Some(true),
            force: self.force == Some(true),
            secrets: self.secrets()?,
        })
    }

    pub fn uninstall(&self) -> Result<UninstallOptions> {
        Ok(UninstallOptions { write: self.write()?, surfaces: self.surfaces.clone() })
    }

    pub fn revert(&self) -> Result<RevertOptions> {
        Ok(RevertOptions { write: self.write()?, id: self.id.clone(), surfaces: self.surfaces.clone() })
    }

    pub fn add(&self) -> Result<AddOptions> {
        let namespace = |value: &Value| match value {
            Value::Bool(false) => Ok(Namespace::None),
            Value::String(name) if !name.is_empty() => Ok(Namespace::Named(name.clone())),
            _ => Err(Error::call(Code::InvalidOption, "namespace must be a name, or false.")),
        };
        Ok(AddOptions {
            install: self.install()?,
            reference: self.reference.clone(),
            path: self.path.clone(),
            plugin: self.plugin.clone(),
            id: self.id.clone(),
            namespace: self.namespace.as_ref().map(namespace).transpose()?,
            best_effort: self.best_effort,
            trust: self.trust == Some(true),
        })
    }

    pub fn bundle(&self) -> Result<BundleOptions> {
        let InstallOptions { write, inputs, .. } = self.install()?;
        Ok(BundleOptions { write, inputs, formats: self.formats.clone() })
    }

    pub fn update(&self) -> Result<UpdateOptions> {
        Ok(UpdateOptions {
            install: self.install()?,
            locked: self.locked == Some(true),
            trust: self.trust == Some(true),
        })
    }

    pub fn install(&self) -> Result<InstallOptions> {
        let inputs = self.inputs.as_ref().map(BTreeMap::deserialize).transpose();
        let inputs = inputs
            .map_err(|_| Error::call(Code::InvalidOption, "inputs must be an object whose values are strings."))?;
        let only = self.only.clone().map(|names| names.listed("only")).transpose()?;
        Ok(InstallOptions {
            write: self.write()?,
            surfaces: self.surfaces.clone(),
            link: self.link,
            inputs: inputs.unwrap_or_default(),
            only: only.map(|names| names.map_or(Only::All, Only::Items)),
            unattended: false,
        })
    }
}
