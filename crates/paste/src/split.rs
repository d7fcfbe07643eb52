//! Splits the lines of a region into prose, code and logs.

use std::ops::Range;

use flushline_source::sls::module_in;
use flushline_source::words::among;
use flushline_source::{indent, path};

use crate::label;
use crate::line::{self, is_blank, is_comment, is_content, is_marker, key_and_value};
use crate::markdown::Region;

/// A look at the next line with content gives up after this many lines, to keep the work linear.
const MAX_LOOKAHEAD: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Prose,
    Code,
    Log,
    /// A fence or a header marks the lines as one text, but it is not YAML, INI or a log.
    Other,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) lines: Range<usize>,
    pub(crate) shape: Shape,
}

/// The blocks of a region, in order. Every line that is not blank is in one of them.
pub(crate) fn blocks(lines: &[String], region: &Region) -> Vec<Block> {
    let splitter = Splitter { lines: &lines[..region.lines.end], is_fenced: region.is_fenced };
    let (mut blocks, mut at) = (Vec::<Block>::new(), region.lines.start);
    while at < region.lines.end {
        if is_blank(&lines[at]) {
            at += 1;
            continue;
        }
        let above = blocks.last().filter(|it| it.shape == Shape::Prose);
        let (shape, end) = splitter.block_at(at, above.map(|it| &*lines[it.lines.end - 1]));
        let end = (at + 1..end).rfind(|it| !is_blank(&lines[*it])).unwrap_or(at) + 1;
        match blocks.last_mut() {
            Some(last) if last.shape == Shape::Prose && shape == Shape::Prose => {
                last.lines.end = end
            }
            _ => blocks.push(Block { lines: at..end, shape }),
        }
        at = end;
    }
    if let ([only], true) = (&mut blocks[..], region.is_fenced)
        && only.shape == Shape::Prose
    {
        only.shape = Shape::Other;
    }
    blocks
}

struct Splitter<'a> {
    /// The lines up to the end of the region.
    lines: &'a [String],
    is_fenced: bool,
}

impl Splitter<'_> {
    /// The shape and the end of the block that starts at `at`, below this line of prose.
    fn block_at(&self, at: usize, above: Option<&str>) -> (Shape, usize) {
        let line = &*self.lines[at];
        let is_payload = |name: &str| !among_endings(name, ".yml .yaml .sls .cfg .ini");
        if is_boundary(line) {
            return (Shape::Prose, at + 1);
        }
        if line::is_log(line) {
            return (Shape::Log, self.end_of_log(at));
        }
        let first = (at..self.lines.len())
            .find(|it| is_content(&self.lines[*it]) || is_boundary(&self.lines[*it]));
        let first = first.unwrap_or(self.lines.len());
        let code = self.lines.get(first).filter(|it| !is_boundary(it) && !line::is_log(it));
        let is_template = |name: &str| among_endings(name, ".j2 .jinja");
        let header = above.and_then(label::header);
        let verbatim = || (Shape::Other, self.find(at, |it| is_boundary(&self.lines[it])));
        match code {
            _ if header.is_some_and(is_template) => verbatim(),
            Some(code) if is_ini(code) => (Shape::Code, self.end_of_ini(first)),
            Some(_) if self.starts_yaml(first) => (Shape::Code, self.end_of_yaml(at, first)),
            _ if header.is_some_and(is_payload) => verbatim(),
            _ => (Shape::Prose, first.max(at + 1)),
        }
    }

    /// The first line after `at` that passes the test, or the end of the region.
    fn find(&self, at: usize, mut test: impl FnMut(usize) -> bool) -> usize {
        (at + 1..self.lines.len()).find(|it| test(*it)).unwrap_or(self.lines.len())
    }

    fn below(&self, at: usize) -> impl Iterator<Item = &str> {
        self.lines[at + 1..].iter().take(MAX_LOOKAHEAD).map(|it| &**it).filter(|it| !is_blank(it))
    }

    /// Whether the line is the ID of a Salt state, which may be any text.
    fn is_state_id(&self, at: usize) -> bool {
        let line = &*self.lines[at];
        let mut below = self.below(at).filter(|it| !is_comment(it) && !is_jinja(it));
        let is_call = below.next().filter(|it| indent(it) > indent(line)).is_some_and(|next| {
            // In the old style, the module is a key and the function is an item below it.
            let is_old_style = key_and_value(next).is_some_and(|(key, value)| {
                let is_function =
                    |it: &str| among(key, "pkg file service cmd") || line::is_code_word(it);
                let is_module =
                    line::is_code_word(key) && !among(key, "notify listen roles tags include");
                is_module
                    && value.is_empty()
                    && below.next().and_then(line::item).is_some_and(is_function)
            });
            is_old_style
                || (module_in(next).is_some()
                    && !label::names(next).iter().any(|it| next.trim().starts_with(it)))
        });
        let is_one_line = module_in(line.trim()).is_some() && !line.trim().starts_with("Function:");
        is_one_line || (is_call && key_and_value(line).is_some_and(|it| it.1.is_empty()))
    }

    fn starts_yaml(&self, at: usize) -> bool {
        let line = self.lines[at].trim();
        if line::is_elision(line) {
            let next = (at + 1..self.lines.len())
                .take(MAX_LOOKAHEAD)
                .find(|it| is_content(&self.lines[*it]));
            return next
                .is_some_and(|it| !line::is_elision(&self.lines[it]) && self.starts_yaml(it));
        }
        line::is_mapping_item(line)
            || is_jinja(line)
            || line.starts_with("[{")
            || (line.starts_with('{') && line.contains("hosts"))
            || self.is_state_id(at)
            || key_and_value(line).is_some_and(|(key, value)| {
                line::is_code_word(key) && !(value.is_empty() && self.is_label(key, at))
            })
    }

    /// Whether a line such as `playbook:` or `site.yml:` introduces code, and is not a part of it.
    fn is_label(&self, key: &str, at: usize) -> bool {
        const LABELS: &str = "playbook play task handler role main output result results log \
            error example code inventory state states and or with";
        let next = self.below(at).next();
        let is_dedented =
            |it: &str| indent(it) <= indent(&self.lines[at]) && line::item(it).is_none();
        label::bare_name(key).is_some()
            || among(key, LABELS)
            || next.is_none_or(|it| {
                is_marker(it)
                    || (is_dedented(it)
                        && !is_comment(it)
                        && !is_jinja(it)
                        && !among(key, "tasks handlers vars defaults"))
            })
    }

    /// The end of the YAML that starts at `start`, and has its first content at `first`.
    fn end_of_yaml(&self, start: usize, first: usize) -> usize {
        let margin = indent(&self.lines[first]);
        let is_named =
            self.lines[start..first].iter().any(|it| label::name_in_comment(it).is_some());
        let is_list = line::item(&self.lines[first]).is_some();
        let is_salt =
            self.is_state_id(first) && self.below(first).take(1).any(|it| module_in(it).is_some());
        let mut open_tags = open_jinja_tags(&self.lines[first]);
        let end = self.find(first, |at| {
            let line = &*self.lines[at];
            let is_in_tag = open_tags > 0;
            if is_in_tag || is_jinja(line) {
                open_tags = (open_tags + open_jinja_tags(line)).max(0);
            }
            if is_in_tag || is_blank(line) || indent(line) > margin {
                return false;
            }
            if is_marker(line) || is_boundary(line) || line::is_log(line) {
                return true;
            }
            if is_comment(line) {
                return self.starts_a_file(at, is_named);
            }
            // Among states, a line such as `run: salt-call` is prose, and so is Salt's output.
            let has_text =
                key_and_value(line).is_some_and(|it| it.1.starts_with(char::is_alphanumeric));
            if line.trim().starts_with("-----")
                || (is_salt
                    && has_text
                    && !is_jinja(line)
                    && !self.is_state_id(at)
                    && !line.contains("{{"))
            {
                return true;
            }
            let follows_blank = is_blank(&self.lines[at - 1]);
            let is_variable = !is_list
                && key_and_value(line).is_some_and(|(key, value)| {
                    let is_sentence =
                        value.split(' ').count() > 3 && !value.contains(['"', '\'', '{']);
                    !key.contains(' ')
                        && !is_sentence
                        && (!follows_blank || key.contains('_'))
                        && label::bare_name(key).is_none()
                });
            // A line that touches the code is more likely a mistake in it than a sentence.
            let is_attached = !follows_blank
                && (line::item(line).is_some()
                    || line.trim_start().starts_with(['-', '–', '\t', ']', '}']));
            !(self.starts_yaml(at) || line::is_elision(line) || is_variable || is_attached)
        });
        // Comments directly above the next block, and headings, belong to what follows.
        let last = (first..end).rfind(|it| is_content(&self.lines[*it])).unwrap_or(first);
        let is_outer =
            |it: &usize| is_comment(&self.lines[*it]) && indent(&self.lines[*it]) <= margin;
        (last + 1..end).find(is_outer).filter(|_| end < self.lines.len()).unwrap_or(end)
    }

    /// Whether a comment in the middle of code names another file. A bare `# setup.yml` may only
    /// describe the next task, so it needs more evidence.
    fn starts_a_file(&self, at: usize, is_in_named_file: bool) -> bool {
        let (line, next) = (&*self.lines[at], self.below(at).next().unwrap_or_default());
        let Some(name) = label::name_in_comment(line) else {
            return label::is_handlers_comment(line) && line::is_mapping_item(next);
        };
        let is_described = self.below(at).take(2).any(|it| !is_comment(it) && it.contains(&name));
        let is_certain = is_in_named_file || name.contains('/') || name.starts_with("handlers.");
        !next.is_empty() && !is_described && (is_certain || is_marker(next))
    }

    fn end_of_ini(&self, first: usize) -> usize {
        let end = self.find(first, |at| {
            let line = &*self.lines[at];
            let key = line.split_once('=').map(|it| it.0.trim());
            // One word after a blank line is more likely a heading than a host.
            let is_heading = is_blank(&self.lines[at - 1])
                && !self.is_fenced
                && line.trim().chars().all(char::is_alphabetic);
            let is_setting = key.is_some_and(|key| !key.contains([' ', ':']));
            let is_host = line::is_host(line) && !is_heading && label::bare_name(line).is_none();
            let is_remark = is_comment(line) || line.starts_with(';') || line::is_elision(line);
            let is_own = is_blank(line) || is_ini(line) || is_setting || is_host || is_remark;
            !is_own || is_boundary(line) || label::name_in_comment(line).is_some()
        });
        (first..end).rfind(|it| is_content(&self.lines[*it])).unwrap_or(first) + 1
    }

    /// A log has lines of any form, so it lasts until its last known line before the next code.
    fn end_of_log(&self, start: usize) -> usize {
        let (margin, mut is_in_excerpt) = (indent(&self.lines[start]), false);
        let limit = self.find(start, |at| {
            let (line, above) = (&*self.lines[at], &*self.lines[at - 1]);
            // An error quotes the lines of the playbook that caused it.
            is_in_excerpt =
                line.contains("The offending line") || (is_in_excerpt && !line.contains("^ here"));
            let key = line::item(line).and_then(key_and_value).map(|it| it.0);
            let is_set_apart =
                !is_content(above) || (indent(above) <= margin && !line::is_log(above));
            let starts_code =
                matches!(key, Some("name" | "hosts")) && is_set_apart && !is_in_excerpt;
            starts_code || is_boundary(line) || self.is_next_run(at)
        });
        if self.is_fenced && limit == self.lines.len() {
            return limit;
        }
        let is_known =
            |it: &usize| line::is_log(&self.lines[*it]) || self.lines[*it].contains("^ here");
        let last = (start..limit).rfind(is_known).unwrap_or(start);
        let is_detail = |it: &str| {
            !is_blank(it) && (indent(it) > margin || it.trim_start().starts_with(['}', ']']))
        };
        (last + 1..limit).find(|it| !is_detail(&self.lines[*it])).unwrap_or(limit)
    }

    /// Whether the line follows the hosts of a recap.
    fn is_next_run(&self, at: usize) -> bool {
        let is_total = |line: &str| line.contains(" ok=") && line.contains(" changed=");
        is_total(&self.lines[at - 1]) && !is_total(&self.lines[at]) && !self.is_fenced
    }
}

/// Whether the line is a shell prompt or a header, which no file can continue past.
fn is_boundary(line: &str) -> bool {
    line::command(line).is_some() || label::header(line).is_some()
}

fn is_ini(line: &str) -> bool {
    line::section(line).is_some() || (line::is_host(line) && line.contains(" ansible_"))
}

fn is_jinja(line: &str) -> bool {
    ["{%", "{#", "{{"].iter().any(|it| line.trim_start().starts_with(it))
}

/// How many more Jinja tags the line opens than it closes.
fn open_jinja_tags(line: &str) -> isize {
    let count =
        |marks: [&str; 2]| marks.iter().map(|it| line.matches(it).count() as isize).sum::<isize>();
    count(["{%", "{#"]) - count(["%}", "#}"])
}

fn among_endings(name: &str, endings: &str) -> bool {
    among(path::extension(name), endings)
}
