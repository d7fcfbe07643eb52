//! Python's `json.dumps`, with a hole for each member that is not known.

use super::{order, print, width};
use crate::{Args, Error, Evaluator, Key, Masks, Result, Unknown, Value};

/// The options of `json.dumps`.
#[derive(Clone, Hash)]
pub struct JsonStyle {
    indent: Option<String>,
    /// After an item, and after a key.
    separators: [String; 2],
    sort_keys: bool,
    ensure_ascii: bool,
    /// Whether `<`, `>`, `&` and `'` are escaped, as Jinja's `tojson` does.
    is_for_html: bool,
}

impl JsonStyle {
    pub fn new(indent: Option<&Value>, sort_keys: bool) -> Result<Self> {
        let indent = match indent {
            None | Some(Value::None) => None,
            Some(Value::Text(text)) => Some(text.to_string()),
            Some(count) => Some(" ".repeat(width(count.int()?)?)),
        };
        let separators = [if indent.is_some() { "," } else { ", " }, ": "].map(String::from);
        Ok(Self { indent, separators, sort_keys, ensure_ascii: true, is_for_html: false })
    }

    #[must_use]
    pub fn separators(self, item: &str, key: &str) -> Self {
        Self { separators: [item, key].map(String::from), ..self }
    }

    #[must_use]
    pub fn ensure_ascii(self, ensure_ascii: bool) -> Self {
        Self { ensure_ascii, ..self }
    }

    pub(crate) fn for_html(self) -> Self {
        Self { is_for_html: true, ..self }
    }

    /// The value as JSON. It fails as undecided if nothing of the value is known.
    pub fn write(&self, value: &Value, evaluator: &Evaluator<'_>) -> Result<Value> {
        evaluator.spend_on(&[value])?;
        match is_hole(value.require_defined()?) {
            true => Err(Error::undecided()),
            false => self.write_at(value, 0, evaluator),
        }
    }

    fn write_at(&self, value: &Value, depth: usize, evaluator: &Evaluator<'_>) -> Result<Value> {
        let mut writer = Writer::new(self, Some(evaluator));
        writer.value(value, depth)?;
        writer.masks.unmask(&writer.text, evaluator)
    }

    /// The text as it stands between the quotes.
    fn escaped(&self, text: &str) -> String {
        let quoted = serde_json::to_string(text).unwrap_or_default();
        let mut escaped = String::with_capacity(quoted.len());
        for c in quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default().chars() {
            if (self.ensure_ascii && c > '~') || (self.is_for_html && "<>&'".contains(c)) {
                escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|it| format!("\\u{it:04x}")));
            } else {
                escaped.push(c);
            }
        }
        escaped
    }
}

/// What `json.dumps` gives for a known value.
pub fn to_json(value: &Value, indent: Option<i64>, sort_keys: bool) -> Result<String> {
    let style = JsonStyle::new(indent.map(Value::Int).as_ref(), sort_keys)?;
    let mut writer = Writer::new(&style, None);
    writer.value(value, 0)?;
    Ok(writer.text)
}

/// Whether not even the start of its JSON is known.
fn is_hole(value: &Value) -> bool {
    match value {
        Value::Unknown(unknown) => !unknown.is_text(),
        Value::Map(map) => map.rest.is_some(),
        _ => value.is_unordered() || matches!(value, Value::Proxy(_)),
    }
}

struct Writer<'a> {
    style: &'a JsonStyle,
    /// Without it, no holes are made.
    evaluator: Option<&'a Evaluator<'a>>,
    text: String,
    masks: Masks,
}

impl<'a> Writer<'a> {
    fn new(style: &'a JsonStyle, evaluator: Option<&'a Evaluator<'a>>) -> Self {
        Self { style, evaluator, text: String::new(), masks: Masks::default() }
    }

    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        let style = self.style;
        let hole = |value: Value, depth: Option<usize>| {
            let json = Unknown::applied(" | ", "to_json", &Args::new([value]));
            Value::from(json.depending_on((style, depth)))
        };
        match (value, self.evaluator) {
            (_, Some(_)) if is_hole(value) => {
                let depth = if style.indent.is_some() { depth } else { 0 };
                self.text.push(self.masks.mask(hole(value.clone(), Some(depth)))?);
            }
            (Value::Choice(_), Some(evaluator)) => {
                let texts = evaluator.each(value, |it| style.write_at(it, depth, evaluator))?;
                self.text.push(self.masks.mask(texts)?);
            }
            (Value::Unknown(unknown), Some(_)) => {
                self.text.push('"');
                for part in unknown.pattern().iter() {
                    match part.to_value() {
                        Value::Text(text) => self.text.push_str(&style.escaped(&text)),
                        other => self.text.push(self.masks.mask(hole(other, None))?),
                    }
                }
                self.text.push('"');
            }
            (Value::None, _) => self.text.push_str("null"),
            (Value::Bool(flag), _) => self.text.push_str(&flag.to_string()),
            (Value::Float(number), _) if !number.is_finite() => return Err(Error::undecided()),
            (Value::Int(_) | Value::Float(_), _) => self.text.push_str(&print::repr(value)),
            (Value::Text(text), _) => self.quoted(text),
            (Value::Date(date), _) => self.quoted(&date.iso_format()),
            (Value::List(list), _) => {
                self.members(['[', ']'], list.iter().map(|it| (None, it)).collect(), depth)?
            }
            (Value::Map(map), _) => {
                let mut entries: Vec<_> =
                    map.iter().map(|(key, value)| (Some(key.to_value()), value)).collect();
                if style.sort_keys {
                    let keys: Vec<Value> = map.keys().map(Key::to_value).collect();
                    keys.windows(2).try_for_each(|pair| order(&pair[0], &pair[1]).map(drop))?;
                    entries.sort_by_key(|(key, _)| {
                        key.as_ref().map(|it| (it.int().ok(), print::str(it)))
                    });
                }
                self.members(['{', '}'], entries, depth)?;
            }
            (other, _) => return Err(other.mismatch("something that JSON can hold")),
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
                self.text.push_str(&self.style.separators[0]);
            }
            self.new_line(depth + 1)?;
            if let Some(key) = key {
                let spelled =
                    key.as_text().map_or_else(|| to_json(key, None, false), |it| Ok(it.into()))?;
                self.quoted(&spelled);
                self.text.push_str(&self.style.separators[1]);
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
        if let Some(indent) = &self.style.indent {
            super::check_length(indent.len().saturating_mul(depth))?;
            self.text.push('\n');
            self.text.push_str(&indent.repeat(depth));
        }
        super::check_length(self.text.len())
    }

    fn quoted(&mut self, text: &str) {
        self.text.extend(["\"", &self.style.escaped(text), "\""]);
    }
}
