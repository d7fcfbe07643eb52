//! The releases of ansible-core, and how their runs differ. `plugins::templating` has the
//! differences in templates.

use std::fmt;

/// A series such as 2.19, by its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    minor: u8,
    /// A switch that is the opposite of what the series has. That shows what the switch causes.
    toggled: Option<Switch>,
}

/// A behaviour that only one of two releases has.
pub struct Difference {
    /// The value for [`AnalysisOptions::toggled_behaviour`](flushline_trace::AnalysisOptions).
    pub name: &'static str,
    /// One sentence.
    pub behaviour: &'static str,
    /// Whether the second release is the one that has it.
    pub is_added: bool,
}

/// The patch release on which each series was recorded, oldest first.
const PATCHES: &[u8] = &[12, 10, 13, 18, 13, 20, 14, 19, 15, 10, 6, 0];
pub(crate) const OLDEST: u8 = 11;

macro_rules! switches {
    ($(#[doc = $doc:literal] $name:ident: $releases:pat,)*) => {
        /// A behaviour that some releases have and others lack.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Switch {
            $(#[doc = $doc] $name,)*
        }

        /// Each switch, with its name and its doc comment, which the report of an upgrade quotes.
        const SWITCHES: &[(Switch, &str, &str)] = &[$((Switch::$name, stringify!($name), $doc),)*];

        impl Release {
            pub(crate) fn has(self, switch: Switch) -> bool {
                let is_in_series = match switch {
                    $(Switch::$name => matches!(self.minor, $releases),)*
                };
                is_in_series != (self.toggled == Some(switch))
            }
        }
    };
}

switches! {
    /// A playbook may be an empty list.
    EmptyPlaybookTolerated: 11,
    /// A handler whose name cannot be rendered is skipped, and does not abort the run.
    UndefinedNameTolerated: 12..,
    /// `end_batch` exists, and `end_play` ends all batches rather than one.
    EndBatch: 12..,
    /// A `vars_files` entry is also looked for in `vars/`.
    VarsFilesSearchVarsFolder: 12..,
    /// A missing included file triggers `any_errors_fatal`.
    MissingIncludeIsFatal: 13..,
    /// A fourth implicit flush ends the play.
    ExtraFlushAtPlayEnd: 11..=13,
    /// The tasks of a file that a handler included can be notified from then on.
    IncludedHandlersJoinList: 11..=13,
    /// `key=value` after the file of `import_playbook` sets a variable, and is not ignored.
    PlaybookImportPassesParameters: 11..=13,
    /// A false condition skips a flush.
    FlushHonoursWhen: 14..,
    /// A flush affects only the hosts that reach it, and its handlers are steps of those hosts.
    FlushIsPerHost: 14..,
    /// `meta` works as a handler.
    MetaHandlers: 14..,
    /// A nested block or a role among handlers is a load error.
    HandlersCheckedAtLoad: 14..,
    /// A variable that refers to an undefined one is undefined, not an error.
    IndirectUndefined: 14..,
    /// After a `run_once` handler, the other hosts stay due.
    RunOnceHandlerRepeats: 14,
    /// A failing handler leaves the outermost block around the flush, not the innermost.
    HandlerFailsOutermostBlock: 14,
    /// The applications of a role that have one identity share one set of handler copies.
    SharedRoleInstances: 11..=14,
    /// The `vars` of a role's entry are visible to the whole play, and lose to the role's own.
    RoleEntryVarsLeak: 11..=14,
    /// A task's notification is bound to handler copies at the flush.
    ResolveAtFlush: 15..,
    /// Of the listeners that share a name, only one is notified.
    ListenersUniqueByName: 15..,
    /// A handler can notify itself.
    MarkClearedBeforeRun: 15..,
    /// The handlers of a nested import take the conditions of the importer's dependents.
    ImportInheritsDependents: 15..,
    /// `private_role_vars` hides defaults as well as vars.
    PrivateHidesDefaults: 15..,
    /// `private_role_vars` hides a `public` include too.
    PrivateBeatsPublic: 15,
    /// A handler's notification marks only the first copy that it finds.
    ChainMarksFirstMatchOnly: 15,
    /// Below an import or include, a handler's include searches `handlers/` too, not just `tasks/`.
    NestedIncludeSearchesHandlers: 15..,
    /// A handler's include searches `tasks/` only if the role has a main file.
    HandlerIncludeNeedsMain: 15,
    /// `include:` is accepted.
    BareInclude: 11..=15,
    /// After a handler's failure is rescued, the next flush starts after that handler.
    FlushResumesAfterFailure: 16..,
    /// A host with nothing pending skips an implicit flush, and so may finish sooner.
    IdleFlushIsNoStep: 16..,
    /// `retries` works without `until`.
    RetriesWithoutUntil: 16..,
    /// `none | bool` is false rather than none.
    BoolOfNoneIsFalse: 16 | 19..,
    /// `role : topic` reaches that role's listeners.
    QualifiedTopics: 17..,
    /// `any_errors_fatal` fails each host at its current task, instead of breaking the play.
    FatalFailsEachHost: 17..,
    /// A host that a `meta` action ends while it is being rescued is not failed.
    EndInRescueForgives: 18..,
    /// `end_role` exists.
    EndRole: 18..,
    /// Implicit flushes and the hidden ends of roles are tasks tagged `always`.
    ImplicitTasksObeyTags: 19..,
    /// A condition must give a boolean.
    StrictConditionals: 19..,
    /// Templating keeps types and never converts text.
    NativeTypes: 19..,
    /// An undefined value makes only its own key undefined, not the whole mapping.
    LazyContainers: 19..,
    /// Only the `defined` test accepts an undefined value, and `a if b` without `else` is defined.
    StrictUndefined: 19..,
    /// Free text after a module that takes none fails the task, instead of being a load error.
    StrayTextFailsTask: 19..,
    /// `lookup('first_found')` searches `files/` first, unless `LookupFollowsAction` applies.
    LookupSearchesFiles: 11..=18 | 21..,
    /// That lookup searches `vars/` or `templates/` if the action's name contains that word.
    LookupFollowsAction: 21..,
    /// Iterating over `hostvars` includes the implicit `localhost`.
    HostvarsListLocalhost: 16..=18,
    /// A loop's result always has `failed`, and has `skipped` only if it was skipped.
    LoopResultHasFailed: 21..,
    /// The `*.ini` files of an inventory folder are read.
    ReadsIniInDirectory: 19..,
    /// A changed `add_host` or `group_by` notifies.
    InventoryActionsNotify: 21..,
    /// An import or a bare include may have the keyword `static`.
    StaticKeyword: 11,
    /// `module_defaults` must be a mapping when it is loaded, so it cannot be a template.
    ModuleDefaultsCheckedAtLoad: 12..,
    /// A parser error in an included file or role aborts the run, rather than failing its hosts.
    IncludedParserErrorAborts: 13..,
    /// A handler's failure does not set `ansible_failed_task` for the rescue of a top-level block.
    FlushHidesOutermostRescue: 14..=18,
    /// In check mode, `script` reports a change, and so does a command that is skipped.
    CheckModeCommandChanges: 11..=12,
    /// Check mode skips a command even if it has `creates` or `removes`.
    CheckModeSkipsEveryCommand: 11,
    /// `error_on_undefined_vars = false` leaves an argument as it was written.
    UndefinedCanBeTolerated: 11..=18,
    /// `loop_control` has `extended_allitems`.
    ExtendedAllItems: 14..,
    /// `pause` in `loop_control`, and `public` on `include_role`, must have the right type.
    OptionTypesChecked: 14..,
    /// A `public` that is no boolean aborts the run, rather than failing the include.
    InvalidPublicAborts: 14..=18,
    /// The `label` of a loop cannot be a list or a mapping.
    LabelMustBeText: 15..,
    /// `key=value` after the file of `import_playbook` is not a part of the file's name.
    PlaybookImportAcceptsParameters: 11..=18,
    /// `import_playbook` among tasks fails when it is reached, instead of being a load error.
    MisplacedPlaybookImportFails: 19..,
    /// An invalid name for `register` aborts the run when the task's result arrives.
    InvalidRegisterAborts: 14..=15,
    /// An invalid name for `register` is a load error.
    RegisterCheckedAtLoad: 16..,
    /// `import_role` has the option `public`.
    PublicImport: 17..,
    /// Each topic of `listen` must be text.
    TopicsMustBeText: 17..,
    /// `loop_control` has `break_when`.
    BreakWhen: 18..,
    /// `vars` may be a list of mappings.
    VarsMayBeList: 11..=17,
    /// The words that cannot name a variable are those of Jinja, not those of Python.
    JinjaReservedNames: 19..,
    /// `ansible_run_tags` and `ansible_skip_tags` are tuples, not lists.
    TagsAreTuples: 19..,
    /// A list inside `tags` is a load error.
    NestedTagsRefused: 20..,
    /// A play has the keyword `validate_argspec`.
    PlayArgumentSpec: 20..,
    /// `include_role` has the option `rescuable`, and a missing role file only fails the host.
    RescuableRoles: 21..,
    /// `register` may be a mapping from names to expressions, which read the variable `_task`.
    RegisterMapping: 21..,
    /// `index_var` must be a valid name, as `loop_var` must.
    IndexVariableChecked: 21..,
    /// An `ignore_errors` that is not a boolean fails the task, and that failure is ignored.
    InvalidIgnoreErrorsIgnores: 11..=20,
}

impl Release {
    /// Every supported release, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        (OLDEST..OLDEST + PATCHES.len() as u8).map(|minor| Self { minor, toggled: None })
    }

    pub fn newest() -> Self {
        Self::nearest_to(u8::MAX)
    }

    pub(crate) fn nearest_to(minor: u8) -> Self {
        Self { minor: minor.clamp(OLDEST, OLDEST + PATCHES.len() as u8 - 1), toggled: None }
    }

    pub(crate) fn toggling(self, name: &str) -> Self {
        Self { toggled: SWITCHES.iter().find(|it| it.1 == name).map(|it| it.0), ..self }
    }

    pub fn differences_to(self, other: Self) -> impl Iterator<Item = Difference> {
        let differing = SWITCHES.iter().filter(move |it| self.has(it.0) != other.has(it.0));
        differing.map(move |&(switch, name, text)| Difference {
            name,
            behaviour: text.trim_start(),
            is_added: other.has(switch),
        })
    }

    /// Reads `2.19` or `2.19.3`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let minor = text.strip_prefix("2.").and_then(|rest| rest.split('.').next()?.parse().ok());
        Self::all().find(|release| Some(release.minor) == minor).ok_or_else(|| {
            let newest = usize::from(OLDEST) + PATCHES.len() - 1;
            format!(
                "ansible-core {text} is not supported; choose one from 2.{OLDEST} to 2.{newest}"
            )
        })
    }

    /// The release with this name, such as `2.19`, or else the oldest.
    pub(crate) fn named_or_oldest(text: &str) -> Self {
        Self::parse(text).unwrap_or(Self::nearest_to(OLDEST))
    }

    /// Major, minor and patch number.
    pub(crate) fn numbers(self) -> [i64; 3] {
        [2, self.minor, PATCHES[usize::from(self.minor - OLDEST)]].map(i64::from)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "2.{}", self.minor)
    }
}
