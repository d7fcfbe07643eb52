use std::sync::LazyLock;

use flushline_source::yaml;
use flushline_trace::EngineKind;
use flushline_trace::Severity::Hint;

use crate::contracts::glob::Fit;
use crate::contracts::language::{self, Contract};
use crate::contracts::matching::{Match, Matcher};
use crate::contracts::order::{Side, partnered};
use crate::settings::SettingsReader;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
Any network other than Flannel is installed later, but the Helm release still waits.
args: site.yml -i node1,
-- site.yml --
- hosts: all
  roles: [cluster]
-- roles/cluster/defaults/main.yml --
pod_network: flannel
-- roles/cluster/tasks/main.yml --
- name: Install Flannel
  command: kubectl apply -f /etc/kubernetes/network.yml
  when: pod_network == 'flannel'
- name: Install the dashboard
  command: helm upgrade --install dashboard charts/dashboard --wait
";

const FIXED: &str = fixed! {FAILING, "\
The wait is left out where there is no network yet.
-  command: helm upgrade --install dashboard charts/dashboard --wait
+  command: helm upgrade --install dashboard charts/dashboard
+- name: Wait for the dashboard
+  command: kubectl rollout status deployment/dashboard
+  when: pod_network == 'flannel'
"};

pub(crate) static RULE: Rule = Rule {
    name: "wait-before-network",
    levels: &[Hint],
    engines: &[EngineKind::Ansible],
    summary: "A step waits for a Kubernetes workload while no pod network is in place.",
    explanation: "\
Until a network plugin is installed, nodes are not ready and ordinary pods get no address. `helm --wait`, `kubectl \
wait` and `kubectl rollout status` then run into their timeout, and an atomic release is rolled back.

The rule looks at runs that install a pod network on some path. It recognizes one by the name of a well-known plugin, \
such as Calico, Cilium or Flannel, in a role, in the name of a task that runs a command or applies something, in a \
path that is copied to, or in a release. A wait that is part of the network's own installation is left alone.

It is a hint, because the cluster may have its network from elsewhere, and a pod on the host's network needs none. \
The rule is a built-in contract. To be exact about your own project, write one in `flushline.yml`.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The run installs no network, so the cluster has one already.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - command: helm upgrade --install dashboard charts/dashboard --wait
    - {name: Say how to install Calico, debug: {msg: Read the manual.}}
",
        "\
The wait is the network's own.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - command: helm upgrade --install cilium cilium/cilium --wait
    - command: helm upgrade --install dashboard charts/dashboard --wait
",
        "\
The network's role installs its release through a dependency.
args: site.yml
-- site.yml --
- {hosts: all, roles: [cilium]}
-- roles/cilium/meta/main.yml --
dependencies: [{role: chart, release: network}]
-- roles/cilium/tasks/main.yml --
- command: kubectl apply -f policies.yml
-- roles/chart/tasks/main.yml --
- command: helm upgrade --install {{ release }} charts/{{ release }} --wait
",
        "\
One host installs the network for all.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - name: Install Calico
      command: kubectl apply -f /etc/kubernetes/network.yml
      when: inventory_hostname == groups.control[0]
    - command: kubectl rollout status deployment/dashboard
",
    ],
    check,
};

static CONTRACT: LazyLock<Option<Contract>> = LazyLock::new(|| {
    let text = include_str!("../contracts/pod_network.yml");
    let tree = yaml::parse(text).ok()?;
    language::contracts(&SettingsReader::new(RULE.name, text), &tree, |_| None).ok()?.pop()
});

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let Some(Contract { why, step, needs: Some(needs), scope, .. }) = &*CONTRACT else {
        return Vec::new();
    };
    let matcher = Matcher::new(run.symbolic, run.project.files).with_dependencies();
    let waits = matcher.find(step, Fit::Certain);
    if waits.is_empty() {
        return Vec::new();
    }
    // Nearly every run has an unknown path, which must not count as a network plugin.
    let network = matcher.find(needs, Fit::Certain);
    let met = partnered(run, &waits, &network, (Side::Before, *scope));
    let suspect = |(wait, met): (&Match, _)| {
        let event_ref = run.event_ref(wait.id);
        let (installer, fate) = match network.iter().rfind(|it| it.id < wait.id) {
            Some(earlier) => (earlier, "does not run here"),
            None => (network.iter().find(|it| !it.when.is_never())?, "comes only later"),
        };
        let installer = run.event_ref(installer.id);
        let workload = wait.effect.as_ref().and_then(|it| it.1.as_deref()).unwrap_or("a workload");
        let when = run.logic.without(wait.when, met);
        let candidate = Candidate::new(&RULE, Hint, &event_ref.name, &event_ref.at, when)
            .worded_by_replay()
            .message(format!(
                "'{}' waits for {workload} before any pod network is in place: \"{why}\"",
                event_ref.name
            ))
            .pointing_to([installer
                .at
                .note(format!("'{}' belongs to a pod network, but {fate}", installer.name))])
            .advice("install the network first, or do not wait where the run installs none");
        Some(candidate)
    };
    waits.iter().zip(met).filter_map(suspect).collect()
}
