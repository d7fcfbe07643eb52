use flushline_source::{Location, Note, path};
use flushline_trace::EngineKind;
use flushline_trace::Severity::{Error, Hint, Warning};
use flushline_trace::states::{Consequence, Mention, StateGraph, UnresolvedTarget};

use crate::names::is_near_miss;
use crate::states::{places_of, reword, title};
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The configuration is a `file` state, but is watched as a `pkg`.
args: app.sls
-- app.sls --
app-config:
  file.managed:
    - name: /etc/app.conf
app:
  service.running:
    - watch:
      - pkg: app-config
";

const FIXED: &str = fixed! {FAILING, "\
The target names the right module.
-      - pkg: app-config
+      - file: app-config
"};

pub(crate) static RULE: Rule = Rule {
    name: "unknown-requisite",
    levels: &[Error, Warning, Hint],
    engines: &[EngineKind::Salt],
    summary: "A target of a Salt requisite, `extend` or `listen` matches no state.",
    explanation: "\
A target means the states of one module with a given ID or name, in the same run. If there is none, Salt 3008 refuses \
the whole run, and Salt 3006 fails the state. A `listen` fails at the very end. A bare target of `watch_in` or \
`listen` is dropped silently, so the restart that it was written for never comes.

It is an error if the target is missing in every run, and a warning if that needs a certain pillar or grain, which \
the replay names. In a formula with nothing like the target, it is a hint: the tree that uses the formula may supply \
it.

A file is checked together with the top file or the includes that load it.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The file is only ever run along with the one that has the target.
args: app/service.sls
-- top.sls --
base:
  'web*': [app.config, app.service]
-- app/config.sls --
/etc/app.conf: file.managed
-- app/service.sls --
app:
  service.running:
    - watch: [{file: /etc/app.conf}]
",
        "\
A name that is unknown may be the target.
args: app.sls
-- app.sls --
app-config:
  file.managed:
    - name: {{ pillar['app']['config'] }}
app:
  service.running:
    - watch: [{file: /etc/app.conf}]
",
        "\
The target and the requisite depend on the same setting.
args: app.sls
-- app.sls --
{% set tls = salt['pillar.get']('app:tls', false) %}
{% if tls %}
/etc/app.pem: file.managed
{% endif %}
app:
  service.running:
    - watch: {{ [{'file': '/etc/app.pem'}] if tls else [] }}
",
        "\
The two conditions are worded differently, but no host meets only one.
args: app.sls
-- app.sls --
{% if grains['os_family'] == 'Debian' %}
apt-transport-https: pkg.installed
{% endif %}
app:
  pkg.installed:
    - require: {{ ['apt-transport-https'] if grains['os'] == 'Ubuntu' else [] }}
",
    ],
    check,
};

/// What the target was probably meant to be.
struct Suggestion {
    note: Note,
    advice: String,
    /// The word to replace, and its replacement.
    rewording: Option<(String, String)>,
}

impl Suggestion {
    fn new(note: Note, advice: impl Into<String>) -> Self {
        Self { note, advice: advice.into(), rewording: None }
    }
}

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let mut found = Vec::new();
    for (index, graph) in run.graphs().iter().enumerate() {
        let is_entry = index == 0 && path::file_name(&run.trace.entry) != "top.sls";
        let is_met = |end: &&UnresolvedTarget| {
            is_entry
                && run.project.tree.is_resolved_when_included(&run.trace.entry, &end.mention.at)
        };
        found.extend(
            graph
                .unresolved_targets
                .iter()
                .filter(|end| !is_met(end))
                .map(|end| suspect(run, graph, end, is_entry))
                .map(|it| Candidate { is_refusal: true, needs_possible_case: true, ..it }),
        );
    }
    found
}

fn suspect(run: &Run<'_>, graph: &StateGraph, end: &UnresolvedTarget, is_entry: bool) -> Candidate {
    let UnresolvedTarget { owner, mention, present, consequence } = end;
    let lead = in_the_run(graph, end)
        .or_else(|| elsewhere(run, graph, mention))
        .or_else(|| in_another_branch(run, mention));
    let is_misspelt = lead.as_ref().is_some_and(|it| it.rewording.is_some());
    let severity = match lead {
        _ if is_entry && !is_misspelt && run.project.tree.may_be_included(&run.trace.entry) => Hint,
        None if is_entry && is_in_a_formula(run, graph) => Hint,
        _ if run.logic.decide(*present).is_always() => Error,
        _ => Warning,
    };
    let consequence = match consequence {
        Consequence::RunIsRefused => "Salt refuses the whole run".to_owned(),
        Consequence::StateFails => format!("{owner} fails without running"),
        Consequence::ListenerFails => "nothing reacts and the run ends with a failure".to_owned(),
        Consequence::Dropped => format!("Salt drops this {} silently", mention.keyword),
    };
    let candidate = Candidate::new(&RULE, severity, &mention.text, &mention.at, *present)
        .message(format!("{consequence}, as '{mention}' matches no state"))
        .pointing_to([mention.keyword_at.note(format!("{owner} has {} on it", mention.keyword))]);
    let Some(Suggestion { note, advice, rewording }) = lead else {
        return candidate.advice("include the file that declares it, or drop the target");
    };
    let at = mention.at.clone();
    candidate.pointing_to([note]).advice(advice).fix(move |project| {
        let (old, new) = rewording.as_ref()?;
        reword(project, &at, old, new)
    })
}

/// A folder of states with no top file above it is part of a tree that we cannot see.
fn is_in_a_formula(run: &Run<'_>, graph: &StateGraph) -> bool {
    let root = &*run.states.root;
    path::parent(&run.trace.entry) != root
        && !run.project.files.is_file(&path::join(root, "top.sls"))
        && graph.states.iter().all(|state| &*state.module != "salt")
}

fn in_the_run(
    graph: &StateGraph,
    UnresolvedTarget { owner, mention, .. }: &UnresolvedTarget,
) -> Option<Suggestion> {
    let (text, module) = (&mention.text, mention.module.as_deref());
    if text.contains(['*', '?']) || module == Some("sls") {
        let is_unsupported = mention.keyword.starts_with("listen")
            || (mention.keyword.ends_with("_in") && module != Some("sls"));
        let what = if module == Some("sls") { "no sls" } else { "no glob" };
        let note = mention.at.note(format!("{} takes {what}", mention.keyword));
        return is_unsupported
            .then(|| Suggestion::new(note, "name each state, or use `watch` at the other end"));
    }
    let others = || {
        graph
            .states
            .iter()
            .filter(|it| it.id != *owner || it.at.line > mention.at.line || module.is_some())
    };
    let namesakes = || others().filter(|it| it.id == *text || it.name == *text);
    let namesake = namesakes().find(|it| it.id != *owner).or_else(|| namesakes().next());
    if let (Some(state), Some(module)) = (namesake.filter(|it| Some(&*it.module) != module), module)
    {
        let note = state.at.note(format!("{} has that name, under another module", title(state)));
        let rewording = Some((module.to_owned(), state.module.to_string()));
        let advice = format!("write `{}: {text}`", state.module);
        return Some(Suggestion { note, advice, rewording });
    }
    let mut candidates = others().filter(|it| module.is_none_or(|module| *it.module == *module));
    candidates.find_map(|state| {
        let meant = [&state.id, &state.name].into_iter().find(|it| is_near_miss(text, it))?;
        let note = state.at.note(format!("{} is spelt almost the same", title(state)));
        let rewording = Some((text.to_string(), meant.to_string()));
        Some(Suggestion { note, advice: format!("write `{meant}`"), rewording })
    })
}

fn elsewhere(
    run: &Run<'_>,
    graph: &StateGraph,
    Mention { module, text, .. }: &Mention,
) -> Option<Suggestion> {
    let lead = |note, advice: String| Some(Suggestion::new(note, advice));
    if module.as_deref() == Some("sls") {
        let stem = path::join(&run.states.root, &text.replace('.', "/"));
        let file = [format!("{stem}.sls"), format!("{stem}/init.sls")]
            .into_iter()
            .find(|it| run.project.files.is_file(it))?;
        let at = Location::new(&*file, 1);
        return match graph.files.contains(&at.file) {
            true => lead(
                at.note(format!("{text} is loaded, but declares no state of its own")),
                format!("give {text} a `test.nop` state, or drop the target"),
            ),
            false => lead(
                at.note(format!("{text} is not included in this run")),
                format!("add {text} to `include`"),
            ),
        };
    }
    let states = run.project.tree.states.iter();
    let mut states = states.filter(|it| module.as_ref().is_none_or(|own| *own == it.module));
    let state = states.find(|it| {
        (it.id == *text || it.name == *text) && !run.trace.files.contains(&it.at.file)
    })?;
    lead(
        state.at.note(format!("{} has it, but is not included in this run", state.sls)),
        format!("add {} to `include`", state.sls),
    )
}

fn in_another_branch(run: &Run<'_>, Mention { text, .. }: &Mention) -> Option<Suggestion> {
    let declares = |line: &str| {
        let words = line.trim().trim_start_matches("- name:").trim_start_matches([' ', '"', '\'']);
        places_of(text, words).next() == Some(0)
            && (line.contains("- name:")
                || words[text.len()..].trim_start_matches(['"', '\'']).starts_with(':'))
    };
    let mut lines = run.project.tree.lines_with(run.project.files, text).into_iter();
    let (at, _) = lines.find(|(at, line)| run.trace.files.contains(&at.file) && declares(line))?;
    let note = at.note(format!("{text} is written here, but this run does not have it"));
    Some(Suggestion::new(note, "put the requisite under the same condition as its target"))
}
