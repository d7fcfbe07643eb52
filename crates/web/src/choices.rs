//! What the user has chosen to run. Drafts store it, so no name here may change.

use std::mem::take;
use std::rc::Rc;

use flushline_trace::{Assumption, Scenario, TaskOutcome};
use flushline_view::{Setup, Timeline, WhatIf};
use serde::{Deserialize, Serialize};

use crate::Menu;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    /// If the entry, the inventory or the release is `None`, the worker chooses it.
    pub entry: Option<String>,
    pub inventory: Option<Inventory>,
    pub release: Option<String>,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub limit: Option<String>,
    pub check_mode: bool,
    pub force_handlers: bool,
    /// Whether a task is `ok` unless a what-if says otherwise, as on hosts that are up to date.
    pub nothing_changes: bool,
    /// Oldest first. A later one wins.
    pub what_ifs: Vec<WhatIf>,
    /// The output of a real run, whose results the simulation takes over.
    pub log: Option<Rc<str>>,
    /// Whether a second run is shown, from the state that the first leaves behind.
    pub again: bool,
    /// In a plan, what the deployed revision was run with, if that is not the entry.
    pub deployed_with: Option<String>,
    /// In a plan, the extra variables of the new run alone.
    pub set: Vec<String>,
    /// Salt's inputs, and whatever else a link or an embed has asked for.
    pub rest: Scenario,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inventory {
    /// One host stands in for all.
    #[default]
    None,
    Path(String),
}

impl From<Setup> for Choices {
    fn from(Setup { entry, scenario: mut rest }: Setup) -> Self {
        let is_nothing = |it: &Assumption| it.target == "*" && it.outcome == TaskOutcome::Ok;
        let nothing_changes = rest.assumptions.first().is_some_and(is_nothing);
        rest.assumptions.drain(..usize::from(nothing_changes));
        let no_inventory = take(&mut rest.no_inventory).then_some(Inventory::None);
        Self {
            entry: Some(entry).filter(|entry| !entry.is_empty()),
            inventory: no_inventory.or_else(|| rest.inventories.pop().map(Inventory::Path)),
            release: rest.ansible_version.take().or(rest.salt_version.take()),
            tags: take(&mut rest.tags),
            skip_tags: take(&mut rest.skip_tags),
            limit: rest.limit.take(),
            check_mode: take(&mut rest.check_mode),
            force_handlers: take(&mut rest.force_handlers),
            nothing_changes,
            what_ifs: WhatIf::take_from(&mut rest),
            log: None,
            again: false,
            deployed_with: None,
            set: Vec::new(),
            rest,
        }
    }
}

impl Choices {
    /// The setup that is checked, without the log and the retry. The menu supplies the defaults.
    pub fn setup(&self, menu: &Menu) -> Option<Setup> {
        let (entry, mut scenario) = (self.entry(menu)?.clone(), self.rest.clone());
        if self.nothing_changes {
            scenario.assumptions.push(Assumption { target: "*".into(), outcome: TaskOutcome::Ok });
        }
        self.what_ifs.iter().for_each(|what_if| what_if.apply(&mut scenario));
        match self.is_salt(menu) {
            true => scenario.salt_version.clone_from(&self.release),
            false => self.add_ansible_flags(menu, &mut scenario),
        }
        Some(Setup { entry, scenario })
    }

    pub fn entry<'a>(&'a self, menu: &'a Menu) -> Option<&'a String> {
        self.entry.as_ref().or(menu.entry.as_ref())
    }

    /// Whether the entry is a Salt file. That decides which flags are available.
    pub fn is_salt(&self, menu: &Menu) -> bool {
        self.entry(menu).is_some_and(|entry| flushline::salt::is_entry(entry))
    }

    fn add_ansible_flags(&self, menu: &Menu, scenario: &mut Scenario) {
        match &self.inventory {
            Some(Inventory::Path(path)) => scenario.inventories.push(path.clone()),
            Some(Inventory::None) => scenario.no_inventory = true,
            None => scenario.inventories.extend(menu.default_inventory.clone()),
        }
        if scenario.facts.is_empty() {
            scenario.facts.clone_from(&menu.facts);
        }
        scenario.ansible_version.clone_from(&self.release);
        scenario.tags.clone_from(&self.tags);
        scenario.skip_tags.clone_from(&self.skip_tags);
        scenario.limit.clone_from(&self.limit);
        (scenario.check_mode, scenario.force_handlers) = (self.check_mode, self.force_handlers);
    }

    /// The flags of `flushline trace` that a [`Setup`] does not have.
    pub fn further_flags(&self) -> Vec<String> {
        let log = self.log.iter().flat_map(|_| ["--from-log", "ansible.log"]);
        log.chain(self.again.then_some("--again")).map(String::from).collect()
    }

    /// Makes a witness the plain run. Each setup comes with its run.
    pub fn adopt(&mut self, witness: (&Setup, &Timeline), plain: (&Setup, &Timeline)) {
        let (scenario, release) = (&witness.0.scenario, &witness.1.trace().engine.version);
        self.entry = Some(witness.0.entry.clone());
        if scenario.no_inventory {
            self.inventory = Some(Inventory::None);
        }
        if *release != plain.1.trace().engine.version {
            self.release = Some(release.clone());
        }
        self.tags.clone_from(&scenario.tags);
        self.limit.clone_from(&scenario.limit);
        self.rest.pillar.clone_from(&scenario.pillar);
        self.rest.grains.clone_from(&scenario.grains);
        for what_if in witness.0.what_ifs_beyond(plain.0, witness.1) {
            what_if.join(&mut self.what_ifs);
        }
    }
}

#[test]
fn choices_lose_nothing_of_a_setup() {
    let every_flag = r#"site.yml -i a -i web1, -e '{"tls": true}' -l web1 -t one
        --skip-tags two --start-at-task 'Go on' --ansible-version 2.14 --assume '*=ok'
        --assume site.yml:3@web1=failed --given 'a > 1' --play-hosts a,b -C --force-handlers"#;
    for line in [every_flag, "a.yml -e @vars.yml -e a=1", "a.yml -e 'a=1 b=2' --no-inventory"] {
        let setup = flushline_view::arguments::parse(line).unwrap();
        assert_eq!(Choices::from(setup.clone()).setup(&Menu::default()), Some(setup));
    }
}
