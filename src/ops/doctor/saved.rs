//! Values as they stand in the hosts' files now, whoever wrote them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use crate::edit::{self, Format};
use crate::memo::Memo;
use crate::ops::Survey;
use crate::plan::entries::item_id;
use crate::plan::slot::Slot;
use crate::view::View;

/// Parses each file once.
pub struct Documents<'a> {
    survey: &'a Survey<'a>,
    parsed: Memo<PathBuf, Option<Rc<Value>>>,
}

pub struct Saved {
    pub value: Value,
    /// Its place, if it is an element of an array.
    pub index: Option<usize>,
}

impl<'a> Documents<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Documents<'a> {
        Documents { survey, parsed: Memo::default() }
    }

    /// `None` for a file that is missing or does not parse.
    pub fn read(&self, path: &Path, format: Format) -> Option<Rc<Value>> {
        let parse = || edit::read(format, &self.survey.disk.text(path)?).ok().map(Rc::new);
        self.parsed.get(path, parse)
    }

    /// What is in a slot of a document that the ledger knows.
    pub fn find(&self, path: &Path, slot: &Slot) -> Option<Saved> {
        let root = self.read(path, self.survey.ledger.files.get(path)?.format.as_ref()?.known()?)?;
        match slot {
            Slot::Key { at } => Some(Saved { value: edit::value_at(&root, at)?.clone(), index: None }),
            Slot::Item { at, identity, id } => {
                let elements = edit::value_at(&root, at)?.as_array()?;
                let index = elements.iter().position(|element| item_id(element, identity).as_ref() == Some(id))?;
                Some(Saved { value: elements[index].clone(), index: Some(index) })
            }
            Slot::File | Slot::Link | Slot::Block { .. } => None,
        }
    }
}
