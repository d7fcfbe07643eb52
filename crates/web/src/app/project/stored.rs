//! A draft as the browser's storage holds it, in three JSON texts. `www/page/drafts.js` keeps them.
//!
//! What users have stored must open in every later release. A new field needs a default, and any
//! other change needs a new [`FORMAT`], read beside the old ones.

use std::rc::Rc;

use flushline_source::{MemoryFiles, unwrap_pasted_files};
use flushline_view::difference::{Difference, difference, written};
use flushline_web::Choices;
use serde::{Deserialize, Serialize};

use super::{Deployed, Key, Kind, Project};

const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub id: String,
    pub about: String,
    /// How the files differ from the original ones: a [`Difference`], or [`WithDeployed`].
    pub changes: String,
    /// The original files, which never change. `None` if this tab has them already.
    pub original: Option<String>,
    /// When it was last written, in milliseconds since 1970.
    pub time: f64,
}

#[derive(Serialize, Deserialize)]
struct About {
    format: u32,
    name: String,
    kind: Kind,
    left_out: Vec<String>,
    choices: Choices,
}

/// The changes of a draft that has a deployed revision. That is here and not in [`About`], because
/// the storage keeps both versions only if two tabs write different changes. A release without
/// plans cannot read this, and so leaves the draft as it is.
#[derive(Serialize, Deserialize)]
struct WithDeployed {
    files: Difference,
    /// How the deployed revision differs from the original files.
    deployed: Difference,
    source: Option<String>,
    unread: Vec<String>,
}

/// A snapshot of the parts of a draft that can change.
#[derive(Clone, Debug)]
pub(crate) struct Version {
    name: String,
    files: Rc<MemoryFiles>,
    choices: Choices,
    deployed: Option<Rc<Deployed>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Saved {
    pub id: String,
    pub version: Version,
    /// `about` and `changes` as last stored. If the record differs, another tab has written it.
    pub about: String,
    pub changes: String,
    pub time: f64,
}

/// What the storage is asked to do.
#[derive(Debug)]
pub(crate) enum StorageOp {
    /// Loads all drafts, but not the original files of those with these ids.
    Load(Vec<String>),
    Remove(Vec<String>),
    Save(Box<Project>),
}

/// The result of a [`StorageOp`].
#[derive(Debug)]
pub(crate) enum StorageResult {
    /// Oldest first, with the [`Project::bookmark`] of the project that was open last time.
    Loaded(Result<Vec<Record>, String>, Option<String>),
    Removed(Vec<String>, Result<(), String>),
    Saved(Key, Box<Saved>),
    Refused(Key, Box<Version>, String),
}

impl Record {
    /// Returns `None` if the record is damaged, or comes from a newer release.
    pub(crate) fn open(self) -> Option<Project> {
        let original = serde_json::from_str(self.original.as_ref()?).ok()?;
        self.open_over(Rc::new(original))
    }

    pub(crate) fn open_over(self, original: Rc<MemoryFiles>) -> Option<Project> {
        let Self { id, about, changes, time, .. } = self;
        let About { format, name, kind, left_out, choices } = serde_json::from_str(&about).ok()?;
        if format != FORMAT || matches!(kind, Kind::Example | Kind::Link) {
            return None;
        }
        let (texts, deployed) = if changes.starts_with('{') {
            let WithDeployed { files, deployed, source, unread } =
                serde_json::from_str(&changes).ok()?;
            let deployed = Rc::new(written(&original, &deployed));
            (files, Some(Rc::new(Deployed { files: deployed, source, unread })))
        } else {
            (serde_json::from_str::<Difference>(&changes).ok()?, None)
        };
        let files = match texts.is_empty() {
            true => original.clone(),
            false => Rc::new(written(&original, &texts)),
        };
        // Earlier releases stored a pasted file with its Markdown fence or its margin.
        let unwrapped = unwrap_pasted_files(&files);
        let files = if unwrapped == *files { files } else { Rc::new(unwrapped) };
        let empty = Project::new(name, kind, MemoryFiles::default());
        let project =
            Project { files, original, left_out: left_out.into(), choices, deployed, ..empty };
        let saved = Saved { id, version: project.version(), about, changes, time };
        Some(Project { saved: Some(Rc::new(saved)), ..project })
    }
}

impl Project {
    /// An identifier that stays valid after the tab is closed.
    pub(crate) fn bookmark(&self) -> Option<String> {
        match self.kind {
            Kind::Example => Some(format!("example {}", self.name)),
            Kind::Link => Some("link".into()),
            _ => Some(format!("draft {}", self.saved.as_ref()?.id)),
        }
    }

    pub(crate) fn version(&self) -> Version {
        Version {
            name: self.name.clone(),
            files: self.files.clone(),
            choices: self.choices.clone(),
            deployed: self.deployed.clone(),
        }
    }

    pub(crate) fn is_at(&self, version: &Version) -> bool {
        self.has_texts_of(version) && version.name == self.name && version.choices == self.choices
    }

    fn has_texts_of(&self, version: &Version) -> bool {
        Rc::ptr_eq(&version.files, &self.files) && self.has_same_deployed(version.deployed.as_ref())
    }

    /// Loads what another tab has written, unless this tab has unsaved edits. A draft that
    /// `is_open` keeps its choices, so that two tabs can show two runs.
    pub(crate) fn catch_up(&mut self, record: Record, is_open: bool) {
        let Some(saved) = self.saved.clone() else { return };
        let keeps_choices = is_open || self.is_unsaved();
        let has_other_files = record.changes != saved.changes;
        let is_news = has_other_files || (record.about != saved.about && !keeps_choices);
        if !is_news || !self.has_texts_of(&saved.version) {
            return;
        }
        let Some(mut newer) = record.open_over(self.original.clone()) else { return };
        if !has_other_files {
            newer.files = self.files.clone();
            newer.deployed = self.deployed.clone();
            newer.history = self.history.clone();
        }
        // The page analyses again only if the files are not the same ones.
        if newer.deployed != self.deployed {
            newer.files = Rc::new(MemoryFiles::clone(&newer.files));
        }
        let has_entry = self.choices.entry.as_ref().is_none_or(|entry| newer.has(entry));
        if keeps_choices && has_entry {
            let deployed_with = newer.choices.deployed_with.take();
            newer.choices = self.choices.clone();
            if newer.deployed != self.deployed {
                newer.choices.deployed_with = deployed_with;
            }
        }
        // The loaded version counts as saved, or two tabs would never stop writing.
        let version = newer.version();
        newer.saved = newer.saved.map(|it| Rc::new(Saved { version, ..Rc::unwrap_or_clone(it) }));
        *self = Self { key: self.key, lesson: self.lesson.take(), ..newer };
    }

    /// Whether this tab holds the only copy of something in it.
    pub(crate) fn is_unsaved(&self) -> bool {
        self.is_draft() && !self.saved.as_ref().is_some_and(|saved| self.is_at(&saved.version))
    }

    pub(crate) fn stored_about(&self) -> String {
        let (name, choices) = (self.name.clone(), self.choices.clone());
        let left_out = self.left_out.to_vec();
        json(&About { format: FORMAT, name, kind: self.kind, left_out, choices })
    }

    pub(crate) fn stored_changes(&self) -> String {
        let files = difference(&self.original, &self.files);
        let Some(Deployed { files: old, source, unread }) = self.deployed.as_deref() else {
            return json(&files);
        };
        let deployed = difference(&self.original, old);
        json(&WithDeployed { files, deployed, source: source.clone(), unread: unread.clone() })
    }

    pub(crate) fn stored_original(&self) -> String {
        json(&*self.original)
    }
}

/// Serialises a value. Only a map with non-string keys could fail.
pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use flushline_view::WhatIf;
    use flushline_web::Inventory;

    use super::*;

    /// A draft as the first release stored it. This fixture must never change.
    fn format_1() -> Record {
        let pinned = include_str!("../../../../../e2e/draft-format-1.json");
        let pinned: serde_json::Value = serde_json::from_str(pinned).unwrap();
        let [id, about, changes, original] =
            ["/draft/id", "/draft/about", "/draft/changes", "/original"]
                .map(|field| pinned.pointer(field).unwrap().as_str().unwrap().to_owned());
        Record { id, about, changes, original: Some(original), time: 0.0 }
    }

    #[test]
    fn a_draft_of_format_1_opens() {
        let draft = format_1().open().unwrap();
        assert_eq!((&*draft.name, draft.kind), ("deploy", Kind::Folder));
        let paths: Vec<_> = draft.files.iter().map(|file| file.0).collect();
        assert_eq!(paths, ["handlers.yml", "hosts", "ping.yml", "web.yml"]);
        assert!(draft.files.get("web.yml").unwrap().contains("notify: restart café"));
        assert_eq!(*draft.left_out, ["logo.png: not text"]);
        assert_eq!(draft.choices.entry.as_deref(), Some("web.yml"));
        assert_eq!(draft.choices.inventory, Some(Inventory::Path("hosts".into())));
        assert_eq!(draft.choices.release.as_deref(), Some("2.16"));
        assert!(!draft.is_unsaved());
    }

    #[test]
    fn every_choice_of_format_1_keeps_its_meaning() {
        let about = r#"{"format":1,"name":"a","kind":"edited-example","left_out":[],"choices":{
            "entry":null,"inventory":"None","release":null,"tags":["web"],"skip_tags":["slow"],
            "limit":"web1","check_mode":true,"force_handlers":true,"nothing_changes":true,
            "what_ifs":[
                {"outcome":{"task":"web.yml:3","name":"Deploy","hosts":["web1"],"outcome":"failed"}},
                {"value":{"name":"tls","value":"true"}},
                {"given":{"condition":"a > 1"}}]}}"#;
        let choices = Record { about: about.into(), ..format_1() }.open().unwrap().choices;
        assert_eq!(
            (choices.inventory, choices.limit),
            (Some(Inventory::None), Some("web1".into()))
        );
        assert_eq!([choices.tags, choices.skip_tags], [["web"], ["slow"]]);
        assert!(choices.check_mode && choices.force_handlers && choices.nothing_changes);
        assert_eq!(
            choices.what_ifs[1..],
            [WhatIf::value("tls", "true"), WhatIf::given("a > 1", true)]
        );
    }

    #[test]
    fn what_is_written_reads_back() {
        let draft = format_1().open().unwrap();
        let (about, changes) = (draft.stored_about(), draft.stored_changes());
        assert!(!changes.contains("ping.yml"));
        let record =
            Record { about, changes, original: Some(draft.stored_original()), ..format_1() };
        let again = record.open().unwrap();
        assert_eq!((again.files, again.choices), (draft.files, draft.choices));
    }

    #[test]
    fn a_deployed_revision_is_stored_as_its_difference_and_reads_back() {
        let mut draft = format_1().open().unwrap();
        assert!(draft.deployed.is_none() && draft.stored_changes().starts_with('['));
        let mut old = MemoryFiles::clone(&draft.files);
        old.insert("gone.yml", "[]");
        let (source, unread) = (Some("v1".into()), vec!["logo.png".into()]);
        draft.deployed = Some(Rc::new(Deployed { files: old.into(), source, unread }));
        assert!(draft.is_unsaved());
        let changes = draft.stored_changes();
        assert!(!changes.contains("ping.yml"));
        let again = Record { changes, ..format_1() }.open().unwrap();
        assert_eq!((again.files, again.deployed), (draft.files, draft.deployed));
    }

    #[test]
    fn a_file_that_was_stored_in_a_fence_opens_without_it() {
        let changes = r#"[["web.yml", "```yaml\n- hosts: all\n```\n"]]"#.to_owned();
        let draft = Record { changes, ..format_1() }.open().unwrap();
        assert_eq!(draft.files.get("web.yml").unwrap().trim(), "- hosts: all");
    }

    #[test]
    fn a_newer_or_damaged_draft_is_not_misread() {
        let about = format_1().about.replace("\"format\":1", "\"format\":2");
        assert!(Record { about, ..format_1() }.open().is_none());
        assert!(Record { original: Some("undefined".into()), ..format_1() }.open().is_none());
    }
}
