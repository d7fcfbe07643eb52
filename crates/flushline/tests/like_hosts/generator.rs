//! Seeded projects that read per-host values in every position.

use fastrand::Rng;

pub(crate) const HOSTS: usize = 18;

/// In these fragments, `#` stands for the number of some host, `?` for a condition, and `$` for an
/// expression that gives a word.
const CONDITIONS: &[&str] = &[
    "sid == #",
    "sid != #",
    "sid > #",
    "sid % 3 == 1",
    "svc == 's#'",
    "tier == 'b'",
    "rare is defined",
    "alias == 's#'",
    "inventory_hostname == 'web#'",
    "inventory_hostname != groups.web[#]",
    "inventory_hostname in groups.web[#:]",
    "inventory_hostname not in ['web#', 'web#']",
    "inventory_hostname_short.endswith('#')",
    "inventory_hostname == ansible_play_batch[-1]",
    "ansible_play_hosts | length > #",
    "ansible_host == 'web#'",
    "ports[svc] == 1",
    "ports[svc] is defined",
    "order | list | first == 'x'",
    "hostvars[inventory_hostname].sid == #",
    "hostvars[peer].sid < #",
    "hostvars.web#.mine | default('') == 's#'",
    "hostvars.web#.mine is defined",
    "hostvars.web#.ansible_kernel == ansible_kernel",
    "lookup('vars', 'sid') == #",
    "vars.svc == 's#'",
    "mine | default('') == 's#'",
    "ansible_facts.mine | default('') == 's#'",
    "(seen.results | default([{'item': 0}]))[0].item == 's#'",
    "'made' in group_names",
    "(groups.made | default(['']))[-1] == inventory_hostname",
    "ansible_os_family == 'Debian' and sid < #",
    "heavy.last == #",
    "inventory_hostname == primary",
    "is_primary",
    "sid > threshold",
    "enabled and alias == chosen | default('s#')",
];

const WORDS: &[&str] = &[
    "svc",
    "alias",
    "tier",
    "peer",
    "inventory_hostname",
    "'s' ~ sid % 2",
    "'s#'",
    "'app'",
    "rare | default('app')",
    "mine | default(svc)",
    "'app' if ? else svc",
    "hostvars[peer].svc",
];

const TASKS: &[&str] = &[
    "{command: x, when: \"?\", notify: restart app}",
    "{command: x, changed_when: \"?\", notify: restart own}",
    "{command: x, failed_when: \"sid == # and ?\"}",
    "{command: x, failed_when: \"?\", ignore_errors: \"{{ sid != # }}\"}",
    "{assert: {that: \"sid != #\"}}",
    "{block: [{fail: {}, when: \"?\"}], rescue: [{command: x, notify: restart app}]}",
    "{command: \"x {{ rare }}\", when: \"sid == #\"}",
    "{command: \"x {{ ports[svc] }}\", ignore_errors: true}",
    "{command: x, loop: \"{{ range(sid % 3) | list }}\", notify: restart app}",
    "{command: x, loop: [\"{{ $ }}\", b], when: \"item == 's#'\"}",
    "{command: x, loop: [\"{{ $ }}\"], register: seen}",
    "{command: x, notify: \"reload {{ tier }}\"}",
    "{command: x, notify: \"{{ 'restart nothing' if sid == # and ? else 'restart app' }}\"}",
    "{command: x, notify: \"named a\"}",
    "{include_tasks: \"{{ tier }}.yml\"}",
    "{include_tasks: \"{{ 'a' if ? else 'b' }}.yml\"}",
    "{include_tasks: item.yml, loop: [\"{{ $ }}\"]}",
    "{include_role: {name: part}, vars: {unit: \"{{ $ }}\"}, when: \"?\"}",
    "{include_vars: \"vars/{{ tier }}.yml\"}",
    "{copy: {content: x, dest: \"/etc/{{ $ }}/a.conf\"}}",
    "{copy: {content: x, dest: \"/etc/app/{{ $ }}.conf\"}, notify: restart app}",
    "{copy: {content: x, dest: \"/etc/{{ $ }}/b.conf\"}, notify: restart own}",
    "{copy: {content: x, dest: \"/etc/systemd/system/{{ $ }}.service\"}}",
    "{service: {name: \"{{ $ }}\", state: started}}",
    "{service: {name: \"{{ $ }}\", state: restarted}}",
    "{service: {name: app, state: \"{{ 'stopped' if ? else 'started' }}\"}}",
    "{command: \"systemctl restart {{ $ }}\"}",
    "{name: \"Restart s#\", script: bounce.sh}",
    "{name: \"Wait for {{ $ }}\", wait_for: {port: 80}}",
    "{uri: {url: \"http://web#/\"}}",
    "{service: {name: app, state: restarted}, delegate_to: web#}",
    "{service: {name: app, state: restarted}, delegate_to: \"{{ peer }}\"}",
    "{set_fact: {mine: \"{{ $ }}\"}}",
    "{set_fact: {mine: \"{{ $ }}\", cacheable: true}, when: \"?\"}",
    "{set_fact: {mine: \"{{ $ }}\"}, run_once: true}",
    "{set_fact: {mine: \"{{ tier }}\"}, delegate_to: web#, delegate_facts: true}",
    "{set_fact: {svc: s#}, when: \"?\"}",
    "{group_by: {key: made}, when: \"?\"}",
    "{add_host: {name: web#, sid: 99}}",
    "{meta: flush_handlers}",
    "{meta: end_host, when: \"sid == #\"}",
    "{meta: end_play, when: \"sid == #\"}",
];

const KEYWORDS: &[&str] = &[
    "",
    "",
    "",
    "serial: 1,",
    "serial: 1,",
    "serial: 2,",
    "serial: [1, '30%'], max_fail_percentage: 20,",
    "order: reverse_inventory,",
    "any_errors_fatal: true,",
    "force_handlers: true,",
    "vars_files: ['vars/{{ tier }}.yml'],",
];

const HANDLERS: &str = "[\
    {name: restart app, service: {name: app, state: restarted}, when: \"sid == 0 or ?\"}, \
    {name: restart own, service: {name: \"{{ $ }}\", state: restarted}}, \
    {name: reload a, command: x}, {name: reload b, command: x, notify: restart app}, \
    {name: \"named {{ tier | default('a') }}\", command: x}]";

/// A value that takes enough steps to render for the evaluator to remember it between tasks.
const SHARED: &str = "
alias: '{{ svc }}'
primary: web7
is_primary: '{{ primary == inventory_hostname }}'
threshold: 12
enabled: false
heavy: {sum: '{{ 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 }}', last: '{{ 0 + 0 + 0 + 0 + 0 + 0 + 0 + sid }}'}
";

pub(crate) fn project(seed: u64) -> Vec<(String, String)> {
    let mut rng = Rng::with_seed(seed);
    let site = play("web", &mut rng) + &play(["web", "web[3:]"][rng.usize(..2)], &mut rng);
    let unlisted = rng.usize(..HOSTS);
    let ports = (0..HOSTS).filter(|it| *it != unlisted).map(|it| format!("s{it}: {}", it / 9));
    let shared = format!("{SHARED}ports: {{{}}}\n", ports.collect::<Vec<_>>().join(", "));
    let fixed = [
        ("site.yml", &*site),
        ("group_vars/all.yml", &shared),
        ("a.yml", "- {command: a, notify: restart app}"),
        ("b.yml", "- {command: b}"),
        ("item.yml", "- {service: {name: '{{ item }}', state: started}}"),
        ("vars/a.yml", "mine: s1"),
        ("vars/b.yml", "mine: s2"),
        ("roles/part/tasks/main.yml", "- {copy: {content: x, dest: '/etc/default/{{ unit }}'}}"),
    ];
    let mut files = Vec::from(fixed.map(|(name, text)| (name.to_owned(), text.to_owned())));
    let (mut inventory, rare, reordered) =
        ("[web]\n".to_owned(), rng.usize(..HOSTS), rng.usize(..HOSTS));
    let in_files = rng.bool();
    for host in 0..HOSTS {
        let tier = if rng.usize(..4) == 0 { "b" } else { "a" };
        let mut vars = vec![
            ("sid", host.to_string()),
            ("svc", format!("s{host}")),
            ("tier", tier.to_owned()),
            ("peer", format!("web{}", (host + 1) % HOSTS)),
        ];
        vars.extend((host == rare).then(|| ("rare", "app".to_owned())));
        let mut own = format!(
            "order: {}\n",
            ["{x: 1, y: 1}", "{y: 1, x: 1}"][usize::from(host == reordered)]
        );
        inventory += &format!("web{host}");
        for (name, value) in vars {
            match in_files {
                true => own += &format!("{name}: {value}\n"),
                false => inventory += &format!(" {name}={value}"),
            }
        }
        inventory += "\n";
        files.push((format!("host_vars/web{host}.yml"), own));
    }
    files.push(("hosts".to_owned(), inventory));
    files
}

fn play(hosts: &str, rng: &mut Rng) -> String {
    let keywords = pick(KEYWORDS, rng);
    let tasks: String =
        (0..rng.usize(2..5)).map(|_| format!("    {},\n", pick(TASKS, rng))).collect();
    let handlers = fill(HANDLERS, rng).replace("}, {name", "},\n    {name");
    format!("- {{hosts: '{hosts}', {keywords} tasks: [\n{tasks}  ], handlers: {handlers}}}\n")
}

fn pick(fragments: &[&str], rng: &mut Rng) -> String {
    fill(fragments[rng.usize(..fragments.len())], rng)
}

fn fill(fragment: &str, rng: &mut Rng) -> String {
    let filled = fragment.chars().map(|mark| match mark {
        '#' => rng.usize(..HOSTS).to_string(),
        '?' => format!("({})", pick(CONDITIONS, rng)),
        '$' => pick(WORDS, rng),
        other => other.to_string(),
    });
    filled.collect()
}
