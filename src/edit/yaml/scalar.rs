//! Works out what a scalar without quotes means, by the core schema of YAML 1.2: `no` and `on` are text.

use serde_json::{Number, Value};

pub const NULLS: [&str; 5] = ["", "~", "null", "Null", "NULL"];

/// What JSON cannot hold, such as `.inf`, is given as text.
pub fn resolve(plain: &str) -> Value {
    match plain {
        _ if NULLS.contains(&plain) => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ => number(plain).map_or_else(|| plain.into(), Value::Number),
    }
}

fn number(plain: &str) -> Option<Number> {
    let in_radix = |prefix, radix| u64::from_str_radix(plain.strip_prefix(prefix)?, radix).ok().map(Number::from);
    in_radix("0x", 16)
        .or_else(|| in_radix("0o", 8))
        .or_else(|| Number::from_i128(plain.parse().ok()?))
        .or_else(|| Number::from_f64(plain.parse().ok()?))
}
