//! Host patterns, as in `hosts:` and `--limit`.

use flushline_guard::Guard;
use flushline_jinja::Evaluator;
use flushline_jinja::python::Pattern;
use flushline_source::glob::fnmatch;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{HostId, Inventory, LOCALHOST};

/// Hosts in order, each with the condition under which it is among them.
pub(crate) type Selection = IndexMap<HostId, Guard, FxBuildHasher>;

impl Inventory {
    /// The hosts that the patterns match together. The stand-in matches anything.
    pub(crate) fn select(
        &self,
        patterns: &[String],
        evaluator: &Evaluator<'_>,
    ) -> Result<Selection, String> {
        if self.is_stand_in {
            return Ok(self.listed().map(|host| (host, Guard::ALWAYS)).collect());
        }
        let logic = evaluator.logic;
        let terms: Vec<&str> = patterns.iter().flat_map(|pattern| terms(pattern)).collect();
        let mut plain: Vec<&str> =
            terms.iter().copied().filter(|term| !term.starts_with(['&', '!'])).collect();
        if plain.is_empty() {
            plain.push("all");
        }
        let mut selection = Selection::default();
        for term in plain {
            for (host, guard) in self.term(term, evaluator)? {
                let entry = selection.entry(host).or_default();
                *entry = logic.or(*entry, guard);
            }
        }
        for term in terms.iter().filter(|term| term.starts_with(['&', '!'])) {
            let matched = self.term(&term[1..], evaluator)?;
            for (host, guard) in &mut selection {
                let inside = matched.get(host).copied().unwrap_or(Guard::NEVER);
                *guard = logic
                    .and(*guard, if term.starts_with('&') { inside } else { logic.not(inside) });
            }
        }
        selection.retain(|_, guard| !guard.is_never());
        Ok(selection)
    }

    /// The terms of these patterns that match no host.
    pub(crate) fn unmatched_terms(
        &self,
        patterns: &[String],
        evaluator: &Evaluator<'_>,
    ) -> Vec<String> {
        let names =
            patterns.iter().flat_map(|it| terms(it)).map(|it| it.trim_start_matches(['&', '!']));
        let is_unmatched =
            |it: &&str| !self.is_stand_in && self.term(it, evaluator).is_ok_and(|it| it.is_empty());
        names.filter(is_unmatched).map(str::to_owned).collect()
    }

    fn term(&self, term: &str, evaluator: &Evaluator<'_>) -> Result<Selection, String> {
        let (name, subscript) = split_subscript(term);
        let mut hosts =
            match self.hosts.get_index_of(term).filter(|index| !self.hosts[*index].is_unlisted) {
                Some(index) => return Ok([(HostId(index), Guard::ALWAYS)].into_iter().collect()),
                None => self.matching(name)?,
            };
        for (host, guard) in self.possible_members(name, evaluator) {
            let entry = hosts.entry(host).or_default();
            *entry = evaluator.logic.or(*entry, guard);
        }
        let Some((first, last)) = subscript.filter(|_| !hosts.is_empty()) else { return Ok(hosts) };
        let place = |index: i64| {
            usize::try_from(if index < 0 { index + hosts.len() as i64 } else { index }).ok()
        };
        match (place(first), last.map(place)) {
            (Some(first), Some(Some(last))) => {
                Ok(hosts.into_iter().take(last + 1).skip(first).collect())
            }
            (Some(only), None) if only < hosts.len() => {
                Ok(hosts.into_iter().skip(only).take(1).collect())
            }
            _ => Err(format!("the index in '{term}' is out of range")),
        }
    }

    fn matching(&self, name: &str) -> Result<Selection, String> {
        let regex = name
            .strip_prefix('~')
            .map(|regex| Pattern::new(&format!("^(?:{regex})"), false, false));
        let regex = regex
            .transpose()
            .map_err(|_| format!("the regular expression in '{name}' is not supported"))?;
        let fits = |candidate: &str| match &regex {
            Some(regex) => regex.matches(candidate).is_ok_and(|found| !found.is_empty()),
            None => fnmatch(name, candidate),
        };
        let groups: Vec<_> = self.group_names().filter(|group| fits(group)).collect();
        let mut hosts: Vec<HostId> = groups.iter().flat_map(|group| self.members(group)).collect();
        if groups.is_empty() || name.contains(['~', '.', '?', '*', '[']) {
            hosts.extend(self.listed().filter(|host| fits(&self.name(*host))));
        }
        if hosts.is_empty() && LOCALHOST.contains(&name) {
            hosts.extend(LOCALHOST.iter().find_map(|alias| self.find(alias)));
        }
        Ok(hosts.into_iter().map(|host| (host, Guard::ALWAYS)).collect())
    }
}

/// Splits at commas if there are any, and otherwise at colons and spaces outside brackets.
fn terms(pattern: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_ipv6 = pattern.contains("::");
    let is_separator = |c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        if pattern.contains(',') || is_ipv6 {
            c == ','
        } else {
            depth == 0 && (c == ':' || c.is_whitespace())
        }
    };
    pattern.split(is_separator).map(str::trim).filter(|term| !term.is_empty()).collect()
}

/// Splits `[i]` or `[i:j]` off a term. As in Ansible, `[i:0]` means `[i]`.
fn split_subscript(term: &str) -> (&str, Option<(i64, Option<i64>)>) {
    let parts = term
        .strip_suffix(']')
        .and_then(|it| it.rsplit_once('['))
        .filter(|_| !term.starts_with('~'));
    let parsed = parts.filter(|parts| !parts.0.is_empty()).and_then(|(name, inside)| {
        let bounds = match inside.split_once(':') {
            Some((first, "")) => (first.parse().ok()?, Some(-1)),
            Some((first, last)) => {
                (first.parse().ok()?, Some(last.parse().ok()?).filter(|last| *last != 0))
            }
            None => (inside.parse().ok()?, None),
        };
        Some((name, Some(bounds)))
    });
    parsed.unwrap_or((term, None))
}
