//! The examples that the page offers.

use flushline_source::MemoryFiles;
use flushline_source::bundle::Bundle;
use flushline_web::Choices;

/// Each is a bundle whose first line is its title. The page opens on the first.
const BUNDLES: [&str; 8] = [
    include_str!("../../../../www/examples/inherited-condition.txt"),
    include_str!("../../../../www/examples/checked-before-restart.txt"),
    include_str!("../../../../www/examples/masked-unit.txt"),
    include_str!("../../../../www/examples/wait-before-network.txt"),
    include_str!("../../../../www/examples/lost-on-failure.txt"),
    include_str!("../../../../www/examples/misspelt-handler.txt"),
    include_str!("../../../../www/examples/depends-on-facts.txt"),
    include_str!("../../../../www/examples/clean-run.txt"),
];

#[allow(dead_code, reason = "the page does not show groups and lessons yet")]
pub(crate) struct Example {
    pub group: &'static str,
    pub title: String,
    /// What there is to learn from it, in a sentence or two.
    pub lesson: String,
    /// Whether it is the mended form of the example before it.
    pub is_fixed: bool,
    pub files: MemoryFiles,
    pub choices: Choices,
}

pub(crate) fn examples() -> Vec<Example> {
    let example = |bundle: Bundle| Example {
        group: "Handlers",
        title: bundle.preamble.trim().into(),
        lesson: String::new(),
        is_fixed: false,
        files: bundle.to_files(),
        choices: Choices::default(),
    };
    BUNDLES.into_iter().filter_map(Bundle::parse).map(example).collect()
}
