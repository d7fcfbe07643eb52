use crate::Value;

const MAX_DEPTH: u32 = 100;

/// Python's `ast.literal_eval`. Returns `None` if the text is not a literal.
pub fn literal(text: &str) -> Option<Value> {
    LiteralParser { rest: text, depth: 0, takes_json_words: false }.whole()
}

/// The same, with `true`, `false` and `null` as literals too.
pub(crate) fn literal_with_json_words(text: &str) -> Option<Value> {
    LiteralParser { rest: text, depth: 0, takes_json_words: true }.whole()
}

/// What `int(text, base)` gives. With a base of 0, the prefix says which base is meant.
pub fn int(text: &str, base: u32) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = [("0b", 2), ("0o", 8), ("0x", 16)].into_iter().find_map(|(prefix, its_base)| {
        let digits = unsigned.strip_prefix(prefix).filter(|_| base == 0 || base == its_base)?;
        Some((digits.strip_prefix('_').unwrap_or(digits), its_base))
    });
    let (digits, base) = match prefixed {
        Some(found) => found,
        // Python 3 has no octal numbers of the form 0644.
        None if base == 0 && unsigned.starts_with('0') && unsigned.contains(|c| c != '0') => {
            return None;
        }
        None => (unsigned, if base == 0 { 10 } else { base }),
    };
    if digits.starts_with(['+', '-']) || digits.split('_').any(str::is_empty) {
        return None;
    }
    let magnitude = i64::from_str_radix(&digits.replace('_', ""), base).ok()?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

fn tuple_or_only(mut items: Vec<Value>, had_comma: bool) -> Option<Value> {
    if had_comma { Some(Value::tuple(items)) } else { items.pop() }
}

struct LiteralParser<'a> {
    rest: &'a str,
    depth: u32,
    takes_json_words: bool,
}

impl LiteralParser<'_> {
    fn whole(mut self) -> Option<Value> {
        let (items, had_comma) = self.items(None)?;
        tuple_or_only(items, had_comma)
    }

    fn skip_spaces_and_comments(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
        }
    }

    fn is_at_text(&mut self) -> bool {
        self.skip_spaces_and_comments();
        self.rest.strip_prefix('u').unwrap_or(self.rest).starts_with(['\'', '"'])
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.skip_spaces_and_comments();
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    /// Whether the closing bracket comes next or, if there is none, the end.
    fn closes(&mut self, bracket: Option<char>) -> bool {
        match bracket {
            Some(bracket) => self.eat(bracket),
            None => {
                self.skip_spaces_and_comments();
                self.rest.is_empty()
            }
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
        } else if self.is_at_text() {
            let mut text = String::new();
            while self.is_at_text() {
                text += &self.text()?;
            }
            text.into()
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
            if !self.eat(':') {
                return entries.is_empty().then(|| self.set(key.to_value()))?;
            }
            entries.push((key, self.value()?));
            if !self.eat(',') {
                return self.eat('}').then(|| Value::map(entries));
            }
        }
        Some(Value::map(entries))
    }

    /// The rest of a set, as a list in no known order.
    fn set(&mut self, first: Value) -> Option<Value> {
        let more = match self.eat(',') {
            true => self.items(Some('}'))?.0,
            false => self.eat('}').then(Vec::new)?,
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let items = std::iter::once(first).chain(more);
        Some(Value::list(items.filter(|item| seen.insert(super::equality_hash(item)))).unordered())
    }

    fn text(&mut self) -> Option<String> {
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
        Some(text)
    }

    fn word(&mut self) -> Option<Value> {
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-._".contains(c));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        let digits = word.strip_prefix(['+', '-']).unwrap_or(word);
        match (word, self.takes_json_words) {
            ("True", _) | ("true", true) => Some(true.into()),
            ("False", _) | ("false", true) => Some(false.into()),
            ("None", _) | ("null", true) => Some(Value::None),
            _ if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') => None,
            _ => int(word, 0).map(Value::Int).or_else(|| {
                word.contains(['.', 'e', 'E']).then(|| word.parse().ok().map(Value::Float))?
            }),
        }
    }
}
