//! A run as Markdown, for an issue or a review.

mod plan;
mod syntax;

pub use plan::plan_markdown;
use syntax::{address, fenced, inline};

use flushline_source::words::capitalized;
use flushline_trace::Location;

use super::{Options, PlanReport, ReportModel};
use flushline_view::prose::{code, name, prose};
use flushline_view::{Lane, Prose, Timeline, count};
use itertools::Itertools;

/// Handlers that simply run are listed only while the list is shorter than this.
const MAX_UNEVENTFUL: usize = 8;
const MAX_FATES: usize = 30;

/// `bundle` is the project as one text. It is put in a `<details>` element.
pub fn markdown(model: &ReportModel, bundle: Option<&str>, options: &Options<'_>) -> String {
    let link = options.link.map(|it| format!("[Open it in the playground]({})", address(it)));
    if let Some(summary) = model.timeline.plan() {
        let plans = vec![(model.timeline.trace(), summary.clone())];
        let report = PlanReport { against: "the deployed revision", plans, searched: None };
        let mut blocks = vec![plan_markdown(&report, options.all).trim_end().to_owned()];
        blocks.extend(model.assumptions().as_ref().map(inline));
        blocks.extend([fenced("sh", &model.command())].into_iter().chain(link));
        return blocks.join("\n\n") + "\n";
    }
    let headline = model.headline();
    let verdict = model.verdict().map(|it| format!(" ({it})"));
    let mut blocks = vec![
        format!("### {}", inline(&headline.title)),
        inline(&prose![headline.detail, places(headline.at.as_slice()), verdict]),
    ];
    blocks.extend(model.assumptions().as_ref().map(inline));
    let links = (1..).zip(model.stepper.chain()).map(|(number, link)| {
        format!("{number}. {}", inline(&prose![link.text.clone(), places(&link.places)]))
    });
    blocks.extend(section("Why", links.collect()));
    blocks.extend(model.advice().as_ref().map(inline));
    let title = format!("{}s", capitalized(model.timeline.trace().terms().handler));
    blocks.extend(section(&title, fates(&model.timeline, options.all)));
    let rules = model
        .timeline
        .explanations()
        .into_iter()
        .map(|it| item(&prose![it.text, places(&it.places)]));
    blocks.extend(section("Rules behind this run", rules.collect()));
    if let Some(services) = model.timeline.services() {
        let remarks = services.remarks().into_iter();
        let items = remarks.map(|it| item(&prose![it.text.clone(), places(&it.places)]));
        blocks.extend(section(services.caption(), items.collect()));
    }
    blocks.push(inline(&model.basis().into()));
    blocks.push(fenced("sh", &model.command()));
    blocks.extend(link);
    blocks.extend(bundle.map(|bundle| {
        format!("<details><summary>Files</summary>\n\n{}\n\n</details>", fenced("yaml", bundle))
    }));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn section(title: &str, items: Vec<String>) -> Option<String> {
    (!items.is_empty()).then(|| format!("**{title}**\n\n{}", items.join("\n")))
}

fn item(text: &Prose) -> String {
    format!("- {}", inline(text))
}

fn places(places: &[Location]) -> Prose {
    Prose(places.iter().flat_map(|at| prose![" ", code(&at.to_string())].0).collect())
}

/// The handlers' fates as a list. A table would break on a `|` inside code.
fn fates(timeline: &Timeline, all: bool) -> Vec<String> {
    let lanes = timeline.notified_lanes().map(|it| it.1).collect_vec();
    let eventful = lanes.iter().filter(|lane| !lane.worst().ending.has_run()).count();
    let shown =
        if all { lanes.len() } else { eventful.clamp(MAX_UNEVENTFUL, MAX_FATES).min(lanes.len()) };
    let (listed, rest) = lanes.split_at(shown);
    let fate = |lane: &Lane| {
        let verdicts = lane.verdicts().iter().map(|it| timeline.summary(it)).dedup().join("; ");
        let delegation = timeline.delegation_in(lane, lane.worst()).map(|it| format!(" ({it})"));
        let whys =
            lane.verdicts().iter().flat_map(|it| timeline.why_not_notified(it).into_iter().take(1));
        let why = whys.map(|it| prose![". ", it.text, places(&it.places)]).next();
        item(&prose![name(&lane.name), ": ", verdicts, delegation, why])
    };
    let by_run = listed
        .iter()
        .copied()
        .sorted_by_key(|it| it.first_run().filter(|_| it.worst().ending.has_run()));
    let unnotified =
        if all { timeline.unnotified_lanes() } else { timeline.notable_unnotified_lanes() };
    let unnotified =
        unnotified.into_iter().map(|id| timeline.lane(id)).filter(|it| !it.is_notified());
    let mut items = by_run.chain(unnotified).map(fate).collect_vec();
    if !rest.is_empty() {
        let faults = match rest.iter().filter(|it| it.worst().ending.is_fault()).count() {
            0 => "no fault".to_owned(),
            faults => count(faults, "fault"),
        };
        items.push(format!("- and {}: {faults}", count(rest.len(), "other")));
    }
    items
}
