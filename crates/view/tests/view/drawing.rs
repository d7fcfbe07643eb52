//! Snapshots of every case and example: the input, what the page would draw, and the text form.

mod baselines;
mod large_runs;
mod services;

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use flushline_report::text;
use flushline_view::grid::{GridModel, Side};
use flushline_view::{Bar, RowKey, Stepper, Timeline, Track};

#[test]
fn cases_and_examples() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for folder in ["tests/view/cases", "../../www/examples"] {
        for entry in fs::read_dir(root.join(folder)).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                continue;
            }
            let input = fs::read_to_string(&path).unwrap();
            let trace = crate::trace(&input);
            let text = text::render(&trace, &text::Options::default());
            let page = draw(&Timeline::new(trace));
            let name = path.file_stem().unwrap().to_str().unwrap();
            snapshot(name, &format!("{input}\n==== page\n{page}\n==== text\n{text}"));
        }
    }
}

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text);
    });
}

/// The page as it opens.
fn draw(timeline: &Timeline) -> String {
    let stepper = Stepper::new(timeline);
    let headline = stepper.headline(timeline);
    let mut page = format!("{}\n{}\n\n", headline.title, headline.detail);

    page += &grid(timeline, &stepper);
    page.push('\n');
    for (number, link) in (1..).zip(stepper.chain()) {
        let places: String = link.places.iter().map(|at| format!(" [{at}]")).collect();
        writeln!(page, "{number}. {}{places}", link.text).unwrap();
    }
    if let Some(row) = stepper.selected() {
        writeln!(page, "{}", timeline.row_sentence(row)).unwrap();
    }
    page
}

pub(crate) fn grid(timeline: &Timeline, stepper: &Stepper) -> String {
    draw_sheet(&model(timeline, None, stepper))
}

fn model(timeline: &Timeline, baseline: Option<&Timeline>, stepper: &Stepper) -> GridModel {
    let copy = |timeline: &Timeline| Rc::new(Timeline::new(timeline.trace().clone()));
    GridModel::new(copy(timeline), baseline.map(copy), stepper.clone(), &[], 4)
}

/// `>` is the selected row, `-` one that only the baseline has, and a number a link of the chain.
fn draw_sheet(model: &GridModel) -> String {
    let (mut grid, stepper) = (String::new(), model.stepper());
    let heads = model.columns().iter().flat_map(|&column| {
        model.slots_of(column).map(move |slot| match slot.side {
            Side::Before => format!("{:24}", "(before)"),
            Side::After => format!("{:24}", model.name_of(column)),
        })
    });
    writeln!(grid, "{}", format!("{:54}{}", "", heads.collect::<String>()).trim_end()).unwrap();
    for line in model.lines() {
        let (run, key) = (model.run(line.side), line.row.key);
        let (cursor, link) = match line.side {
            Side::Before => ('-', None),
            Side::After => (
                if stepper.selected() == Some(key) { '>' } else { ' ' },
                key.step().and_then(|step| stepper.number_of(step)),
            ),
        };
        let link = link.map(|number| number.to_string()).unwrap_or_default();
        let title = match key {
            RowKey::Step(step) => format!("{} {}", run.noun(step), run.step(step).title),
            RowKey::Fold(fold) => format!("({})", run.describe_fold(fold)),
        };
        let title = "  ".repeat(line.row.depth) + &title;
        let cells: String = model.slots().map(|slot| cell(&model.track(line, slot))).collect();
        writeln!(grid, "{}", format!("{cursor}{link:1} {title:50} {cells}").trim_end()).unwrap();
    }
    grid
}

/// `|` is a bar that goes on, `?` an undecided one, and `:` the dots after a loss.
fn cell(track: &Track) -> String {
    let bar = match (track.below, track.lost_below) {
        (Some(Bar::Certain), _) => '|',
        (Some(Bar::Undecided), _) => '?',
        (None, true) => ':',
        (None, false) => ' ',
    };
    let marks = track.marks.iter().map(|mark| match &mark.hosts {
        Some(hosts) => format!("{} ({hosts})", mark.label()),
        None => mark.label(),
    });
    format!("{bar} {:22}", marks.collect::<Vec<_>>().join(", "))
}
