//! Each value of the scenario is a small document of its own.

use flushline_source::yaml::parse;
use flushline_trace::flag::Flag;

use super::lines::Sentence;
use super::{Home, ProjectTree, Purpose, Scalar, Shape, Syntax};

/// The flags whose values can be cut or replaced word by word.
const FLAGS: [Flag; 12] = {
    use Flag::*;
    [
        Inventory,
        ExtraVars,
        Limit,
        Tags,
        SkipTags,
        StartAtTask,
        Assume,
        Given,
        Pillar,
        Grains,
        Seen,
        PlayHosts,
    ]
};

impl ProjectTree {
    pub(super) fn read_scenario(&mut self) {
        for flag in FLAGS {
            for text in flag.values(&self.setup.scenario) {
                let syntax = self.read_value(flag, &text);
                self.finish(Home::Scenario(flag), syntax);
            }
            flag.clear(&mut self.setup.scenario);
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
                let root = self.add(None, 1, None, Shape::Words, Purpose::Frame);
                self.read_words(root, text, Sentence::Variables);
            }
            (Flag::Inventory, ..) if text.contains(',') => {
                let root = self.add(None, 1, None, Shape::Words, Purpose::Frame);
                let names = text.split(',').map(str::trim).filter(|it| !it.is_empty());
                for name in names.flat_map(flushline_ansible::expand_hosts) {
                    let comma = Shape::Scalar(Scalar::text(","));
                    self.add(Some(root), 1, Some(Scalar::text(name)), comma, Purpose::Host);
                }
            }
            _ => _ = self.add(None, 1, None, Shape::Scalar(Scalar::text(text)), Purpose::Frame),
        }
        Syntax::Ini
    }
}
