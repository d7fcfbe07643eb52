use crate::Value;
use crate::containers::Sequence;

/// What `str()` gives.
pub fn str(value: &Value) -> String {
    match value {
        Value::Text(text) => text.to_string(),
        Value::Undefined(_) => String::new(),
        Value::Date(date) => date.iso_format(),
        _ => repr(value),
    }
}

/// What `repr()` gives. An unknown reads as its label.
pub fn repr(value: &Value) -> String {
    let mut printer = Printer { text: String::new(), limit: usize::MAX };
    printer.value(value);
    printer.text
}

/// The start of [`repr`], with an ellipsis if there is more.
pub fn excerpt(value: &Value, characters: usize) -> String {
    let mut printer = Printer { text: String::with_capacity(64), limit: characters * 4 };
    printer.value(value);
    let excess =
        (printer.text.len() > characters).then(|| printer.text.char_indices().nth(characters));
    match excess.flatten() {
        Some((cut, _)) => format!("{}…", &printer.text[..cut]),
        None => printer.text,
    }
}

pub(super) fn float(number: f64) -> String {
    let debug = format!("{number:?}").to_lowercase();
    match debug.split_once('e') {
        Some((digits, exponent)) => match exponent.strip_prefix('-') {
            Some(negative) => format!("{digits}e-{negative:0>2}"),
            None => format!("{digits}e+{exponent:0>2}"),
        },
        None => debug,
    }
}

struct Printer {
    text: String,
    /// Printing stops soon after this many bytes.
    limit: usize,
}

impl Printer {
    fn value(&mut self, value: &Value) {
        match value {
            Value::Undefined(_) => self.text.push_str("undefined"),
            Value::None => self.text.push_str("None"),
            Value::Bool(flag) => self.text.push_str(if *flag { "True" } else { "False" }),
            Value::Int(number) => self.text.push_str(&number.to_string()),
            Value::Float(number) => self.text.push_str(&float(*number)),
            Value::Text(text) => self.quoted(text),
            Value::Template(template) => self.quoted(template.source()),
            Value::Date(date) => self.text.push_str(&date.repr()),
            Value::Range(range) => self.text.push_str(&range.repr()),
            Value::List(list) => match list.kind {
                Sequence::List | Sequence::Unordered => {
                    self.members("[", list.iter(), "]", Self::value);
                }
                Sequence::Tuple | Sequence::Group => {
                    let close = if list.len() == 1 { ",)" } else { ")" };
                    self.members("(", list.iter(), close, Self::value);
                }
                Sequence::Range(range) => self.text.push_str(&range.repr()),
                Sequence::View(name) => {
                    self.members(&format!("{name}(["), list.iter(), "])", Self::value);
                }
            },
            Value::Map(map) => match &map.rest {
                Some(rest) => self.text.push_str(rest.label()),
                None => self.members("{", map.iter(), "}", |this, (key, value)| {
                    this.value(&key.to_value());
                    this.text.push_str(": ");
                    this.value(value);
                }),
            },
            Value::Unknown(unknown) => self.text.push_str(unknown.label()),
            Value::Proxy(proxy) => {
                self.text.push_str(proxy.name);
                if let Some(key) = &proxy.key {
                    self.members("[", [key].into_iter(), "]", |this, key| this.quoted(key));
                }
            }
            Value::Choice(_) | Value::Cell(_) => self.text.push('…'),
            Value::Macro(_) | Value::Method(_) => self.text.push_str("<function>"),
        }
    }

    fn members<T>(
        &mut self,
        open: &str,
        members: impl Iterator<Item = T>,
        close: &str,
        print: impl Fn(&mut Self, T),
    ) {
        self.text.push_str(open);
        for (index, member) in members.enumerate() {
            if self.text.len() > self.limit {
                break;
            }
            self.text.push_str(if index == 0 { "" } else { ", " });
            print(self, member);
        }
        self.text.push_str(close);
    }

    fn quoted(&mut self, text: &str) {
        let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'\\' | b'\'');
        if text.len() <= self.limit && text.bytes().all(is_plain) {
            return self.text.extend(["'", text, "'"]);
        }
        let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
        self.text.push(quote);
        for c in text.chars().take(self.limit) {
            match c {
                '\n' => self.text.push_str("\\n"),
                '\r' => self.text.push_str("\\r"),
                '\t' => self.text.push_str("\\t"),
                _ if c == '\\' || c == quote => self.text.extend(['\\', c]),
                _ if c.is_control() => self.text.push_str(&format!("\\x{:02x}", u32::from(c))),
                _ => self.text.push(c),
            }
        }
        self.text.push(quote);
    }
}
