use fastrand::Rng;
use flushline::check::Severity;
use flushline::{Assumption, FateKind, Location, Seen, Sight, Status, TaskOutcome};
use flushline_trace::plan::PlanVerdict;
use flushline_view::link::{Deployed, Fault, FindingMark, Found, Link, Missed, StepMark};

const PIECES: [&str; 14] = [
    "- name: a",
    "\n",
    "\r\n",
    "-- b.yml --\n",
    "\0",
    "þÿ",
    "\u{feff}",
    "🚿",
    "&step=",
    "%41",
    "#",
    ":",
    " ",
    ",",
];

fn text(rng: &mut Rng) -> String {
    let piece = |rng: &mut Rng| match rng.bool() {
        true => PIECES[rng.usize(..PIECES.len())].to_owned(),
        false => rng.char(..).to_string(),
    };
    (0..rng.usize(..12)).map(|_| piece(rng)).collect()
}

fn some<T>(rng: &mut Rng, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..3)).map(|_| make(rng)).collect()
}

fn link(seed: u64) -> Link {
    use Status::{Changed, Failed, Ignored, Ok, Skipped, Unreachable};
    let (rng, mut link) = (&mut Rng::with_seed(seed), Link::default());
    let status =
        |rng: &mut Rng| [Ok, Changed, Skipped, Failed, Ignored, Unreachable][rng.usize(..6)];
    let at = |rng: &mut Rng| Location::new(text(rng), rng.u32(..));
    link.files = (0..rng.u8(..6)).map(|it| (format!("r é/{it} --.yml"), text(rng))).collect();
    // Reading a link removes a fence or a margin that makes a file invalid.
    link.files = flushline_source::unwrap_pasted_files(&link.files);
    link.setup.entry = text(rng);
    let it = &mut link.setup.scenario;
    for option in
        [&mut it.ansible_version, &mut it.limit, &mut it.start_at_task, &mut it.remote_user]
    {
        *option = some(rng, text).pop();
    }
    for list in
        [&mut it.inventories, &mut it.extra_vars, &mut it.tags, &mut it.skip_tags, &mut it.givens]
    {
        *list = some(rng, text);
    }
    (it.no_inventory, it.check_mode, it.force_handlers) = (rng.bool(), rng.bool(), rng.bool());
    it.becomes = rng.bool();
    it.stand_ins = some(rng, |rng| some(rng, text));
    it.assumptions = some(rng, |rng| {
        use TaskOutcome::{Changed, Failed, Ok, Unreachable};
        Assumption {
            target: text(rng),
            outcome: [Changed, Ok, Failed, Unreachable][rng.usize(..4)],
        }
    });
    it.seen = some(rng, |rng| {
        let (status, items) = (some(rng, status).pop(), some(rng, status));
        let sight = Sight { status, items, is_tentative: rng.bool(), overrules: rng.bool() };
        Seen { task: text(rng), hosts: some(rng, text), turn: rng.u32(..), sight }
    });
    (link.verdict.version, link.verdict.engine) = (text(rng), text(rng));
    link.verdict.findings = some(rng, |rng| {
        let severity = [Severity::Error, Severity::Warning, Severity::Hint][rng.usize(..3)];
        Found { rule: text(rng), severity, name: text(rng).into(), at: at(rng) }
    });
    link.verdict.missed = some(rng, |rng| {
        use FateKind::{Failed, Lost, Skipped, Unmatched};
        Missed { name: text(rng).into(), fate: [Skipped, Failed, Lost, Unmatched][rng.usize(..4)] }
    });
    let finding = FindingMark { rule: text(rng), at: at(rng), turn: rng.usize(1..4) };
    let step = StepMark { file: text(rng), task: text(rng), turn: rng.usize(1..4) };
    link.selection.finding = rng.bool().then_some(finding);
    link.selection.step = rng.bool().then_some(step);
    link.selection.handler = some(rng, text).pop();
    (link.again, link.is_cut_down) = (rng.bool(), rng.bool());
    if rng.bool() {
        let edited = |(path, new): (&str, &std::sync::Arc<str>)| match rng.u8(..4) {
            0 => None,
            1 => Some((path.to_owned(), new.to_string())),
            2 => Some((path.to_owned(), format!("{}\n{new}\n{}", text(rng), text(rng)))),
            _ => Some((format!("old/{path}"), text(rng))),
        };
        let files =
            flushline_source::unwrap_pasted_files(&link.files.iter().filter_map(edited).collect());
        link.deployed =
            Some(Deployed { files, entry: some(rng, text).pop(), set: some(rng, text) });
        link.verdict.plan = Some([PlanVerdict::NoChange, PlanVerdict::Stale][rng.usize(..2)]);
    }
    link
}

fn payload(link: &Link) -> String {
    link.fragment().unwrap().split('&').next().unwrap().to_owned()
}

#[test]
fn a_link_reads_back() {
    for link in (0..500).map(link) {
        let fragment = link.fragment().unwrap();
        assert!(fragment.ends_with(|it: char| it.is_ascii_alphanumeric()), "{fragment}");
        assert_eq!(Link::read(&fragment), Ok(link));
    }
}

#[test]
fn every_cut_is_told_and_saves_only_whole_files() {
    for link in (0..12).map(link) {
        let (payload, mut saved) = (payload(&link), 0);
        for end in "v1".len()..payload.len() {
            let error = Link::read(&payload[..end]).unwrap_err();
            assert!(matches!(error.fault, Fault::Cut { .. }), "{end} of {payload}: {error}");
            assert!(error.saved.iter().all(|(path, text)| link.files.get(path) == Some(text)));
            assert!(error.saved.len() >= saved);
            saved = error.saved.len();
        }
        assert_eq!(saved, link.files.len());
    }
}

#[test]
fn a_cut_selection_is_told_and_restored() {
    for mut link in (0..40).map(link) {
        let (fragment, start) = (link.fragment().unwrap(), payload(&link).len());
        link.selection.is_damaged = true;
        for end in start..fragment.len() {
            assert_eq!(Link::read(&fragment[..end]).as_ref(), Ok(&link), "{end} of {fragment}");
        }
    }
}

#[test]
fn damage_never_gives_another_project() {
    let mut rng = Rng::with_seed(0);
    for link in (0..40).map(link) {
        let payload = payload(&link);
        for _ in 0..100 {
            let (mut damaged, at) = (payload.clone(), rng.usize("v1.".len()..payload.len()));
            let (removed, added) = [(1, 1), (1, 0), (0, 1)][rng.usize(..3)];
            damaged.replace_range(at..at + removed, &rng.alphanumeric().to_string()[..added]);
            match Link::read(&damaged) {
                Ok(read) => assert_eq!(read, Link::read(&payload).unwrap()),
                Err(error) if removed == added => assert_eq!(error.fault, Fault::Damaged),
                Err(error) => assert!(matches!(error.fault, Fault::Damaged | Fault::Cut { .. })),
            }
        }
    }
}
