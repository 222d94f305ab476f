//! Checks the limits on one connector.

use serde_json::Value;

use crate::surface::{ItemForm, Surface};

pub const MAX_FILES: usize = 10_000;
pub const MAX_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    files: usize,
    bytes: usize,
}

impl Size {
    pub fn of(definition: &Value) -> Size {
        let variants = definition["variants"].as_array().into_iter().flatten();
        let files_in = |content: &Value| -> usize {
            let lists =
                Surface::with_form(ItemForm::Text).filter_map(|surface| content[surface.facts().field].as_array());
            lists.flatten().map(files).sum()
        };
        Size { files: [definition].into_iter().chain(variants).map(files_in).sum(), bytes: bytes(definition) }
    }

    pub fn of_item(surface: Surface, item: &Value) -> Size {
        Size { files: if surface.facts().form == ItemForm::Text { files(item) } else { 0 }, bytes: bytes(item) }
    }

    pub fn check(self) -> Result<(), &'static str> {
        if self.files > MAX_FILES {
            Err("has more than 10,000 files, the limit for one connector")
        } else if self.bytes > MAX_BYTES {
            Err("has more than 256 MiB, the limit for one connector")
        } else {
            Ok(())
        }
    }
}

impl std::ops::Add for Size {
    type Output = Size;

    fn add(self, more: Size) -> Size {
        Size { files: self.files + more.files, bytes: self.bytes + more.bytes }
    }
}

fn files(item: &Value) -> usize {
    1 + item["resources"].as_object().map_or(0, |resources| resources.len())
}

fn bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(bytes).sum(),
        Value::Object(members) => match members.get("$bytes") {
            Some(Value::String(base64)) => base64.trim_end_matches('=').len() * 3 / 4,
            _ => members.values().map(bytes).sum(),
        },
        _ => 0,
    }
}
