//! What the Share dialog asks for and gets. Only the second wasm module makes parcels.

use flushline::share::{self, LeftBehind, Shared, Warning};
use flushline::{Error, MemoryFiles, report};
use flushline_view::link::{Site, StepMark};
use flushline_view::{Setup, Stepper, Timeline, shell_command};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    pub request: share::Request,
    /// The selected step, in the sender's own run.
    pub step: Option<StepMark>,
    pub site: String,
}

/// Each form that a run can travel in. All are made from the same redacted files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    /// Or why no link can hold it.
    pub fragment: Result<String, String>,
    pub files: MemoryFiles,
    /// The call that makes the same run.
    pub command: String,
    pub left_behind: LeftBehind,
    pub warnings: Vec<Warning>,
    pub headline: String,
    /// How many the timeline opens with.
    pub rows: usize,
    pub markdown: String,
    pub svg: String,
    pub html: String,
}

pub fn pack(files: &MemoryFiles, wish: &Wish) -> Result<Parcel, Error> {
    let shared = flushline::share(files, &wish.request)?;
    let finding = shared.finding.and_then(|index| shared.findings.get(index));
    let plain = Setup { entry: shared.entry.clone(), scenario: shared.scenario.clone() };
    let shown = finding
        .map_or(plain, |it| Setup { entry: it.entry.clone(), scenario: it.scenario.clone() });
    let timeline = Timeline::new(flushline::trace(&shared.files, &shown.entry, &shown.scenario)?);
    let stepper =
        finding.map_or_else(|| Stepper::new(&timeline), |it| Stepper::on_finding(&timeline, it));

    let mut link = shared.link();
    // The mark is made anew, so that it names nothing which redaction has taken out.
    let usual = stepper.selected().and_then(|row| row.step());
    link.selection.step = match wish.step.as_ref().and_then(|mark| mark.find(&timeline)) {
        step if finding.is_some() => step.filter(|_| step != usual),
        // Without a step, the link would open on the worst finding.
        step => step.or(usual),
    }
    .map(|step| StepMark::new(&timeline, step));
    let fragment = link.fragment().map_err(|error| error.to_string());

    let request = report_request(&shared, fragment.as_deref().ok(), &wish.site);
    Ok(Parcel {
        command: shell_command(&shown.command("trace")),
        headline: stepper.headline(&timeline).title.to_string(),
        rows: stepper.rows().len(),
        markdown: report::markdown(&shared.files, &request)?,
        svg: report::svg(&shared.files, &request)?,
        html: report::html(&shared.files, &request)?,
        fragment,
        files: shared.files,
        left_behind: shared.left_behind,
        warnings: shared.warnings,
    })
}

fn report_request(shared: &Shared, fragment: Option<&str>, site: &str) -> report::Request {
    let mut request = report::Request::new(&shared.entry, shared.scenario.clone());
    request.finding = shared.finding.and_then(|index| shared.findings.get(index)).cloned();
    // An issue holds 65,536 characters.
    let fits = |text: &str| text.len() <= flushline_view::link::LONG_LENGTH - 2_000;
    let fragment = fragment.filter(|it| fits(it));
    request.link = site.parse().ok().zip(fragment).map(|(site, it): (Site, _)| site.link(it));
    request.bundle = shared.bundle().ok().filter(|it| fits(it));
    request
}
