//! Reads the output of `ansible-playbook`'s default callback.

use std::borrow::Cow;

use flushline_trace::Status;

use super::lines::{Margin, plain};
use super::record::{Failures, Outcome, Play, Recap, Record, Section};

/// A name in a YAML block keeps its line breaks in the header.
const MAX_HEADER_LINES: usize = 8;
/// A loop's label keeps them too, and can be the text of a whole file.
const MAX_LABEL_LINES: usize = 500;

/// The runs in a log that have any task. `log_path` appends one run to another.
pub(super) fn parse(text: &str) -> Vec<Record> {
    let lines: Vec<Cow<'_, str>> = text.split('\n').map(plain).collect();
    let margin = Margin::of(&lines);
    let mut reader = LogParser::default();
    for (index, line) in lines.iter().enumerate() {
        reader.line = u32::try_from(index + 1).unwrap_or(u32::MAX);
        match margin.strip(line) {
            _ if reader.line <= reader.quoted_until => {}
            Some(own) => reader.read(own, &lines[index + 1..]),
            None => reader.read_tally(line),
        }
    }
    reader.end_run();
    reader.runs
}

#[derive(Default)]
struct LogParser {
    runs: Vec<Record>,
    run: Record,
    line: u32,
    /// The last line of the latest name or loop label. Markers inside those are ignored.
    quoted_until: u32,
}

impl LogParser {
    fn read(&mut self, line: &str, following: &[Cow<'_, str>]) {
        let after = |marker| line.strip_prefix(marker);
        if let Some(rest) = after("TASK [") {
            let name = self.header(rest, following);
            self.section(&name, false);
        } else if let Some(rest) = after("RUNNING HANDLER [") {
            let name = self.header(rest, following);
            self.section(&name, true);
        } else if let Some(rest) = after("PLAY [") {
            let name = self.header(rest, following);
            self.play(name);
        } else if after("PLAY *").is_some() {
            self.play(String::new());
        } else if after("PLAY RECAP").is_some() {
            self.run.recap = Some(Recap { line: self.line, ..Recap::default() });
            self.touch();
        } else if after("DRY RUN").is_some() {
            self.run.is_dry_run = true;
        } else if let Some(rest) = after("ansible-playbook [core ") {
            self.end_run();
            let mut numbers = rest.split(|it: char| !it.is_ascii_digit());
            self.run.release = numbers.next().zip(numbers.next()).map(|(a, b)| format!("{a}.{b}"));
        } else if self.run.recap.is_some() || after("[ERROR]: Task failed").is_some() {
            // From 2.19, this error precedes the result of a failed task, and does not end the run.
        } else if let Some(text) = after("ERROR! ").or(after("[ERROR]: ")) {
            self.run.error = Some((self.line, text.to_owned()));
            self.touch();
        } else if let Some(rest) = after("included: ") {
            self.included(rest);
            self.skip_label(line, following);
        } else if let Some(section) = self.run.sections.last_mut() {
            if let Some((file, number)) = after("task path: ").and_then(|it| it.rsplit_once(':')) {
                section.path = number.parse().ok().map(|number| (file.to_owned(), number));
            } else if after("...ignoring").is_some() {
                section.ignore_failure();
            } else if let Some((host, status, is_item)) = result(line) {
                self.add(host, status, is_item);
                self.skip_label(line, following);
            }
        }
    }

    fn header(&mut self, rest: &str, following: &[Cow<'_, str>]) -> String {
        let (name, further) = header(rest, following);
        self.quoted_until = self.line.saturating_add(further);
        name
    }

    fn skip_label(&mut self, line: &str, following: &[Cow<'_, str>]) {
        self.quoted_until = self.line.saturating_add(further_lines_of_label(line, following));
    }

    /// A line of the recap: `web1 : ok=2 changed=1 unreachable=0 …`.
    fn read_tally(&mut self, line: &str) {
        let Some(recap) = &mut self.run.recap else { return };
        let Some((before, counts)) = line.split_once(" : ok=") else { return };
        let number = |text: &str| text.split(' ').next()?.parse::<usize>().ok();
        recap.ok = recap.ok.saturating_add(number(counts).unwrap_or(0));
        let count = |key| counts.split_once(key).and_then(|it| number(it.1)).unwrap_or(0);
        recap.skipped = recap.skipped.saturating_add(count("skipped="));
        if let Some(name) = before.split_whitespace().next_back() {
            let host = self.run.hosts.insert_full(name.to_owned()).0;
            let failed = ["failed=", "rescued=", "ignored="].map(count);
            let failed = failed.into_iter().fold(0, usize::saturating_add);
            let is_unreachable = count("unreachable=") > 0;
            if failed > 0 || is_unreachable {
                recap
                    .failures
                    .insert(host, Failures { failed, ignored: count("ignored="), is_unreachable });
            }
        }
        self.touch();
    }

    fn touch(&mut self) {
        if self.run.first_line == 0 {
            self.run.first_line = self.line;
        }
        self.run.last_line = self.line;
    }

    fn end_run(&mut self) {
        let mut run = std::mem::take(&mut self.run);
        let is_interrupted = |error: &(u32, String)| error.1.starts_with("User interrupted");
        run.error.take_if(|error| run.recap.is_some() || is_interrupted(error));
        if !run.sections.is_empty() {
            self.runs.push(run);
        }
    }

    fn play(&mut self, name: String) {
        // An error that a result or a recap follows has not ended the run.
        let has_aborted = self.run.error.is_some() && !self.run.sections.is_empty();
        if self.run.recap.is_some() || has_aborted {
            self.end_run();
        }
        self.run.error = None;
        self.run.plays.push(Play { name: Some(name), line: self.line });
        self.touch();
    }

    fn section(&mut self, name: &str, is_handler: bool) {
        if self.run.recap.is_some() {
            self.end_run();
        }
        if self.run.plays.is_empty() {
            self.run.plays.push(Play { name: None, line: self.line });
        }
        self.run.error = None;
        self.run.sections.push(Section {
            name: name.to_owned(),
            is_handler,
            line: self.line,
            play: self.run.plays.len() - 1,
            path: None,
            results: Vec::new(),
            ignores: false,
        });
        self.touch();
    }

    /// `FILE for a, b`, and for a loop ` => (item=…)`.
    fn included(&mut self, text: &str) {
        let text = text.split_once(" => (item=").map_or(text, |it| it.0);
        let Some((file, hosts)) = text.rsplit_once(" for ") else { return };
        for host in hosts.split(", ") {
            if let Some(result) = self.add(host, Status::Ok, true) {
                result.included.push(file.to_owned());
            }
        }
    }

    fn add(&mut self, host: &str, status: Status, is_item: bool) -> Option<&mut Outcome> {
        let (line, last) = (self.line, self.run.sections.last()?);
        let host = self.run.hosts.insert_full(host.to_owned()).0;
        // A header is not printed again if the same handler is the next thing to show. An
        // include may be `ok` before its files are listed.
        if last.result(host).is_some_and(|it| it.is_closed && !(is_item && it.status == Status::Ok))
        {
            let (name, is_handler, path) = (last.name.clone(), last.is_handler, last.path.clone());
            self.section(&name, is_handler);
            self.run.sections.last_mut()?.path = path;
        }
        self.run.error = None;
        self.touch();
        let (items, included) = (Vec::from_iter(is_item.then_some(status)), Vec::new());
        let result = Outcome { host, line, status, items, included, is_closed: !is_item };
        Some(self.run.sections.last_mut()?.absorb(&result))
    }
}

/// The name in a header, from just after its `[`, and how many further lines it takes.
fn header(rest: &str, following: &[Cow<'_, str>]) -> (String, u32) {
    let is_end = |line: &str| line.contains("] *");
    let further = following.iter().take(MAX_HEADER_LINES).take_while(|line| !line.is_empty());
    let is_open = !is_end(rest) && !rest.ends_with([']', '>']);
    let cut = following.len().checked_sub(1).filter(|_| further.clone().count() == following.len());
    let more = further.clone().position(|line| is_end(line)).or(cut).filter(|_| is_open);
    let lines = further.take(more.map_or(0, |index| index + 1));
    let (whole, count) =
        lines.fold((rest.to_owned(), 0), |(whole, count), line| (whole + " " + line, count + 1));
    let end = whole.rfind("] *").or_else(|| whole.rfind(']')).unwrap_or(whole.len());
    let name = &whole[..end];
    (name.strip_suffix("] [CHECK MODE").unwrap_or(name).to_owned(), count)
}

/// How many lines after this result belong to its `(item=…)`.
fn further_lines_of_label(line: &str, following: &[Cow<'_, str>]) -> u32 {
    let Some((_, label)) = line.split_once("(item=") else { return 0 };
    if label.ends_with(')') || label.contains(") =>") {
        return 0;
    }
    let balance = |text: &str| text.matches('(').count() as i64 - text.matches(')').count() as i64;
    let mut depth = 1 + balance(label);
    for (count, line) in (1..).zip(following.iter().take(MAX_LABEL_LINES)) {
        // A label that is still open at the next header was cut short, as CI systems cut long lines.
        if line.ends_with("***") {
            return 0;
        }
        depth += balance(line);
        if depth <= 0 || count as usize == following.len() {
            return count;
        }
    }
    0
}

/// Parses `changed: [web1 -> db] => (item=a)` into the host, the status and whether it is an item.
fn result(line: &str) -> Option<(&str, Status, bool)> {
    let (word, rest) = line.split_once(": [")?;
    let (label, rest) = rest.split_once(']')?;
    let status = match word {
        "ok" => Status::Ok,
        "changed" => Status::Changed,
        "skipping" => Status::Skipped,
        "fatal" if rest.starts_with(": UNREACHABLE!") => Status::Unreachable,
        "fatal" | "failed" => Status::Failed,
        _ => return None,
    };
    let is_item = rest.trim_start_matches([' ', '=', '>']).starts_with("(item=");
    Some((label.split(" -> ").next()?, status, is_item))
}
