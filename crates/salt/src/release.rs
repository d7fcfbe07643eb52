//! The one table of differences between releases. No other code compares version numbers.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    pub version: &'static str,
    /// The ready state with the lowest order runs next. If false, the order is depth first.
    pub(crate) graph_order: bool,
    /// An unknown target or a cycle refuses the run. Otherwise it fails one state.
    pub(crate) requisites_checked_at_load: bool,
    /// `sls:` also covers the files that the SLS was first to include, and must match a state.
    pub(crate) sls_covers_includes: bool,
    /// A state that was skipped for a failure or a `prereq` does not count as having run.
    pub(crate) onfail_needs_real_failure: bool,
    /// A dry run respects its state's own `prereq`, even one written before any `prereq` on that
    /// state.
    pub(crate) dry_run_heeds_every_prereq: bool,
    /// A dry run that `onchanges` or `onfail` skips leaves no result, so the state that waits for
    /// it fails as recursive.
    pub(crate) skipped_dry_run_fails_holder: bool,
}

impl Release {
    /// Oldest first.
    pub const ALL: [Self; 2] = [
        Self {
            version: "3006",
            graph_order: false,
            requisites_checked_at_load: false,
            sls_covers_includes: false,
            onfail_needs_real_failure: false,
            dry_run_heeds_every_prereq: true,
            skipped_dry_run_fails_holder: true,
        },
        Self {
            version: "3008",
            graph_order: true,
            requisites_checked_at_load: true,
            sls_covers_includes: true,
            onfail_needs_real_failure: true,
            dry_run_heeds_every_prereq: false,
            skipped_dry_run_fails_holder: false,
        },
    ];

    pub(crate) fn named(version: Option<&str>) -> Result<Self, String> {
        let [oldest, newest] = Self::ALL;
        let Some(version) = version else { return Ok(newest) };
        let series = version.split('.').next();
        Self::ALL.into_iter().find(|it| Some(it.version) == series).ok_or_else(|| {
            let (oldest, newest) = (oldest.version, newest.version);
            format!("Salt {version} is not supported; choose {oldest} or {newest}")
        })
    }
}
