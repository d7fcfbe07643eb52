//! The markup of the pages. Every address is relative, so they work under any path.

use flushline::check::{Rule, Severity};
use flushline_report::markup::{Element, tag};
use flushline_report::text::ways_to_silence;
use flushline_view::Glyph;
use pulldown_cmark::{Event, Options, Parser};

use crate::example::RenderedExample;

pub(crate) const STYLE_SHEET: &str = "rules.css";
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    style-src-attr 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; worker-src 'self'; \
    base-uri 'none'; form-action 'none'";
const ABOUT: &str = "What `flushline check` looks for. It reports a finding only after it has \
    replayed a run that shows it.";

pub(crate) fn index(rules: &[&Rule]) -> String {
    let item = |rule: &&Rule| {
        let link = tag("a").attr("href", format!("{}/", rule.name)).text(rule.name);
        let name = tag("div").child(tag("h2").child(link)).child(levels(rule.levels));
        tag("li").child(name).child(markdown("", rule.summary))
    };
    let list = tag("ul").class("rules").lines(rules.iter().map(item));
    let main = tag("main").lines([tag("h1").text("Rules"), markdown("lead", ABOUT), list]);
    document("Rules", ABOUT, "../", [main, offline_script("../")])
}

pub(crate) fn rule(rule: &Rule, failing: &RenderedExample, fixed: &RenderedExample) -> String {
    let silencers = ways_to_silence(rule.name)
        .map(|(purpose, text)| tag("p").text(format!("{purpose}: ")).child(tag("code").text(text)));
    let main = tag("main").lines([
        tag("header").child(tag("h1").text(rule.name)).child(levels(rule.levels)),
        markdown("lead", rule.summary),
        markdown("", rule.explanation),
        example("Failing example", rule, failing, None),
        example("Fixed example", rule, fixed, Some(failing)),
        tag("section").lines([tag("h2").text("If it is intended")]).lines(silencers),
    ]);
    let script = tag("script").attr("type", "module").attr("src", "../../embed.js");
    document(rule.name, rule.summary, "../../", [main, script, offline_script("../../")])
}

/// `tools/site/assemble.js` replaces `BUILD` with the name of the release's folder.
fn offline_script(root: &str) -> Element {
    tag("script").attr("type", "module").attr("src", format!("{root}assets/BUILD/rules.js"))
}

/// Renders an example. With `before`, only the files that differ from it are listed.
fn example(
    title: &str,
    rule: &Rule,
    shown: &RenderedExample,
    before: Option<&RenderedExample>,
) -> Element {
    let RenderedExample { example, picture, headline, .. } = shown;
    let line = |(is_new, text): (bool, &str)| tag(if is_new { "ins" } else { "span" }).text(text);
    let files = example.changes_from(before.map(|it| &it.example)).into_iter();
    let files = files.map(|(path, lines)| {
        let lines = tag("pre").children(lines.into_iter().map(line));
        tag("figure").child(tag("figcaption").text(path)).child(lines)
    });
    let image = tag("img").attr("src", shown.file("svg")).attr("alt", headline);
    let image = image.attr("width", picture.width).attr("height", picture.height);
    let live = tag("flushline-trace").attr("src", shown.file("txt")).attr("rule", rule.name);
    tag("section").lines([
        tag("h2").text(title),
        markdown("", &example.caption),
        tag("div").class("files").lines(files),
        tag("pre").class("command").text(example.command(rule.levels)),
        live.attr("editable", "").child(image),
    ])
}

fn levels(levels: &[Severity]) -> Element {
    let level = |level: &Severity| tag("li").class(Glyph::from(*level).colour).text(level);
    tag("ul").class("levels").attr("aria-label", "Levels").children(levels.iter().map(level))
}

/// Renders a rule's Markdown. HTML in it is shown as text.
fn markdown(class: &str, text: &str) -> Element {
    let events = Parser::new_ext(text, Options::ENABLE_TABLES).map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        event => event,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    tag("div").classes(["prose", class]).trusted(html.trim_end())
}

/// `root` leads from the page to the playground.
fn document(
    title: &str,
    description: &str,
    root: &str,
    body: impl IntoIterator<Item = Element>,
) -> String {
    let meta = |name, content: &str| tag("meta").attr("name", name).attr("content", content);
    let link = |relation, path: &str| {
        tag("link").attr("rel", relation).attr("href", format!("{root}{path}"))
    };
    let head = tag("head").lines([
        tag("meta").attr("charset", "utf-8"),
        tag("meta").attr("http-equiv", "Content-Security-Policy").attr("content", POLICY),
        meta("viewport", "width=device-width, initial-scale=1"),
        meta("description", &description.replace('`', "")),
        tag("title").text(format!("{title} · flushline")),
        link("icon", "logo.svg"),
        link("stylesheet", &format!("rules/{STYLE_SHEET}")),
    ]);
    let logo = tag("img").attr("src", format!("{root}logo.svg")).attr("alt", "");
    let logo = logo.attr("width", 24).attr("height", 24);
    let bar = tag("nav").attr("aria-label", "Site").lines([
        tag("strong").child(logo).text("flushline"),
        tag("a").attr("href", root).text("Playground"),
        tag("a").attr("href", format!("{root}rules/")).text("Rules"),
    ]);
    let body = tag("body").lines([bar]).lines(body);
    format!("<!doctype html>\n{}\n", tag("html").attr("lang", "en").lines([head, body]))
}
