//! Puts a value into a shell command so that it stays one word of text, whatever quotes it stands in.

/// This says which quotes are open at some point of a command.
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Single,
    Double,
}

impl Quoting {
    /// Returns the quotes that are open after `start`, which is the first part of a command.
    pub fn after(start: &str) -> Quoting {
        // Quotes begin anew inside `$(…)`, so this holds the quoting around each open bracket.
        let (mut outer, mut now) = (Vec::new(), Quoting::None);
        let mut characters = start.chars().peekable();
        while let Some(character) = characters.next() {
            match (now, character) {
                (Quoting::Single, '\'') | (Quoting::Double, '"') => now = Quoting::None,
                (Quoting::Single, _) => {}
                (_, '\\') => drop(characters.next()),
                (Quoting::None, '\'') => now = Quoting::Single,
                (Quoting::None, '"') => now = Quoting::Double,
                (Quoting::None, '(') => outer.push(now),
                (Quoting::Double, '$') if characters.next_if_eq(&'(').is_some() => {
                    outer.push(std::mem::replace(&mut now, Quoting::None));
                }
                (Quoting::None, ')') => now = outer.pop().unwrap_or(now),
                _ => {}
            }
        }
        now
    }

    /// Returns the text that gives a variable's value here.
    pub fn variable(self, name: &str) -> String {
        match self {
            Quoting::None => format!("\"${{{name}}}\""),
            Quoting::Single => format!("'\"${{{name}}}\"'"),
            Quoting::Double => format!("${{{name}}}"),
        }
    }

    /// Returns the text that gives `value` here. It has no backquote, which would end a command in a prompt.
    pub fn literal(self, value: &str) -> String {
        if !value.is_empty() && value.chars().all(|it| it.is_alphanumeric() || "/._-:,+@".contains(it)) {
            return value.to_owned();
        }
        let inside = value.replace('\'', r"'\''").replace('`', r"'$'\140''").replace('$', "$''");
        match self {
            Quoting::None => format!("'{inside}'"),
            Quoting::Single => inside,
            Quoting::Double => format!("\"'{inside}'\""),
        }
    }
}
