//! The examples that the page offers: our own stories, and then the two examples of each rule.

use flushline::check::{RULES, Rule};
use flushline_source::MemoryFiles;
use flushline_source::bundle::Bundle;
use flushline_view::arguments;
use flushline_web::Choices;

macro_rules! bundle {
    ($($path:literal),+) => {
        include_str!(concat!("../../../../www/examples/", $($path),+, ".txt"))
    };
}

macro_rules! example {
    ($name:literal) => {
        Story { name: $name, broken: bundle!($name), fixed: None, deployed: None }
    };
    ($name:literal, fixed) => {
        Story { fixed: Some(bundle!("fixed/", $name)), ..example!($name) }
    };
    ($name:literal, fixed, deployed) => {
        Story { deployed: Some(bundle!("deployed/", $name)), ..example!($name, fixed) }
    };
}

#[derive(Clone, Copy)]
struct Story {
    name: &'static str,
    /// A bundle that starts with a title and a lesson.
    broken: &'static str,
    /// A bundle of the files that the fix changes.
    fixed: Option<&'static str>,
    /// A bundle of the files in which the deployed revision differs from the broken form.
    deployed: Option<&'static str>,
}

/// The page opens on the first.
const STORIES: [(&str, &[Story]); 3] = [
    (
        "Real incidents",
        &[
            example!("inherited-condition", fixed),
            example!("checked-before-restart", fixed),
            example!("masked-unit", fixed),
            example!("wait-before-network", fixed),
            example!("cleanup-skipped-on-failure", fixed),
        ],
    ),
    (
        "Plans of an edit",
        &[example!("version-bump", fixed, deployed), example!("all-at-once", fixed, deployed)],
    ),
    (
        "Everyday runs",
        &[
            example!("lost-on-failure", fixed),
            example!("misspelt-handler", fixed),
            example!("depends-on-facts"),
            example!("clean-run"),
        ],
    ),
];

pub(crate) struct Example {
    pub group: &'static str,
    /// If a rule has this name, the example opens on its finding.
    pub name: &'static str,
    pub title: String,
    /// What there is to learn from it, in a sentence or two.
    pub lesson: String,
    /// Whether it is the fixed form of the example before it.
    pub is_fixed: bool,
    pub files: MemoryFiles,
    /// If set, the example opens on a plan.
    pub deployed: Option<MemoryFiles>,
    pub choices: Choices,
}

pub(crate) fn examples() -> Vec<Example> {
    let mut examples = Vec::new();
    for (group, stories) in STORIES {
        examples.extend(stories.iter().flat_map(|story| forms_of(group, *story)).flatten());
    }
    for &&Rule { name, summary, failing, fixed, .. } in RULES {
        examples.extend(of_rule(name, failing, Some(summary)));
        examples.extend(of_rule(name, fixed, None));
    }
    examples
}

fn forms_of(group: &'static str, story: Story) -> Option<Vec<Example>> {
    let Story { name, broken, fixed, deployed } = story;
    let broken = Bundle::parse(broken)?;
    let (title, lesson) = broken.preamble.split_once('\n')?;
    let with = |changes: &[(&str, &str)]| broken.files.iter().chain(changes).copied().collect();
    let deployed = deployed.and_then(Bundle::parse).map(|it| with(&it.files));
    let form = |lesson: &str, changes: &[(&str, &str)]| Example {
        group,
        name,
        title: title.into(),
        lesson: lesson.trim().into(),
        is_fixed: !changes.is_empty(),
        files: with(changes),
        deployed: deployed.clone(),
        choices: Choices::default(),
    };
    let fixed = fixed.and_then(Bundle::parse).map(|it| form(it.preamble, &it.files));
    Some([form(lesson, &[])].into_iter().chain(fixed).collect())
}

/// Only the failing example comes with the rule's `summary`.
fn of_rule(name: &'static str, text: &str, summary: Option<&str>) -> Option<Example> {
    let bundle = Bundle::parse(text)?;
    let (caption, line) = bundle.preamble.split_once("\nargs: ")?;
    Some(Example {
        group: "Every rule",
        name,
        title: name.into(),
        lesson: summary.map_or_else(|| caption.into(), |summary| format!("{summary} {caption}")),
        is_fixed: summary.is_none(),
        files: bundle.to_files(),
        deployed: None,
        choices: arguments::parse(line).ok()?.into(),
    })
}
