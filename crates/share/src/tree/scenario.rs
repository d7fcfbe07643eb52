//! Each value of the scenario is a small document of its own.

use flushline_source::yaml::parse;

use super::lines::Sentence;
use super::{Home, ProjectTree, Role, Scalar, Shape, Syntax};
use flushline_trace::Scenario;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flag {
    Inventory,
    ExtraVars,
    Limit,
    Tags,
    SkipTags,
    StartAtTask,
    Assume,
    Given,
    Seen,
    PlayHosts,
    Pillar,
    Grains,
}

impl ProjectTree {
    pub(super) fn read_scenario(&mut self) {
        use std::mem::take;
        let it = &mut self.setup.scenario;
        let values: [(Flag, Vec<String>); 12] = [
            (Flag::Inventory, take(&mut it.inventories)),
            (Flag::ExtraVars, take(&mut it.extra_vars)),
            (Flag::Limit, it.limit.take().into_iter().collect()),
            (Flag::Tags, take(&mut it.tags)),
            (Flag::SkipTags, take(&mut it.skip_tags)),
            (Flag::StartAtTask, it.start_at_task.take().into_iter().collect()),
            (Flag::Assume, take(&mut it.assumptions).iter().map(ToString::to_string).collect()),
            (Flag::Given, take(&mut it.givens)),
            (Flag::Pillar, it.pillar.take().into_iter().collect()),
            (Flag::Grains, it.grains.take().into_iter().collect()),
            (Flag::Seen, take(&mut it.seen).iter().map(ToString::to_string).collect()),
            (Flag::PlayHosts, take(&mut it.stand_ins).iter().map(|it| it.join(",")).collect()),
        ];
        for (flag, texts) in values {
            for text in texts {
                let syntax = self.read_value(flag, &text);
                self.finish(Home::Scenario(flag), syntax);
            }
        }
    }

    fn read_value(&mut self, flag: Flag, text: &str) -> Syntax {
        let first = text.trim_start().chars().next();
        match (flag, first, parse(text)) {
            (Flag::ExtraVars, Some('{' | '['), Ok(tree))
            | (Flag::Pillar | Flag::Grains, _, Ok(tree)) => {
                self.read_yaml_variables(text, &tree);
                return Syntax::Flow;
            }
            (Flag::ExtraVars, Some(first), _) if first != '@' => {
                let root = self.add(None, 1, None, Shape::Words, Role::Frame);
                self.read_words(root, text, Sentence::Variables);
            }
            (Flag::Inventory, ..) if text.contains(',') => {
                let root = self.add(None, 1, None, Shape::Words, Role::Frame);
                let names = text.split(',').map(str::trim).filter(|it| !it.is_empty());
                for name in names.flat_map(flushline_ansible::expand_hosts) {
                    let comma = Shape::Scalar(Scalar::text(","));
                    self.add(Some(root), 1, Some(Scalar::text(name)), comma, Role::Host);
                }
            }
            _ => _ = self.add(None, 1, None, Shape::Scalar(Scalar::text(text)), Role::Frame),
        }
        Syntax::Ini
    }
}

impl Flag {
    pub(super) fn put(self, text: String, scenario: &mut Scenario) {
        match self {
            Self::Inventory => scenario.inventories.push(text),
            Self::ExtraVars => scenario.extra_vars.push(text.trim().to_owned()),
            Self::Limit => scenario.limit = Some(text),
            Self::Tags => scenario.tags.push(text),
            Self::SkipTags => scenario.skip_tags.push(text),
            Self::StartAtTask => scenario.start_at_task = Some(text),
            Self::Assume => scenario.assumptions.extend(text.parse().ok()),
            Self::Given => scenario.givens.push(text),
            Self::Pillar => scenario.pillar = Some(text.trim().to_owned()),
            Self::Grains => scenario.grains = Some(text.trim().to_owned()),
            Self::Seen => scenario.seen.extend(text.parse().ok()),
            Self::PlayHosts => {
                scenario.stand_ins.push(text.split_terminator(',').map(str::to_owned).collect())
            }
        }
    }
}
