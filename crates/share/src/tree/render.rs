//! Writes out what is left of a project tree, with or without stand-ins.

use flushline_source::yaml::{self, Style};

use super::{
    Document, Flag, Form, Home, Id, Part, ProjectTree, Purpose, RenderedProject, Shape, Syntax,
};
use crate::stand_ins::StandIns;

const SETTLED: &str = "  # settled for sharing";

impl ProjectTree {
    /// Renders the tree without stand-ins.
    pub(crate) fn render(&self) -> RenderedProject {
        self.render_with(None)
    }

    pub(crate) fn render_with(&self, stand_ins: Option<&StandIns>) -> RenderedProject {
        let mask = |text: &str| stand_ins.map_or_else(|| text.to_owned(), |it| it.mask(text));
        let mut rendered = RenderedProject::verbatim(Default::default(), self.setup.clone());
        rendered.setup.entry = mask(&self.setup.entry);
        if let Some(stand_ins) = stand_ins {
            rendered.setup.scenario = stand_ins.mask_scenario(&self.setup.scenario);
        }
        for document in self.documents.iter().filter(|it| !self.parts[it.root].is_cut) {
            let flag = match &document.home {
                Home::File { path, real } => {
                    let (text, moves) = Writer::write(self, document, stand_ins);
                    rendered.add([path.clone(), real.clone()], mask(path), text, moves);
                    continue;
                }
                Home::Scenario(flag) => *flag,
            };
            // These hold line numbers and turns, which must not be replaced.
            let has_places = matches!(flag, Flag::Assume | Flag::Seen);
            let (text, _) = Writer::write(self, document, stand_ins.filter(|_| !has_places));
            let text = text.strip_suffix('\n').unwrap_or(&text);
            let text = match (flag, stand_ins) {
                (Flag::Assume, _) => rendered.follow(text, stand_ins),
                (Flag::Seen, Some(it)) => {
                    text.parse().ok().map(|seen| it.mask_seen(&seen).to_string())
                }
                _ => Some(text.to_owned()),
            };
            if let Some(text) = text.filter(|it| !it.is_empty()) {
                let is_data = matches!(flag, Flag::ExtraVars | Flag::Pillar | Flag::Grains);
                // A value that no longer parses is dropped.
                _ = flag
                    .add(&mut rendered.setup.scenario, if is_data { text.trim() } else { &text });
            }
        }
        rendered
    }
}

struct Writer<'a> {
    tree: &'a ProjectTree,
    stand_ins: Option<&'a StandIns>,
    text: String,
    /// The number of the line that is being written.
    line: u32,
    moves: Vec<(u32, u32)>,
    /// The `ignore` comments that are not written yet.
    directives: &'a [(u32, String)],
    /// Whether this line has a value that was settled.
    has_settled: bool,
}

impl<'a> Writer<'a> {
    fn write(
        tree: &'a ProjectTree,
        document: &'a Document,
        stand_ins: Option<&'a StandIns>,
    ) -> (String, Vec<(u32, u32)>) {
        let directives = if tree.keeps_lines { &document.directives[..] } else { &[] };
        let mut writer = Self {
            tree,
            stand_ins,
            text: String::new(),
            line: 1,
            moves: Vec::new(),
            directives,
            has_settled: false,
        };
        let root = document.root;
        match document.syntax {
            Syntax::Yaml if writer.is_collection(root) => writer.entries(root, 0, false),
            Syntax::Yaml => {}
            Syntax::Flow => writer.flow(root, Style::Block),
            Syntax::Ini | Syntax::Text => writer.lines(root),
        }
        if writer.text.ends_with(|it| it != '\n') {
            writer.end_line();
        }
        (writer.text, writer.moves)
    }

    fn part(&self, id: Id) -> &'a Part {
        &self.tree.parts[id]
    }

    fn is_collection(&self, id: Id) -> bool {
        matches!(self.part(id).shape, Shape::List | Shape::Map)
    }

    fn mask(&self, text: &str) -> String {
        self.stand_ins.map_or_else(|| text.to_owned(), |it| it.mask(text))
    }

    fn written_key(&self, id: Id) -> Option<String> {
        Some(self.mask(&self.part(id).key.as_ref()?.text))
    }

    /// The text to write for a scalar or for words, after replacement or masking.
    fn written(&self, id: Id) -> String {
        let part = self.part(id);
        let is_batch_size = part.role == Purpose::Frame
            && self.tree.key_of(id) == "serial"
            && part.form() == Some(Form::Bare);
        match self.tree.replacements.get(&id) {
            Some(replacement) => replacement.clone(),
            None if is_batch_size || part.form() == Some(Form::Vault) => self.tree.text(id),
            None => self.mask(&self.tree.text(id)),
        }
    }

    fn end_line(&mut self) {
        self.text.push('\n');
        self.line += 1;
    }

    fn start_line(&mut self, id: Id, indent: usize) {
        if !self.text.is_empty() {
            self.end_line();
        }
        while self.tree.keeps_lines && self.line < self.part(id).lines[0] {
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
        self.text.extend(std::mem::take(&mut self.has_settled).then_some(SETTLED));
    }

    fn lines(&mut self, id: Id) {
        let part = self.part(id);
        let is_block = matches!(part.shape, Shape::Lines);
        if part.key.is_some() || !is_block {
            self.start_line(id, 0);
            self.note(id);
            self.text.extend(self.written_key(id));
        }
        if is_block {
            return self.tree.children(id).for_each(|child| self.lines(child));
        }
        self.text.push_str(&self.written(id));
        self.comment(id);
    }

    /// With `continues`, the first entry goes on the current line, after a list's dash.
    fn entries(&mut self, id: Id, indent: usize, continues: bool) {
        for (index, child) in self.tree.children(id).enumerate() {
            if index > 0 || !continues {
                self.start_line(child, indent);
            }
            self.note(child);
            let key = self.key(child, Style::Block);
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
        let (tree, part) = (self.tree, self.part(id));
        let is_lone_entry = part.key.is_none() && tree.children(id).count() == 1;
        !is_lone_entry
            && tree.shown(tree.span(id)).all(|it| self.part(it).lines[0] <= part.lines[0])
    }

    /// Whether a line for each entry would push what follows off its line, as after a merge.
    fn is_crowded(&self, id: Id) -> bool {
        let (tree, part) = (self.tree, self.part(id));
        let mut last = part.lines[0] - u32::from(part.key.is_none() && part.lines[0] > 0);
        tree.keeps_lines
            && tree
                .children(id)
                .map(|it| self.part(it).lines[0])
                .any(|line| line <= std::mem::replace(&mut last, line))
            && tree.shown(tree.span(id)).skip(1).all(|it| self.part(it).role != Purpose::Step)
    }

    fn key(&self, id: Id, style: Style) -> Option<String> {
        let text = self.written_key(id)?;
        let is_bare = self.part(id).key.as_ref()?.form == Form::Bare;
        Some(if is_bare { text } else { yaml::quote(&text, style).into_owned() } + ":")
    }

    fn scalar_or_flow(&mut self, id: Id, indent: usize) {
        let part = self.part(id);
        let is_text = matches!(part.shape, Shape::Words) || part.form() == Some(Form::Text);
        let text = if is_text { self.written(id) } else { String::new() };
        let next = self.tree.parts.get(part.end).filter(|it| it.document == part.document);
        let is_cramped = self.tree.keeps_lines
            && next.is_some_and(|next| self.line + text.lines().count() as u32 >= next.lines[0]);
        let Some(indicator) = yaml::block_header(&text).filter(|_| !is_cramped) else {
            self.flow(id, Style::Block);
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

    fn flow(&mut self, id: Id, style: Style) {
        let part = self.part(id);
        if !self.is_collection(id) {
            let (text, is_settled) = (self.written(id), self.tree.settled.contains(&id));
            self.has_settled |= is_settled;
            let spelled = match part.form() {
                _ if is_settled && matches!(&*text, "true" | "false") => text,
                Some(Form::Bare | Form::Vault) => text,
                Some(Form::Unsafe) => format!("!unsafe {}", yaml::quote(&text, style)),
                _ => yaml::quote(&text, style).into_owned(),
            };
            return self.text.push_str(&spelled);
        }
        let is_list = matches!(part.shape, Shape::List);
        self.text.push(if is_list { '[' } else { '{' });
        for (index, child) in self.tree.children(id).enumerate() {
            self.text.extend((index > 0).then_some(", "));
            self.text.extend(self.key(child, Style::Flow).map(|key| key + " "));
            self.note(child);
            self.flow(child, Style::Flow);
        }
        self.text.push(if is_list { ']' } else { '}' });
    }
}
