use crate::Value;

const MAX_DEPTH: u32 = 100;

/// What `ast.literal_eval` gives, or nothing if the text is no Python literal.
pub fn literal(text: &str) -> Option<Value> {
    let mut reader = Reader { rest: text, depth: 0 };
    let (items, had_comma) = reader.items(None)?;
    tuple_or_only(items, had_comma)
}

fn tuple_or_only(mut items: Vec<Value>, had_comma: bool) -> Option<Value> {
    if had_comma { Some(Value::tuple(items)) } else { items.pop() }
}

struct Reader<'a> {
    rest: &'a str,
    depth: u32,
}

impl Reader<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    /// Whether the closing bracket comes next or, if there is none, the end or a comment.
    fn closes(&mut self, bracket: Option<char>) -> bool {
        match bracket {
            Some(bracket) => self.eat(bracket),
            None => self.rest.trim().is_empty() || self.eat('#'),
        }
    }

    fn items(&mut self, bracket: Option<char>) -> Option<(Vec<Value>, bool)> {
        let (mut items, mut had_comma) = (Vec::new(), false);
        while !self.closes(bracket) {
            items.push(self.value()?);
            if !self.eat(',') {
                return self.closes(bracket).then_some((items, had_comma));
            }
            had_comma = true;
        }
        Some((items, had_comma))
    }

    fn value(&mut self) -> Option<Value> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth < MAX_DEPTH)?;
        let value = if self.eat('[') {
            Value::list(self.items(Some(']'))?.0)
        } else if self.eat('(') {
            let (items, had_comma) = self.items(Some(')'))?;
            let is_tuple = had_comma || items.is_empty();
            tuple_or_only(items, is_tuple)?
        } else if self.eat('{') {
            self.mapping()?
        } else if self.rest.trim_start_matches('u').starts_with(['\'', '"']) {
            self.text()?
        } else {
            self.word()?
        };
        self.depth -= 1;
        Some(value)
    }

    fn mapping(&mut self) -> Option<Value> {
        let mut entries = Vec::new();
        while !self.eat('}') {
            let key = self.value()?.to_key().ok()?;
            entries.push((key, self.eat(':').then(|| self.value())??));
            if !self.eat(',') {
                return self.eat('}').then(|| Value::map(entries));
            }
        }
        Some(Value::map(entries))
    }

    fn text(&mut self) -> Option<Value> {
        let mut characters = self.rest.trim_start_matches('u').chars();
        let quote = characters.next()?;
        let mut text = String::new();
        loop {
            match characters.next().filter(|c| *c != '\n')? {
                c if c == quote => break,
                '\\' => match characters.next()? {
                    'n' => text.push('\n'),
                    'r' => text.push('\r'),
                    't' => text.push('\t'),
                    c @ ('\\' | '\'' | '"') => text.push(c),
                    c @ ('x' | 'u') => {
                        let digits: String =
                            characters.by_ref().take(if c == 'x' { 2 } else { 4 }).collect();
                        text.push(char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?);
                    }
                    c => text.extend(['\\', c]),
                },
                c => text.push(c),
            }
        }
        self.rest = characters.as_str();
        Some(text.into())
    }

    fn word(&mut self) -> Option<Value> {
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-._".contains(c));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        let digits = word.strip_prefix(['+', '-']).unwrap_or(word);
        let in_base = |digits: &str, base| {
            i64::from_str_radix(&digits.replace('_', ""), base).ok().map(Value::Int)
        };
        match (word, word.get(..2)) {
            ("True", _) => Some(true.into()),
            ("False", _) => Some(false.into()),
            ("None", _) => Some(Value::None),
            (_, Some("0x")) => in_base(&word[2..], 16),
            (_, Some("0o")) => in_base(&word[2..], 8),
            _ if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') => None,
            _ if digits.contains(['.', 'e', 'E']) => word.parse().ok().map(Value::Float),
            // Python 3 has no octal numbers of the form 0644.
            _ if digits.starts_with('0') && digits.contains(|c| c != '0') => None,
            _ => in_base(word, 10),
        }
    }
}
