//! A trace says where each missing role would be found.

use flushline::{MemoryFiles, Scenario};

fn missing(files: &MemoryFiles, entry: &str) -> Vec<(String, Option<String>)> {
    let trace = flushline::trace(files, entry, &Scenario::default());
    let roles = trace.into_iter().flat_map(|trace| trace.missing_roles);
    roles.map(|role| (role.name, role.folder)).collect()
}

#[test]
fn a_role_that_is_put_in_its_folder_is_found() {
    const MANIFEST: (&str, &str) =
        ("MANIFEST.json", r#"{"collection_info": {"namespace": "acme", "name": "base"}}"#);
    const CONFIG: (&str, &str) = ("ansible.cfg", "[defaults]\nroles_path = /etc/roles:vendor");
    const NEIGHBOUR: (&str, &str) = ("roles/web/tasks/main.yml", "");
    for (entry, name, others, folder) in [
        ("site.yml", "ntp", &[][..], "roles/ntp"),
        ("site.yml", "base/ntp", &[], "roles/base/ntp"),
        ("site.yml", "acme.ntp", &[], "roles/acme.ntp"),
        ("plays/site.yml", "ntp", &[], "plays/roles/ntp"),
        ("plays/site.yml", "ntp", &[NEIGHBOUR], "roles/ntp"),
        ("site.yml", "ntp", &[CONFIG, ("vendor/web/tasks/main.yml", "")], "vendor/ntp"),
        ("site.yml", "a.b.ntp", &[], "collections/ansible_collections/a/b/roles/ntp"),
        ("playbooks/site.yml", "acme.base.ntp", &[MANIFEST], "roles/ntp"),
    ] {
        let mut files: MemoryFiles = others.iter().copied().collect();
        files.insert(entry, format!("- {{hosts: all, roles: [{name}]}}\n").repeat(2));
        assert_eq!(missing(&files, entry), [(name.into(), Some(folder.into()))]);

        files.insert(&format!("{folder}/tasks/main.yml"), "- command: x");
        assert_eq!(missing(&files, entry), [], "{folder}");
    }
}

#[test]
fn a_role_outside_the_project_has_no_folder() {
    let files = [("site.yml", "- {hosts: all, roles: [/opt/ntp]}")].into_iter().collect();
    assert_eq!(missing(&files, "site.yml"), [("/opt/ntp".into(), None)]);
}
