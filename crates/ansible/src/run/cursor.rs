//! The position of one host in a play, and where a failure moves it.
//!
//! A failure marks only the innermost block. It reaches the enclosing blocks when the host
//! advances, and until then it can be surprising whether the host counts as failed. Releases up to
//! 2.16 depend on that state, so this module reproduces it exactly.

use std::cmp::Ordering;
use std::rc::Rc;

use flushline_guard::{Guard, Logic};

use crate::compile::{Block, CopyId, Node};
use crate::inventory::HostId;

#[derive(Clone)]
pub(super) struct Cursor {
    /// The play itself, and then each block that the host is inside.
    frames: Vec<Frame>,
    /// The index at which the handler list resumes after a handler's failure.
    resume_at: usize,
}

#[derive(Clone)]
struct Frame {
    block: Rc<Block>,
    section: Section,
    next: usize,
    guard: Guard,
    /// The section in which the host has failed. A successful rescue clears it.
    failed_in: Option<Section>,
    has_failed_handler: bool,
    flush: Option<Flushing>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Body,
    Rescue,
    Always,
    Done,
}

#[derive(Clone, Copy)]
enum Flushing {
    /// The handler list, with the number of included tasks that have been put into it.
    List {
        inserted: usize,
    },
    IncludedBy(CopyId),
}

impl Frame {
    fn new(block: Rc<Block>, guard: Guard, flush: Option<Flushing>) -> Self {
        Self {
            block,
            section: Section::Body,
            next: 0,
            guard,
            failed_in: None,
            has_failed_handler: false,
            flush,
        }
    }

    fn has_rescue_ahead(&self) -> bool {
        self.section == Section::Body && !self.block.rescue.is_empty()
    }

    fn enter(&mut self, section: Section) {
        (self.section, self.next) = (section, 0);
    }

    fn fail(&mut self) {
        let onward = match self.section {
            Section::Done => return,
            Section::Body if !self.block.rescue.is_empty() => Section::Rescue,
            Section::Body | Section::Rescue if !self.block.always.is_empty() => Section::Always,
            _ => Section::Done,
        };
        self.failed_in = Some(self.section);
        self.enter(onward);
    }
}

impl Cursor {
    pub(super) fn new(play: Rc<Block>) -> Self {
        Self { frames: vec![Frame::new(play, Guard::ALWAYS, None)], resume_at: 0 }
    }

    /// Moves to the next node that is not a block, and returns it with the guard of its blocks.
    pub(super) fn advance(&mut self, host: HostId, logic: &Logic) -> Option<(Node, Guard)> {
        loop {
            let is_play = self.frames.len() == 1;
            let frame = self.frames.last_mut()?;
            let nodes = match frame.section {
                Section::Body => &frame.block.body,
                Section::Rescue => &frame.block.rescue,
                Section::Always => &frame.block.always,
                Section::Done if is_play => return None,
                Section::Done => {
                    if self.frames.pop()?.failed_in.is_some() {
                        self.frames.last_mut()?.fail();
                    }
                    continue;
                }
            };
            match (nodes.get(frame.next).cloned(), frame.section) {
                (None, Section::Always) => frame.enter(Section::Done),
                (None, _) => {
                    (frame.failed_in, frame.has_failed_handler) = (None, false);
                    frame.enter(Section::Always);
                }
                (Some(Node::Block(block)), _) => {
                    frame.next += 1;
                    let (guard, flush) = (logic.and(frame.guard, block.admits(host)), frame.flush);
                    if !guard.is_never() {
                        self.frames.push(Frame::new(block, guard, flush));
                    }
                }
                (Some(node), _) => {
                    frame.next += 1;
                    return Some((node, frame.guard));
                }
            }
        }
    }

    /// In a flush, moves past the next handlers that are not due. Most are not, in a long list.
    pub(super) fn skip_handlers(&mut self, is_idle: impl Fn(CopyId) -> bool) {
        let is_skipped = |node: &&Node| matches!(node, Node::Handler(copy, _) if is_idle(*copy));
        if let Some(frame) = self.frames.last_mut().filter(|it| it.section == Section::Body) {
            frame.next += frame.block.body.iter().skip(frame.next).take_while(is_skipped).count();
        }
    }

    /// Orders hosts by their progress through the play.
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        let place = |frame: &Frame| (frame.section, frame.next);
        self.frames.iter().map(place).cmp(other.frames.iter().map(place))
    }

    pub(super) fn is_beside(&self, other: &Self) -> bool {
        let innermost = |cursor: &Self| cursor.frames.last().map(|frame| Rc::as_ptr(&frame.block));
        self.compare(other).is_eq() && innermost(self) == innermost(other)
    }

    /// Goes through `block` before anything else. `handler` is the one that included it, if any.
    pub(super) fn enter(&mut self, block: Rc<Block>, handler: Option<CopyId>, tasks: usize) {
        for frame in &mut self.frames {
            if let Some(Flushing::List { inserted }) = &mut frame.flush {
                *inserted += tasks;
            }
        }
        self.frames.push(Frame::new(block, Guard::ALWAYS, handler.map(Flushing::IncludedBy)));
    }

    pub(super) fn start_flush(&mut self, handlers: Rc<Block>, guard: Guard, resumes: bool) {
        if self.frames.iter().any(|frame| frame.has_failed_handler) {
            return self.end(false);
        }
        let next = if resumes { std::mem::take(&mut self.resume_at) } else { 0 };
        let frame = Frame::new(handlers, guard, Some(Flushing::List { inserted: 0 }));
        self.frames.push(Frame { next, ..frame });
    }

    pub(super) fn is_flushing(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.flush.is_some())
    }

    /// The handler whose included file the host is in.
    pub(super) fn including_handler(&self) -> Option<CopyId> {
        match self.frames.last()?.flush? {
            Flushing::IncludedBy(copy) => Some(copy),
            Flushing::List { .. } => None,
        }
    }

    /// Fails the host at its current position. A failing handler fails its flush.
    pub(super) fn fail(&mut self, flush_fails_outermost: bool) {
        if self.is_flushing() {
            while let Some(frame) = self.frames.pop_if(|frame| frame.flush.is_some()) {
                if let Some(Flushing::List { inserted }) = frame.flush {
                    self.resume_at = frame.next + inserted;
                }
            }
            if flush_fails_outermost {
                return self.fail_outermost();
            }
        }
        if let Some(frame) = self.frames.last_mut() {
            frame.fail();
        }
        self.leave_failed_play();
    }

    /// Fails the top-level block. A host in its rescue or always continues until its next flush.
    fn fail_outermost(&mut self) {
        let Some(outermost) = self.frames.get_mut(1) else { return };
        outermost.has_failed_handler = true;
        if outermost.section == Section::Body {
            outermost.fail();
            self.frames.truncate(2);
            self.leave_failed_play();
        } else {
            outermost.failed_in.get_or_insert(Section::Body);
        }
    }

    /// A top-level block has no enclosing block, so its failure ends the play immediately.
    fn leave_failed_play(&mut self) {
        if let [play, outermost] = self.frames.as_mut_slice()
            && outermost.section == Section::Done
        {
            play.fail();
            self.frames.truncate(1);
        }
    }

    /// Ends the play for the host. Only a failure that has reached a top-level block remains.
    pub(super) fn end(&mut self, forgives_in_rescue: bool) {
        let in_rescue = self.frames.last().is_some_and(|frame| frame.section == Section::Rescue);
        let failed_in = self.frames.iter().take(2).find_map(|frame| frame.failed_in);
        self.frames.truncate(1);
        for play in &mut self.frames {
            play.failed_in = failed_in.filter(|_| !(in_rescue && forgives_in_rescue));
            play.enter(Section::Done);
        }
    }

    pub(super) fn clear_failures(&mut self) {
        self.frames.iter_mut().for_each(|frame| frame.failed_in = None);
    }

    /// A host does not count as failed in, or just before, its innermost rescue or always.
    pub(super) fn counts_as_failed(&self) -> bool {
        self.frames.iter().rev().fold(false, |inner_failed, frame| {
            match (frame.section, frame.failed_in) {
                (Section::Rescue | Section::Always, _) => inner_failed,
                (_, Some(_)) => true,
                (Section::Body, None) => inner_failed && frame.block.rescue.is_empty(),
                (Section::Done, None) => false,
            }
        })
    }

    /// Whether an enclosing block would rescue the host from a failure here.
    pub(super) fn can_be_rescued(&self) -> bool {
        self.frames.iter().any(Frame::has_rescue_ahead)
    }

    /// Whether a failure here sets `ansible_failed_task` and `ansible_failed_result`.
    pub(super) fn sets_failure_vars(&self, flush_hides_outermost: bool) -> bool {
        // The first frame is the play, and the second is its top-level block.
        let hidden = if flush_hides_outermost && self.is_flushing() { 2 } else { 0 };
        self.frames.iter().skip(hidden).any(Frame::has_rescue_ahead)
    }

    pub(super) fn is_in_rescue_or_always(&self) -> bool {
        self.frames.last().is_some_and(|it| matches!(it.section, Section::Rescue | Section::Always))
    }
}
