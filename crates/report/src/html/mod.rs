//! One page that opens offline and can be stepped through. Its script only moves the selection:
//! every row and every explanation is in the markup, so the page reads without it too.

mod findings;
mod grid;
mod plan;
mod run;
mod step;
mod text;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::markup::{Element, tag};
use super::symbols::Symbols;
use super::{MARKS, Options, ReportModel, theme};
pub use findings::FindingsPage;
use flushline_view::{Texts, style};
use run::RunSection;

const STYLES: [&str; 6] = [
    MARKS,
    style::BASE,
    style::TIMELINE,
    style::DIFF,
    include_str!("../assets/page.css"),
    include_str!("../assets/grid.css"),
];
const SCRIPT: &str = include_str!("../assets/stepper.js");
/// The limit on rows, including those in folds. A row and its explanation take about 2 kB.
const MAX_ROWS: usize = 500;

/// The addresses that a headline offers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Links<'a> {
    pub playground: Option<&'a str>,
    pub rule: Option<&'a str>,
}

/// `texts` gives the excerpts.
pub fn html(model: &ReportModel, texts: Texts<'_>, options: &Options<'_>) -> String {
    let symbols = Symbols::default();
    let limit = if options.all { usize::MAX } else { MAX_ROWS };
    let links = Links { playground: options.link, rule: None };
    let run = RunSection { model, texts, symbols: &symbols, id: "run", limit, links }.write();
    let banner = banner(&model.setup.entry);
    document(&model.headline().title.to_string(), &symbols, [banner, tag("main").lines([run])])
}

fn banner(subject: &str) -> Element {
    tag("header").class("banner").child(tag("h1").text("flushline")).child(tag("p").text(subject))
}

fn document(title: &str, symbols: &Symbols, body: impl IntoIterator<Item = Element>) -> String {
    // Browsers hash the text with normalised line endings, and a checkout may have CRLF.
    let [style, script] =
        [&(theme() + &STYLES.concat()), SCRIPT].map(|source| source.replace("\r\n", "\n"));
    let hash = |source: &str| STANDARD.encode(Sha256::digest(source));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; base-uri 'none'; \
         form-action 'none'",
        hash(&style),
        hash(&script)
    );
    let meta = |name, content| tag("meta").attr("name", name).attr("content", content);
    let head = tag("head").lines([
        tag("meta").attr("charset", "utf-8"),
        tag("meta").attr("http-equiv", "Content-Security-Policy").attr("content", policy),
        meta("viewport", "width=device-width, initial-scale=1"),
        meta("referrer", "no-referrer"),
        tag("title").text(format!("{title} · flushline")),
        tag("style").trusted(&style),
    ]);
    let definitions = tag("svg").class("definitions").attr("aria-hidden", true);
    let body = tag("body").lines([definitions.child(symbols.definitions())]).lines(body);
    let body = body.lines([tag("script").attr("type", "module").trusted(&script)]);
    format!("<!doctype html>\n{}\n", tag("html").attr("lang", "en").lines([head, body]))
}
