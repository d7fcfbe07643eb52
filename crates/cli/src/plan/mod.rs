//! `flushline plan`: finds the two revisions and the entries, and turns the plans into a status.

mod json;

use std::process::ExitCode;

use flushline::mask::Masker;
use flushline::plan::{self, Plan, PlanVerdict, Request};
use flushline::{Error, Files, Session};
use flushline_report::{PlanReport, plan_markdown, text};
use flushline_view::plan::PlanSummary;

use crate::INCOMPLETE;
use crate::args::{PlanArgs, PlanFormat};
use crate::baseline::Baseline;
use crate::input::{Input, Source};
use crate::masking::{self, Masking};
use crate::output;

/// What was planned.
struct Outcome {
    against: String,
    plans: Vec<Plan>,
    /// How many entries were looked at, if none was named.
    searched: Option<usize>,
    masker: Masker,
}

pub(crate) fn run(args: &PlanArgs, masking: &Masking<'_>) -> Result<ExitCode, Error> {
    let (disk, scenario) = (masking.disk, args.scenario.to_scenario());
    let baseline =
        Baseline::open(args.against.as_deref().unwrap_or("HEAD"), disk, &masking.scenario)?;
    let mut request = Request::new("", scenario);
    request.set.clone_from(&args.set);
    request.deployed_with = args.deployed_with.as_deref().map(Source::spell);
    request.shows_withheld = args.no_redact;
    let mut outcome = match &args.entries[..] {
        [text] if Source::is_text(text, disk) => plan_text(text, &baseline, request, masking)?,
        entries => {
            let entries: Vec<String> = entries.iter().map(|it| Source::spell(it)).collect();
            plan_entries(&entries, (&baseline.label, &baseline), disk, &request, masking)?
        }
    };
    for plan in &mut outcome.plans {
        plan.trace.warnings.extend(baseline.warnings());
    }
    print(&outcome, args)?;
    Ok(match outcome.plans.iter().map(Plan::verdict).max() {
        Some(PlanVerdict::Fails | PlanVerdict::Stale) => ExitCode::FAILURE,
        Some(PlanVerdict::Unproven) => ExitCode::from(INCOMPLETE),
        _ => ExitCode::SUCCESS,
    })
}

/// Plans a bundle, which each revision has its own version of.
fn plan_text(
    typed: &str,
    baseline: &Baseline,
    mut request: Request,
    masking: &Masking<'_>,
) -> Result<Outcome, Error> {
    let source = Source::read(typed)?;
    if !matches!(source, Source::Path(_)) {
        return Err(Error::new(
            "standard input or a link is the same in every revision; name a file instead",
        ));
    }
    let new = Input::open(&source, masking.disk, request.scenario.clone())?;
    let old = Input::open(&source, baseline, request.scenario.clone());
    let old = old.map_err(|error| Error::new(format!("in {}: {error}", baseline.label)))?;
    request.scenario = new.scenario.clone();
    let entries = std::slice::from_ref(&new.entry);
    old.with_files(|old| {
        new.with_files(|new| plan_entries(entries, (&baseline.label, old), new, &request, masking))
    })
}

fn plan_entries(
    named: &[String],
    (against, old): (&str, &dyn Files),
    new: &dyn Files,
    request: &Request,
    masking: &Masking<'_>,
) -> Result<Outcome, Error> {
    let old = Session::new(old);
    let new = Session::with_cache(new, old.cache());
    let plan_of = |entry: &String| {
        let mut request = request.clone();
        request.entry.clone_from(entry);
        // Nobody has asked for this entry, so it is no mistake if the old revision lacks it.
        request.may_be_new = named.is_empty();
        plan::plan_in_sessions(&old, &new, &request)
    };
    let (plans, searched) = match named {
        [] => {
            let all = plan::entries(&new);
            if all.is_empty() {
                return Err(Error::new("this folder has no playbook, role or SLS file to plan"));
            }
            let is_reached = |entry: &&String| {
                !request.set.is_empty() || plan::is_reached(&old, &new, entry, &request.scenario)
            };
            (
                all.iter().filter(is_reached).map(plan_of).collect::<Result<Vec<_>, _>>()?,
                Some(all.len()),
            )
        }
        _ => (named.iter().map(plan_of).collect::<Result<_, _>>()?, None),
    };
    let masker = masking
        .masker(|it| plans.iter().for_each(|plan| it.add_plan(plan, old.files(), new.files())));
    Ok(Outcome { against: against.to_owned(), plans, searched, masker })
}

fn print(outcome: &Outcome, args: &PlanArgs) -> Result<(), Error> {
    let Outcome { against, plans, searched, masker } = outcome;
    let report = |mask: &dyn Fn(&str) -> String| PlanReport {
        against,
        plans: plans
            .iter()
            .map(|plan| (&plan.trace, PlanSummary::new(plan).masked(mask)))
            .collect(),
        searched: *searched,
    };
    match args.format {
        PlanFormat::Json => output::print_json(&json::Document::new(plans, against), masker),
        PlanFormat::Text => {
            let text = text::render_plan(&report(&str::to_owned), &output::options(args.all));
            output::write_styled(&masking::text(&text, masker))
        }
        PlanFormat::Markdown => {
            let comment = plan_markdown(&report(&|text| masker.mask(text).into_owned()), args.all);
            output::write(&masker.mask(&comment))
        }
    }
}
