//! Writes out what is left of a draft, and remembers where each line went.

use flushline_view::Setup;

use super::{
    Document, Draft, Flag, Form, Home, Id, MASK, Part, Role, Scalar, Shape, State, Syntax, spell,
};
use crate::share::rename::Spot;
use crate::{Location, MemoryFiles};

/// A project that stands by itself.
pub(in crate::share) struct Replica {
    pub(in crate::share) files: MemoryFiles,
    pub(in crate::share) setup: Setup,
    sheets: Vec<Sheet>,
}

struct Sheet {
    /// As the run spells it, and with its links followed.
    old_paths: [String; 2],
    path: String,
    /// The old and the new number of each line.
    moves: Vec<(u32, u32)>,
}

impl Replica {
    /// One in which no line has moved.
    pub(in crate::share) fn verbatim(files: MemoryFiles, setup: Setup) -> Self {
        Self { files, setup, sheets: Vec::new() }
    }

    /// Whether what stood at `old` in the project stands at `new` here.
    pub(in crate::share) fn has_moved(&self, old: &Location, new: &Location) -> bool {
        let Some(sheet) = self.sheet(&new.file) else { return old == new };
        sheet.old_paths.iter().any(|it| *it == *old.file)
            && (sheet.moves.contains(&(old.line, new.line)) || (old.line, new.line) == (1, 1))
    }

    pub(in crate::share) fn origin(&self, new: &Location) -> Location {
        let Some(sheet) = self.sheet(&new.file) else { return new.clone() };
        let line = sheet.moves.iter().find(|it| it.1 == new.line).map_or(new.line, |it| it.0);
        Location::new(&*sheet.old_paths[0], line)
    }

    pub(in crate::share) fn destination(&self, file: &str, line: u32) -> Option<Location> {
        let Some(sheet) = self.sheets.iter().find(|it| it.old_paths.iter().any(|it| it == file))
        else {
            return Some(Location::new(file, line));
        };
        Some(Location::new(&*sheet.path, sheet.moves.iter().find(|it| it.0 == line)?.1))
    }

    fn sheet(&self, path: &str) -> Option<&Sheet> {
        self.sheets.iter().find(|it| it.path == path)
    }

    /// An assumption about `FILE:LINE` goes where its task has gone, or with it.
    fn follow(&self, assumption: &str) -> Option<String> {
        let place = assumption.match_indices(':').find_map(|(colon, _)| {
            let (file, rest) = (&assumption[..colon], &assumption[colon + 1..]);
            let (line, rest) = rest.split_at(rest.find(['@', '='])?);
            Some((file, line.parse().ok()?, rest))
                .filter(|_| !file.contains(' ') || self.sheet(file).is_some())
        });
        let Some((file, line, rest)) = place else { return Some(assumption.to_owned()) };
        let sheet = self.sheets.iter().find(|it| it.path == file || it.old_paths[1] == file)?;
        Some(format!("{}{rest}", self.destination(&sheet.old_paths[0], line)?))
    }
}

impl Draft {
    pub(in crate::share) fn render(&self) -> Replica {
        let mut replica = Replica {
            files: MemoryFiles::default(),
            setup: self.setup.clone(),
            sheets: Vec::new(),
        };
        replica.setup.entry = self.renames.in_path(&self.setup.entry);
        for document in self.documents.iter().filter(|it| self.parts[it.root].state != State::Cut) {
            let (text, moves) = Writer::write(self, document);
            match &document.home {
                Home::File { path: old, real } => {
                    let path = self.renames.in_path(old);
                    replica.files.insert(&path, text);
                    replica.sheets.push(Sheet {
                        old_paths: [old.clone(), real.clone()],
                        path,
                        moves,
                    });
                }
                Home::Scenario(flag) => {
                    let text = text.strip_suffix('\n').unwrap_or(&text);
                    let text = if *flag == Flag::Assume {
                        replica.follow(text)
                    } else {
                        Some(text.to_owned())
                    };
                    if let Some(text) = text.filter(|it| !it.is_empty()) {
                        flag.put(text, &mut replica.setup.scenario);
                    }
                }
            }
        }
        replica
    }

    /// The key of a part as it goes out.
    pub(in crate::share) fn written_key(&self, id: Id) -> Option<String> {
        let part = &self.parts[id];
        let spot = if part.role == Role::Host { Spot::Hosts } else { Spot::Key };
        Some(self.renames.apply(&part.key.as_ref()?.text, spot))
    }

    /// The value of a scalar or of words as it goes out.
    pub(in crate::share) fn written(&self, id: Id) -> String {
        let part = &self.parts[id];
        match &part.shape {
            _ if part.state == State::Masked => MASK.to_owned(),
            Shape::Scalar(Scalar { text, form: Form::Vault }) => text.clone(),
            Shape::Scalar(scalar) => self.renames.apply(&scalar.text, self.spot(id)),
            _ => {
                let (mut text, mut follows_mask) = (String::new(), false);
                for word in self.children(id) {
                    let part = &self.parts[word];
                    let is_mask = part.state == State::Masked && part.name().is_empty();
                    if !(std::mem::replace(&mut follows_mask, is_mask) && is_mask) {
                        text.extend(self.written_key(word));
                        text.push_str(&self.written(word));
                    }
                }
                text
            }
        }
    }

    pub(in crate::share) fn spot(&self, id: Id) -> Spot {
        let home = &self.documents[self.parts[id].document].home;
        let lists_hosts = matches!(home, Home::Scenario(Flag::Limit | Flag::PlayHosts))
            || matches!(self.key_of(id), "hosts" | "delegate_to");
        match home {
            _ if lists_hosts => Spot::Hosts,
            Home::Scenario(Flag::Seen) => Spot::Result,
            _ => Spot::Value,
        }
    }
}

struct Writer<'a> {
    draft: &'a Draft,
    text: String,
    /// The number of the line that is being written.
    line: u32,
    moves: Vec<(u32, u32)>,
    /// Those yet to be written.
    directives: &'a [(u32, String)],
}

impl<'a> Writer<'a> {
    fn write(draft: &'a Draft, document: &'a Document) -> (String, Vec<(u32, u32)>) {
        let directives = if draft.keeps_lines { &document.directives[..] } else { &[] };
        let mut writer =
            Self { draft, text: String::new(), line: 1, moves: Vec::new(), directives };
        let root = document.root;
        match document.syntax {
            Syntax::Yaml if writer.is_collection(root) => writer.entries(root, 0, false),
            Syntax::Yaml if draft.parts[root].state == State::Kept => {}
            Syntax::Yaml | Syntax::Flow => writer.flow(root, false),
            Syntax::Ini | Syntax::Text => writer.lines(root),
        }
        if writer.text.ends_with(|it| it != '\n') {
            writer.end_line();
        }
        (writer.text, writer.moves)
    }

    fn part(&self, id: Id) -> &'a Part {
        &self.draft.parts[id]
    }

    fn is_collection(&self, id: Id) -> bool {
        let part = self.part(id);
        matches!(part.shape, Shape::List | Shape::Map) && part.state == State::Kept
    }

    fn end_line(&mut self) {
        self.text.push('\n');
        self.line += 1;
    }

    fn start_line(&mut self, id: Id, indent: usize) {
        if !self.text.is_empty() {
            self.end_line();
        }
        while self.draft.keeps_lines && self.line < self.part(id).lines[0] {
            self.end_line();
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
    }

    fn note(&mut self, id: Id) {
        let [key, value] = self.part(id).lines;
        self.moves.push((key, self.line));
        self.moves.extend((key != value && !self.is_collection(id)).then_some((value, self.line)));
    }

    /// Ends a line of YAML with the comments that stood on it or above it.
    fn comment(&mut self, id: Id) {
        let due = self.directives.iter().take_while(|it| it.0 <= self.part(id).lines[0]).count();
        self.text.extend(self.directives[..due].iter().map(|it| &*it.1));
        self.directives = &self.directives[due..];
    }

    fn lines(&mut self, id: Id) {
        let part = self.part(id);
        let is_block = matches!(part.shape, Shape::Lines);
        if part.state == State::Masked && is_block && part.parent.is_some() {
            return;
        }
        if part.key.is_some() || !is_block || part.state == State::Masked {
            self.start_line(id, 0);
            self.note(id);
            self.text.extend(self.draft.written_key(id));
        }
        match is_block && part.state == State::Kept {
            true => self.draft.children(id).for_each(|child| self.lines(child)),
            false => self.text.push_str(&self.draft.written(id)),
        }
    }

    /// The first entry `continues` the line of a list's dash.
    fn entries(&mut self, id: Id, indent: usize, continues: bool) {
        for (index, child) in self.draft.children(id).enumerate() {
            if index > 0 || !continues {
                self.start_line(child, indent);
            }
            self.note(child);
            let key = self.key(child, false);
            self.text.push_str(key.as_deref().unwrap_or("-"));
            if !self.is_collection(child) || self.is_one_line(child) || self.is_crowded(child) {
                self.text.push(' ');
                self.scalar_or_flow(child, indent + 2);
            } else if key.is_none() {
                self.text.push(' ');
                self.entries(child, indent + 2, true);
            } else {
                self.comment(child);
                self.entries(child, indent + 2, false);
            }
        }
    }

    fn is_one_line(&self, id: Id) -> bool {
        let (draft, part) = (self.draft, self.part(id));
        let is_lone_entry = part.key.is_none() && draft.children(id).count() == 1;
        !is_lone_entry
            && draft.shown(draft.span(id)).all(|it| self.part(it).lines[0] <= part.lines[0])
    }

    /// Whether a line for each entry would push what follows off its line, as after a merge.
    fn is_crowded(&self, id: Id) -> bool {
        let (draft, part) = (self.draft, self.part(id));
        let mut last = part.lines[0] - u32::from(part.key.is_none() && part.lines[0] > 0);
        draft.keeps_lines
            && draft
                .children(id)
                .map(|it| self.part(it).lines[0])
                .any(|line| line <= std::mem::replace(&mut last, line))
            && draft.shown(draft.span(id)).skip(1).all(|it| self.part(it).role != Role::Step)
    }

    fn key(&self, id: Id, is_in_flow: bool) -> Option<String> {
        let text = self.draft.written_key(id)?;
        let is_bare = self.part(id).key.as_ref()?.form == Form::Bare;
        Some(if is_bare { text } else { spell::on_one_line(&text, is_in_flow) } + ":")
    }

    fn scalar_or_flow(&mut self, id: Id, indent: usize) {
        let part = self.part(id);
        let is_text = matches!(part.shape, Shape::Words) || part.form() == Some(Form::Text);
        let text = if is_text { self.draft.written(id) } else { String::new() };
        let next = self.draft.parts.get(part.end).filter(|it| it.document == part.document);
        let is_cramped = self.draft.keeps_lines
            && next.is_some_and(|next| self.line + text.lines().count() as u32 >= next.lines[0]);
        let Some(indicator) = spell::block_indicator(&text).filter(|_| !is_cramped) else {
            self.flow(id, false);
            return self.comment(id);
        };
        self.text.push_str(indicator);
        self.comment(id);
        self.moves.push((part.lines[1], self.line + 1));
        for line in text.lines() {
            self.end_line();
            self.text.extend(std::iter::repeat_n(' ', indent).chain(line.chars()));
        }
    }

    fn flow(&mut self, id: Id, is_in_flow: bool) {
        let part = self.part(id);
        if !self.is_collection(id) {
            let text = self.draft.written(id);
            let spelled = match part.form().filter(|_| part.state == State::Kept) {
                Some(Form::Bare | Form::Vault) => text,
                Some(Form::Unsafe) => format!("!unsafe {}", spell::on_one_line(&text, is_in_flow)),
                _ => spell::on_one_line(&text, is_in_flow),
            };
            return self.text.push_str(&spelled);
        }
        let is_list = matches!(part.shape, Shape::List);
        self.text.push(if is_list { '[' } else { '{' });
        for (index, child) in self.draft.children(id).enumerate() {
            self.text.extend((index > 0).then_some(", "));
            self.text.extend(self.key(child, true).map(|key| key + " "));
            self.note(child);
            self.flow(child, true);
        }
        self.text.push(if is_list { ']' } else { '}' });
    }
}
