//! Top files, of states and of pillars.

use flushline_guard::{Formula, Test};
use flushline_jinja::Value;
use flushline_source::Location;
use flushline_source::yaml::Node;
use flushline_trace::GapKind;

use super::Wanted;
use crate::data;
use crate::deploy::PillarLine;
use crate::render::{Context, Fault};
use crate::store::Minion;
use crate::target::Target;
use crate::tree::Sls;
use crate::world::World;

const MAX_PILLAR_DEPTH: usize = 20;
const MAX_PILLAR_FILES: usize = 2_000;

impl Context<'_> {
    /// The files that a top file gives to the minion, each with when it does.
    pub(crate) fn top(&self, top: &Sls) -> Result<Vec<Wanted>, Fault> {
        let (world, rendered) = (self.world, self.render(top)?);
        let refuse = |node: &Node, why: &str| Fault::Refused(rendered.at(node).note(why));
        let tree = &rendered.tree;
        let environments =
            tree.as_map().ok_or_else(|| refuse(tree, "a top file must map `base` to targets"))?;
        let base = environments.iter().position(|it| it.0.as_text() == Some("base")).unwrap_or(0);
        let mut wanted = Vec::new();
        for (index, (name, entries)) in environments.iter().enumerate() {
            if index != base {
                let text = name.to_text().unwrap_or_default();
                let why = format!("{text} is not followed: a run has one environment");
                world.missing_states(GapKind::Unsupported, &rendered.at(name), why);
                continue;
            }
            let entries = entries.as_map().or(entries.is_null().then_some(&[]));
            for (expression, items) in entries
                .ok_or_else(|| refuse(name, "an environment must map targets to lists of files"))?
            {
                let kind = items.one_or_many().iter().find_map(|item| item.get("match")?.as_text());
                let target = Target::read(
                    &expression.to_text().unwrap_or_default(),
                    kind.unwrap_or("compound"),
                );
                target.note_grains(world, &rendered.at(expression));
                let when = self.matches(&target);
                if world.is_deploying() {
                    let mut seen = world.notes.targets.borrow_mut();
                    let known = seen
                        .entry((rendered.at(expression), expression.to_text().unwrap_or_default()));
                    known.or_insert((target.clone(), false)).1 |= !when.is_never();
                }
                if when.is_never() {
                    let is = |id| Test::In(vec![(format!("'{id}'"), true)]);
                    target
                        .sample_ids()
                        .for_each(|id| world.offer(&Formula::atom("grains.id", is(id))));
                    continue;
                }
                let named = |item: &Node| {
                    let name = world.placeholders.reveal(&item.to_text()?);
                    Some(Wanted::new(name, rendered.at(item), when))
                };
                wanted.extend(items.one_or_many().iter().filter_map(named));
            }
        }
        Ok(wanted)
    }
}

impl World<'_> {
    /// Builds a minion's pillar from `--pillar-root`.
    pub(crate) fn build_pillar(&self, minion: &mut Minion) {
        let Some((tree, top)) = self.pillar_tree.and_then(|tree| Some((tree, tree.find("top")?)))
        else {
            return;
        };
        let context = Context::bare(self, minion).in_tree(tree);
        let mut builder = PillarBuilder {
            context,
            pillar: data::empty_map(),
            seen: Vec::new(),
            lines: Vec::new(),
            is_complete: true,
        };
        match context.top(&top) {
            Ok(wanted) => wanted.iter().for_each(|it| builder.add(it, 0)),
            Err(fault) => builder.lacks(fault),
        }
        let PillarBuilder { pillar, is_complete, lines, .. } = builder;
        minion.pillar_lines = lines.into();
        minion.pillar.merge(&pillar);
        minion.pillar.is_complete = is_complete;
    }
}

struct PillarBuilder<'a> {
    context: Context<'a>,
    pillar: Value,
    seen: Vec<String>,
    lines: Vec<PillarLine>,
    is_complete: bool,
}

impl PillarBuilder<'_> {
    fn lacks(&mut self, fault: Fault) {
        let (kind, note) = (fault.kind(), fault.into_note());
        let why = format!("part of the pillar is missing: {}", note.text);
        self.context.world.missing_values(kind, &note.at, why);
        self.is_complete = false;
    }

    /// A file's own data goes on top of what it includes.
    fn add(&mut self, Wanted { name, at, when, .. }: &Wanted, depth: usize) {
        let found = self.context.tree.matching(name);
        if depth > MAX_PILLAR_DEPTH || self.seen.len() > MAX_PILLAR_FILES {
            let why = format!(
                "a pillar may nest {MAX_PILLAR_DEPTH} includes and have {MAX_PILLAR_FILES} files"
            );
            return self.lacks(Fault::Unfollowed(GapKind::Limit, at.note(why)));
        }
        if !when.is_always() && self.context.world.is_deploying() {
            let why = format!("whether the minion gets '{name}' is not known");
            return self.lacks(Fault::Unfollowed(GapKind::UnknownValue, at.note(why)));
        }
        if !when.is_always() || self.context.world.is_exhausted(at) {
            self.is_complete = false;
            return;
        }
        if found.is_empty() {
            self.lacks(Fault::Refused(at.note(format!("no SLS '{name}' was found"))));
        }
        for sls in found {
            if !self.seen.contains(&sls.file) {
                self.seen.push(sls.file.clone());
                self.add_file(&sls, (at, depth)).unwrap_or_else(|fault| self.lacks(fault));
            }
        }
    }

    fn add_file(&mut self, sls: &Sls, (at, depth): (&Location, usize)) -> Result<(), Fault> {
        let rendered = self.context.render(sls)?;
        let tree = &rendered.tree;
        for name in
            tree.get("include").map_or(&[][..], Node::one_or_many).iter().filter_map(Node::as_text)
        {
            self.add(
                &Wanted::new(super::load::absolute(name, sls), at.clone(), true.into()),
                depth + 1,
            );
        }
        self.lines.extend(self.context.world.pillar_lines(&self.context.minion.id, &rendered));
        if let Value::Map(own) = self.context.revived(&data::from_yaml(tree)) {
            let own = own.iter().filter(|it| *it.0 != "include".into());
            let own = Value::map(own.map(|(key, value)| (key.clone(), value.clone())));
            self.pillar = data::merged(&self.pillar, &own, false);
        }
        Ok(())
    }
}
