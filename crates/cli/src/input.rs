//! Turns the ENTRY argument into files and the entry among them.

use std::io::{self, Read};
use std::path::Path;

use flushline::{Error, Files, MemoryFiles, Scenario};
use flushline_source::bundle::{Bundle, tidy_paste};
use flushline_source::{Overlay, path};

use crate::disk::{Disk, with_slashes};

const STDIN: &str = "<stdin>";

pub(crate) struct Input {
    pub(crate) entry: String,
    memory: MemoryFiles,
    /// Absent for a bundle, which is a whole project.
    disk: Option<Disk>,
}

impl Input {
    /// A bundle's own inventory is added to a scenario that names none.
    pub(crate) fn open(entry: &str, scenario: &mut Scenario) -> Result<Self, Error> {
        let disk = Disk::working_folder()?;
        if entry != "-" {
            let entry = with_slashes(Path::new(entry));
            return match disk.read(&path::normalize(&entry)) {
                Ok(text) if is_bundle(&text) => {
                    Self::project(flushline::unpack(&text)?, &disk, scenario)
                }
                _ => Ok(Self { entry, memory: MemoryFiles::default(), disk: Some(disk) }),
            };
        }
        let mut bytes = Vec::new();
        let unreadable = |why: &dyn ToString| {
            Error::new(format!("standard input cannot be read: {}", why.to_string()))
        };
        io::stdin().read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
        let text = flushline::decode(&bytes).map_err(|error| unreadable(&error))?;
        let files = flushline::unpack(&text)?;
        let only = files
            .iter()
            .next()
            .filter(|_| files.len() == 1 && !is_bundle(&tidy_paste(&text)))
            .map(|it| it.1.clone());
        match only {
            // One piped file may use the roles and the inventory of the working folder.
            Some(text) => Ok(Self {
                entry: STDIN.into(),
                memory: [(STDIN, text)].into_iter().collect(),
                disk: Some(disk),
            }),
            None => Self::project(files, &disk, scenario),
        }
    }

    fn project(
        mut memory: MemoryFiles,
        disk: &Disk,
        scenario: &mut Scenario,
    ) -> Result<Self, Error> {
        let survey = flushline::survey(&memory);
        let entry = survey.entries.into_iter().next();
        let entry = entry
            .ok_or_else(|| Error::new("the bundle holds no playbook, role or task file"))?
            .path;
        if scenario.inventories.is_empty() {
            scenario.inventories.extend(survey.default_inventory);
        }
        // The files that the flags name may be on disk rather than in the bundle.
        let vars_files = scenario.extra_vars.iter().filter_map(|vars| vars.strip_prefix('@'));
        for file in
            scenario.inventories.iter().map(String::as_str).chain(vars_files).map(path::normalize)
        {
            if let (None, Ok(text)) = (memory.kind(&file), disk.read(&file)) {
                memory.insert(&file, text);
            }
        }
        Ok(Self { entry, memory, disk: None })
    }

    pub(crate) fn with_files<T>(&self, work: impl FnOnce(&dyn Files) -> T) -> T {
        match &self.disk {
            Some(disk) => work(&Overlay { top: &self.memory, base: disk }),
            None => work(&self.memory),
        }
    }
}

/// A playbook may have a line such as `-- Step one --` in a block of text, but then it is indented.
fn is_bundle(text: &str) -> bool {
    Bundle::parse(text).is_some()
}
