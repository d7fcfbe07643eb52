//! What one host was seen to do at one step of a real run.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Status;

/// `TASK@HOSTS[#N]=RESULT[?][!]`. Unlike an [`Assumption`](crate::Assumption), it is about one turn
/// of a task, and it settles that task's undecided conditions for its hosts alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seen {
    /// `NAME`, or `ROLE : NAME`. Unlike a line number, a name stays valid after an edit.
    pub task: String,
    pub hosts: Vec<String>,
    /// Counts from 1 the times that a host comes, or may come, to a task of that name.
    pub turn: u32,
    #[serde(flatten)]
    pub sight: Sight,
}

/// The observed result of a step, and how certain it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sight {
    /// Absent if the host never came to the step.
    pub status: Option<Status>,
    /// The results of a loop's items, if they differ.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Status>,
    /// `?`: the status applies only if the step runs or, for a skip, only if the host reaches it.
    /// That condition stays undecided.
    pub is_tentative: bool,
    /// `!`: the result overrides the simulation even where that is certain.
    pub overrules: bool,
}

impl Sight {
    pub fn certain(status: Option<Status>) -> Self {
        Self { status, items: Vec::new(), is_tentative: false, overrules: false }
    }

    pub fn tentative(status: Status) -> Self {
        Self { is_tentative: true, ..Self::certain(Some(status)) }
    }
}

const ABSENT: &str = "absent";
const FORM: &str = "write TASK@HOST[,HOST][#N]=changed, ok, skipped, failed, ignored, unreachable \
    or absent";

fn status_named(word: &str) -> Result<Status, String> {
    word.parse().map_err(|_| format!("'{word}' is not a result; {FORM}"))
}

impl FromStr for Seen {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let incomplete = || format!("it needs a task, a host and a result; {FORM}");
        let (target, result) = text.rsplit_once('=').ok_or_else(incomplete)?;
        let (task, hosts) = target.rsplit_once('@').ok_or_else(incomplete)?;
        let (hosts, turn) = hosts.rsplit_once('#').unwrap_or((hosts, "1"));
        if task.is_empty() || hosts.is_empty() {
            return Err(incomplete());
        }
        let number = turn.parse().ok().filter(|turn| *turn > 0);
        let turn = number.ok_or_else(|| format!("'#{turn}' is not a turn; count them from 1"))?;
        let words = result.trim_end_matches(['?', '!']);
        let marks = &result[words.len()..];
        let (word, items) = words.split_once(':').unwrap_or((words, ""));
        let sight = Sight {
            status: (word != ABSENT).then(|| status_named(word)).transpose()?,
            items: items.split_terminator(',').map(status_named).collect::<Result<_, _>>()?,
            is_tentative: marks.contains('?'),
            overrules: marks.contains('!'),
        };
        let hosts = hosts.split(',').map(str::to_owned).collect();
        Ok(Self { task: task.to_owned(), hosts, turn, sight })
    }
}

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Sight { status, items, is_tentative, overrules } = &self.sight;
        write!(f, "{}@{}", self.task, self.hosts.join(","))?;
        if self.turn > 1 {
            write!(f, "#{}", self.turn)?;
        }
        write!(f, "={}", status.map_or(ABSENT, Status::as_str))?;
        for (index, item) in items.iter().enumerate() {
            write!(f, "{}{}", if index == 0 { ':' } else { ',' }, item.as_str())?;
        }
        write!(f, "{}{}", if *is_tentative { "?" } else { "" }, if *overrules { "!" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_back_as_it_is_written() {
        for text in [
            "Install@a=ok",
            "web : Start app@1 with x=y #2@a,b#3=absent!",
            "Copy@a=changed:ok,changed,skipped?!",
        ] {
            assert_eq!(text.parse::<Seen>().unwrap().to_string(), text);
        }
        let seen: Seen = "getty@tty1 #2@a,b#3=skipped?".parse().unwrap();
        assert_eq!((&*seen.task, seen.hosts.len(), seen.turn), ("getty@tty1 #2", 2, 3));
        assert_eq!(seen.sight, Sight::tentative(Status::Skipped));
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, mistake) in [
            ("Install=ok", "it needs a task, a host and a result"),
            ("Install@a#0=ok", "'#0' is not a turn"),
            ("Install@a=fine", "'fine' is not a result"),
        ] {
            assert!(text.parse::<Seen>().unwrap_err().starts_with(mistake), "{text}");
        }
    }
}
