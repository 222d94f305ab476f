//! Reads the spelling of strings, numbers and names in JSON and JSON5.

use std::borrow::Cow;

use serde_json::{Number, Value};

/// Tells whether this is a number, `true`, `false` or `null`.
pub fn is_word(word: &[u8], json5: bool) -> bool {
    let unsigned = match word {
        b"true" | b"false" | b"null" => return true,
        [b'-', rest @ ..] => rest,
        [b'+', rest @ ..] if json5 => rest,
        _ => word,
    };
    match unsigned {
        b"Infinity" | b"NaN" => return json5,
        [b'0', b'x' | b'X', hex @ ..] => return json5 && !hex.is_empty() && hex.iter().all(u8::is_ascii_hexdigit),
        [b'0', b'0'..=b'9', ..] => return false,
        _ => {}
    }
    let (whole, rest) = digits(unsigned);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((whole, rest), digits);
    let exponent = match rest {
        [] => true,
        [b'e' | b'E', b'+' | b'-', rest @ ..] | [b'e' | b'E', rest @ ..] => matches!(digits(rest), (true, [])),
        _ => false,
    };
    exponent && if json5 { whole || fraction } else { whole && fraction }
}

/// Tells whether there are digits at the start, and what follows them.
fn digits(bytes: &[u8]) -> (bool, &[u8]) {
    let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0, &bytes[count..])
}

/// Returns the length of the escape that starts with this backslash, if it is valid.
pub fn escape_length(bytes: &[u8], json5: bool) -> Option<usize> {
    let hex = |length: usize| bytes.get(2..length)?.iter().all(u8::is_ascii_hexdigit).then_some(length);
    match &bytes[1..] {
        [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => Some(2),
        [b'u', ..] => hex(6),
        _ if !json5 => None,
        [b'x', ..] => hex(4),
        [b'\r', b'\n', ..] => Some(3),
        [] | [b'1'..=b'9', ..] | [b'0', b'0'..=b'9', ..] => None,
        _ => Some(2),
    }
}

/// Returns the length of the JSON5 key without quotes at the start of `text`.
pub fn identifier_length(text: &str) -> usize {
    let mut length = 0;
    while let Some(next) = text[length..].chars().next() {
        if next.is_alphabetic() || matches!(next, '$' | '_') || (length > 0 && next.is_numeric()) {
            length += next.len_utf8();
        } else if text[length..].starts_with("\\u") && escape_length(&text.as_bytes()[length..], false).is_some() {
            length += 6;
        } else {
            break;
        }
    }
    length
}

/// Returns the value of a scalar that the scanner accepted. A number that JSON cannot hold is given as its text.
pub fn scalar(source: &str) -> Value {
    match source {
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        "null" => Value::Null,
        _ if source.starts_with(['"', '\'']) => Value::String(unescape(&source[1..source.len() - 1]).into_owned()),
        _ => number(source).map_or_else(|| source.into(), Value::Number),
    }
}

fn number(source: &str) -> Option<Number> {
    let integer = match source.split_once(['x', 'X']) {
        Some((sign, hex)) => i128::from_str_radix(hex, 16).map(|it| if sign.starts_with('-') { -it } else { it }),
        None => source.parse(),
    };
    integer.ok().and_then(Number::from_i128).or_else(|| Number::from_f64(source.parse().ok()?))
}

/// Half a surrogate pair, which JavaScript hosts do write, becomes U+FFFD.
pub fn unescape(source: &str) -> Cow<'_, str> {
    if !source.contains('\\') {
        return Cow::Borrowed(source);
    }
    let mut units = Vec::with_capacity(source.len());
    let mut characters = source.chars().peekable();
    while let Some(mut character) = characters.next() {
        if character == '\\' {
            character = match characters.next().unwrap_or('\\') {
                'b' => '\u{8}',
                'f' => '\u{c}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\u{b}',
                '0' => '\0',
                kind @ ('u' | 'x') => {
                    let hex = characters.by_ref().take(if kind == 'u' { 4 } else { 2 });
                    units.push(hex.fold(0, |unit, digit| unit * 16 + digit.to_digit(16).unwrap_or(0) as u16));
                    continue;
                }
                '\r' => {
                    characters.next_if_eq(&'\n');
                    continue;
                }
                '\n' | '\u{2028}' | '\u{2029}' => continue,
                other => other,
            };
        }
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    Cow::Owned(String::from_utf16_lossy(&units))
}
