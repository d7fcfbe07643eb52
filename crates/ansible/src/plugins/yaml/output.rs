//! The YAML text so far, with the column and the indentation that decide where lines break.

#[derive(Clone)]
pub(super) struct Output {
    pub(super) text: String,
    pub(super) step: usize,
    width: usize,
    column: usize,
    /// It is `None` outside all collections.
    indent: Option<usize>,
    pub(super) flow_depth: usize,
    /// Whether the next word needs no space before it.
    is_spaced: bool,
    /// Whether the line has only spaces and block indicators so far.
    pub(super) is_in_margin: bool,
    /// Whether the document has a block scalar that keeps its final line breaks.
    pub(super) is_open_ended: bool,
}

/// The indentation to go back to.
pub(super) struct Outer(Option<usize>);

impl Output {
    pub(super) fn new(step: usize, width: usize) -> Self {
        Self {
            text: String::new(),
            step,
            width,
            column: 0,
            indent: None,
            flow_depth: 0,
            is_spaced: true,
            is_in_margin: true,
            is_open_ended: false,
        }
    }

    /// An empty output that starts where this one ends.
    pub(super) fn continuation(&self) -> Self {
        Self { text: String::new(), ..*self }
    }

    pub(super) fn position(&self) -> (usize, Option<usize>) {
        (self.column, self.indent)
    }

    pub(super) fn is_past_width(&self) -> bool {
        self.column > self.width
    }

    pub(super) fn put(&mut self, c: char) {
        self.text.push(c);
        self.column = if c == '\n' { 0 } else { self.column + 1 };
        self.is_in_margin = c == '\n';
    }

    pub(super) fn space(&mut self) {
        if !self.is_spaced {
            self.text.push(' ');
            self.column += 1;
            self.is_spaced = true;
        }
    }

    pub(super) fn indicator(&mut self, text: &str, needs_space: bool) {
        if needs_space {
            self.space();
        }
        text.chars().for_each(|c| self.put(c));
        self.is_spaced = false;
    }

    /// `-`, `?` or `:`, after which a nested block can start on the same line.
    pub(super) fn block_indicator(&mut self, text: &str) {
        let is_in_margin = self.is_in_margin && self.flow_depth == 0;
        self.indicator(text, true);
        self.is_in_margin = is_in_margin;
    }

    /// Goes to the current indentation, on a new line if need be.
    pub(super) fn margin(&mut self) {
        let indent = self.indent.unwrap_or(0);
        if !self.is_in_margin || self.column > indent || (self.column == indent && !self.is_spaced)
        {
            self.put('\n');
        }
        while self.column < indent {
            self.put(' ');
        }
        (self.is_spaced, self.is_in_margin) = (true, true);
    }

    pub(super) fn start_block_scalar(&mut self) {
        self.put('\n');
        self.is_spaced = true;
    }

    pub(super) fn open_block(&mut self, keeps_indent: bool) -> Outer {
        let step = if keeps_indent { 0 } else { self.step };
        let inner = self.indent.map_or(0, |indent| indent + step);
        Outer(self.indent.replace(inner))
    }

    pub(super) fn open_scalar(&mut self) -> Outer {
        let inner = self.indent.unwrap_or(0) + self.step;
        Outer(self.indent.replace(inner))
    }

    pub(super) fn open_flow(&mut self, bracket: &str) -> Outer {
        self.indicator(bracket, true);
        self.is_spaced = true;
        self.flow_depth += 1;
        self.open_scalar()
    }

    pub(super) fn close(&mut self, outer: Outer, bracket: Option<&str>) {
        self.indent = outer.0;
        if let Some(bracket) = bracket {
            self.flow_depth -= 1;
            self.indicator(bracket, false);
        }
    }

    pub(super) fn start_member(&mut self, index: usize) {
        if self.flow_depth > 0 && index > 0 {
            self.indicator(",", false);
        }
        if self.flow_depth == 0 || self.is_past_width() {
            self.margin();
        }
    }

    pub(super) fn finish(mut self, has_end_mark: bool) -> String {
        self.margin();
        if has_end_mark || self.is_open_ended {
            self.text.push_str("...\n");
        }
        self.text
    }
}
