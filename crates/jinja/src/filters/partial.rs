//! Filters on text that keep its known parts around its holes.

use crate::eval::{parts_of, with_options};
use crate::{Args, Error, Evaluator, Masks, Part, Result, Value, methods, python};

/// Fails as undecided unless the input is known or is text with some known part, and all other
/// arguments are known.
pub fn require_text(evaluator: &Evaluator<'_>, args: &Args) -> Result<()> {
    let is_plain = |value: &&Value| value.is_known() && !value.holds_unordered();
    let has_parts = matches!(args.input(), Value::Unknown(it) if it.is_text() || it.hole.is_some());
    let all = args.all();
    all.iter().try_for_each(|value| value.require_defined().map(drop))?;
    evaluator.spend_on(&all)?;
    all.iter().skip(has_parts.into()).all(is_plain).then_some(()).ok_or_else(Error::undecided)
}

pub(super) fn trim(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    require_text(evaluator, args)?;
    if args.input().is_known() {
        return methods::text_method(&python::str(args.input()), "strip", args);
    }
    // The trimming stops at the first and the last known word. What is outside them is one hole.
    let parts = parts_of(args.input());
    let has_words = |part: &Part| matches!(part, Part::Text(text) if !text.trim().is_empty());
    let (Some(first), Some(last), 1) =
        (parts.iter().position(has_words), parts.iter().rposition(has_words), args.all().len())
    else {
        return Err(Error::undecided());
    };
    let values: Vec<Value> = parts.iter().map(Part::to_value).collect();
    let mut middle = values[first..=last].to_vec();
    let mut edge = |at: usize, outer: &[Value], is_start: bool| -> Result<Value> {
        let text = middle[at].text()?.to_owned();
        let words = if is_start { text.trim_start() } else { text.trim_end() };
        let blank = if is_start { &text[..text.len() - words.len()] } else { &text[words.len()..] };
        middle[at] = words.into();
        if outer.is_empty() {
            return Ok("".into());
        }
        let mut pieces = outer.to_vec();
        pieces.insert(if is_start { outer.len() } else { 0 }, blank.into());
        let name = if is_start { "lstrip" } else { "rstrip" };
        let edge = Args::new([evaluator.text_with_holes(&pieces)?]);
        Ok(crate::Unknown::applied(".", name, &edge).into())
    };
    let start = edge(0, &values[..first], true)?;
    let end = edge(last - first, &values[last + 1..], false)?;
    evaluator.text_with_holes(&[vec![start], middle, vec![end]].concat())
}

pub(super) fn replace(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    require_text(evaluator, args)?;
    let (old, new) = (python::str(args.required(1, "old")?), python::str(args.required(2, "new")?));
    let count = args.int_or(3, "count", -1)?;
    if args.input().is_known() {
        return methods::replace(&python::str(args.input()), &old, &new, count);
    }
    let parts = parts_of(args.input());
    // A match must not be able to lie across the edge of a hole.
    let cuts = || old.char_indices().skip(1).map(|(at, _)| old.split_at(at));
    let may_straddle = |pair: &[Part]| match pair {
        [Part::Text(text), _] => cuts().any(|it| text.ends_with(it.0) || it.0.ends_with(&**text)),
        [_, Part::Text(text)] => {
            cuts().any(|it| text.starts_with(it.1) || it.1.starts_with(&**text))
        }
        _ => cuts().next().is_some(),
    };
    evaluator.spend(parts.len().saturating_mul(old.len()) / 16)?;
    if count >= 0 || old.is_empty() || parts.windows(2).any(may_straddle) {
        return Err(Error::undecided());
    }
    let on = |input: Value| Args::new([input, old.as_str().into(), new.as_str().into()]);
    let pieces = parts.iter().map(|part| match part {
        Part::Text(text) => methods::replace(text, &old, &new, -1),
        Part::Unknown(hole) if hole.hole.is_some() => {
            let options = hole.options().unwrap_or_default().iter();
            let options =
                options.map(|it| Ok((it.0, evaluator.filter("replace", &on(it.1.clone()))?)));
            Ok(with_options(hole, options.collect::<Result<_>>()?))
        }
        Part::Unknown(_) => Ok(evaluator.filtered("replace", &on(part.to_value()))),
    });
    evaluator.text_with_holes(&pieces.collect::<Result<Vec<_>>>()?)
}

pub(super) fn indent(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    require_text(evaluator, args)?;
    let margin = match args.given(1, "width") {
        Some(Value::Text(text)) => text.to_string(),
        _ => " ".repeat(python::width(args.int_or(1, "width", 4)?)?),
    };
    if args.input().is_known() {
        args.input().text()?;
    }
    let start = if args.flag(2, "first")? { margin.as_str() } else { "" };
    let indenter = Indenter { evaluator, margin: &margin, blank: args.flag(3, "blank")? };
    evaluator.text_with_holes(&[start.into(), indenter.text(args.input(), &mut false)?])
}

struct Indenter<'a> {
    evaluator: &'a Evaluator<'a>,
    margin: &'a str,
    /// Whether empty lines get the margin too.
    blank: bool,
}

impl Indenter<'_> {
    /// `is_owed` says that a line has started which gets the margin unless it stays empty.
    fn text(&self, text: &Value, is_owed: &mut bool) -> Result<Value> {
        let mut pieces = Vec::new();
        for part in parts_of(text).iter() {
            match part {
                Part::Text(text) => pieces.push(self.known(text, is_owed)?.into()),
                Part::Unknown(hole) if hole.hole.is_some() => {
                    let (mut options, mut ends) = (Vec::new(), Vec::new());
                    for (guard, option) in hole.options().unwrap_or_default() {
                        let mut end = *is_owed;
                        options.push((*guard, self.text(option, &mut end)?));
                        ends.push(end);
                    }
                    ends.dedup();
                    [*is_owed] = ends.try_into().map_err(|_| Error::undecided())?;
                    pieces.push(with_options(hole, options));
                }
                // Any other hole is taken to start and end inside a line.
                Part::Unknown(_) => {
                    pieces.extend(std::mem::take(is_owed).then(|| self.margin.into()));
                    let args =
                        [part.to_value(), self.margin.into(), false.into(), self.blank.into()];
                    pieces.push(self.evaluator.filtered("indent", &Args::new(args)));
                }
            }
        }
        self.evaluator.text_with_holes(&pieces)
    }

    fn known(&self, text: &str, is_owed: &mut bool) -> Result<String> {
        let mut indented = String::with_capacity(text.len());
        for c in text.replace("\r\n", "\n").chars() {
            let is_break = python::is_line_break(c);
            if !is_break && *is_owed {
                indented.push_str(self.margin);
            }
            indented.push(if is_break { '\n' } else { c });
            if is_break && self.blank {
                indented.push_str(self.margin);
            }
            *is_owed = is_break && !self.blank;
            python::check_length(indented.len())?;
        }
        Ok(indented)
    }
}

/// `format % values`. A value that is not known becomes a hole, if all fields are a plain `%s`.
pub(crate) fn percent(evaluator: &Evaluator<'_>, format: &str, values: &Value) -> Result<Value> {
    if values.require_defined()?.holds_unordered() {
        return Err(Error::undecided());
    }
    if values.is_known() {
        return python::percent_format(format, values).map(Value::from);
    }
    // A lone unknown may be a tuple, which would fill several fields.
    let is_plain = format.replace("%%", "").split('%').skip(1).all(|it| it.starts_with('s'));
    if !is_plain || values.type_name() != "tuple" {
        return Err(Error::undecided());
    }
    let mut masks = Masks::default();
    let values = values.map_members(|value| match value.is_known() {
        true => Ok(value.clone()),
        false => {
            let text = evaluator.concatenate(std::slice::from_ref(value))?;
            Ok(masks.mask(text)?.to_string().into())
        }
    })?;
    masks.unmask(&python::percent_format(format, &values)?, evaluator)
}
