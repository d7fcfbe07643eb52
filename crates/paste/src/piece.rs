//! Gives each block of a paste its text, its content and the name that the paste has for it.

use std::ops::Range;

use flushline_source::bundle::Bundle;
use flushline_source::words::among;
use flushline_source::{MemoryFiles, indent, path, tidy_paste, unwrap_pasted_files, yaml};
use flushline_trace::Error;

use crate::content::{self, Content, Kind};
use crate::label::{self, Topic};
use crate::line::{self, is_blank, is_comment, is_content, is_fence, key_and_value};
use crate::markdown::{self, Region};
use crate::model::Use;
use crate::split::{self, Block, Shape};
use crate::tidy;

const ROLE_PARTS: &str = "tasks handlers vars defaults";

#[derive(Clone, Debug)]
pub(crate) enum Name {
    /// A bundle's path, which is used as it is.
    Exact(String),
    /// A line that has only this path. It may start in any folder of the author's machine.
    Stated(String),
    /// A sentence mentions this path, which may be about another block.
    Mentioned(String),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Piece {
    /// The lines of the paste, with any header and fences.
    pub(crate) span: Range<usize>,
    /// The line of the paste at which the text of a log starts.
    pub(crate) start: usize,
    pub(crate) text: String,
    pub(crate) content: Content,
    pub(crate) name: Option<Name>,
    /// The line that introduces the block.
    pub(crate) label: String,
    pub(crate) topic: Option<Topic>,
    /// Whether the topic is certain, as it is below a `handlers:` key.
    pub(crate) is_keyed: bool,
    /// Whether this is the preamble of a bundle that has an `args:` line.
    pub(crate) is_arguments: bool,
    pub(crate) correction: Option<Use>,
}

impl Piece {
    pub(crate) fn needs_a_place(&self) -> bool {
        !matches!(self.name, Some(Name::Exact(_)))
            && !matches!(self.content.kind, Kind::Prose | Kind::Log)
    }

    pub(crate) fn path(&self) -> Option<&str> {
        self.name.as_ref().map(|(Name::Exact(it) | Name::Stated(it) | Name::Mentioned(it))| &**it)
    }

    fn prose(span: Range<usize>, lines: &[String]) -> Self {
        let text = tidy::verbatim(&lines[span.clone()]);
        Self { span, text, content: Content::of_kind(Kind::Prose), ..Self::default() }
    }
}

/// The pieces of a paste, in order. Their spans cover every line that is not blank.
pub(crate) fn pieces(raw: &[&str]) -> Result<Vec<Piece>, Error> {
    let mut pieces = match of_bundle(raw)? {
        Some(pieces) => pieces,
        None => of_text(raw),
    };
    if pieces.is_empty() {
        return Err(Error::new("there is nothing to read: the text is empty"));
    }
    cover(&mut pieces, raw);
    Ok(pieces)
}

fn of_bundle(raw: &[&str]) -> Result<Option<Vec<Piece>>, Error> {
    let text = tidy_paste(&(raw.join("\n") + "\n"));
    let Some(bundle) = Bundle::parse(&text) else { return Ok(None) };
    if bundle.preamble.lines().filter(|it| is_fence(it)).count() % 2 == 1 {
        // The headers are inside one block of a longer text.
        return Ok(None);
    }
    if let Some(path) = bundle.repeated_path() {
        return Err(Error::new(format!("the text has two files named '{path}'")));
    }
    // `tidy_paste` removes only a fence around the whole text, and what is outside that fence.
    let is_fenced = text.lines().count() < raw.len();
    let start = raw.iter().position(|it| is_fence(it)).filter(|_| is_fenced).map_or(0, |it| it + 1);
    let mut at = start + bundle.preamble.lines().count();
    let mut pieces = of_preamble(bundle.preamble, start);
    for &(file, text) in &bundle.files {
        let span = at..at + 1 + text.lines().count();
        let is_from_tail = raw.get(at).is_some_and(|it| it.trim_start().starts_with("==>"));
        at = span.end;
        let unwrapped = unwrap_pasted_files(&[(file, text)].into_iter().collect::<MemoryFiles>());
        let text: String = unwrapped.iter().map(|it| &**it.1).collect();
        let mut piece =
            Piece { span, name: Some(Name::Exact(file.into())), text, ..Piece::default() };
        // `tail` prints the paths as they were typed, which may be outside the project.
        if is_from_tail && path::is_outside(&path::normalize(file)) {
            (piece.name, piece.content) =
                (Some(Name::Stated(file.into())), Content::of_file(file, &piece.text));
        }
        pieces.push(piece);
    }
    Ok(Some(pieces))
}

/// The text above the first header of a bundle describes it, unless that text has tasks or plays.
fn of_preamble(preamble: &str, start: usize) -> Vec<Piece> {
    let lines: Vec<&str> = preamble.lines().collect();
    let is_arguments = lines.iter().any(|it| it.starts_with("args:"));
    let mut pieces = if !is_arguments && lines.iter().any(|it| line::is_mapping_item(it)) {
        of_text(&lines)
    } else if let Some(first) = lines.iter().position(|it| !is_blank(it)) {
        let lines: Vec<String> = lines.into_iter().map(str::to_owned).collect();
        vec![Piece { is_arguments, ..Piece::prose(first..lines.len(), &lines) }]
    } else {
        Vec::new()
    };
    pieces.iter_mut().for_each(|it| it.span = it.span.start + start..it.span.end + start);
    pieces
}

fn of_text(raw: &[&str]) -> Vec<Piece> {
    let mut lines: Vec<String> = raw.iter().map(|it| markdown::with_plain_spaces(it)).collect();
    let blocks = if is_one_list(&lines) {
        vec![Block { lines: 0..lines.len(), shape: Shape::Code }]
    } else {
        let regions = markdown::regions(&mut lines);
        regions.iter().flat_map(|region| blocks_of(&lines, region)).collect()
    };
    let mut pieces: Vec<Piece> = Vec::new();
    for block in blocks {
        match (block.shape, pieces.last_mut()) {
            (Shape::Prose, Some(last)) if last.content.kind == Kind::Prose => {
                last.span.end = block.lines.end
            }
            (Shape::Prose, _) => pieces.push(Piece::prose(block.lines, &lines)),
            _ => add_block(&mut pieces, &block, &lines),
        }
    }
    for piece in pieces.iter_mut().filter(|it| it.content.kind == Kind::Prose) {
        piece.text = tidy::verbatim(&lines[piece.span.clone()]);
    }
    pieces
}

/// Whether the lines are a valid list of mappings, in which no comment starts another file.
fn is_one_list(lines: &[String]) -> bool {
    let first = lines.iter().position(|it| is_content(it)).unwrap_or(lines.len());
    let may_start_file =
        |it: &String| label::name_in_comment(it).is_some() || label::is_handlers_comment(it);
    let has_mappings = |tree: yaml::Node| {
        tree.as_list()
            .is_some_and(|items| items.iter().all(|it| content::keys(it).any(line::is_code_word)))
    };
    lines.get(first).is_some_and(|it| it.trim_start().starts_with(['-', '[']))
        && !lines[first..].iter().any(may_start_file)
        && yaml::parse(&tidy::verbatim(lines)).is_ok_and(has_mappings)
}

fn blocks_of(lines: &[String], region: &Region) -> Vec<Block> {
    let mut blocks = split::blocks(lines, region);
    // A file that is pasted alone keeps its line numbers.
    if let ([only], true) = (&mut blocks[..], region.lines == (0..lines.len()) && !region.is_fenced)
    {
        only.lines.start = 0;
    }
    blocks
}

/// Adds the pieces of a block that is not prose. The prose above it may give it a name.
fn add_block(pieces: &mut Vec<Piece>, block: &Block, lines: &[String]) {
    let own = &lines[block.lines.clone()];
    let prose = pieces.last().filter(|it| it.content.kind == Kind::Prose).map(|it| it.span.clone());
    let is_label = |it: &usize| {
        let line = lines[*it].trim();
        line.contains(char::is_alphanumeric) && !line.starts_with("<!--") && !is_fence(line)
    };
    let label_at = prose.clone().and_then(|span| span.rev().find(is_label));
    let above = label_at.map_or("", |it| &*lines[it]);
    let comments = || own.iter().take_while(|it| !is_content(it));
    let comment = comments().filter(|it| is_comment(it) && label::topic(it).is_some()).last();
    let label = comment.map_or(above, |it| it).to_owned();
    let mut piece =
        Piece { span: block.lines.clone(), topic: label::topic(&label), label, ..Piece::default() };
    if block.shape == Shape::Log {
        piece.text = tidy::verbatim(own);
        (piece.start, piece.content.kind) = (block.lines.start, Kind::Log);
        return pieces.push(piece);
    }
    let header = label::bare_name(above);
    let in_comment =
        comments().filter(|_| block.shape == Shape::Code).find_map(|it| label::name_in_comment(it));
    // The longer name says more, as `roles/web/tasks/main.yml` does beside `main.yml`.
    let stated = match (&header, in_comment) {
        (Some(header), Some(other))
            if path::file_name(header) != path::file_name(&other) || header.contains("roles/") =>
        {
            Some(header.clone())
        }
        (_, in_comment) => in_comment.or(header.clone()),
    };
    if let (Some(_), Some(at), Some(prose)) = (&header, label_at, prose)
        && lines[at + 1..prose.end].iter().all(|it| !it.contains(char::is_alphanumeric))
    {
        piece.span.start = at;
        pieces.pop();
        if lines[prose.start..at].iter().any(|it| !is_blank(it)) {
            pieces.push(Piece::prose(prose.start..at, lines));
        }
    }
    let is_template = stated.as_deref().is_some_and(|it| among(path::extension(it), ".j2 .jinja"));
    if block.shape == Shape::Other || is_template {
        piece.text = tidy::verbatim(own);
        if piece.topic == Some(Topic::Inventory)
            && own.iter().all(|it| !is_content(it) || line::is_host(it))
        {
            piece.content.kind = Kind::Inventory;
        }
        piece.name = stated.map(Name::Stated);
        return pieces.push(piece);
    }
    // In a file of a role, a `handlers:` key or a missing dash is the author's mistake, and must stay.
    let is_of_role = stated
        .as_deref()
        .is_some_and(|it| among(path::file_name(path::parent(it)), label::ROLE_FOLDERS));
    if let Some(sections) = role_sections(own).filter(|_| !is_of_role) {
        return add_sections(pieces, piece, block.lines.start, &sections, lines);
    }
    piece.text = tidy::code(own);
    if !is_of_role && let Some(text) = as_list(&piece.text) {
        piece.text = text;
    }
    piece.content = Content::of(&piece.text);
    let mentioned = || label::names(above).into_iter().rfind(|it| suits(it, &piece.content));
    piece.name = stated.map(Name::Stated).or_else(|| mentioned().map(Name::Mentioned));
    pieces.push(piece);
}

/// Whether a file with this name could have this content.
fn suits(name: &str, content: &Content) -> bool {
    let is_yaml = among(path::extension(name), ".yml .yaml");
    let is_in =
        |folders| name.split('/').any(|it| among(it.split('.').next().unwrap_or(it), folders));
    match content.kind {
        Kind::Playbook => {
            is_yaml && !is_in("tasks handlers vars defaults group_vars host_vars hosts inventory")
        }
        Kind::Tasks => is_yaml && !is_in("vars defaults group_vars host_vars site playbook"),
        Kind::Variables => is_in("vars defaults group_vars host_vars meta pillar top"),
        Kind::Inventory => is_in("hosts inventory"),
        Kind::Config => name.ends_with(".cfg"),
        Kind::States => name.ends_with(".sls") && !is_in("top pillar"),
        Kind::Log | Kind::Prose | Kind::Unknown => false,
    }
}

/// Makes a list of a play or a task that has no dash. A part of a play also gets `hosts`.
fn as_list(text: &str) -> Option<String> {
    let tree = yaml::parse(text).ok()?;
    let has = |key| tree.get(key).is_some();
    let has_list = |key| tree.get(key).is_some_and(|it| it.as_list().is_some());
    if has("hosts") {
        Some(tidy::as_list_item(text))
    } else if ["tasks", "pre_tasks", "post_tasks", "roles", "handlers"].into_iter().any(has_list) {
        Some(tidy::concatenated(&tidy::as_list_item(text), "  hosts: all\n"))
    } else {
        let is_task = ["notify", "listen"].into_iter().any(has) && content::keys(&tree).count() > 1;
        is_task.then(|| tidy::as_list_item(text))
    }
}

/// Where the sections start, if the block has only keys such as `tasks:` and `handlers:`. A list of
/// tasks may come before the first key.
fn role_sections(lines: &[String]) -> Option<Vec<usize>> {
    let is_code = |it: &str| is_content(it) && !line::is_elision(it);
    let first = lines.iter().position(|it| is_code(it))?;
    let margin = lines.iter().filter(|it| is_code(it)).map(|it| indent(it)).min()?;
    let is_key = |it: &usize| {
        let line = &*lines[*it];
        is_code(line)
            && indent(line) == margin
            && line::item(line).is_none()
            && !line.trim().starts_with([']', '}'])
    };
    let mut starts: Vec<usize> = (0..lines.len()).filter(is_key).collect();
    let keys: Vec<&str> =
        starts.iter().map(|it| Some(key_and_value(&lines[*it])?.0)).collect::<Option<_>>()?;
    if !keys.iter().all(|key| among(key, ROLE_PARTS))
        || !keys.iter().any(|key| among(key, "tasks handlers"))
    {
        return None;
    }
    if starts[0] == first {
        starts[0] = 0;
    } else {
        // Below a play, the key is wrongly indented, which may be the author's mistake.
        let above = Content::of(&tidy::code(&lines[..starts[0]]));
        (above.kind == Kind::Tasks).then_some(())?;
        starts.insert(0, 0);
    }
    starts.push(lines.len());
    Some(starts)
}

fn add_sections(
    pieces: &mut Vec<Piece>,
    whole: Piece,
    offset: usize,
    starts: &[usize],
    lines: &[String],
) {
    for (index, pair) in starts.windows(2).enumerate() {
        let mut span = offset + pair[0]..offset + pair[1];
        let mut own = lines[span.clone()].to_vec();
        let first = own.iter().position(|it| is_content(it) && !line::is_elision(it)).unwrap_or(0);
        let entry = key_and_value(&own[first]).filter(|it| among(it.0, ROLE_PARTS));
        let topic = entry.and_then(|it| label::topic(it.0)).or(Some(Topic::Tasks));
        if let Some((key, _)) = entry {
            let rest = own[first].trim()[key.len()..].trim_start_matches([' ', ':']).to_owned();
            if rest.is_empty() {
                own.remove(first);
            } else {
                own[first] = " ".repeat(indent(&own[first])) + &rest;
            }
            let blank = own.iter().take(first).take_while(|it| is_blank(it)).count();
            own.drain(..blank);
        }
        if index == 0 {
            span.start = whole.span.start;
        }
        let text = tidy::code(&own);
        let mut content = Content::of(&text);
        content.kind = match topic {
            Some(Topic::Tasks | Topic::Handlers) => Kind::Tasks,
            _ => Kind::Variables,
        };
        pieces.push(Piece {
            span,
            text,
            content,
            topic,
            is_keyed: true,
            label: whole.label.clone(),
            ..Piece::default()
        });
    }
}

/// Extends the spans over fences and other markup, and removes the blank lines at their ends.
fn cover(pieces: &mut [Piece], raw: &[&str]) {
    let is_filled = |it: &usize| !is_blank(raw[*it]);
    let mut next = 0;
    for index in 0..pieces.len() {
        let limit = pieces.get(index + 1).map(|it| it.span.start);
        let is_prose = pieces[index].content.kind == Kind::Prose;
        let span = &mut pieces[index].span;
        span.end = span.end.min(raw.len());
        // The first fence after code closes it, and any other fence opens the next piece.
        let end = match limit {
            None => raw.len(),
            Some(_) if is_prose => span.end,
            Some(limit) => (span.end..limit).find(is_filled).map_or(span.end, |it| it + 1),
        };
        let start = (next..end).find(is_filled).unwrap_or(next);
        next = end;
        *span = start..(start..end).rfind(is_filled).map_or(end, |it| it + 1);
    }
}
