//! The command line.

use std::num::NonZeroUsize;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use flushline::check::Severity;
use flushline::{Assumption, Scenario, Seen};

use crate::bounds::Named;
use crate::input::{Source, named_files};

/// Predicts what Ansible's handlers do in a run, without any host.
#[derive(Parser)]
#[command(name = "flushline", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show the timeline of one run, and what becomes of each notified handler
    #[command(args_override_self = true, after_help = AFTER_HELP)]
    Trace(TraceArgs),

    /// Find the handlers that can go wrong in any run, and prove each finding with a run
    #[command(args_override_self = true, after_help = AFTER_HELP)]
    Check(CheckArgs),

    /// Show whose fate or order changed since another revision, folder or Ansible release
    #[command(args_override_self = true, after_help = AFTER_HELP)]
    Diff(DiffArgs),

    /// Print a link to a run or to one finding, with secrets and host names left behind
    #[command(args_override_self = true, after_help = AFTER_HELP)]
    Share(ShareArgs),

    /// Explain a rule with a failing and a fixed example, or list the rules
    Explain {
        /// The name in brackets after a finding's level
        rule: Option<String>,
    },

    /// Print the script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub(crate) fn named(&self) -> Named {
        let (entries, scenario, files): (&[String], _, &[&Option<String>]) = match self {
            Self::Trace(it) => (std::slice::from_ref(&it.entry), &it.scenario, &[&it.from_log]),
            Self::Diff(it) => (std::slice::from_ref(&it.entry), &it.scenario, &[]),
            Self::Share(it) => (std::slice::from_ref(&it.entry), &it.scenario, &[]),
            Self::Check(it) => {
                (&it.paths, &it.scenario, &[&it.config, &it.baseline, &it.write_baseline])
            }
            Self::Explain { .. } | Self::Completions { .. } => return Named::default(),
        };
        let files = files.iter().copied().chain([&scenario.salt_root, &scenario.pillar_root]);
        let data = files
            .flatten()
            .cloned()
            .chain(named_files(&scenario.to_scenario()).collect::<Vec<_>>());
        Named {
            entries: entries.iter().map(|it| Source::spell(it)).collect(),
            data: data.map(|it| Source::spell(&it)).collect(),
            trusted: scenario.trust.iter().map(|it| Source::spell(it)).collect(),
        }
    }
}

const AFTER_HELP: &str = "The flags of ansible-playbook that mean nothing here (-v, -k, --diff and so on) \
    are accepted, so a real command line can be pasted.";

#[derive(Args)]
pub(crate) struct TraceArgs {
    /// A playbook, a role's folder, a task file, an .sls file, a bundle of `-- path --` files, a link, or - for standard input
    pub(crate) entry: String,

    /// What to run in a bundle [default: its likeliest playbook or role]
    #[arg(long = "entry", value_name = "PATH")]
    pub(crate) entry_in_bundle: Option<String>,

    /// Simulate the run that this output of ansible-playbook tells of, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub(crate) from_log: Option<String>,

    /// Show a second run, from the state that the first leaves behind
    #[arg(long)]
    pub(crate) again: bool,

    /// How to print the trace
    #[arg(long, value_enum, default_value_t = TraceFormat::Text)]
    pub(crate) format: TraceFormat,

    /// Mask nothing: show secret values, and keep all values and host names in an SVG or HTML report
    #[arg(long)]
    pub(crate) no_redact: bool,

    /// In a report, also replace the names of tasks, handlers, roles, variables, groups, tags and files
    #[arg(long, conflicts_with = "no_redact")]
    pub(crate) replace_names: bool,

    /// Show every step, not only those that bear on a handler
    #[arg(long)]
    pub(crate) all: bool,

    #[command(flatten)]
    pub(crate) scenario: ScenarioArgs,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// Folders to search for playbooks and roles, or anything that `trace` takes [default: the working folder]
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<String>,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t = CheckFormat::Text)]
    pub(crate) format: CheckFormat,

    /// Mask nothing: show secret values, and keep all values and host names in an HTML report
    #[arg(long)]
    pub(crate) no_redact: bool,

    /// In a report, also replace the names of tasks, handlers, roles, variables, groups, tags and files
    #[arg(long, conflicts_with = "no_redact")]
    pub(crate) replace_names: bool,

    /// The least severe level to report
    #[arg(long, value_enum, default_value_t = Level::Warning)]
    pub(crate) level: Level,

    /// The settings to use [default: the nearest flushline.yml]
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<String>,

    /// Report only the findings that this file does not hold
    #[arg(long, value_name = "FILE")]
    pub(crate) baseline: Option<String>,

    /// Accept all that is found for now, by writing it to this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "fix", "show_fixes", "format"])]
    pub(crate) write_baseline: Option<String>,

    /// Use this many threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub(crate) jobs: Option<std::num::NonZeroUsize>,

    /// Apply the fixes that need no review, and report what is left
    #[arg(long)]
    pub(crate) fix: bool,

    /// Show the fixes that have been replayed and seen to work
    #[arg(long)]
    pub(crate) show_fixes: bool,

    /// Apply or show only the fixes of this rule; can be repeated
    #[arg(long = "rule", value_name = "NAME", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(flushline::check::RULES.iter().map(|rule| rule.name)))]
    pub(crate) rules: Vec<String>,

    /// List every gap, and cut nothing short
    #[arg(long)]
    pub(crate) all: bool,

    #[command(flatten)]
    pub(crate) scenario: ScenarioArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Level {
    Error,
    Warning,
    Hint,
}

impl From<Level> for Severity {
    fn from(level: Level) -> Self {
        match level {
            Level::Error => Self::Error,
            Level::Warning => Self::Warning,
            Level::Hint => Self::Hint,
        }
    }
}

#[derive(Args)]
pub(crate) struct DiffArgs {
    /// What to run on both sides: anything that `trace` takes
    pub(crate) entry: String,

    #[command(flatten)]
    pub(crate) baseline: BaselineArgs,

    /// How to print the changes
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,

    /// Show secret values, which are masked by default
    #[arg(long)]
    pub(crate) no_redact: bool,

    /// Cut no condition short
    #[arg(long)]
    pub(crate) all: bool,

    #[command(flatten)]
    pub(crate) scenario: ScenarioArgs,
}

#[derive(Args)]
pub(crate) struct ShareArgs {
    /// Anything that `trace` takes
    pub(crate) entry: String,

    /// What to run in a bundle [default: its likeliest playbook or role]
    #[arg(long = "entry", value_name = "PATH")]
    pub(crate) entry_in_bundle: Option<String>,

    /// Cut the project down to what this finding needs. They are numbered as `check ENTRY` prints them
    #[arg(long, value_name = "N")]
    pub(crate) finding: Option<NonZeroUsize>,

    /// Where the playground is served [default: $FLUSHLINE_SITE, or `site:` in flushline.yml]
    #[arg(long, value_name = "URL")]
    pub(crate) base_url: Option<String>,

    /// Print the files as text, with the commands that replay them, instead of a link
    #[arg(long)]
    pub(crate) bundle: bool,

    /// Send every word as it is, without stand-ins
    #[arg(long)]
    pub(crate) no_redact: bool,

    /// Also replace the names of tasks, handlers, roles, variables, groups, tags and files
    #[arg(long, conflicts_with = "no_redact")]
    pub(crate) replace_names: bool,

    #[command(flatten)]
    pub(crate) scenario: ScenarioArgs,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(crate) struct BaselineArgs {
    /// The git revision or the folder to take as "before". The working folder is "after"
    #[arg(long, value_name = "REV|DIR", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) against: Option<String>,

    /// The release to take as "before". --ansible-version is "after"
    #[arg(long, value_name = "2.NN")]
    pub(crate) against_version: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum TraceFormat {
    Text,
    Json,
    Svg,
    Html,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum CheckFormat {
    Text,
    Json,
    Sarif,
    Github,
    Html,
}

#[derive(Args)]
#[command(next_help_heading = "Scenario")]
pub(crate) struct ScenarioArgs {
    /// An inventory file or folder, or hosts with a comma after each [default: one stand-in host]
    #[arg(short, long, alias = "inventory-file")]
    inventory: Vec<String>,

    /// Use the stand-in host even if ansible.cfg names an inventory
    #[arg(long, conflicts_with = "inventory")]
    no_inventory: bool,

    /// Variables as key=value, JSON, YAML or @file
    #[arg(short, long, value_name = "VARS")]
    extra_vars: Vec<String>,

    /// Run only on the hosts that match this pattern
    #[arg(short, long, value_name = "PATTERN")]
    limit: Option<String>,

    /// Run only the tasks with these tags
    #[arg(short, long)]
    tags: Vec<String>,

    /// Leave out the tasks with these tags
    #[arg(long, value_name = "TAGS")]
    skip_tags: Vec<String>,

    /// Simulate check mode
    #[arg(short = 'C', long)]
    check: bool,

    /// Run handlers on hosts that have failed too
    #[arg(long)]
    force_handlers: bool,

    /// Start at the first task with this name
    #[arg(long, value_name = "NAME")]
    start_at_task: Option<String>,

    /// Run tasks with become unless they say otherwise
    #[arg(short = 'b', long = "become")]
    becomes: bool,

    /// Log in as this user unless a play or a variable names another
    #[arg(short = 'u', long = "user", value_name = "NAME")]
    remote_user: Option<String>,

    /// The release to simulate, 2.11 to 2.22 [default: the newest that accepts the project]
    #[arg(long, value_name = "2.NN")]
    ansible_version: Option<String>,

    /// Make a task end as changed, ok, failed or unreachable. TASK is a name, a Salt ID, FILE:LINE or *; @HOST#2 picks the host's second turn of it; the last match wins
    #[arg(long, value_name = "TASK[@HOST]=OUTCOME")]
    assume: Vec<Assumption>,

    /// Take an undecided condition to be true, as in 'not old.stat.exists'
    #[arg(long, value_name = "EXPR")]
    given: Vec<String>,

    /// Let the project read this folder or file, though it lies outside its repository
    #[arg(long, value_name = "PATH")]
    pub(crate) trust: Vec<String>,

    /// What one turn of a task did on some hosts, as --from-log and --again work it out
    #[arg(long, value_name = "TASK@HOSTS[#N]=RESULT", hide_short_help = true)]
    seen: Vec<Seen>,

    /// A service that is stale, or a handler that is due, when the run starts, as --again works it out
    #[arg(long = "left-over", value_name = "NAME@HOSTS=NEED", hide_short_help = true)]
    leftovers: Vec<flushline::Leftover>,

    /// With no inventory, the hosts of the next play. The last list goes for all later plays
    #[arg(long, value_name = "HOSTS", hide_short_help = true)]
    play_hosts: Vec<String>,

    /// The folder that names of SLS files start from [default: worked out from the entry]
    #[arg(long, value_name = "DIR", help_heading = "Salt")]
    salt_root: Option<String>,

    /// Pillar data. With it, a key that is not given is undefined rather than unknown
    #[arg(long, value_name = "JSON", help_heading = "Salt")]
    pillar: Option<String>,

    /// Grains. With them, a grain that is not given is undefined rather than unknown
    #[arg(long, value_name = "JSON", help_heading = "Salt")]
    grains: Option<String>,

    /// A folder with a top.sls, from which each minion's pillar is built
    #[arg(long, value_name = "DIR", help_heading = "Salt")]
    pillar_root: Option<String>,

    /// The minions of an orchestration, as YAML: `ID: {grains: {…}, pillar: {…}, down: false}`
    #[arg(long, value_name = "FILE", help_heading = "Salt")]
    roster: Option<String>,

    /// The release of Salt to simulate [default: the newest]
    #[arg(long, value_name = "3006|3008", help_heading = "Salt")]
    salt_version: Option<String>,

    #[command(flatten)]
    _ignored: IgnoredArgs,
}

impl ScenarioArgs {
    pub(crate) fn to_scenario(&self) -> Scenario {
        let mut scenario = Scenario::default();
        scenario.inventories = self.inventory.clone();
        scenario.no_inventory = self.no_inventory;
        scenario.extra_vars = self.extra_vars.clone();
        scenario.limit = self.limit.clone();
        scenario.tags = self.tags.clone();
        scenario.skip_tags = self.skip_tags.clone();
        scenario.check_mode = self.check;
        scenario.force_handlers = self.force_handlers;
        scenario.start_at_task = self.start_at_task.clone();
        scenario.becomes = self.becomes;
        scenario.remote_user = self.remote_user.clone();
        scenario.ansible_version = self.ansible_version.clone();
        scenario.salt_root = self.salt_root.clone();
        scenario.pillar = self.pillar.clone();
        scenario.grains = self.grains.clone();
        scenario.pillar_root = self.pillar_root.clone();
        scenario.roster = self.roster.clone();
        scenario.salt_version = self.salt_version.clone();
        scenario.assumptions = self.assume.clone();
        scenario.givens = self.given.clone();
        scenario.seen = self.seen.clone();
        scenario.leftovers = self.leftovers.clone();
        let names = |list: &String| list.split_terminator(',').map(str::to_owned).collect();
        scenario.stand_ins = self.play_hosts.iter().map(names).collect();
        scenario
    }
}

/// The flags of `ansible-playbook` that have no bearing on a simulation.
#[derive(Args)]
struct IgnoredArgs {
    #[arg(
        hide = true,
        action = ArgAction::Count,
        short = 'v',
        short_aliases = ['D', 'J', 'k', 'K'],
        long = "verbose",
        aliases = [
            "ask-become-pass", "ask-pass", "ask-vault-pass", "ask-vault-password", "diff", "flush-cache",
            "step",
        ],
    )]
    _switches: u8,

    #[arg(
        hide = true,
        allow_hyphen_values = true,
        value_name = "VALUE",
        short = 'c',
        short_aliases = ['f', 'M', 'T'],
        long = "connection",
        aliases = [
            "become-method", "become-pass-file", "become-password-file", "become-user", "conn-pass-file",
            "connection-password-file", "forks", "key-file", "module-path", "private-key", "scp-extra-args",
            "sftp-extra-args", "ssh-common-args", "ssh-extra-args", "timeout", "vault-id", "vault-pass-file",
            "vault-password-file",
        ],
    )]
    _options: Vec<String>,
}
