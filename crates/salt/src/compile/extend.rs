//! Applies `extend`, the `_in` forms, `use` and `exclude`, before states are ordered.

use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::Value;
use flushline_source::glob::fnmatch;
use flushline_trace::pattern::{is_templated, may_equal};
use flushline_trace::states::{Consequence, Mention, UnresolvedTarget};

use super::declaration::{
    Argument, Declaration, RequisiteTarget, forward_form, replace, requisite,
};
use super::load::High;
use crate::world::World;

impl High {
    pub(super) fn presence(&self, declaration: &Declaration, logic: &Logic) -> Guard {
        logic.any(declaration.files.iter().map(|file| self.files[*file].present))
    }

    fn sls_of(&self, declaration: &Declaration) -> &Arc<str> {
        &self.files[declaration.files[0]].sls
    }

    fn is_excluded(&self, declaration: &Declaration) -> bool {
        self.exclusions.iter().any(|(is_file, name)| match is_file {
            true => fnmatch(name, self.sls_of(declaration)),
            false => *name == declaration.id,
        })
    }

    /// The state of this module with this ID, or else those that have the text as some argument.
    fn find(&self, world: &World<'_>, module: &str, text: &str) -> Vec<usize> {
        let is_of_module = |index: &usize| *self.declarations[*index].module == *module;
        if let Some(index) = self.under(text).iter().copied().find(is_of_module) {
            return vec![index];
        }
        world.spend(self.declarations.len());
        let has_text = |index: &usize| {
            self.declarations[*index].args.iter().any(|it| has_value(world, it, text))
        };
        (0..self.declarations.len()).filter(is_of_module).filter(has_text).collect()
    }

    /// Whether a target may refer to a state that is unread or has an unknown name.
    fn may_hide(&self, world: &World<'_>, target: &RequisiteTarget) -> bool {
        let mut others = self
            .declarations
            .iter()
            .filter(|it| target.module.as_ref().is_none_or(|own| *own == it.module));
        self.is_partial
            || is_templated(&target.text)
            || others.any(|it| {
                let name = it.arg("name").and_then(|it| it.value.as_text());
                let name = name.map(|it| world.placeholders.reveal(it));
                let mut texts = name.as_deref().into_iter().chain([&*it.id]);
                texts.any(|it| is_templated(it) && may_equal(it, &target.text))
            })
    }

    fn unresolved(
        &self,
        world: &World<'_>,
        owner: &Declaration,
        target: &RequisiteTarget,
        consequence: Consequence,
    ) -> Option<UnresolvedTarget> {
        let (present, mention) = (self.presence(owner, &world.logic), target.mention.clone());
        let others = self
            .declarations
            .iter()
            .filter(|it| target.module.as_ref().is_none_or(|own| *own == it.module));
        let is_unknown = self.may_hide(world, target)
            || super::link::is_outside_paste(world, target, others.map(|it| &*it.id));
        (!is_unknown).then(|| UnresolvedTarget {
            owner: owner.id.clone(),
            mention,
            present,
            consequence,
        })
    }

    pub(super) fn apply_extensions(
        &mut self,
        world: &World<'_>,
        unresolved_targets: &mut Vec<UnresolvedTarget>,
    ) {
        for extension in std::mem::take(&mut self.extensions) {
            let Some(first) = extension.first() else { continue };
            let id = match (self.under(&first.id), &self.find(world, &first.module, &first.id)[..])
            {
                ([index, ..], _) | (_, [index]) => self.declarations[*index].id.clone(),
                _ => {
                    let (module, text, at) =
                        (Some(first.module.clone()), first.id.clone(), first.at.clone());
                    let mention = Mention {
                        keyword: "extend".into(),
                        keyword_at: at.clone(),
                        module: module.clone(),
                        text: text.clone(),
                        at,
                    };
                    unresolved_targets.extend(self.unresolved(
                        world,
                        first,
                        &RequisiteTarget { module, text, mention },
                        Consequence::RunIsRefused,
                    ));
                    continue;
                }
            };
            if self.exclusions.iter().any(|it| it.0 && it.1 == *self.sls_of(first)) {
                continue;
            }
            for more in extension {
                let siblings = self.under(&id);
                let is_same_module = |it: &usize| self.declarations[*it].module == more.module;
                match siblings.iter().copied().find(is_same_module) {
                    Some(index) => extend(&mut self.declarations[index], more),
                    None => {
                        let files = self.declarations[siblings[0]].files.clone();
                        self.add(Declaration { id: id.clone(), files, ..more });
                    }
                }
            }
        }
    }

    /// The states that a target of an `_in` form or of `use` means.
    fn reverse_targets(&self, world: &World<'_>, target: &RequisiteTarget) -> Vec<usize> {
        let mut all = 0..self.declarations.len();
        match target.module.as_deref() {
            Some("sls") => {
                all.filter(|it| *self.sls_of(&self.declarations[*it]) == target.text).collect()
            }
            Some(module) => {
                let found = self.find(world, module, &target.text);
                if found.len() == 1 { found } else { Vec::new() }
            }
            None => {
                let is_named_so = |it: &usize| {
                    self.declarations[*it]
                        .arg("name")
                        .is_some_and(|it| has_value(world, it, &target.text))
                };
                let by_id = self.under(&target.text).first().copied();
                by_id.or_else(|| all.find(is_named_so)).into_iter().collect()
            }
        }
    }

    /// Turns each `_in` form into a requisite on its target, and copies the arguments for `use`.
    pub(super) fn reverse_in_forms(
        &mut self,
        world: &World<'_>,
        unresolved_targets: &mut Vec<UnresolvedTarget>,
    ) {
        let mut additions: Vec<(usize, Vec<Argument>)> = Vec::new();
        for (index, owner) in self.declarations.iter().enumerate() {
            let is_wanted = |it: &&Argument| {
                &*it.key == "use" || forward_form(&it.key).is_some_and(|it| it != "listen")
            };
            let args = owner.args.iter().filter(is_wanted);
            for (arg, target) in args.flat_map(|arg| arg.targets.iter().map(move |it| (arg, it))) {
                let (ends, keyword) =
                    (self.reverse_targets(world, target), forward_form(&arg.key).unwrap_or("use"));
                if ends.is_empty() {
                    let is_strict =
                        keyword != "use" && target.module.as_deref().is_some_and(|it| it != "sls");
                    let is_empty_file = self.files.iter().any(|it| it.sls == target.text);
                    let consequence =
                        if is_strict { Consequence::RunIsRefused } else { Consequence::Dropped };
                    unresolved_targets.extend(
                        self.unresolved(world, owner, target, consequence)
                            .filter(|_| is_strict || !is_empty_file),
                    );
                }
                additions.extend(ends.into_iter().map(|end| match &*arg.key {
                    "use" => (index, args_to_copy(owner, &self.declarations[end])),
                    "use_in" => (end, args_to_copy(&self.declarations[end], owner)),
                    _ => {
                        let target = RequisiteTarget {
                            module: Some(owner.module.clone()),
                            text: owner.id.clone(),
                            ..target.clone()
                        };
                        let mut reversed = Argument::new(keyword, arg.at.clone(), Value::None);
                        reversed.targets.push(target);
                        (end, vec![reversed])
                    }
                }));
            }
        }
        for (index, args) in additions {
            args.into_iter().for_each(|arg| add_argument(&mut self.declarations[index].args, arg));
        }
    }

    /// The declarations that are left, with the modules of one ID together.
    pub(super) fn remaining(&self) -> impl Iterator<Item = &Declaration> {
        let all = self.declarations.iter().enumerate();
        let firsts = all.filter(|it| self.under(&it.1.id).first() == Some(&it.0));
        let kept = firsts.filter(|it| !self.is_excluded(it.1));
        kept.flat_map(|it| self.under(&it.1.id)).map(|index| &self.declarations[*index])
    }
}

fn has_value(world: &World<'_>, arg: &Argument, text: &str) -> bool {
    arg.value.as_text().is_some_and(|it| {
        it == text || (text.contains("{{") && world.placeholders.reveal(it) == text)
    })
}

fn extend(declaration: &mut Declaration, more: Declaration) {
    declaration.function = more.function.or(declaration.function.take());
    for arg in more.args {
        declaration.args.retain(|old| !(&*arg.key == "name" && &*old.key == "names"));
        add_argument(&mut declaration.args, arg);
    }
}

/// Appends to a list of requisites, and replaces any other argument.
fn add_argument(args: &mut Vec<Argument>, new: Argument) {
    match args.iter_mut().find(|old| old.key == new.key && requisite(&new.key).is_some()) {
        Some(old) => old.targets.extend(new.targets),
        None => replace(args, new),
    }
}

/// The arguments that `use` copies. These include the `_any` forms and `listen`.
fn args_to_copy(user: &Declaration, used: &Declaration) -> Vec<Argument> {
    const NOT_COPIED: [&str; 8] =
        ["name", "names", "use", "require", "watch", "prereq", "onfail", "onchanges"];
    let is_copied = |arg: &&Argument| {
        !NOT_COPIED.contains(&forward_form(&arg.key).unwrap_or(&arg.key))
            && user.arg(&arg.key).is_none()
    };
    used.args.iter().filter(is_copied).cloned().collect()
}
