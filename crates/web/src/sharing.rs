//! What the Share dialog asks for and gets.

use std::rc::Rc;

use flushline::report::{self, Format};
use flushline::share::{self, Deploy, LeftBehind, Redactor, Shared, Warning};
use flushline::{Error, MemoryFiles, ParseCache, plan};
use flushline_view::difference::{Difference, difference, written};
use flushline_view::link::{LONG_LENGTH, Link, Site, StepMark};
use flushline_view::plan::plan_flags;
use flushline_view::{Move, Setup, Stepper, Timeline, shell_command};
use serde::{Deserialize, Serialize};

use crate::planning::{PlanInput, Planned};

/// An issue holds 65,536 characters, and the Markdown has both a link and a bundle.
const MAX_ATTACHED: usize = LONG_LENGTH - 2_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShareRequest {
    pub options: share::Request,
    /// The output of a real run, whose results the scenario has yet to take over.
    pub log: Option<Rc<str>>,
    /// Set if a plan is shared.
    pub plan: Option<PlanInput>,
    /// The selected step and handler, in the sender's own run.
    pub step: Option<StepMark>,
    pub handler: Option<String>,
    /// Whether the sender is looking at a comparison, which no link or report holds.
    pub is_comparing: bool,
    pub site: String,
}

/// A run in each format that can be shared. All use the same stand-ins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShareResult {
    /// The copy for a link, or the reason why no copy gives the same result as the project.
    pub copy: Result<LinkedCopy, Error>,
    /// The reports are drawn from the real run, so they need no copy.
    pub markdown: String,
    pub svg: String,
    pub html: String,
}

/// What a link holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkedCopy {
    /// The link's fragment, or the reason why no link can hold the copy.
    pub fragment: Result<String, String>,
    pub files: MemoryFiles,
    /// For a plan, what turns `files` into the deployed revision.
    pub deployed: Difference,
    /// The command that makes the same run.
    pub command: String,
    pub left_behind: LeftBehind,
    pub warnings: Vec<Warning>,
    pub headline: String,
    /// How many rows the timeline opens with.
    pub rows: usize,
}

pub fn pack(files: &MemoryFiles, asked: &ShareRequest) -> Result<ShareResult, Error> {
    if let Some(input) = &asked.plan {
        return pack_plan(files, input, asked);
    }
    let mut request = asked.options.clone();
    if let Some(log) = &asked.log {
        request.scenario =
            flushline::read_log(files, &request.entry, &request.scenario, log)?.scenario;
    }
    let mut redactor = request.redact.then(|| Redactor::new(request.replace_names));
    let shared = match &mut redactor {
        Some(redactor) => redactor.share(files, &request),
        None => flushline::share(files, &request),
    };
    if let (Some(redactor), Err(_)) = (&mut redactor, &shared) {
        redactor.read(files, &request.entry, &request.scenario, &request.finding)?;
    }
    let bundle = shared.as_ref().ok().and_then(|it| it.bundle().ok());
    let copy = shared.and_then(|shared| linked_copy(shared, asked, redactor.as_ref()));

    let mut report = report::Request::new(&request.entry, request.scenario);
    (report.finding, report.again) = (request.finding, request.again);
    report.link = attached_link(&copy, &asked.site);
    report.bundle = bundle.filter(|it| it.len() <= MAX_ATTACHED);
    let write = |format| match &redactor {
        Some(redactor) => redactor.report(files, &report, format),
        None => report::write(files, &report, format),
    };
    ShareResult::new(copy, &write)
}

fn pack_plan(
    files: &MemoryFiles,
    input: &PlanInput,
    asked: &ShareRequest,
) -> Result<ShareResult, Error> {
    let share::Request { entry, scenario, redact, replace_names, .. } = asked.options.clone();
    let (setup, old) = (Setup { entry, scenario }, written(files, &input.difference));
    let Planned { plan, unread } = input.plan(files, &setup, ParseCache::default())?;
    let deploy = Deploy { old: &old, new: files, request: &input.request(&setup) };
    let mut redactor = redact.then(|| Redactor::new(replace_names));
    let shared = match unread {
        // The copy would lack the file on both sides, and so say that it does not change.
        Some(path) => Err(Error::new(format!("the plan depends on {path}, which was left out"))),
        None => deploy.share(redactor.as_mut()),
    };
    if let (Some(redactor), Err(_)) = (&mut redactor, &shared) {
        deploy.teach(redactor)?;
    }
    let copy = shared.and_then(|shared| linked_copy(shared, asked, redactor.as_ref()));
    let link = attached_link(&copy, &asked.site);
    ShareResult::new(copy, &|it| {
        deploy.report(&plan, redactor.as_ref(), link.as_deref(), false, it)
    })
}

impl ShareResult {
    fn new(
        copy: Result<LinkedCopy, Error>,
        write: &dyn Fn(Format) -> Result<String, Error>,
    ) -> Result<Self, Error> {
        let (markdown, svg) = (write(Format::Markdown)?, write(Format::Svg)?);
        Ok(Self { copy, markdown, svg, html: write(Format::Html)? })
    }
}

/// The link for a report, if there is one that is short enough.
fn attached_link(copy: &Result<LinkedCopy, Error>, site: &str) -> Option<String> {
    let fragment = copy.as_ref().ok()?.fragment.as_ref().ok()?;
    let site: Site = site.parse().ok()?;
    (fragment.len() <= MAX_ATTACHED).then(|| site.link(fragment))
}

fn linked_copy(
    shared: Shared,
    request: &ShareRequest,
    redactor: Option<&Redactor>,
) -> Result<LinkedCopy, Error> {
    let finding = shared.finding.and_then(|index| shared.findings.get(index));
    let plain = || Setup { entry: shared.entry.clone(), scenario: shared.scenario.clone() };
    let shown = finding.and_then(Setup::of_witness).unwrap_or_else(plain);
    let mut command = shown.command("trace");
    let (timeline, retry_verdict) = if let Some(deployed) = &shared.deployed {
        let flags = plan_flags(deployed.entry.as_deref(), &deployed.set);
        command = [shown.command("plan"), flags].concat();
        let mut request = plan::Request::new(&shown.entry, shown.scenario.clone());
        (request.deployed_with, request.set) = (deployed.entry.clone(), deployed.set.clone());
        (Timeline::of_plan(flushline::plan(&deployed.files, &shared.files, &request)?), None)
    } else if shared.again {
        command.push("--again".to_owned());
        let retry = flushline::again(&shared.files, &shown.entry, &shown.scenario)?;
        (Timeline::new(retry.trace), Some(retry.verdict))
    } else {
        (Timeline::new(flushline::trace(&shared.files, &shown.entry, &shown.scenario)?), None)
    };
    let mut stepper =
        finding.map_or_else(|| Stepper::new(&timeline), |it| Stepper::on_finding(&timeline, it));
    let mut link = shared.link();
    let notices = select(&mut link, request, redactor, &timeline, &mut stepper);
    let notices = notices.into_iter().map(|text| Warning { at: None, text: text.to_owned() });
    Ok(LinkedCopy {
        fragment: link.fragment().map_err(|error| error.to_string()),
        command: shell_command(&command),
        headline: retry_verdict.unwrap_or_else(|| stepper.headline(&timeline).title.to_string()),
        rows: stepper.rows().len(),
        warnings: notices.chain(shared.warnings).collect(),
        deployed: shared
            .deployed
            .map(|it| difference(&shared.files, &it.files))
            .unwrap_or_default(),
        files: shared.files,
        left_behind: shared.left_behind,
    })
}

/// Makes the link open on the sender's selection, and returns notices for what is not possible. It
/// names only what the copy contains, so the selection leaks no further text.
fn select(
    link: &mut Link,
    request: &ShareRequest,
    redactor: Option<&Redactor>,
    timeline: &Timeline,
    stepper: &mut Stepper,
) -> Vec<&'static str> {
    let mask = |name: &String| redactor.map_or_else(|| name.clone(), |it| it.name(name));
    let handler = request.handler.as_ref().map(mask);
    let lane = timeline.lanes().find(|(_, lane)| Some(&*lane.name) == handler.as_deref());
    let lane = lane.map(|it| it.0);
    if let Some(lane) = lane.filter(|it| stepper.story().map(|story| story.lane) != Some(*it)) {
        stepper.apply(timeline, Move::Focus(lane));
        link.selection.handler.clone_from(&handler);
    }
    let step = request.step.as_ref();
    // A title that the engine gives, such as "end of tasks", is not masked in the copy.
    let found = step.and_then(|step| {
        let marks = [mask(&step.task), step.task.clone()].map(|task| StepMark {
            file: mask(&step.file),
            task,
            turn: step.turn,
        });
        marks.iter().find_map(|mark| mark.find(timeline))
    });
    let usual = stepper.selected().and_then(|row| row.step());
    link.selection.step = match found {
        _ if link.selection.finding.is_some() => found.filter(|_| found != usual),
        // Without a step, the link would open on the worst finding.
        _ => found.or(usual),
    }
    .map(|step| StepMark::new(timeline, step));
    let notices = [
        (
            handler.is_some() && lane.is_none(),
            "The selected handler is not in this copy, so the link opens on another.",
        ),
        (
            step.is_some() && found.is_none(),
            "The selected step is not in this copy, so the link opens on another.",
        ),
        (
            request.is_comparing,
            "The comparison is not shared. The link and the reports show only the current run.",
        ),
    ];
    notices.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}
