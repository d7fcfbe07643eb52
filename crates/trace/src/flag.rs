//! The table of the flags that make up a [`Scenario`].
//!
//! The command line, its help, the arguments of examples and embeds, and the commands that replay a
//! run are all derived from it. A new flag needs a field in `Scenario`, a row here, and a word in
//! the link format (`view/src/link/records.rs`).

use std::fmt;

use strum::{EnumString, IntoStaticStr};

use crate::units::Leftover;
use crate::{Assumption, Scenario, Seen};

/// Each row is `LongName | 'short' = "VALUE" => field`, and its doc comment is the flag's help.
macro_rules! flags {
    ($(#[doc = $help:literal] $flag:ident $(| $short:literal)? $(= $value:literal)? => $field:ident,)*) => {
        /// A flag converts to and from its long name, without the dashes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Flag {
            $($flag,)*
        }

        impl Flag {
            /// In the order in which a command has them.
            pub const ALL: &[Self] = &[$(Self::$flag,)*];

            pub fn short(self) -> Option<char> {
                match self { $(Self::$flag => None$(.or(Some($short)))?,)* }
            }

            /// What the help calls the flag's value. A switch has none.
            pub fn value_name(self) -> Option<&'static str> {
                match self { $(Self::$flag => None$(.or(Some($value)))?,)* }
            }

            pub fn help(self) -> &'static str {
                match self { $(Self::$flag => $help.trim_start(),)* }
            }

            /// One value for each use of the flag. The value of a switch is empty.
            pub fn values(self, scenario: &Scenario) -> Vec<String> {
                // This pattern fails to compile if a field has no row.
                let Scenario { $($field,)* } = scenario;
                match self { $(Self::$flag => $field.values(),)* }
            }

            /// Applies one use of the flag. A switch ignores the value.
            pub fn add(self, scenario: &mut Scenario, value: &str) -> Result<(), String> {
                match self { $(Self::$flag => scenario.$field.add(value),)* }
            }

            pub fn clear(self, scenario: &mut Scenario) {
                match self { $(Self::$flag => scenario.$field = Default::default(),)* }
            }
        }

        pub(crate) fn append(scenario: &mut Scenario, later: &Scenario) {
            $(scenario.$field.follow_with(&later.$field);)*
        }
    };
}

flags! {
    /// An inventory file or folder, or hosts with a comma after each [default: one stand-in host]
    Inventory | 'i' = "INVENTORY" => inventories,
    /// Use the stand-in host even if ansible.cfg names an inventory
    NoInventory => no_inventory,
    /// The hosts' facts: a jsonfile fact cache, or the output of `ansible -m setup`, with or without --tree
    Facts = "PATH" => facts,
    /// Variables as key=value, JSON, YAML or @file
    ExtraVars | 'e' = "VARS" => extra_vars,
    /// Run only on the hosts that match this pattern
    Limit | 'l' = "PATTERN" => limit,
    /// Run only the tasks with these tags
    Tags | 't' = "TAGS" => tags,
    /// Leave out the tasks with these tags
    SkipTags = "TAGS" => skip_tags,
    /// Simulate check mode
    Check | 'C' => check_mode,
    /// Run handlers on hosts that have failed too
    ForceHandlers => force_handlers,
    /// Start at the first task with this name
    StartAtTask = "NAME" => start_at_task,
    /// Run tasks with become unless they say otherwise
    Become | 'b' => becomes,
    /// Log in as this user unless a play or a variable names another
    User | 'u' = "NAME" => remote_user,
    /// The release to simulate, 2.11 to 2.22 [default: the newest that accepts the project and that its pin allows]
    AnsibleVersion = "2.NN" => ansible_version,
    /// The release of Salt to simulate [default: the newest]
    SaltVersion = "3006|3008" => salt_version,
    /// The folder that names of SLS files start from [default: worked out from the entry]
    SaltRoot = "DIR" => salt_root,
    /// Pillar data, or @FILE. With it, a key that is not given is undefined rather than unknown
    Pillar = "JSON" => pillar,
    /// Grains. With them, a grain that is not given is undefined rather than unknown
    Grains = "JSON" => grains,
    /// A folder with a top.sls, from which each minion's pillar is built. Commas separate several folders
    PillarRoot = "DIR" => pillar_root,
    /// The minions of an orchestration, as YAML: `ID: {grains: {…}, pillar: {…}, down: false}`
    Roster = "FILE" => roster,
    /// Make a task end as changed, ok, failed or unreachable. TASK is a name, a Salt ID, FILE:LINE or *; @HOST#2 picks the host's second turn of it; the last match wins
    Assume = "TASK[@HOST]=OUTCOME" => assumptions,
    /// Take an undecided condition to be true, as in 'not old.stat.exists'
    Given = "EXPR" => givens,
    /// With no inventory, the hosts of the next play. The last list goes for all later plays
    PlayHosts = "HOSTS" => stand_ins,
    /// What one turn of a task did on some hosts, as --from-log and --again work it out
    Seen = "TASK@HOSTS[#N]=RESULT" => seen,
    /// A service that is stale, or a handler that is due, when the run starts, as --again works it out
    LeftOver = "NAME@HOSTS=NEED" => leftovers,
}

impl Flag {
    /// The flag that a word such as `-l` or `--limit` names.
    pub fn named(word: &str) -> Option<Self> {
        let by_long_name = word.strip_prefix("--").and_then(|long| long.parse().ok());
        by_long_name.or_else(|| Self::ALL.iter().copied().find(|flag| flag.to_string() == word))
    }

    pub fn is_switch(self) -> bool {
        self.value_name().is_none()
    }

    /// Whether the flag applies only to Salt.
    pub fn is_for_salt(self) -> bool {
        use Flag::{Grains, Pillar, PillarRoot, Roster, SaltRoot, SaltVersion};
        matches!(self, SaltVersion | SaltRoot | Pillar | Grains | PillarRoot | Roster)
    }
}

/// The shortest spelling, with its dashes.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.short() {
            Some(short) => write!(f, "-{short}"),
            None => write!(f, "--{}", <&str>::from(self)),
        }
    }
}

/// A field of a scenario. Its type decides what a repeated flag does.
trait Field {
    fn values(&self) -> Vec<String>;
    fn add(&mut self, value: &str) -> Result<(), String>;
    fn follow_with(&mut self, later: &Self);
}

impl Field for bool {
    fn values(&self) -> Vec<String> {
        self.then(String::new).into_iter().collect()
    }

    fn add(&mut self, _: &str) -> Result<(), String> {
        *self = true;
        Ok(())
    }

    fn follow_with(&mut self, later: &Self) {
        *self |= later;
    }
}

impl Field for Option<String> {
    fn values(&self) -> Vec<String> {
        self.as_slice().to_vec()
    }

    fn add(&mut self, value: &str) -> Result<(), String> {
        *self = Some(value.to_owned());
        Ok(())
    }

    fn follow_with(&mut self, later: &Self) {
        *self = later.clone().or(self.take());
    }
}

/// An item of a list. The marker keeps the next two implementations from overlapping.
trait Item: Clone + PartialEq + ToString + std::str::FromStr<Err: ToString> {}
impl Item for String {}
impl Item for Assumption {}
impl Item for Seen {}
impl Item for Leftover {}

impl<T: Item> Field for Vec<T> {
    fn values(&self) -> Vec<String> {
        self.iter().map(T::to_string).collect()
    }

    fn add(&mut self, value: &str) -> Result<(), String> {
        value.parse().map(|item| self.push(item)).map_err(|error| error.to_string())
    }

    fn follow_with(&mut self, later: &Self) {
        self.retain(|item| !later.contains(item));
        self.extend_from_slice(later);
    }
}

/// The hosts of each play. Their position says which play is meant, so lists are never joined.
impl Field for Vec<Vec<String>> {
    fn values(&self) -> Vec<String> {
        self.iter().map(|hosts| hosts.join(",")).collect()
    }

    fn add(&mut self, value: &str) -> Result<(), String> {
        self.push(value.split_terminator(',').map(str::to_owned).collect());
        Ok(())
    }

    fn follow_with(&mut self, later: &Self) {
        if !later.is_empty() {
            self.clone_from(later);
        }
    }
}
