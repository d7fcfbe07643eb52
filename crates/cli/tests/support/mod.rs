//! Runs the real command on cases: bundles with `args:` lines before their first file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use flushline_source::bundle::Bundle;

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) folder: PathBuf,
}

impl Case {
    /// The cases in a folder, which is relative to the crate. `CASE=text` keeps those named so.
    pub(crate) fn all(folder: &str) -> Vec<Self> {
        let only = std::env::var("CASE").unwrap_or_default();
        let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let mut files: Vec<PathBuf> = files.map(|entry| entry.unwrap().path()).collect();
        assert!(!files.is_empty(), "{folder} has no cases");
        files.retain(|file| file.file_name().unwrap().to_string_lossy().contains(&only));
        files.sort();
        files.iter().map(|file| Self::unpack(file)).collect()
    }

    fn unpack(file: &Path) -> Self {
        let name = file.file_stem().unwrap().to_string_lossy().into_owned();
        let folder =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(env!("CARGO_CRATE_NAME")).join(&name);
        let case = Self { name, text: fs::read_to_string(file).unwrap(), folder };
        let _ = fs::remove_dir_all(&case.folder);
        for (path, text) in case.bundle().files {
            fs::create_dir_all(case.folder.join(path).parent().unwrap()).unwrap();
            // A backslash lets a file have a line that would be a header.
            fs::write(case.folder.join(path), text.replace("\n\\-- ", "\n-- ")).unwrap();
        }
        case
    }

    pub(crate) fn bundle(&self) -> Bundle<'_> {
        Bundle::parse(&self.text).unwrap()
    }

    #[allow(dead_code, reason = "the stated cases have `run:` lines instead")]
    pub(crate) fn argument_lines(&self) -> impl Iterator<Item = &str> {
        self.bundle().preamble.lines().filter_map(|line| line.strip_prefix("args: "))
    }

    #[allow(dead_code, reason = "the stated cases name their own command")]
    pub(crate) fn trace(&self, arguments: &str) -> Output {
        self.command(&format!("trace {arguments}")).output().unwrap()
    }

    /// Without a home or settings, so that nothing that is installed on this machine is found.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.folder);
        command.env_remove("HOME").env_remove("VIRTUAL_ENV").env_remove("FLUSHLINE_SITE");
        for (name, _) in std::env::vars().filter(|variable| variable.0.starts_with("ANSIBLE_")) {
            command.env_remove(name);
        }
        command
    }
}
