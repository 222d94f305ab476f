//! Describes the calls, their types, the codes and the surfaces, so that a script can generate files from them.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use strum::{EnumMessage, VariantArray};
use ts_rs::{Config, TS, TypeVisitor};

use super::{STORE, add_calls, operations};
use crate::code::{Code, CodeClass};
use crate::error::Result;
use crate::hook_event::HookEvent;
use crate::store;
use crate::surface::Surface;

/// Collects TypeScript declarations.
pub struct Types {
    config: Config,
    /// Maps each name to its declaration.
    declarations: BTreeMap<String, String>,
    /// Maps each call to the types of its request and its reply.
    calls: BTreeMap<&'static str, [String; 2]>,
}

impl Types {
    pub fn add_call<Q: TS + 'static, A: TS + 'static>(&mut self, name: &'static str, _: fn(Q) -> Result<A>) {
        self.visit::<Q>();
        self.visit::<A>();
        self.calls.insert(name, [Q::name(&self.config), A::name(&self.config)]);
    }
}

impl TypeVisitor for Types {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a type with a name of its own has a path.
        if T::output_path().is_some() {
            let declaration = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&self.config));
            let earlier = self.declarations.insert(T::ident(&self.config), declaration.clone());
            assert!(earlier.is_none_or(|earlier| earlier == declaration), "two types have one name: {declaration}");
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

/// Returns the description as JSON.
pub fn describe() -> Value {
    let config = Config::new().with_large_int("number");
    let mut types = Types { config, declarations: BTreeMap::new(), calls: BTreeMap::new() };
    add_calls(&mut types);
    types.visit::<crate::source::Fetching>();
    types.add_call(STORE, |request| operations::store(request, &|_| {}));
    store::call::visit_results(&mut types);
    types.visit::<Code>();
    let code = |code: &Code| json!({ "code": code, "class": code.class(), "meaning": code.get_documentation() });
    let class = |class: &CodeClass| json!({ "class": class, "meaning": class.get_documentation() });
    json!({
        "types": types.declarations,
        "calls": types.calls,
        "codes": Vec::from_iter(Code::VARIANTS.iter().map(code)),
        "classes": Vec::from_iter(CodeClass::VARIANTS.iter().map(class)),
        "events": Vec::from_iter(HookEvent::all()),
        "surfaces": Vec::from_iter(Surface::ALL.iter().map(|surface| surface.facts())),
    })
}
