//! Folders and git repositories for the commands that compare two revisions.

use std::fs;
use std::process::Command;

use flushline_source::bundle::Bundle;
use tempfile::TempDir;

/// A temporary folder. Nothing above it, and none of the user's settings, can reach git.
pub(crate) struct Sandbox(pub(crate) TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn write(&self, folder: &str, bundle: &str) -> &Self {
        for (path, text) in Bundle::parse(bundle).unwrap().files {
            let path = self.0.path().join(folder).join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        self
    }

    pub(crate) fn command(&self, program: &str, folder: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path().join(folder)).args(shlex::split(arguments).unwrap());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("GIT_CEILING_DIRECTORIES", self.0.path().parent().unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub(crate) fn git(&self, arguments: &str) -> String {
        let output = self.command("git", "", arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn commit(&self) -> &Self {
        self.git("init");
        self.git("add .");
        self.git("-c user.name=Test -c user.email=test@example.org commit -m Save");
        self
    }
}
