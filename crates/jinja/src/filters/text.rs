//! Jinja's filters that lay out or escape known text.

use crate::{Args, Error, Plugin, Result, Value, python};

pub(super) fn find(name: &str) -> Option<Plugin> {
    Some(match name {
        "center" => Plugin::known(|_, args| {
            let (text, width) = (python::str(args.input()), args.int_or(1, "width", 80)?);
            let width = python::width(width)?;
            let spare = width.saturating_sub(text.chars().count());
            // Python puts an odd space on the left only if the width is odd too.
            let left = spare / 2 + (spare & width & 1);
            Ok(format!("{}{text}{}", " ".repeat(left), " ".repeat(spare - left)).into())
        }),
        "e" | "escape" | "forceescape" => Plugin::known(|_, args| {
            let text = python::str(args.input());
            // Text that is marked as safe is not escaped again, and we do not keep that mark.
            if ["&amp;", "&lt;", "&gt;", "&#3"].iter().any(|entity| text.contains(entity)) {
                return Err(Error::undecided());
            }
            let entities =
                [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&#34;"), ('\'', "&#39;")];
            Ok(entities.iter().fold(text, |text, it| text.replace(it.0, it.1)).into())
        }),
        "truncate" => Plugin::known(|_, args| truncate(args)),
        "urlencode" => Plugin::known(|_, args| urlencode(args.input())),
        "wordwrap" => Plugin::known(|_, args| wordwrap(args)),
        _ => return None,
    })
}

fn truncate(args: &Args) -> Result<Value> {
    let text = args.input().as_text().ok_or_else(Error::undecided)?;
    let (length, end) =
        (python::width(args.int_or(1, "length", 255)?)?, args.text_or(3, "end", "...")?);
    let too_short = || Error::failed("the length is less than that of the ending");
    let kept = length.checked_sub(end.chars().count()).ok_or_else(too_short)?;
    if text.chars().count() <= length + python::width(args.int_or(4, "leeway", 5)?)? {
        return Ok(text.into());
    }
    let start: String = text.chars().take(kept).collect();
    let whole_words = start.rsplit_once(' ').map_or(start.as_str(), |it| it.0);
    Ok(format!("{}{end}", if args.flag(2, "killwords")? { &start } else { whole_words }).into())
}

fn urlencode(input: &Value) -> Result<Value> {
    let quote = |value: &Value, is_query: bool| {
        let spell = |byte: u8| match byte {
            b' ' if is_query => "+".into(),
            b'/' if !is_query => "/".into(),
            _ if byte.is_ascii_alphanumeric() || b"_.-~".contains(&byte) => char::from(byte).into(),
            _ => format!("%{byte:02X}"),
        };
        python::str(value).bytes().map(spell).collect::<String>()
    };
    let pairs: Vec<Vec<Value>> = match input {
        Value::Map(map) => map.iter().map(|it| vec![it.0.to_value(), it.1.clone()]).collect(),
        Value::List(pairs) => pairs.iter().map(Value::items).collect::<Result<_>>()?,
        _ => return Ok(quote(input, false).into()),
    };
    let fields = pairs.iter().map(|pair| match &pair[..] {
        [key, value] => Ok(format!("{}={}", quote(key, true), quote(value, true))),
        _ => Err(Error::failed("expected pairs of key and value")),
    });
    Ok(fields.collect::<Result<Vec<_>>>()?.join("&").into())
}

/// Wraps at spaces. Python's rules for hyphens and for words longer than a line are not followed.
fn wordwrap(args: &Args) -> Result<Value> {
    let (text, width) = (args.input().text()?, python::width(args.int_or(1, "width", 79)?)?);
    let breaks_on_hyphens = args.get(4, "break_on_hyphens").map_or(Ok(true), Value::is_truthy)?;
    let mut lines = Vec::new();
    for paragraph in text.split_terminator('\n') {
        let is_odd = |c: char| c != ' ' && (c.is_whitespace() || c.is_control());
        let is_long = |text: &str| text.chars().count() > width;
        if paragraph.contains(is_odd)
            || (is_long(paragraph) && breaks_on_hyphens && paragraph.contains('-'))
            || (is_long(paragraph) && (paragraph.starts_with(' ') || paragraph.contains("  ")))
            || paragraph.split(' ').any(is_long)
        {
            return Err(Error::undecided());
        }
        let mut line = String::new();
        for word in paragraph.split_inclusive(' ') {
            if line.chars().count() + word.trim_end().chars().count() > width {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
            }
            line.push_str(word);
        }
        lines.push(line.trim_end().to_owned());
    }
    let separator = args.text_or(3, "wrapstring", "\n")?;
    python::check_length(separator.len().saturating_mul(lines.len()))?;
    Ok(lines.join(separator).into())
}
