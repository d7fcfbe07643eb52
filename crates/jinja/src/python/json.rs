use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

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
