//! The `sequence` lookup.

use flushline_jinja::{Args, Error, Evaluator, Result, Value, python};

use super::templating::Behaviour;
use crate::release::Release;
use crate::syntax::key_values;

const OPTIONS: [&str; 5] = ["start", "end", "count", "stride", "format"];

type Options = Vec<(String, String)>;

pub(super) fn run(args: &Args, release: Release, evaluator: &Evaluator<'_>) -> Result<Vec<Value>> {
    let mut keywords = Options::new();
    for name in OPTIONS.into_iter().filter(|_| Behaviour::SequenceTakesKeywords.is_in(release)) {
        match args.keyword(name) {
            Some(value) if !value.is_known() => return Err(Error::undecided()),
            value => keywords.extend(value.map(|it| (name.into(), python::str(it)))),
        }
    }
    if args.positional.is_empty()
        && !keywords.is_empty()
        && Behaviour::SequenceNeedsNoTerm.is_in(release)
    {
        return numbers(&keywords, evaluator);
    }
    let mut all = Vec::new();
    for term in &args.positional {
        let options = [keywords.clone(), options_in(term.text()?)?].concat();
        all.extend(numbers(&options, evaluator)?);
    }
    Ok(all)
}

/// Reads `key=value` pairs, or the short form `[start-]end[/stride][:format]`.
fn options_in(term: &str) -> Result<Options> {
    let (bounds, format) = split(term, ':');
    let (bounds, stride) = split(bounds, '/');
    let (start, end) = bounds.split_once('-').map_or((None, bounds), |(a, b)| (Some(a), b));
    let numbers = [("start", start), ("end", Some(end)), ("stride", stride)];
    if numbers.iter().filter_map(|it| it.1).all(|it| it.chars().all(|c| c.is_ascii_digit())) {
        let all = numbers.into_iter().chain([("format", format)]);
        return Ok(all.filter_map(|(name, text)| Some((name.into(), text?.into()))).collect());
    }
    let (pairs, stray) = key_values(term, false).ok_or_else(Error::undecided)?;
    match pairs.iter().find(|pair| !OPTIONS.contains(&pair.0.as_str())) {
        Some((name, _)) => Err(Error::failed(format!("a sequence has no option '{name}'"))),
        None if stray.is_empty() => Ok(pairs),
        None => Err(Error::undecided()),
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(head, tail)| (head, Some(tail)))
}

fn numbers(options: &Options, evaluator: &Evaluator<'_>) -> Result<Vec<Value>> {
    let option = |name: &str| options.iter().rfind(|it| it.0 == name).map(|it| it.1.as_str());
    let number = |name| {
        let parse = |text: &str| text.parse::<i32>().map(i64::from).map_err(|_| Error::undecided());
        option(name).map(parse).transpose()
    };
    let (start, stride) = (number("start")?.unwrap_or(1), number("stride")?.unwrap_or(1));
    let end = match (number("count")?, number("end")?) {
        (Some(0), None) => return Ok(Vec::new()),
        // Ansible subtracts one whichever way it counts.
        (Some(count), None) => start + count * stride - 1,
        (None, Some(end)) => end,
        _ => return Err(Error::failed("a sequence needs either a count or an end")),
    };
    if stride == 0 {
        return Ok(Vec::new());
    }
    if (end - start).signum() == -stride.signum() {
        return Err(Error::failed("the stride of a sequence must lead from its start to its end"));
    }
    let count = (end - start) / stride + 1;
    evaluator.spend(usize::try_from(count).unwrap_or(usize::MAX))?;
    let format = Value::from(option("format").unwrap_or("%d"));
    let spell = |index| {
        evaluator.filter("format", &Args::new([format.clone(), Value::Int(start + index * stride)]))
    };
    (0..count).map(spell).collect()
}
