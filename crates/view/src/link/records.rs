//! The body of a link: records of text fields. UTF-8 never holds the two bytes that part them, so
//! nothing is escaped. Every word here is part of the stored format.

use flushline_source::path;
use flushline_trace::{Assumption, FateKind, Location, Seen, Severity, Sight, Status, TaskOutcome};

use super::{Fault, Found, Link, MAX_BYTES, Missed, Selection};

const NEXT_FIELD: u8 = 0xFE;
const END: u8 = 0xFF;
const MAX_FILES: usize = 10_000;
const MAX_FIELDS: usize = 200_000;

const LEVELS: [(&str, Severity); 3] =
    [("error", Severity::Error), ("warning", Severity::Warning), ("hint", Severity::Hint)];
const FATES: [(&str, FateKind); 7] = [
    ("ran", FateKind::Ran),
    ("ran-elsewhere", FateKind::RanElsewhere),
    ("pending", FateKind::Pending),
    ("skipped", FateKind::Skipped),
    ("failed", FateKind::Failed),
    ("lost", FateKind::Lost),
    ("unmatched", FateKind::Unmatched),
];
const OUTCOMES: [(&str, TaskOutcome); 4] = [
    ("changed", TaskOutcome::Changed),
    ("ok", TaskOutcome::Ok),
    ("failed", TaskOutcome::Failed),
    ("unreachable", TaskOutcome::Unreachable),
];
const RESULTS: [(&str, Option<Status>); 7] = [
    ("absent", None),
    ("ok", Some(Status::Ok)),
    ("changed", Some(Status::Changed)),
    ("skipped", Some(Status::Skipped)),
    ("failed", Some(Status::Failed)),
    ("ignored", Some(Status::Ignored)),
    ("unreachable", Some(Status::Unreachable)),
];
/// Whether a sight is tentative, and whether it overrules.
const MARKS: [(&str, (bool, bool)); 4] =
    [("", (false, false)), ("?", (true, false)), ("!", (false, true)), ("?!", (true, true))];

#[derive(Default)]
struct Body {
    bytes: Vec<u8>,
    fields: usize,
}

impl Body {
    fn add(&mut self, head: &[&str], tail: &[String]) {
        for field in head.iter().copied().chain(tail.iter().map(String::as_str)) {
            self.bytes.extend(field.bytes().chain([NEXT_FIELD]));
            self.fields += 1;
        }
        self.bytes.pop();
        self.bytes.push(END);
    }
}

/// The files come last, so that a cut takes as little else as it can.
pub(super) fn write(link: &Link) -> Result<Vec<u8>, Fault> {
    let Link { files, setup, again, is_cut_down, verdict, selection } = link;
    let (mut body, scenario) = (Body::default(), &setup.scenario);
    body.add(&["made", &verdict.version, &verdict.engine], &[]);
    body.add(&["entry", &setup.entry], &[]);
    let options: [(&str, &[String]); 15] = [
        ("release", scenario.ansible_version.as_slice()),
        ("inventory", &scenario.inventories),
        ("vars", &scenario.extra_vars),
        ("limit", scenario.limit.as_slice()),
        ("tags", &scenario.tags),
        ("skip-tags", &scenario.skip_tags),
        ("start-at", scenario.start_at_task.as_slice()),
        ("given", &scenario.givens),
        ("remote-user", scenario.remote_user.as_slice()),
        ("salt-root", scenario.salt_root.as_slice()),
        ("pillar", scenario.pillar.as_slice()),
        ("grains", scenario.grains.as_slice()),
        ("pillar-root", scenario.pillar_root.as_slice()),
        ("roster", scenario.roster.as_slice()),
        ("salt-version", scenario.salt_version.as_slice()),
    ];
    for (name, values) in options {
        values.iter().for_each(|value| body.add(&[name, value], &[]));
    }
    let switches = [
        ("no-inventory", scenario.no_inventory),
        ("check", scenario.check_mode),
        ("force-handlers", scenario.force_handlers),
        ("become", scenario.becomes),
        ("again", *again),
        ("cut-down", *is_cut_down),
    ];
    switches.iter().filter(|it| it.1).for_each(|it| body.add(&[it.0], &[]));
    for Assumption { target, outcome } in &scenario.assumptions {
        body.add(&["assume", target, word(&OUTCOMES, *outcome)], &[]);
    }
    scenario.stand_ins.iter().for_each(|hosts| body.add(&["hosts"], hosts));
    scenario.leftovers.iter().for_each(|it| body.add(&["left-over", &it.to_string()], &[]));
    for Seen { task, hosts, turn, sight } in &scenario.seen {
        let items: Vec<_> = sight.items.iter().map(|it| word(&RESULTS, Some(*it))).collect();
        let marks = word(&MARKS, (sight.is_tentative, sight.overrules));
        let result = word(&RESULTS, sight.status);
        body.add(&["seen", task, &turn.to_string(), result, &items.join(","), marks], hosts);
    }
    for Found { rule, severity, name, at } in &verdict.findings {
        let level = word(&LEVELS, *severity);
        body.add(&["finding", rule, level, name, &at.file, &at.line.to_string()], &[]);
    }
    for Missed { name, fate } in &verdict.missed {
        body.add(&["missed", name, word(&FATES, *fate)], &[]);
    }
    if *selection != Selection::default() {
        body.add(&["selection", &selection.to_string()], &[]);
    }
    for (path, text) in files.iter() {
        body.add(&["file", checked(path)?, text], &[]);
    }
    let fits = body.bytes.len() < MAX_BYTES && body.fields <= MAX_FIELDS;
    if fits && files.len() <= MAX_FILES { Ok(body.bytes) } else { Err(Fault::Oversized) }
}

/// Fills `link` in as far as the records are whole and right.
pub(super) fn read(body: &[u8], link: &mut Link) -> Result<(), Fault> {
    let mut room = MAX_FIELDS;
    for record in body.split_inclusive(|byte| *byte == END) {
        let record = record.strip_suffix(&[END]).ok_or(Fault::Damaged)?;
        let mut fields = Vec::new();
        for field in record.split(|byte| *byte == NEXT_FIELD) {
            room = room.checked_sub(1).ok_or(Fault::Oversized)?;
            fields.push(str::from_utf8(field).map_err(|_| Fault::Damaged)?);
        }
        take(&fields, link)?;
    }
    Ok(())
}

fn take(fields: &[&str], link: &mut Link) -> Result<(), Fault> {
    let Link { files, setup, again, is_cut_down, verdict, selection } = link;
    let scenario = &mut setup.scenario;
    let owned = |names: &[&str]| names.iter().map(|it| (*it).to_owned()).collect();
    let number = |text: &str| text.parse::<u32>().map_err(|_| Fault::Damaged);
    match *fields {
        ["made", version, engine] => {
            (verdict.version, verdict.engine) = (version.into(), engine.into());
        }
        ["entry", entry] => setup.entry = entry.into(),
        ["release", release] => scenario.ansible_version = Some(release.into()),
        ["salt-root", value] => scenario.salt_root = Some(value.into()),
        ["pillar", value] => scenario.pillar = Some(value.into()),
        ["grains", value] => scenario.grains = Some(value.into()),
        ["pillar-root", value] => scenario.pillar_root = Some(value.into()),
        ["roster", value] => scenario.roster = Some(value.into()),
        ["salt-version", value] => scenario.salt_version = Some(value.into()),
        ["inventory", source] => scenario.inventories.push(source.into()),
        ["vars", vars] => scenario.extra_vars.push(vars.into()),
        ["limit", pattern] => scenario.limit = Some(pattern.into()),
        ["tags", tags] => scenario.tags.push(tags.into()),
        ["skip-tags", tags] => scenario.skip_tags.push(tags.into()),
        ["start-at", task] => scenario.start_at_task = Some(task.into()),
        ["given", condition] => scenario.givens.push(condition.into()),
        ["no-inventory"] => scenario.no_inventory = true,
        ["check"] => scenario.check_mode = true,
        ["force-handlers"] => scenario.force_handlers = true,
        ["become"] => scenario.becomes = true,
        ["remote-user", name] => scenario.remote_user = Some(name.into()),
        ["again"] => *again = true,
        ["cut-down"] => *is_cut_down = true,
        ["selection", fields] => *selection = Selection::parse(fields),
        ["assume", target, outcome] => {
            let outcome = meaning(&OUTCOMES, outcome)?;
            scenario.assumptions.push(Assumption { target: target.into(), outcome });
        }
        ["hosts", ref hosts @ ..] => scenario.stand_ins.push(owned(hosts)),
        ["left-over", text] => scenario.leftovers.push(text.parse().map_err(|_| Fault::Damaged)?),
        ["seen", task, turn, result, items, marks, ref hosts @ ..] => {
            let mut sight = Sight::certain(meaning(&RESULTS, result)?);
            (sight.is_tentative, sight.overrules) = meaning(&MARKS, marks)?;
            for item in items.split_terminator(',') {
                sight.items.extend(meaning(&RESULTS, item)?);
            }
            let (task, hosts, turn) = (task.into(), owned(hosts), number(turn)?);
            scenario.seen.push(Seen { task, hosts, turn, sight });
        }
        ["finding", rule, level, name, file, line] => {
            let (severity, at) = (meaning(&LEVELS, level)?, Location::new(file, number(line)?));
            verdict.findings.push(Found { rule: rule.into(), severity, name: name.into(), at });
        }
        ["missed", name, fate] => {
            verdict.missed.push(Missed { name: name.into(), fate: meaning(&FATES, fate)? });
        }
        ["file", ..] if files.len() == MAX_FILES => return Err(Fault::Oversized),
        ["file", path, _] if files.get(path).is_some() => return Err(Fault::BadPath(path.into())),
        ["file", path, text] => files.insert(checked(path)?, text),
        // To skip it would be to show another run than the one that was shared.
        _ => return Err(Fault::Newer),
    }
    Ok(())
}

fn checked(file: &str) -> Result<&str, Fault> {
    const MAX_PATH_BYTES: usize = 1024;
    let is_plain = (1..=MAX_PATH_BYTES).contains(&file.len())
        && !file.contains(|it: char| it.is_control() || it == '\\')
        && !path::is_outside(file)
        && path::normalize(file) == file;
    if is_plain { Ok(file) } else { Err(Fault::BadPath(file.chars().take(200).collect())) }
}

fn word<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|it| it.1 == value).map_or("", |it| it.0)
}

fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T, Fault> {
    table.iter().find(|it| it.0 == word).map(|it| it.1).ok_or(Fault::Newer)
}
