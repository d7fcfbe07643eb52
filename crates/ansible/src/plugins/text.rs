//! Ansible's filters that quote, comment or hash text.

use flushline_jinja::{Args, Error, Evaluator, Masks, Plugin, Result, Value, python, require_text};
use sha2::{Digest, Sha256};

pub(super) fn filter(name: &str) -> Option<Plugin> {
    Some(match name {
        "quote" => Plugin::partial(quote).ignoring_order(),
        "comment" => Plugin::partial(comment).ignoring_order(),
        "hash" => Plugin::known(|_, args| hash(args.input(), args.text_or(1, "hashtype", "sha1")?)),
        "sha1" | "checksum" => Plugin::known(|_, args| hash(args.input(), "sha1")),
        "md5" => Plugin::known(|_, args| hash(args.input(), "md5")),
        _ => return None,
    })
}

fn quote(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    require_text(evaluator, args)?;
    let escaped =
        |hole| evaluator.filtered("replace", &Args::new([hole, "'".into(), "'\"'\"'".into()]));
    let mut masks = Masks::default();
    let text = match args.input() {
        Value::None => String::new(),
        input => masks.mask_text(input, &escaped)?,
    };
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    match args.input().is_known() {
        true if !text.is_empty() && text.chars().all(is_safe) => Ok(text.into()),
        // Whether there are quotes depends on the holes.
        false if text.chars().all(|c| is_safe(c) || !c.is_ascii()) => Err(Error::undecided()),
        _ => masks.unmask(&format!("'{}'", text.replace('\'', "'\"'\"'")), evaluator),
    }
}

fn comment(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    require_text(evaluator, args)?;
    let [beginning, decoration, end] = match args.text_or(1, "style", "plain")? {
        "plain" => ["", "# ", ""],
        "erlang" => ["", "% ", ""],
        "c" => ["", "// ", ""],
        "cblock" => ["/*", " * ", " */"],
        "xml" => ["<!--", " - ", "-->"],
        other => return Err(Error::failed(format!("there is no comment style '{other}'"))),
    };
    let option = |name, default| match args.keyword(name) {
        Some(value) => value.as_text().ok_or_else(Error::undecided),
        None => Ok(default),
    };
    let count = |name| match args.keyword(name) {
        Some(Value::Int(count @ 0..1000)) => Ok(*count as usize),
        Some(_) => Err(Error::undecided()),
        None => Ok(1),
    };
    let (newline, decoration) = (option("newline", "\n")?, option("decoration", decoration)?);
    let bare = decoration.trim_end();
    if args.input().is_known() {
        args.input().text()?;
    }
    // A hole may have line breaks of its own, which are decorated too.
    let (next_line, mut masks) = (format!("{newline}{decoration}"), Masks::default());
    let decorated = |hole| {
        evaluator.filtered("replace", &Args::new([hole, newline.into(), (*next_line).into()]))
    };
    let text = masks.mask_text(args.input(), &decorated)?;
    let (prefix, postfix) = (option("prefix", bare)?, option("postfix", bare)?);
    let longest = next_line.len() + prefix.len() + postfix.len();
    python::check_length(longest.saturating_mul(text.matches(newline).count() + 1000))?;
    let body = format!("{decoration}{}", text.replace(newline, &next_line))
        .replace(&format!("{decoration}{newline}"), &format!("{bare}{newline}"));
    let line =
        |text: &str| if text.is_empty() { String::new() } else { format!("{text}{newline}") };
    let prefix = if prefix == newline { prefix.to_owned() } else { line(prefix) };
    let end = option("end", end)?;
    let all = [
        line(option("beginning", beginning)?),
        prefix.repeat(count("prefix_count")?),
        body,
        format!("{newline}{postfix}").repeat(count("postfix_count")?),
        if end.is_empty() { String::new() } else { format!("{newline}{end}") },
    ];
    masks.unmask(&all.concat(), evaluator)
}

fn hash(input: &Value, algorithm: &str) -> Result<Value> {
    // Releases print containers differently before they hash them.
    if !matches!(input, Value::Text(_) | Value::Int(_)) {
        return Err(Error::undecided());
    }
    let text = python::str(input);
    let bytes = match algorithm {
        "md5" => md5::compute(text).to_vec(),
        "sha1" => sha1_smol::Sha1::from(text).digest().bytes().to_vec(),
        "sha256" => Sha256::digest(text).to_vec(),
        _ => return Err(Error::undecided()),
    };
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
}
