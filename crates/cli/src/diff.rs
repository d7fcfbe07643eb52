//! `flushline diff`: finds the files and the scenario of each side.

use flushline::diff::{Diff, Run};
use flushline::{Error, Scenario};

use crate::args::DiffArgs;
use crate::baseline::Baseline;
use crate::disk::Disk;
use crate::input::{Input, Source};

const WORKING_FOLDER: &str = "the working folder";

pub(crate) fn run(args: &DiffArgs, disk: &Disk) -> Result<Diff, Error> {
    let source = Source::read(&args.entry)?;
    let scenario = args.scenario.to_scenario();
    let after = Input::open(&source, disk, scenario.clone())?;
    match &args.baseline.against {
        Some(against) => against_files(against, disk, &source, scenario, &after),
        None => {
            let mut scenario = scenario;
            scenario.ansible_version.clone_from(&args.baseline.against_version);
            compare(WORKING_FOLDER, &Input::open(&source, disk, scenario)?, &after)
        }
    }
}

fn against_files(
    against: &str,
    disk: &Disk,
    source: &Source,
    scenario: Scenario,
    after: &Input,
) -> Result<Diff, Error> {
    if let Source::PipedProject(_) = source {
        return Err(Error::new(
            "a piped bundle is the same in every revision and folder; name its file instead",
        ));
    }
    let baseline = Baseline::open(against, disk, &scenario)?;
    let before = Input::open(source, &baseline, scenario)
        .map_err(|error| Error::new(format!("in {}: {error}", baseline.label)))?;
    let mut diff = compare(&baseline.label, &before, after)?;
    let warning =
        |path| format!("{path} is not in {}, so {WORKING_FOLDER}'s is used", baseline.label);
    diff.before.warnings.extend(baseline.borrowed.iter().map(warning));
    Ok(diff)
}

fn compare(label: &str, before: &Input, after: &Input) -> Result<Diff, Error> {
    before.with_files(|old| {
        after.with_files(|new| {
            flushline::diff(
                &Run { label, files: old, entry: &before.entry, scenario: &before.scenario },
                &Run {
                    label: WORKING_FOLDER,
                    files: new,
                    entry: &after.entry,
                    scenario: &after.scenario,
                },
            )
        })
    })
}
