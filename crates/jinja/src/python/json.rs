use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{order, print, width};
use crate::{Error, Key, Result, Unknown, Value};

/// What `json.loads` gives.
pub fn from_json(text: &str) -> Result<Value> {
    match serde_json::from_str::<Json>(text) {
        Ok(Json(value)) if value.is_known() => Ok(value),
        Err(error) if !text.contains("NaN") && !text.contains("Infinity") => {
            Err(Error::failed(format!("invalid JSON: {error}")))
        }
        // Python reads those two words, and whole numbers of any size.
        _ => Err(Error::undecided()),
    }
}

/// What `json.dumps` gives for a known value.
pub fn to_json(value: &Value, indent: Option<i64>, sort_keys: bool) -> Result<String> {
    let mut writer =
        Writer { text: String::new(), indent: indent.map(width).transpose()?, sort_keys };
    writer.value(value, 0)?;
    Ok(writer.text)
}

struct Writer {
    text: String,
    indent: Option<usize>,
    sort_keys: bool,
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        match value {
            Value::None => self.text.push_str("null"),
            Value::Bool(flag) => self.text.push_str(&flag.to_string()),
            Value::Int(_) | Value::Float(_) => self.text.push_str(&print::repr(value)),
            Value::Text(text) => self.quoted(text),
            Value::Date(date) => self.quoted(&date.iso_format()),
            Value::List(list) => {
                self.members(['[', ']'], list.iter().map(|it| (None, it)).collect(), depth)?
            }
            Value::Map(map) => {
                let mut entries: Vec<_> =
                    map.iter().map(|(key, value)| (Some(key.to_value()), value)).collect();
                if self.sort_keys {
                    let keys: Vec<Value> = map.keys().map(Key::to_value).collect();
                    keys.windows(2).try_for_each(|pair| order(&pair[0], &pair[1]).map(drop))?;
                    entries.sort_by_key(|(key, _)| {
                        key.as_ref().map(|it| (it.int().ok(), print::str(it)))
                    });
                }
                self.members(['{', '}'], entries, depth)?;
            }
            other => return Err(other.mismatch("something that JSON can hold")),
        }
        Ok(())
    }

    fn members(
        &mut self,
        [open, close]: [char; 2],
        members: Vec<(Option<Value>, &Value)>,
        depth: usize,
    ) -> Result<()> {
        self.text.push(open);
        for (index, (key, value)) in members.iter().enumerate() {
            if index > 0 {
                self.text.push_str(if self.indent.is_some() { "," } else { ", " });
            }
            self.new_line(depth + 1)?;
            if let Some(key) = key {
                let spelled =
                    key.as_text().map_or_else(|| to_json(key, None, false), |it| Ok(it.into()))?;
                self.quoted(&spelled);
                self.text.push_str(": ");
            }
            self.value(value, depth + 1)?;
        }
        if !members.is_empty() {
            self.new_line(depth)?;
        }
        self.text.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) -> Result<()> {
        if let Some(indent) = self.indent {
            self.text.push('\n');
            self.text.push_str(&" ".repeat(indent * depth));
        }
        super::check_length(self.text.len())
    }

    fn quoted(&mut self, text: &str) {
        for c in serde_json::to_string(text).unwrap_or_default().chars() {
            if c.is_ascii() {
                self.text.push(c);
            } else {
                self.text.extend(
                    c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
                );
            }
        }
    }
}

/// Reads JSON straight into a value, which keeps the order of keys.
struct Json(Value);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Builder).map(Json)
    }
}

struct Builder;

fn too_large() -> Value {
    Unknown::named("(a large number)", ()).into()
}

impl<'de> Visitor<'de> for Builder {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> std::result::Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_bool<E>(self, flag: bool) -> std::result::Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> std::result::Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> std::result::Result<Value, E> {
        Ok(i64::try_from(number).map_or_else(|_| too_large(), Value::Int))
    }

    fn visit_f64<E>(self, number: f64) -> std::result::Result<Value, E> {
        Ok(if number.abs() < i64::MAX as f64 { number.into() } else { too_large() })
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> std::result::Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Json(item)) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::list(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> std::result::Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, Json(value))) = access.next_entry::<String, Json>()? {
            entries.push((Key::Text(key.into()), value));
        }
        Ok(Value::map(entries))
    }
}
