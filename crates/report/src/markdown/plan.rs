//! A plan as a comment on a pull request: the verdict in one line, with the diffs folded.

use flushline_trace::plan::PlanVerdict;
use flushline_view::plan::{ASSUMPTION, DiffLine, Item, Section, SectionKind};
use flushline_view::prose::{code, marked_up, name};
use flushline_view::{Prose, count, prose};
use itertools::Itertools;

use super::places;
use super::syntax::{fenced, inline};
use crate::plan::{PlanReport, basis};

/// GitHub refuses a comment of over 65,536 characters. This leaves room for the last lines.
const MAX_LENGTH: usize = 60_000;
const MAX_DIFF_LINES: usize = 200;
const MAX_LINE_LENGTH: usize = 400;

/// `all` lifts the limits that keep it within the size of a comment.
pub fn plan_markdown(report: &PlanReport<'_>, all: bool) -> String {
    let mark = match report.plans.iter().map(|it| it.1.verdict).max() {
        Some(PlanVerdict::Fails | PlanVerdict::Stale) => "❌",
        Some(PlanVerdict::Unproven) => "⚠️",
        _ => "✅",
    };
    let mut comment = Comment {
        blocks: Vec::new(),
        room: if all { usize::MAX } else { MAX_LENGTH },
        left_out: 0,
        all,
    };
    comment.push(format!("### {mark} {}", inline(&report.verdict())));
    // The most important come first, because a long comment is cut at its end.
    for (trace, summary) in
        report.plans.iter().sorted_by_key(|it| std::cmp::Reverse(it.1.importance()))
    {
        if report.plans.len() > 1
            && !comment.add(format!(
                "#### {}",
                inline(&prose![name(&trace.entry), ": ", summary.headline.clone()])
            ))
        {
            comment.left_out += summary.sections.iter().map(|it| it.items.len()).sum::<usize>();
            continue;
        }
        summary.sections.iter().for_each(|section| comment.section(section));
        for warning in &trace.warnings {
            comment.add(inline(&prose!["Warning: ", &**warning]));
        }
    }
    if comment.left_out > 0 {
        let text = format!("This comment is cut short by {}. ", count(comment.left_out, "item"));
        comment.push(inline(&prose![text, code("flushline plan --all"), " shows all."]));
    }
    let run = report
        .plans
        .iter()
        .exactly_one()
        .ok()
        .map(|(trace, _)| prose![name(&trace.entry), format!(" ({}), ", basis(trace))]);
    comment.push(inline(&prose![
        "flushline has simulated ",
        run.unwrap_or_else(|| prose!["the edit "]),
        format!("against {}. {ASSUMPTION}", report.against)
    ]));
    comment.blocks.join("\n\n") + "\n"
}

struct Comment {
    blocks: Vec<String>,
    room: usize,
    left_out: usize,
    all: bool,
}

impl Comment {
    fn push(&mut self, block: String) {
        self.room = self.room.saturating_sub(block.len() + 2);
        self.blocks.push(block);
    }

    /// Adds a block if it fits, and says whether it did.
    fn add(&mut self, block: String) -> bool {
        let fits = block.len() < self.room;
        if fits {
            self.push(block);
        }
        fits
    }

    fn section(&mut self, Section { kind, items }: &Section) {
        let is_folded = matches!(kind, SectionKind::OtherChanges | SectionKind::EveryRun);
        let heading = match is_folded {
            true => format!("<details><summary>{} ({})</summary>", kind.title(), items.len()),
            false => format!("**{}**", kind.title()),
        };
        if !self.add(heading) {
            self.left_out += items.len();
            return;
        }
        for item in items {
            let is_added = self.add(list_item(item, *kind == SectionKind::Files, self.all));
            self.left_out += usize::from(!is_added);
        }
        if is_folded {
            self.push("</details>".to_owned());
        }
    }
}

/// `is_folded` leaves only the item's first line in view.
fn list_item(item: &Item, is_folded: bool, all: bool) -> String {
    let condition = item.condition.as_deref().map(|it| prose![", if ", code(it)]);
    let title = prose![
        code(item.mark.symbol()),
        " ",
        item.title.clone(),
        condition,
        places(item.at.as_slice())
    ];
    let causes = item
        .because
        .iter()
        .map(|note| prose![marked_up(&note.text, ""), places(std::slice::from_ref(&note.at))]);
    let bullets = causes
        .chain(item.details.iter().cloned())
        .map(|it: Prose| format!("- {}", inline(&it)))
        .join("\n");
    let mut body =
        [bullets, diff(&item.diff, all)].into_iter().filter(|it| !it.is_empty()).join("\n\n");
    if !body.is_empty() && (is_folded || !item.diff.is_empty()) {
        let summary = if item.diff.is_empty() { "Cause" } else { "Cause and diff" };
        body = format!("<details><summary>{summary}</summary>\n\n{body}\n\n</details>");
    }
    let indented = body
        .lines()
        .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("\n  {line}") });
    format!("- {}{}", inline(&title), indented.collect::<String>())
}

fn diff(lines: &[DiffLine], all: bool) -> String {
    let (limit, width) =
        if all { (usize::MAX, usize::MAX) } else { (MAX_DIFF_LINES, MAX_LINE_LENGTH) };
    let rest = (lines.len() > limit)
        .then(|| format!("  … and {}", count(lines.len() - limit, "more line")));
    let shown =
        lines.iter().take(limit).map(|line| flushline_view::prose::abridge(&line.unified(), width));
    let text = shown.chain(rest).join("\n");
    if text.is_empty() { text } else { fenced("diff", &text) }
}
