//! What an earlier run has left undone on some hosts.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Remedy;

/// `NAME@HOST[,HOST]=NEED[?]`: a unit that is stale when the run starts, or a handler that is due.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Leftover {
    /// The unit or the handler.
    pub name: String,
    pub hosts: Vec<String>,
    /// What the unit needs. Absent for a handler.
    pub needs: Option<Remedy>,
    /// `?`: the earlier run may have left it undone, but that is not certain.
    pub is_undecided: bool,
}

const HANDLER: &str = "handler";

impl FromStr for Leftover {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "write NAME@HOST[,HOST]=reload, restart, daemon-reload or handler";
        let incomplete = || format!("it needs a name, a host and what is left to do; {FORM}");
        let (target, need) = text.rsplit_once('=').ok_or_else(incomplete)?;
        let parts = target.rsplit_once('@').filter(|it| !it.0.is_empty() && !it.1.is_empty());
        let (name, hosts) = parts.ok_or_else(incomplete)?;
        let word = need.strip_suffix('?').unwrap_or(need);
        let needs = (word != HANDLER).then(|| word.parse()).transpose();
        Ok(Self {
            name: name.to_owned(),
            hosts: hosts.split(',').map(str::to_owned).collect(),
            needs: needs.map_err(|_| format!("'{word}' is not a valid action; {FORM}"))?,
            is_undecided: word != need,
        })
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = self.needs.map_or(HANDLER, Into::into);
        let mark = if self.is_undecided { "?" } else { "" };
        write!(f, "{}@{}={word}{mark}", self.name, self.hosts.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_back_as_it_is_written() {
        for text in ["app@n1=restart", "getty@tty1@a,b=daemon-reload?", "set x=1@a=handler"] {
            assert_eq!(text.parse::<Leftover>().unwrap().to_string(), text);
        }
        assert!("app=restart".parse::<Leftover>().unwrap_err().starts_with("it needs a name"));
        assert!("app@a=stop".parse::<Leftover>().unwrap_err().starts_with("'stop' is not"));
    }
}
