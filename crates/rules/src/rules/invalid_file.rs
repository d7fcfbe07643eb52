use flushline_source::{Note, path};
use flushline_trace::{EngineKind, Finding, Scenario, Severity};

use crate::{Rule, fixed};

const FAILING: &str = "\
The option is `tasks_from`.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - include_role: {name: nginx, task_from: configure}
-- roles/nginx/tasks/configure.yml --
- debug: {msg: configured}
";

const FIXED: &str = fixed! {FAILING, "\
Ansible accepts the playbook.
-    - include_role: {name: nginx, task_from: configure}
+    - include_role: {name: nginx, tasks_from: configure}
"};

pub static RULE: Rule = Rule {
    name: "invalid-file",
    levels: &[Severity::Error],
    engines: &[EngineKind::Ansible],
    summary: "Ansible refuses a file of the project, and stops the run.",
    explanation: "\
The file has invalid YAML, an unknown keyword or option, a module that does not exist, or imports a file that is not \
there. Ansible stops when it loads such a file. For a playbook or an import that is before the first task. For an \
included file it is in the middle of the run, and the handlers that were notified by then never run.

Nothing after the error can be checked, so run the check again after you have corrected it. If a file is invalid on \
purpose, such as a test fixture, list it under `exclude` in `flushline.yml`.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &["\
The name of the imported file comes from `-e`.
args: site.yml -e part=web
-- site.yml --
- hosts: all
  tasks:
    - import_tasks: '{{ part }}.yml'
-- web.yml --
- debug: {msg: configured}
"],
    // A refused run has no events to read, so the check reports the engine's error itself.
    check: |_| Vec::new(),
};

/// The finding for an error that occurred in a run of `entry` under `scenario`.
pub fn finding(error: &Note, severity: Severity, entry: &str, scenario: Scenario) -> Finding {
    let name = path::file_name(&error.at.file).into();
    let mut finding = Finding::new(RULE.name, severity, name, error.at.clone());
    finding.message = format!("Ansible refuses this: {}", error.text);
    finding.because = vec![error.at.note("the run stops when it loads this")];
    finding.advice = "correct it and check again, as nothing after it could be checked".into();
    finding.replay = [vec![entry.to_owned()], scenario.arguments()].concat();
    (finding.entry, finding.scenario) = (entry.to_owned(), scenario);
    finding
}
