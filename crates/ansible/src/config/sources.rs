//! Where a setting's value comes from: the environment first, and then one configuration file.

use flushline_source::{Files, Location, Note, ReadError, path};

use super::{FILE, Ini, search_path, split};
use crate::syntax::boolean;

const CONFIG_VARIABLE: &str = "ANSIBLE_CONFIG";
const USER_FILE: &str = "~/.ansible.cfg";
const SYSTEM_FILE: &str = "/etc/ansible/ansible.cfg";

/// The names of one setting. In each list, the first name that is set wins.
#[derive(Clone, Copy)]
pub(super) struct Key {
    /// Without `ANSIBLE_`.
    pub(super) variables: &'static [&'static str],
    /// Each is a section of the file and a key in it.
    pub(super) entries: &'static [(&'static str, &'static str)],
}

impl Key {
    pub(super) fn variable_names(self) -> impl Iterator<Item = String> {
        self.variables.iter().map(|name| format!("ANSIBLE_{name}"))
    }
}

pub(super) struct Sources<'a> {
    files: &'a dyn Files,
    file: Option<ConfigFile>,
    /// The names of the sources outside the project that have given a value.
    pub(super) outside: Vec<String>,
    /// The values that were found, with paths as seen from the working folder.
    pub(super) in_force: Ini,
}

struct ConfigFile {
    path: String,
    /// The file's name in the output, or `None` for the project's own `ansible.cfg`.
    outside_name: Option<&'static str>,
    ini: Ini,
}

/// A setting's text, and where it was found.
pub(super) struct Found {
    pub(super) text: String,
    /// Relative paths in the text start here.
    folder: String,
    pub(super) origin: Origin,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Variable(String),
    File(Location),
}

impl<'a> Sources<'a> {
    pub(super) fn open(files: &'a dyn Files) -> Result<Self, Note> {
        let file = ConfigFile::find(files)?;
        // Even a file that sets nothing has an effect, because it hides the project's own.
        let named =
            file.as_ref().and_then(|it| it.outside_name).filter(|it| *it == CONFIG_VARIABLE);
        let outside = named.into_iter().map(str::to_owned).collect();
        Ok(Self { files, file, outside, in_force: Ini::default() })
    }

    /// The configuration file, if it is part of the project.
    pub(super) fn project_file(&self) -> Option<&str> {
        self.file.as_ref().map(|file| file.path.as_str()).filter(|it| !path::is_outside(it))
    }

    pub(super) fn find(&mut self, key: Key) -> Option<Found> {
        let found = self.in_environment(key).or_else(|| self.in_file(key))?;
        let name = match &found.origin {
            Origin::Variable(name) => Some(name.as_str()),
            Origin::File(_) => self.file.as_ref().and_then(|file| file.outside_name),
        };
        if let Some(name) = name.filter(|name| !self.outside.iter().any(|known| known == name)) {
            self.outside.push(name.to_owned());
        }
        self.in_force.set(key.entries[0], found.text.clone());
        Some(found)
    }

    fn in_environment(&self, key: Key) -> Option<Found> {
        key.variable_names().find_map(|name| {
            let text = self.files.environment(&name)?;
            Some(Found { text, folder: String::new(), origin: Origin::Variable(name) })
        })
    }

    fn in_file(&self, key: Key) -> Option<Found> {
        let file = self.file.as_ref()?;
        let (text, line) = file.ini.find(key)?;
        let origin = Origin::File(Location::new(file.path.as_str(), line));
        Some(Found { text: text.to_owned(), folder: path::parent(&file.path).to_owned(), origin })
    }

    pub(super) fn text(&mut self, key: Key) -> Option<String> {
        self.find(key).map(|found| found.text)
    }

    /// Ansible reads any word that it does not know as false.
    pub(super) fn flag(&mut self, key: Key, default: bool) -> bool {
        self.text(key).map_or(default, |text| boolean(&text) == Some(true))
    }

    pub(super) fn list(&mut self, key: Key) -> Option<Vec<String>> {
        self.text(key).map(|text| split(&text, ',').map(str::to_owned).collect())
    }

    pub(super) fn paths(&mut self, key: Key, separator: char) -> Option<(Vec<String>, Origin)> {
        let found = self.find(key)?;
        let paths = expand(self.files, &found.text, separator, &found.folder);
        self.in_force.set(key.entries[0], paths.join(&separator.to_string()));
        Some((paths, found.origin))
    }

    /// A search path. `default` is a colon-separated list of folders.
    pub(super) fn search_path(&mut self, key: Key, default: &str) -> Vec<String> {
        self.paths(key, ':').map_or_else(|| expand(self.files, default, ':', ""), |found| found.0)
    }
}

fn expand(files: &dyn Files, text: &str, separator: char, folder: &str) -> Vec<String> {
    search_path(text, separator, folder, files, &|name| files.environment(name))
}

impl ConfigFile {
    /// The first file that exists. Ansible never merges two.
    fn find(files: &dyn Files) -> Result<Option<Self>, Note> {
        let place = |text: &str| expand(files, text, '\n', "").pop();
        let named = files.environment(CONFIG_VARIABLE).and_then(|text| place(&text));
        let named = named.map(|it| if files.is_folder(&it) { path::join(&it, FILE) } else { it });
        let candidates = [
            (named, Some(CONFIG_VARIABLE)),
            (Some(FILE.to_owned()), None),
            (place(USER_FILE), Some(USER_FILE)),
            (Some(SYSTEM_FILE.to_owned()), Some(SYSTEM_FILE)),
        ];
        for (path, outside_name) in candidates {
            let Some(path) = path else { continue };
            match files.read(&path) {
                Ok(text) => {
                    return Ok(Some(Self { ini: Ini::parse(&text, &path)?, path, outside_name }));
                }
                Err(ReadError::NotFound) => {}
                // Ansible skips a user or system file that it cannot read.
                Err(_) if matches!(outside_name, Some(USER_FILE | SYSTEM_FILE)) => {}
                Err(error) => return Err(Location::new(path, 1).note(error.to_string())),
            }
        }
        Ok(None)
    }
}
