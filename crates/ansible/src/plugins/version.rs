//! The `version` test.

use std::cmp::Ordering;

use flushline_jinja::{Args, Error, Evaluator, Result, Value, python};

pub(super) fn test(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let (left, right) = (python::str(args.input()), python::str(args.required(1, "version")?));
    if !args.input().is_truthy()? || !args.required(1, "version")?.is_truthy()? {
        return Err(Error::failed("a version cannot be empty"));
    }
    if args.given(3, "strict").is_some() && args.given(4, "version_type").is_some() {
        return Err(Error::failed("'strict' and 'version_type' cannot both be given"));
    }
    let default_kind = if args.flag(3, "strict")? { "strict" } else { "loose" };
    let order = match args.text_or(4, "version_type", default_kind)? {
        "loose" => python::order(&loose(&left), &loose(&right))?,
        "semver" | "semantic" => semantic(&left)?.cmp(&semantic(&right)?),
        "strict" => strict(&left)?.cmp(&strict(&right)?),
        // `pep440` and `indirect_undefined` both came with ansible-core 2.14.
        "pep440" if evaluator.dialect.indirect_undefined => numeric(&left)?.cmp(&numeric(&right)?),
        other => return Err(Error::failed(format!("'{other}' is not a type of version"))),
    };
    let holds: fn(Ordering) -> bool = match args.text_or(2, "operator", "eq")? {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        other => return Err(Error::failed(format!("'{other}' is not a way to compare versions"))),
    };
    Ok(holds(order).into())
}

/// Splits a version as `LooseVersion` does. Comparing a number with a string is an error.
fn loose(version: &str) -> Value {
    let class = |c: &char| (c.is_ascii_digit(), c.is_ascii_lowercase(), *c == '.');
    let characters: Vec<char> = version.chars().collect();
    let runs = characters.chunk_by(|a, b| class(a) == class(b)).filter(|run| run[0] != '.');
    Value::list(runs.map(String::from_iter).map(|run| match run.parse() {
        Ok(number) => Value::Int(number),
        Err(_) => run.into(),
    }))
}

/// Two or three numbers. One with a pre-release such as `b1` is not compared here.
fn strict(version: &str) -> Result<Vec<u64>> {
    let numbers = version.split(['a', 'b']).next().unwrap_or(version);
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    if !matches!(numbers.split('.').count(), 2 | 3) || !numbers.split('.').all(is_number) {
        return Err(Error::failed(format!("'{version}' is not a strict version")));
    }
    numeric(version)
}

/// Strict and PEP 440 versions, as far as they are only numbers.
fn numeric(version: &str) -> Result<Vec<u64>> {
    let numbers = version.split('.').map(str::parse).collect::<std::result::Result<Vec<_>, _>>();
    let mut numbers = numbers.map_err(|_| Error::undecided())?;
    while numbers.pop_if(|last| *last == 0).is_some() {}
    Ok(numbers)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Semantic<'a> {
    core: Vec<u64>,
    is_release: bool,
    /// Numbers sort before words.
    pre_release: Vec<std::result::Result<u64, &'a str>>,
}

fn semantic(version: &str) -> Result<Semantic<'_>> {
    let version = version.split('+').next().unwrap_or(version);
    let (core, pre_release) = version.split_once('-').unwrap_or((version, ""));
    let core: Vec<u64> = core.split('.').map_while(|number| number.parse().ok()).collect();
    if core.len() != 3 {
        return Err(Error::failed(format!("'{version}' is not a semantic version")));
    }
    let labels = pre_release.split('.').map(|label| label.parse().map_err(|_| label));
    Ok(Semantic { core, is_release: pre_release.is_empty(), pre_release: labels.collect() })
}
