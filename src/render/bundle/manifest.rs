//! Renders a plugin's manifest and its catalogue, and checks that the definition has what they need.

use serde_json::{Map, Value, json};

use super::plugin::{Parts, Plugin};
use super::{BundleInput, FormatError, package, settings};
use crate::claim::Rendered;
use crate::code::Code;
use crate::connector::Author;
use crate::fs::paths::join;
use crate::host::{ManifestField, PACKAGE_FILE, fill};
use crate::render::fields::set_field;
use crate::report::Change;
use crate::surface::Surface;

pub fn marketplace(id: &str) -> String {
    format!("{id}-marketplace")
}

pub fn check(plugin: &Plugin) -> Result<(), FormatError> {
    let (row, id) = (plugin.row, plugin.bundle.connector.id());
    let names = Vec::from_iter(plugin.formats().iter().map(|format| format.name())).join(" and ");
    if row.name_pattern.as_ref().is_some_and(|pattern| !pattern.is_match(id)) {
        let detail = format!(
            "The format {names} does not allow the `id` \"{id}\"; choose one that {}, or leave the format out.",
            row.name_rule
        );
        return Err(FormatError::of_field(detail));
    }
    super::require(names, &Vec::from_iter(row.needs.iter().map(|&it| (it.into(), field(plugin.bundle, it).is_some()))))
}

pub fn field(bundle: &BundleInput, field: ManifestField) -> Option<Value> {
    let (connector, about) = (bundle.connector, bundle.connector.metadata());
    let author = |Author { name, email, url }: &Author| {
        let url = url.as_ref().filter(|_| field == ManifestField::Author);
        let fields = [("name", Some(name)), ("email", email.as_ref()), ("url", url)];
        Map::from_iter(fields.into_iter().filter_map(|(key, text)| Some((key.to_owned(), json!(text?))))).into()
    };
    let text = match field {
        ManifestField::Author | ManifestField::AuthorWithoutUrl => return about.author.as_ref().map(author),
        ManifestField::Keywords => return (!about.keywords.is_empty()).then(|| json!(about.keywords)),
        ManifestField::DisplayName => connector.items().display_name.as_deref(),
        ManifestField::Version => connector.version(),
        ManifestField::Description => about.description.as_deref(),
        ManifestField::Homepage => about.homepage.as_deref(),
        ManifestField::Repository => bundle.repository.map(|it| it.url.as_str()),
        ManifestField::License => about.license.as_deref(),
    };
    text.map(Value::from)
}

/// Returns those of the fields that the definition has.
pub fn fields<'a>(bundle: &'a BundleInput, wanted: &'a [ManifestField]) -> impl Iterator<Item = (String, Value)> + 'a {
    wanted.iter().filter_map(|&it| Some((<&str>::from(it).to_owned(), field(bundle, it)?)))
}

pub fn add(plugin: &Plugin, parts: &Parts, rendered: &mut Rendered) -> Result<(), FormatError> {
    let (bundle, row, file) = (plugin.bundle, plugin.row, &plugin.format.manifests[0]);
    let (schema, own): (Map<_, _>, Map<_, _>) =
        row.manifest.clone().into_iter().partition(|(key, _)| key.starts_with('$'));
    let name = [("name".to_owned(), json!(bundle.connector.id()))];
    let mut manifest = Map::from_iter(schema.into_iter().chain(name).chain(fields(bundle, &row.fields)).chain(own));
    if let Some(form) = plugin.format.settings.filter(|_| !plugin.settings.is_empty()) {
        let (key, value) = settings::declaration(plugin.settings, form);
        manifest.insert(key.to_owned(), value);
    }
    for &surface in &parts.placed {
        let key = plugin.format.part(surface).and_then(|part| part.key.as_ref());
        match key.zip(plugin.place(surface)) {
            Some((key, place)) if row.module.is_some() => set_field(&mut manifest, key, json!([format!("./{place}")])),
            Some((key, place)) if row.paths.contains_key(&surface) => set_field(&mut manifest, key, place.into()),
            _ => {}
        }
    }
    if file == PACKAGE_FILE {
        return package::add(plugin, manifest, rendered);
    }
    manifest.extend(parts.inline.clone());
    let mut claim = plugin.claim("manifest", plugin.path(file), super::json_file(&manifest.into()));
    claim.subject.surface = parts.inline.keys().next().map(|_| Surface::Mcp);
    rendered.claims.push(claim);
    add_catalogue(plugin, rendered);
    Ok(())
}

fn add_catalogue(plugin: &Plugin, rendered: &mut Rendered) {
    let BundleInput { connector, repository, env, .. } = plugin.bundle;
    let Some((file, template)) =
        plugin.format.catalogue.as_ref().zip(plugin.row.catalogue.as_ref()).filter(|_| plugin.is_for_host)
    else {
        return;
    };
    let (id, about) = (connector.id(), connector.metadata());
    let owner = about.author.as_ref().map(|author| &author.name).or(repository.map(|it| &it.owner));
    if owner.is_none() && fill::pointer_to(template, "<owner>").is_some() {
        let detail = format!(
            "The format {} needs an `author` as the owner of its catalogue, so the id stands in; add one.",
            plugin.host.id
        );
        rendered.notes.push(Change::warn(Code::FormatField, plugin.subject("catalogue"), detail));
    }
    let values = [
        ("<id>", id.into()),
        ("<marketplace>", marketplace(id).into()),
        ("<owner>", owner.map_or(id, String::as_str).into()),
        ("<description>", about.description.as_deref().unwrap_or(connector.items().title()).into()),
        ("<folder>", plugin.folder().into()),
    ];
    rendered.claims.push(plugin.claim(
        "catalogue",
        join(&env.project, file),
        super::json_file(&fill::value(template, &values)),
    ));
}
