//! One run on the page: its headline, its timeline, the causes, and every handler's fate.

use super::Links;
use super::text::{caption, gaps, glyph, place, prose, remark, source, span, values};
use crate::ReportModel;
use crate::markup::{Element, tag};
use crate::symbols::Symbols;
use flushline_source::words::capitalized;
use flushline_view::grid::FateCell;
use flushline_view::{Glyph, Headline, Prose, Remark, StepId, Texts, count};

pub(super) struct RunSection<'a> {
    pub model: &'a ReportModel,
    pub texts: Texts<'a>,
    pub symbols: &'a Symbols,
    pub id: &'a str,
    /// How many rows it may have.
    pub limit: usize,
    pub links: Links<'a>,
}

impl RunSection<'_> {
    pub(super) fn write(&self) -> Element {
        let model = self.model;
        let (verdict, assumptions) = (model.verdict(), model.assumptions());
        let headline = headline(self.symbols, &model.headline(), verdict, assumptions, self.links);
        let selection = tag("section").class("selection").attr("aria-label", "Selected step");
        let footer =
            tag("footer").children(self.fates()).children(gaps(&model.timeline.trace().gaps));
        let footer = footer.child(tag("p").text(model.basis()));
        let footer = footer.child(tag("pre").class("command").text(model.command()));
        let run = tag("article").class("run").attr("id", self.id).lines([headline]);
        let explanation = match model.timeline.plan() {
            Some(plan) => self.plan(plan),
            None => self.why().into_iter().chain(self.notes()).collect(),
        };
        run.lines(self.grid()).lines([tag("aside").children(explanation).child(selection), footer])
    }

    pub(super) fn anchor(&self, step: StepId) -> String {
        format!("{}-step-{}", self.id, self.model.timeline.step(step).number)
    }

    fn why(&self) -> Option<Element> {
        let (stepper, timeline) = (&self.model.stepper, &self.model.timeline);
        let why = tag("section").class("why");
        if stepper.chain().is_empty() && stepper.evidence().is_none() {
            // The assumptions are listed only if nothing goes wrong.
            let scenario = self.model.scenario();
            let premises = timeline.premises(scenario).into_iter().map(|it| tag("p").text(it));
            let cause = self.model.headline().at.and_then(|at| source(self.texts, &at));
            return match timeline.all_clear(scenario) {
                Some(_) => Some(why.child(caption("Assumptions")).children(premises)),
                None => cause.map(|cause| why.child(caption("Why")).child(cause)),
            };
        }
        let links = (1..).zip(stepper.chain()).map(|(number, link)| self.link(number, link));
        let why = why.child(caption("Why")).child(tag("ol").lines(links));
        let why = why.children(stepper.story().and_then(|story| values(&story.values)));
        Some(why.children(self.model.advice().map(|it| prose(tag("p").class("advice"), &it))))
    }

    /// Why handlers are not notified, and the engine's rules behind the run.
    fn notes(&self) -> Option<Element> {
        let timeline = &self.model.timeline;
        let lanes = timeline.notable_unnotified_lanes().into_iter().map(|id| timeline.lane(id));
        let silent = lanes
            .filter(|_| self.model.evidence().is_none())
            .flat_map(|lane| timeline.unnotified_remarks(lane));
        let notes: Vec<_> = silent.chain(timeline.explanations()).map(|it| remark(&it)).collect();
        (!notes.is_empty())
            .then(|| tag("section").class("why").child(caption("Notes")).children(notes))
    }

    /// One link of the cause chain. A link without a step shows its source, because no row does.
    pub(super) fn link(&self, number: usize, link: &Remark) -> Element {
        let badge = link.step.map_or(tag("span"), |step| {
            let label = format!("{number}: go to step {}", self.model.timeline.step(step).number);
            tag("a").attr("href", format!("#{}", self.anchor(step))).attr("aria-label", label)
        });
        let lines = link.places.first().filter(|_| link.step.is_none());
        let text = remark(link).children(lines.and_then(|at| source(self.texts, at)));
        tag("li").child(badge.class("badge").text(number)).child(text)
    }

    /// The table of fates by host. It is left out for a finding, which is about one handler.
    fn fates(&self) -> Option<Element> {
        let timeline = &self.model.timeline;
        let table = timeline.fate_table();
        if table.rows.is_empty() || self.model.evidence().is_some() {
            return None;
        }
        let fate = |fate: &FateCell| {
            let words = tag("span").classes(["fate", fate.ending.colour()]);
            words.child(glyph(self.symbols, fate.ending, !fate.is_certain())).text(fate.label())
        };
        let rows = table.rows.iter().map(|(lane, cells)| {
            let name = tag("th").attr("scope", "row").text(&timeline.lane(*lane).name);
            let cells = cells.iter().map(|cell| tag("td").children(cell.iter().map(fate)));
            tag("tr").child(name).children(cells)
        });
        let first = capitalized(timeline.trace().terms().handler);
        let heads = [&*first].into_iter().chain(table.hosts.iter().map(String::as_str));
        let heads = tag("tr").children(heads.map(|it| tag("th").attr("scope", "col").text(it)));
        let title =
            format!("{} by host", count(table.rows.len(), timeline.trace().terms().handler));
        let table = tag("div").class("fates").child(tag("table").child(heads).lines(rows));
        Some(tag("details").child(tag("summary").text(title)).child(table))
    }
}

pub(super) fn headline(
    symbols: &Symbols,
    headline: &Headline,
    verdict: Option<String>,
    assumptions: Option<Prose>,
    links: Links<'_>,
) -> Element {
    let Headline { tone, undecided, title, detail, at } = headline;
    let detail = (!detail.0.is_empty()).then(|| prose(tag("p"), detail));
    let words = tag("div").child(prose(tag("h2"), title)).children(detail);
    let words = words.children(assumptions.map(|it| prose(tag("p"), &it)));
    let links = [(links.playground, "Open in playground"), (links.rule, "About this rule")];
    let links = links.map(|(address, text)| Some(tag("a").attr("href", address?).text(text)));
    let facts = verdict.map(|it| span("rule", it)).into_iter().chain(at.as_ref().map(place));
    let facts: Vec<_> = facts.chain(links.into_iter().flatten()).collect();
    let words =
        words.children((!facts.is_empty()).then(|| tag("p").class("facts").children(facts)));
    let header = tag("header").classes(["headline", Glyph::from(*tone).colour]);
    header.child(glyph(symbols, *tone, *undecided)).child(words)
}
