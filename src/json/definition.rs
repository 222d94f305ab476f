//! These are the calls behind `defineConnector`, `loadSkill` and the block functions.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::code::Code;
use crate::connector::{CheckedItem, Connector, Skill};
use crate::edit::block::text::{self, EditedText, ListedBlock};
use crate::error::{Error, Result};
use crate::fs::disk::Disk;
use crate::read::plain::skill;

/// This is a value whose shape the TypeScript side declares.
#[derive(Serialize, Deserialize, TS)]
pub struct Json(#[ts(type = "unknown")] pub Value);

pub fn validate(Json(definition): Json) -> Result<()> {
    Connector::from_json(&definition).map(drop)
}

pub fn load_skill(folder: PathBuf) -> Result<Json> {
    let skill =
        skill::load(&Disk::default(), &folder).map_err(|problem| Error::call(Code::InvalidSkill, problem.detail))?;
    Ok(Json(json!(skill)))
}

/// Returns the `SKILL.md` of a skill.
pub fn skill_file(Json(skill): Json) -> Result<String> {
    Ok(skill::text(&Skill::from_json(&skill)?))
}

#[derive(Deserialize, TS)]
pub struct UpsertBlock {
    text: String,
    block: NewBlock,
    options: UpsertOptions,
}

#[derive(Deserialize, TS)]
#[serde(expecting = "an object with `id` and `content`")]
struct NewBlock {
    id: String,
    content: String,
}

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct UpsertOptions {
    #[ts(optional)]
    force: Option<bool>,
}

pub fn upsert_block(UpsertBlock { text, block, options }: UpsertBlock) -> Result<EditedText> {
    text::upsert(&text, &block.id, &block.content, options.force == Some(true))
}

#[derive(Deserialize, TS)]
pub struct RemoveBlock {
    text: String,
    id: String,
}

pub fn remove_block(RemoveBlock { text, id }: RemoveBlock) -> Result<EditedText> {
    text::remove(&text, &id)
}

#[derive(Deserialize, TS)]
pub struct ListBlocks {
    text: String,
}

pub fn list_blocks(ListBlocks { text }: ListBlocks) -> Result<Vec<ListedBlock>> {
    Ok(text::list(&text)?.into_iter().map(ListedBlock::from).collect())
}
