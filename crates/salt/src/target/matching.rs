//! When a target matches a minion, as a guard over what is unknown of it.

use flushline_guard::Guard;
use flushline_jinja::python::{self, Pattern};
use flushline_jinja::{Unknown, Value};
use flushline_source::glob::fnmatch;

use super::{Syntax, Target, alternatives};
use crate::effects::Change;
use crate::render::{Context, has_placeholder};
use crate::store::Found;
use crate::tree::is_glob;
use crate::{data, platform};

impl Context<'_> {
    pub(crate) fn matches(&self, target: &Target) -> Guard {
        let logic = &self.world.logic;
        match target {
            Target::Id(pattern, syntax) => self.matches_id(pattern, *syntax),
            Target::Data(store, test, syntax) => self.matches_data(store, test, *syntax),
            Target::Opaque(text) => self.opaque("matches", text),
            Target::Not(inner) => logic.not(self.matches(inner)),
            Target::Any(parts) => logic.any(parts.iter().map(|it| self.matches(it))),
            Target::All(parts) => {
                parts.iter().fold(Guard::ALWAYS, |all, it| logic.and(all, self.matches(it)))
            }
        }
    }

    fn opaque(&self, name: &str, text: &str) -> Guard {
        self.world.unknown_call(name, &self.world.placeholders.reveal(text))
    }

    /// A stand-in minion never matches a literal ID.
    fn matches_id(&self, pattern: &str, syntax: Syntax) -> Guard {
        let (minion, is_name) = (self.minion, syntax == Syntax::Glob && !is_glob(pattern));
        let is_sure = match minion.is_stand_in {
            true => is_name,
            false => {
                !has_placeholder(pattern)
                    || (is_name && !self.fleet.is_some_and(|it| it.has_roster))
            }
        };
        let answer = match pattern {
            "*" | ".*" => Some(true),
            _ => fits(pattern, &minion.id, syntax).filter(|_| is_sure),
        };
        answer.map_or_else(|| self.opaque("id_matches", pattern), Guard::from)
    }

    fn matches_data(&self, store: &str, test: &str, syntax: Syntax) -> Guard {
        let (logic, words) = (&self.world.logic, test.split(':').collect::<Vec<_>>());
        let Some((pattern, path)) = words.split_last().filter(|it| !it.1.is_empty()) else {
            return if has_placeholder(test) { self.opaque("matches", test) } else { Guard::NEVER };
        };
        let holds = |value: &Value, pattern: &str| {
            let answer =
                holds(value, &pattern.to_lowercase(), syntax).filter(|_| !has_placeholder(test));
            answer.map_or_else(|| self.opaque("matches", test), Guard::from)
        };
        let known = self.minion.store(store);
        let before = logic.any((1..words.len()).map(|cut| match known.find(&words[..cut]) {
            Found::Value(Value::Unknown(unknown)) if cut == path.len() => {
                self.may_hold(&unknown, path, pattern, syntax)
            }
            Found::Unknown(unknown) if cut == path.len() => {
                self.may_hold(&unknown, path, pattern, syntax)
            }
            Found::Value(value) if value.is_known() => holds(&value, &words[cut..].join(":")),
            _ => Guard::NEVER,
        }));
        let writes =
            self.minion.writes.iter().filter(|it| store == "grains" && it.0.key == path.join(":"));
        writes.fold(before, |so_far, (write, when)| match &write.change {
            Change::Set(value) => {
                logic.or(logic.without(so_far, *when), logic.and(*when, holds(value, pattern)))
            }
            Change::Append(value) => logic.or(so_far, logic.and(*when, holds(value, pattern))),
            Change::Remove(value) => logic.without(so_far, logic.and(*when, holds(value, pattern))),
            Change::Delete => logic.without(so_far, *when),
        })
    }

    /// Matches an unknown grain with the same atoms that a template makes, so that guards agree.
    fn may_hold(&self, unknown: &Unknown, path: &[&str], pattern: &str, syntax: Syntax) -> Guard {
        let Some(words) = alternatives::of(pattern, syntax).filter(|_| !has_placeholder(pattern))
        else {
            return self.opaque("matches", &format!("{}:{pattern}", path.join(":")));
        };
        let (evaluator, value, key) =
            (self.evaluator(), Value::from(unknown.clone()), path[path.len() - 1]);
        let is_list = key == "role" || (key.ends_with('s') && key != "os");
        let atoms = words.iter().map(|word| match &*word.to_lowercase() {
            "true" => evaluator.truth(&value),
            _ if is_list => Ok(evaluator.membership(&value, &word.as_str().into())),
            _ => evaluator.equals(&value, &platform::spelling(key, word).into()),
        });
        self.world.logic.any(atoms.flatten())
    }
}

/// Any item of a list and any key of a mapping may match, as lower-case text.
fn holds(value: &Value, pattern: &str, syntax: Syntax) -> Option<bool> {
    let candidates = match value {
        Value::Map(_) => value.items().ok()?,
        Value::List(_) => data::one_or_many(value).to_vec(),
        _ => vec![value.clone()],
    };
    candidates.iter().try_fold(false, |any, it| {
        Some(any || fits(pattern, &python::str(it).to_lowercase(), syntax)?)
    })
}

/// A regular expression is anchored at its start only.
fn fits(pattern: &str, text: &str, syntax: Syntax) -> Option<bool> {
    match syntax {
        Syntax::Glob => Some(fnmatch(pattern, text)),
        Syntax::Regex => {
            let found = Pattern::new(pattern, false, false).ok()?.matches(text).ok()?;
            Some(found.first().and_then(|it| it.get(0)).is_some_and(|it| it.start() == 0))
        }
    }
}
