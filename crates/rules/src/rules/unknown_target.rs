use flushline_guard::Guard;
use flushline_trace::EngineKind;
use flushline_trace::Severity::Warning;
use flushline_trace::states::GrainValue;
use indexmap::IndexSet;

use crate::states::reword;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The role is `kube-worker`, so the workers are stopped and never started again.
args: renew.sls
-- renew.sls --
stop-workers:
  salt.function:
    - name: service.stop
    - tgt: 'roles:kube-worker'
    - tgt_type: grain
    - arg: [kubelet]
start-nodes:
  salt.function:
    - name: service.start
    - tgt: 'roles:(kube-master|worker)'
    - tgt_type: grain_pcre
    - arg: [kubelet]
";

const FIXED: &str = fixed! {FAILING, "\
Both targets use the same role.
-    - tgt: 'roles:(kube-master|worker)'
+    - tgt: 'roles:(kube-master|kube-worker)'
"};

pub(crate) static RULE: Rule = Rule {
    name: "unknown-target",
    levels: &[Warning],
    engines: &[EngineKind::Salt],
    summary: "A Salt target uses a grain value that appears nowhere else and looks like a typo of a known one.",
    explanation: "\
A target with a misspelt role matches fewer minions than it should, and Salt has no reason to complain. The step is \
green, and the minions that it was meant for are left out.

Grains are often set outside the tree, so an unknown value alone proves nothing. The rule needs a similar value of \
the same grain in the roster, the tree or another target. That value must be at most two edits away, or differ only \
in a leading word. The alternatives of a regular expression are looked at one by one.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
Only digits differ, or the words are too short for two edits to be a typo.
args: top.sls
-- top.sls --
base:
  'G@rack:rack1 or G@roles:db': [common]
  'G@rack:rack2 or G@roles:lb': [common]
  'G@rack:rack2 and G@roles:lb': [common]
-- common.sls --
vim: pkg.installed
",
        "\
The tree itself gives minions that role.
args: top.sls
-- top.sls --
base:
  'G@roles:proxy': [common]
  'G@roles:web-proxy': [common]
  'G@roles:web-proxy and G@os:Debian': [common]
-- common.sls --
vim: pkg.installed
-- promote.sls --
roles:
  grains.append:
    - value: proxy
",
        "\
A regular expression matches the start of a value, and may be more than alternatives.
args: top.sls
-- top.sls --
base:
  'P@roles:databas': [common]
  'P@roles:datab.se': [common]
  'G@roles:database': [common]
  'G@roles:database and G@os:Debian': [common]
-- common.sls --
vim: pkg.installed
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let known = || run.states.grains.iter().chain(&run.project.tree.grains);
    let mut seen = IndexSet::new();
    let asked = run
        .states
        .grains
        .iter()
        .filter(|it| it.is_asked && seen.insert((&it.at, &it.key, &it.value)));
    asked
        .filter_map(|asked| {
            suspect(asked, &known().filter(|it| it.key == asked.key).collect::<Vec<_>>())
        })
        .collect()
}

fn suspect(asked: &GrainValue, known: &[&GrainValue]) -> Option<Candidate> {
    let GrainValue { key, value, at, owner, .. } = asked;
    let (word, others) =
        (value.to_lowercase(), || known.iter().filter(|it| it.at != *at || !it.is_asked));
    let matches = |other: &str| other == word || (asked.is_prefix && other.starts_with(&word));
    if others().any(|it| matches(&it.value.to_lowercase())) {
        return None;
    }
    let support = |value: &str| {
        others().filter(|it| *it.value == *value).map(|it| &it.at).collect::<IndexSet<_>>().len()
    };
    // If two spellings are each used once, the first is assumed to be right.
    let is_better = |it: &GrainValue| {
        !it.is_asked
            || support(&it.value) > 1
            || it.at < *at
            || it.value.ends_with(&format!("-{value}"))
    };
    // If one target has both spellings, they are meant to differ.
    let is_beside = |it: &GrainValue| {
        known.iter().any(|own| own.at == *at && own.is_asked && own.value == it.value)
    };
    let near = others()
        .filter(|it| is_typo(&word, &it.value.to_lowercase()) && is_better(it) && !is_beside(it));
    let meant = near.min_by_key(|it| (std::cmp::Reverse(support(&it.value)), &it.at))?;
    let usage = match (meant.is_asked, support(&meant.value)) {
        (false, _) => "a minion has".to_owned(),
        (true, 1) => "this target asks for".to_owned(),
        (true, count) => format!("{count} targets, such as this one, ask for"),
    };
    let (place, old, new) = (at.clone(), value.clone(), meant.value.clone());
    let candidate = Candidate::new(&RULE, Warning, value, owner, Guard::ALWAYS)
        .caused_by(format!("{at} {key} {value}"))
        .message(format!("the minions with {key}:{new} are left out, as a target asks for {key}:{value}, which appears nowhere else"))
        .because(at.note(format!("this target asks for {key}:{value}")))
        .pointing_to([meant.at.note(format!("{usage} {key}:{new}"))])
        .advice(format!("write {new}"));
    Some(candidate.fix(move |project| reword(project, &place, &old, &new)))
}

fn is_typo(one: &str, other: &str) -> bool {
    let letters = |word: &str| word.replace(char::is_numeric, "");
    let is_tail = |short: &str, long: &str| long.split_once('-').is_some_and(|it| it.1 == short);
    let allowed = (one.len().max(other.len()) / 3).min(2);
    letters(one) != letters(other)
        && (is_tail(one, other)
            || is_tail(other, one)
            || crate::names::distance(one, other) <= allowed)
}
