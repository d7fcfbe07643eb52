//! `unless`, `onlyif` and `creates`, as far as the state of the minion answers them.

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_state::{Content, Property, Visit};

use super::{Arguments, Host};
use crate::compile::State;

impl Host<'_> {
    /// The guard under which no check holds the state back.
    pub(crate) fn is_free(&self, state: &State) -> Guard {
        let args = Arguments { state, placeholders: &self.world.placeholders };
        self.world.is_free_by(state, &|keyword, test| match keyword {
            // A path that no run has made is taken to be missing.
            "creates" => self.look(|it| it.existence(&args.path_at(&python::str(test))).present),
            _ => self.succeeds(test, args),
        })
    }

    /// A command gives the same answer in each run, unless a managed file that it names differs.
    fn succeeds(&self, test: &Value, args: Arguments<'_>) -> Guard {
        let (logic, command) = (&self.world.logic, python::str(test));
        let command = command.trim();
        if let Some(answer) = crate::run::constant_test(command) {
            return answer.into();
        }
        if let Some((path, must_exist)) = tested_path(command) {
            let path = args.path_at(path);
            let exists = self.look(|it| it.exists(&path, &format!("({} exists)", path.name())));
            return if must_exist { exists } else { logic.not(exists) };
        }
        let revealed = self.world.placeholders.reveal(command);
        let label = format!("succeeds({})", python::repr(&revealed.into()));
        self.look(|visit| {
            // A state's own file is left out, or the answer would differ as soon as it has run.
            let paths =
                paths_in(command).map(|it| args.path_at(it)).filter(|it| *it != args.path());
            let contents: Vec<_> = paths.map(|it| content_at(visit, &it)).collect();
            visit.undecided(&label, ("succeeds", args.with_holes(command), contents))
        })
    }
}

fn content_at(visit: &Visit<'_>, path: &flushline_state::Thing) -> Vec<Content> {
    let values = visit.state().slot(path, Property::Content).values();
    values.iter().map(|it| it.1.clone()).collect()
}

/// The absolute paths among the words of a command.
pub(super) fn paths_in(command: &str) -> impl Iterator<Item = &str> {
    let words = command.split(|it: char| it.is_whitespace() || "=\"';<>|&()".contains(it));
    words.filter(|it| it.starts_with('/'))
}

/// The path of a command such as `test -e /etc/app`, and whether it succeeds if that exists.
fn tested_path(command: &str) -> Option<(&str, bool)> {
    let words: Vec<&str> = command.split_whitespace().collect();
    let (path, must_exist) = match words[..] {
        ["test", "-e" | "-f" | "-d", path] | ["[", "-e" | "-f" | "-d", path, "]"] => (path, true),
        ["test", "!", "-e" | "-f" | "-d", path] | ["[", "!", "-e" | "-f" | "-d", path, "]"] => {
            (path, false)
        }
        _ => return None,
    };
    let path = path.trim_matches(['"', '\'']);
    (path.starts_with('/') && !path.contains(['*', '?', '$', '`', ';']))
        .then_some((path, must_exist))
}
