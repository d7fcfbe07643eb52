use flushline_trace::EngineKind;
use flushline_trace::Severity::Error;
use flushline_trace::states::StateGraph;

use crate::states::describe;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The file waits for the service, which watches the file.
args: app.sls
-- app.sls --
app:
  service.running:
    - watch:
      - file: /etc/app.conf
/etc/app.conf:
  file.managed:
    - require:
      - service: app
";

const FIXED: &str = fixed! {FAILING, "\
A listener does not wait.
-    - watch:
+    - listen:
"};

pub(crate) static RULE: Rule = Rule {
    name: "requisite-cycle",
    levels: &[Error],
    engines: &[EngineKind::Salt],
    summary: "Salt states wait for each other in a circle, so none of them can run.",
    explanation: "\
Every requisite but `listen` and `use` makes one state wait for another. If those waits lead back to where they \
began, Salt 3008 refuses the whole run. Salt 3006 does so if two states name each other directly. Otherwise it fails \
the state that closes the circle and skips the others in it.

A state can also wait for itself: through a glob that matches its own ID, through a `name` that it shares with its \
target, or through the `sls` that contains it.

Remove the least important requisite. If a service must start before a file is written, and restart after it, use \
`listen`.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The two halves of the circle are in branches that exclude each other.
args: app.sls
-- app.sls --
{% set is_first = salt['pillar.get']('app:first', false) %}
migrate:
  cmd.run:
    - require: {{ [] if is_first else ['seed'] }}
seed:
  cmd.run:
    - require: {{ ['migrate'] if is_first else [] }}
",
        "\
Only `use` leads back.
args: app.sls
-- app.sls --
/etc/a:
  file.managed:
    - use: [{file: /etc/b}]
/etc/b:
  file.managed:
    - require: [{file: /etc/a}]
",
        "\
The service shares its name with the package that it requires, but names the module.
args: app.sls
-- app.sls --
app:
  pkg.installed: []
  service.running:
    - require: [{pkg: app}]
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let cycles =
        run.graphs().iter().flat_map(|graph| graph.cycles.iter().map(move |it| (graph, it)));
    cycles
        .filter_map(|(graph, cycle)| suspect(run, graph, cycle))
        .map(|it| Candidate { is_refusal: true, ..it })
        .collect()
}

fn suspect(run: &Run<'_>, graph: &StateGraph, cycle: &[usize]) -> Option<Candidate> {
    let mut links: Vec<_> = cycle.iter().map(|link| &graph.links[*link]).collect();
    // Rotate the cycle, so that the finding does not depend on where a run enters it.
    let start = (0..links.len()).min_by_key(|place| &links[*place].mention.at)?;
    links.rotate_left(start);
    let holders = || links.iter().map(|link| &graph.states[link.holder]);
    let first = holders().next()?;
    let ids: Vec<&str> = holders().chain([first]).map(|it| &*it.id).collect();
    let (circle, advice) = match links[..] {
        [_] => (
            format!("{} waits for itself", first.id),
            "change the target so that it does not match the state itself",
        ),
        _ => (
            format!("states wait for each other: {}", ids.join(" → ")),
            "drop one of these requisites, or use `listen` for a restart",
        ),
    };
    let is_refused = run.states.refuses_faults || run.trace.error.is_some();
    let consequence = if is_refused { "Salt refuses the whole run" } else { "they fail" };
    let candidate =
        Candidate::new(&RULE, Error, &first.id, &links[0].mention.at, run.together(holders()))
            .message(format!("{consequence}, as {circle}"))
            .advice(advice);
    Some(links.iter().fold(candidate, |candidate, link| candidate.because(describe(graph, link))))
}
