//! Snapshots of every case and example: the input, what the page would draw, and the text form.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use flushline_view::{Bar, RowKey, Stepper, Timeline, Track, text};

#[test]
fn cases_and_examples() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for folder in ["tests/view/cases", "../../www/examples"] {
        for entry in fs::read_dir(root.join(folder)).unwrap() {
            let path = entry.unwrap().path();
            let input = fs::read_to_string(&path).unwrap();
            let trace = crate::trace(&input);
            let text = text::render(&trace, &text::Options::default());
            let page = draw(&Timeline::new(trace));
            let name = path.file_stem().unwrap().to_str().unwrap();
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(name, format!("{input}\n==== page\n{page}\n==== text\n{text}"));
            });
        }
    }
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

/// `>` is the selected row, and a number is a link of the chain.
pub(crate) fn grid(timeline: &Timeline, stepper: &Stepper) -> String {
    let mut grid = String::new();
    let lanes = stepper.lanes(timeline, 4);
    let names: String = lanes.iter().map(|id| format!("{:24}", timeline.lane(*id).name)).collect();
    writeln!(grid, "{}", format!("{:54}{names}", "").trim_end()).unwrap();
    for row in stepper.rows() {
        let cursor = if stepper.selected() == Some(row.key) { '>' } else { ' ' };
        let link = row.key.step().and_then(|step| stepper.number_of(step));
        let link = link.map(|number| number.to_string()).unwrap_or_default();
        let title = match row.key {
            RowKey::Step(step) => format!("{} {}", timeline.noun(step), timeline.step(step).title),
            RowKey::Fold(fold) => format!("({})", timeline.describe_fold(fold)),
        };
        let cells: String = lanes.iter().map(|id| cell(&timeline.track(*id, row))).collect();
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
