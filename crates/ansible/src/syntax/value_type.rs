//! The types to which Ansible converts the values of keywords, just before it uses them.

use flushline_jinja::{Value, python};

use super::{boolean, suggestion};

#[derive(Clone, Copy, Debug)]
pub(crate) enum ValueType {
    Boolean,
    Number,
    Percentage,
    Mapping,
    OneOf(&'static [&'static str]),
}

impl ValueType {
    /// Whether Ansible can convert the value. An unknown value is accepted.
    pub(crate) fn accepts(self, value: &Value) -> bool {
        let is_number = |text: &str| text.trim().replace('_', "").parse::<f64>().is_ok();
        match (self, value) {
            (_, Value::None) => true,
            (Self::Mapping, _) => value.as_text().is_none(),
            _ if !value.is_known() => true,
            (Self::Boolean, Value::Text(text)) => boolean(text).is_some(),
            (Self::Boolean, Value::Int(number)) => matches!(number, 0 | 1),
            (Self::Boolean, Value::Float(number)) => [0.0, 1.0].contains(number),
            (Self::Number, Value::Text(text)) => is_number(text),
            (Self::Percentage, Value::Text(text)) => is_number(&text.replace('%', "")),
            (Self::OneOf(words), Value::Text(text)) => text.is_empty() || words.contains(&&**text),
            _ => !matches!(value, Value::List(_) | Value::Map(_)),
        }
    }

    /// The error for a value that it does not accept.
    pub(crate) fn complaint(self, keyword: &str, value: &Value) -> String {
        let (expected, words) = match self {
            Self::Boolean => ("true or false".to_owned(), &["true", "false", "yes", "no"][..]),
            Self::Number => ("a number".to_owned(), &[][..]),
            Self::Percentage => ("a percentage".to_owned(), &[][..]),
            Self::Mapping => ("a mapping".to_owned(), &[][..]),
            Self::OneOf(words) => (format!("one of {}", words.join(", ")), words),
        };
        let hint = suggestion(&value.as_text().unwrap_or_default().to_lowercase(), &[words]);
        format!("'{keyword}' must be {expected}, not {}{hint}", python::excerpt(value, 60))
    }
}
