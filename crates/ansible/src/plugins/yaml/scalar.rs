//! How a YAML scalar is quoted and folded.

use flushline_jinja::python::{self, Pattern};
use flushline_jinja::{Error, Result, Value};
use flushline_source::words::among;

use super::output::Output;

const MAX_SIMPLE_KEY_BYTES: usize = 128;
const KEYWORDS: &str = "~ null Null NULL yes Yes YES no No NO true True TRUE false False FALSE \
    on On ON off Off OFF << = .nan .NaN .NAN";
/// The numbers and timestamps of YAML 1.1, as PyYAML reads them.
const NUMBER_OR_TIME: &str = concat!(
    r"^(?:[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*|\.(?:inf|Inf|INF)",
    r"|[0-9][0-9_]*(?:\.[0-9_]*(?:[eE][-+][0-9]+)?|(?::[0-5]?[0-9])+\.[0-9_]*))",
    r"|\.[0-9][0-9_]*(?:[eE][-+][0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2}",
    r"|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt]| +)[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]*)?",
    r"(?: *(?:Z|[-+][0-9]{1,2}(?::[0-9]{2})?))?)$",
);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Quoting {
    Single,
    Double,
    Literal,
}

pub(super) struct Scalar {
    text: String,
    /// Whether the value is text, and not a number or the like.
    is_text: bool,
    /// Whether it is text that would be read as something else without quotes.
    is_ambiguous: bool,
}

impl Scalar {
    pub(super) fn of(value: &Value) -> Result<Self> {
        let text = match value {
            Value::None => "null".into(),
            Value::Bool(flag) => flag.to_string(),
            Value::Float(number) if number.is_finite() => match python::str(value) {
                digits if digits.contains('.') => digits,
                digits => digits.replace('e', ".0e"),
            },
            Value::Int(_) | Value::Text(_) => python::str(value),
            Value::Date(_) if !python::str(value).contains('T') => python::str(value),
            _ => return Err(Error::undecided()),
        };
        // YAML 1.1 has these further line breaks.
        if text.contains(['\u{85}', '\u{2028}', '\u{2029}']) {
            return Err(Error::undecided());
        }
        let is_text = value.as_text().is_some();
        let may_be_number = text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:_ ".contains(c));
        let is_number = || {
            Ok::<_, Error>(!Pattern::new(NUMBER_OR_TIME, false, false)?.matches(&text)?.is_empty())
        };
        let is_keyword = text.is_empty() || (!text.contains(' ') && among(&text, KEYWORDS));
        let is_ambiguous = is_text && (is_keyword || (may_be_number && is_number()?));
        Ok(Self { text, is_text, is_ambiguous })
    }

    pub(super) fn is_simple_key(&self) -> bool {
        self.text.len() <= MAX_SIMPLE_KEY_BYTES && !self.text.contains(['\n', '\r'])
    }

    /// Whether all emitters write it alike as a key. They differ on empty and on long ones.
    pub(super) fn is_usual_key(&self) -> bool {
        (1..MAX_SIMPLE_KEY_BYTES - 8).contains(&self.text.len()) && !self.needs_double_quotes()
    }

    pub(super) fn needs_double_quotes(&self) -> bool {
        self.needs_escapes() || self.text.contains("\n ")
    }

    fn needs_escapes(&self) -> bool {
        !self.text.chars().all(is_printable) || self.text.contains(" \n")
    }

    /// A key is never folded.
    pub(super) fn write(&self, wanted: Option<Quoting>, is_key: bool, out: &mut Output) {
        let (text, is_in_flow) = (&self.text, out.flow_depth > 0);
        let can_be_literal = !(is_in_flow || is_key || text.is_empty() || text.ends_with(' '));
        let quoting = match wanted {
            _ if self.needs_escapes() => Some(Quoting::Double),
            None if self.can_be_plain(is_in_flow) => None,
            None | Some(Quoting::Single) if !text.contains("\n ") => Some(Quoting::Single),
            Some(Quoting::Literal) if can_be_literal => wanted,
            _ => Some(Quoting::Double),
        };
        if quoting.is_some() && !self.is_text {
            out.indicator("!", true);
        }
        let (outer, characters): (_, Vec<char>) = (out.open_scalar(), text.chars().collect());
        match quoting {
            Some(Quoting::Literal) => write_literal(text, out),
            _ => write_folded(&characters, quoting, !is_key, out),
        }
        out.close(outer, None);
    }

    fn can_be_plain(&self, is_in_flow: bool) -> bool {
        let text = &self.text;
        let starts_with_indicator = text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
            || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
            || matches!(&**text, "-" | "?");
        !(self.is_ambiguous
            || starts_with_indicator
            || text.ends_with([' ', ':'])
            || ["\n", ": ", " #"].iter().any(|mark| text.contains(mark))
            || (is_in_flow && text.contains([',', '?', ':', '[', ']', '{', '}'])))
    }
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

/// Writes a plain or quoted scalar. Past the width, a space becomes a line break.
fn write_folded(text: &[char], quoting: Option<Quoting>, may_fold: bool, out: &mut Output) {
    let is_double = quoting == Some(Quoting::Double);
    let quote = quoting.map_or("", |_| if is_double { "\"" } else { "'" });
    out.indicator(quote, true);
    for (index, &c) in text.iter().enumerate() {
        let (before, after) = (index.checked_sub(1).map(|at| text[at]), text.get(index + 1));
        let is_inner_space = c == ' ' && before.is_some_and(|it| it != ' ') && after.is_some();
        if !is_double && before == Some('\n') && c != '\n' {
            out.margin();
        }
        match c {
            _ if is_inner_space
                && may_fold
                && out.is_past_width()
                && (is_double || after != Some(&' ')) =>
            {
                out.margin();
                if after == Some(&' ') {
                    out.put('\\');
                }
            }
            _ if is_double => escaped(c).chars().for_each(|c| out.put(c)),
            // One line break would be read as a space, so the first of a run is doubled.
            '\n' if before != Some('\n') => out.indicator("\n\n", false),
            '\'' if quoting.is_some() => out.indicator("''", false),
            _ => out.put(c),
        }
    }
    if !is_double && text.last() == Some(&'\n') {
        out.margin();
    }
    out.indicator(quote, false);
}

fn escaped(c: char) -> String {
    let short = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\".chars().zip("0abtnvfre\"\\".chars());
    match (short.into_iter().find(|it| it.0 == c), u32::from(c)) {
        (Some((_, letter)), _) => format!("\\{letter}"),
        _ if is_printable(c) => c.into(),
        (_, code @ ..=0xFF) => format!("\\x{code:02X}"),
        (_, code @ ..=0xFFFF) => format!("\\u{code:04X}"),
        (_, code) => format!("\\U{code:08X}"),
    }
}

fn write_literal(text: &str, out: &mut Output) {
    let step = if text.starts_with([' ', '\n']) { out.step.to_string() } else { String::new() };
    out.is_open_ended = text == "\n" || text.ends_with("\n\n");
    let chomping = match text.ends_with('\n') {
        true if out.is_open_ended => "+",
        true => "",
        false => "-",
    };
    out.indicator(&format!("|{step}{chomping}"), true);
    out.start_block_scalar();
    for line in text.split_inclusive('\n') {
        if line != "\n" {
            out.margin();
        }
        line.chars().for_each(|c| out.put(c));
    }
}
