//! Reads JavaScript and its look-alikes as tokens, without what a formatter is free to choose: white space, the kind of
//! quote, semicolons, last commas, and parentheses around an arrow function's one parameter.

pub fn canonical(source: &str) -> String {
    let mut tokens: Vec<String> = Vec::new();
    let mut rest = source.trim_start();
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        rest = after.trim_start();
        match (token, tokens.as_slice()) {
            (";", _) => continue,
            (")" | "]" | "}", [.., comma]) if comma == "," => drop(tokens.pop()),
            ("=>", [.., open, _, close]) if open == "(" && close == ")" => {
                tokens.pop();
                tokens.remove(tokens.len() - 2);
            }
            _ => {}
        }
        tokens.push(spelling(token, rest.starts_with(':')));
    }
    tokens.join("\0")
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn token_length(source: &str) -> usize {
    let until = |end: &str| source[2..].find(end).map_or(source.len(), |at| at + 2 + end.len());
    let run = |belongs: fn(char) -> bool| source.find(|c| !belongs(c)).unwrap_or(source.len());
    match source.as_bytes() {
        [b'/', b'/', ..] => until("\n"),
        [b'/', b'*', ..] => until("*/"),
        [b'=', b'>', ..] => 2,
        [quote @ (b'"' | b'\'' | b'`'), ..] => string_length(source, *quote),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => run(|c| is_word(c) || c == '.'),
        _ => run(is_word).max(source.chars().next().map_or(0, char::len_utf8)),
    }
}

/// A quote with no partner, as in a regular expression, takes the rest of its line.
fn string_length(source: &str, quote: u8) -> usize {
    let mut bytes = source.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'\n' if quote != b'`' => return at,
            _ if byte == quote => return at + 1,
            _ => {}
        }
    }
    source.len()
}

fn spelling(token: &str, is_key: bool) -> String {
    let quoted = ['"', '\''].into_iter().find_map(|quote| token.strip_prefix(quote)?.strip_suffix(quote));
    match (quoted, token.as_bytes()) {
        (Some(name), _) if is_key && name.chars().all(is_word) => name.to_owned(),
        (Some(text), _) => format!("\"{}", text.replace("\\\"", "\"").replace("\\'", "'")),
        (_, [b'`', ..]) => template(token),
        (_, [b'/', b'/' | b'*', ..]) => token.split_whitespace().collect::<Vec<_>>().join(" "),
        (_, [b'0'..=b'9', ..] | [b'.', _, ..]) => number(token),
        _ => token.to_owned(),
    }
}

/// A formatter keeps a template's text, but not the code in its `${…}`.
fn template(token: &str) -> String {
    let tidy = |(index, part): (usize, &str)| match part.split_once('}').filter(|_| index > 0) {
        Some((code, text)) => format!("{}}}{text}", canonical(code)),
        None => part.to_owned(),
    };
    token.split("${").enumerate().map(tidy).collect::<Vec<_>>().join("${")
}

/// Writes `.50EM` as `0.5em`.
fn number(token: &str) -> String {
    let (digits, unit) = token.split_at(token.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(token.len()));
    let digits = if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
    let zero = if digits.is_empty() || digits.starts_with('.') { "0" } else { "" };
    format!("{zero}{digits}{}", unit.to_lowercase())
}
