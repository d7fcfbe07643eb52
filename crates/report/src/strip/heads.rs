//! The headings above the lanes, and the closing row under them.

use super::{HEAD, HOST, MIDDLE, OTHERS, Strip};
use crate::font::{Font, Paragraph};
use crate::markup::Element;
use crate::symbols::Spot;
use flushline_view::Lane;
use flushline_view::grid::initials;

/// The vertical centres of a heading's last line and of the line above it.
const LOWER: i32 = HEAD - 13;
const UPPER: i32 = LOWER - 17;
const PADDING: i32 = 11;

impl Strip<'_> {
    pub(crate) fn heads(&self) -> Vec<Element> {
        let mut parts = self.hosts_head();
        for (x, slot) in self.lanes() {
            let lane = slot.lane.map(|lane| self.grid.seen().lane(lane));
            parts.extend(lane.into_iter().flat_map(|lane| self.lane_head(x + PADDING, lane)));
        }
        if !self.grid.others().is_empty() {
            let (others, fate) = self.grid.others_heading();
            let (x, font) = (self.others_start() + OTHERS / 2, Font::regular(11).colour("meant"));
            parts.push(font.bold().put_centred(x, UPPER, &others));
            parts.push(font.put_centred(x, LOWER, &fate));
        }
        parts
    }

    fn hosts_head(&self) -> Vec<Element> {
        let hosts = self.grid.seen().host_columns().unwrap_or_default();
        let caption = |y, text| Font::CAPTION.put_centred(self.hosts / 2, y, text);
        match hosts.len() as i32 {
            0 => vec![caption(LOWER, "HOSTS")],
            1 => vec![caption(LOWER, "HOST")],
            all => {
                let places = (0..).map(|it| (self.hosts - HOST * (all - 1)) / 2 + it * HOST);
                let font = Font::mono(10).colour("meant");
                let names = hosts.iter().map(|host| font.fit(&initials(host), HOST));
                let names = names.zip(places).map(|(name, x)| font.put_centred(x, LOWER, &name));
                names.chain([caption(UPPER, "HOSTS")]).collect()
            }
        }
    }

    fn lane_head(&self, x: i32, lane: &Lane) -> Vec<Element> {
        let (room, worst) = (self.lane - PADDING - 3, lane.worst());
        let font = Font::regular(12).bold();
        let name = Paragraph::default().add(font, &lane.name).wrap(room, 2);
        let baselines = [0, 14].map(|above| font.baseline(UPPER) - above);
        let name = name.iter().rev().zip(baselines).rev().map(|(line, y)| line.put(x, y));
        let glyph = self.symbols.put(worst.ending, !worst.is_certain(), Spot(x + 6, LOWER, 12));
        let indent = if worst.is_certain() { 17 } else { 20 };
        let font = Font::regular(11).colour(worst.ending.colour());
        let fate =
            font.put_within(x + indent, LOWER, &self.grid.seen().summary(worst), room - indent);
        name.chain([glyph, fate]).collect()
    }

    /// For each lane, the hosts that missed its handler.
    pub(crate) fn missed(&self) -> Vec<Element> {
        const NONE: Font = Font::mono(11).colour("meant");
        let mut parts = Vec::new();
        for (x, slot) in self.lanes() {
            let missed = slot.lane.map(|lane| self.grid.seen().missed(lane)).unwrap_or_default();
            let none = Paragraph::default().add(NONE, if missed.is_empty() { "none" } else { "" });
            let text = missed.iter().fold(none, |text, it| {
                text.add(NONE, " ").add(NONE.colour(it.ending.colour()), &it.label)
            });
            let lines = text.wrap(self.lane - PADDING - 3, 1);
            parts.extend(lines.iter().map(|line| line.put(x + PADDING, NONE.baseline(MIDDLE))));
        }
        if !self.grid.others().is_empty() {
            let others = self.grid.others_missed().unwrap_or_else(|| "none".to_owned());
            parts.push(NONE.put_centred(self.others_start() + OTHERS / 2, MIDDLE, &others));
        }
        parts
    }
}
