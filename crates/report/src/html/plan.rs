//! A plan beside its timeline: each item with its chain and its diff.

use flushline_view::patch::Sign;
use flushline_view::plan::{DiffLine, Item, ItemId, PlanSummary, Section, SectionKind};
use flushline_view::prose::{abridge, code, marked_up};
use flushline_view::{Remark, count, prose};

use super::run::RunSection;
use super::text::{caption, glyph, more, place, prose, remark};
use crate::markup::{Element, tag};

const MAX_ITEMS: usize = 100;
const MAX_DIFF_LINES: usize = 200;
const MAX_LINE_LENGTH: usize = 400;

impl RunSection<'_> {
    pub(super) fn plan(&self, plan: &PlanSummary) -> Vec<Element> {
        let limit = self.unless_all(MAX_ITEMS);
        let section = |Section { kind, items }: &Section| {
            let own = plan.items().filter(|it| it.1 == *kind).take(limit);
            let list = tag("ul").lines(own.map(|(id, _, item)| self.item(id, item)));
            let content = [list].into_iter().chain(more(items.len(), limit));
            let section = tag("section").class("why plan").attr("aria-label", kind.title());
            if *kind != SectionKind::EveryRun {
                return section.child(caption(kind.title())).children(content);
            }
            let title = format!("{} ({})", kind.title(), items.len());
            let summary = tag("summary").class("caption").text(title);
            section.child(tag("details").child(summary).children(content))
        };
        plan.sections.iter().map(section).collect()
    }

    fn item(&self, id: ItemId, item: &Item) -> Element {
        let condition = item.condition.as_deref().map(|it| prose![", if ", code(it)]);
        let title = prose(tag("p").class("item"), &prose![item.title.clone(), condition]);
        // The timeline numbers only the chain of the item that it opens on.
        let chain = if self.model.stepper.item() == Some(id) {
            let links = (1..).zip(self.model.stepper.chain());
            vec![tag("ol").lines(links.map(|(number, link)| self.link(number, link)))]
        } else {
            let notes = item.because.iter();
            notes.map(|it| remark(&Remark::new(marked_up(&it.text, "")).at(&it.at))).collect()
        };
        let body = tag("div").child(title).children(item.at.as_ref().map(place)).children(chain);
        let body = body.children(item.details.iter().map(|it| prose(tag("p"), it)));
        let mark = glyph(self.symbols, item.mark, item.condition.is_some());
        tag("li").child(mark).child(body.children(self.diff(&item.diff)))
    }

    fn diff(&self, lines: &[DiffLine]) -> Option<Element> {
        let (limit, width) = (self.unless_all(MAX_DIFF_LINES), self.unless_all(MAX_LINE_LENGTH));
        let line = |line: &DiffLine| {
            let name = match line {
                DiffLine::Line(Sign::Added, _) => "ins",
                DiffLine::Line(Sign::Removed, _) => "del",
                _ => "span",
            };
            // A tab would look like the space that it may replace.
            tag(name).text(abridge(&line.unified().replace('\t', "\\t"), width))
        };
        let rest = (lines.len() > limit).then(|| count(lines.len() - limit, "more line"));
        let rest = rest.map(|it| tag("span").text(format!("  … and {it}")));
        let shown = lines.iter().take(limit).map(line).chain(rest);
        (!lines.is_empty()).then(|| tag("pre").class("diff").children(shown))
    }

    fn unless_all(&self, limit: usize) -> usize {
        if self.limit == usize::MAX { usize::MAX } else { limit }
    }
}
