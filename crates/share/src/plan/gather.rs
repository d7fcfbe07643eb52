//! Copies the files that a plan reads, from both revisions.

use std::sync::Arc;

use flushline_plan::Request;
use flushline_source::words::among;
use flushline_source::{Files, MemoryFiles, path};
use flushline_trace::plan::Plan;
use flushline_trace::{Error, Scenario, Trace};
use flushline_view::Setup;
use indexmap::IndexSet;

use crate::Redactor;
use crate::gather::{self, Gathered, Watched};
use crate::packer::{relative, relative_setup};
use crate::usage::Usage;

pub(super) struct Revisions<'a> {
    pub(super) old: Revision<'a>,
    pub(super) new: Revision<'a>,
    /// With relative paths.
    pub(super) request: Request,
    pub(super) plan: Plan,
    /// The files that an ordinary run or a check of either revision reads.
    code: IndexSet<String>,
}

pub(super) struct Revision<'a> {
    pub(super) origin: &'a dyn Files,
    pub(super) setup: Setup,
    pub(super) read: Gathered,
    /// An ordinary run of `setup`, which names the hosts.
    trace: Trace,
}

impl<'a> Revisions<'a> {
    pub(super) fn gather(
        old: &'a dyn Files,
        new: &'a dyn Files,
        asked: &Request,
    ) -> Result<Self, Error> {
        let request = relative_request(new, asked)?;
        let new_setup = Setup { entry: request.entry.clone(), scenario: request.scenario.clone() };
        let old_setup = Setup {
            entry: request.deployed_with.clone().unwrap_or_else(|| request.entry.clone()),
            scenario: whole(&request.scenario),
        };
        let (in_old, in_new) = (Watched::new(old), Watched::new(new));
        let new_trace = read_code(new, &in_new, &new_setup)?;
        // An entry that is new has no old run, and an old revision that does not load fails below.
        let old_trace = read_code(old, &in_old, &old_setup).unwrap_or_else(|_| new_trace.clone());
        let code = in_old.read_so_far().into_iter().chain(in_new.read_so_far()).collect();
        let plan = flushline_plan::plan(&in_old, &in_new, &request)?;
        // A file that only one side reads must not look added or deleted.
        in_old.add_used_by(&in_new);
        in_new.add_used_by(&in_old);
        let revision = |origin, watched: &Watched<'_>, setup: Setup, trace| {
            let mut read = watched.copy(&setup, &trace)?;
            watched.keep_listed_folders(&mut read.files);
            Ok::<_, Error>(Revision { origin, read, setup, trace })
        };
        let old = revision(old, &in_old, old_setup, old_trace)?;
        Ok(Self { old, new: revision(new, &in_new, new_setup, new_trace)?, request, plan, code })
    }

    /// The old revision goes first, so that the excerpts of a report are those of the new one.
    pub(super) fn teach(&self, redactor: &mut Redactor) {
        let mut usage = Usage::default();
        for revision in [&self.old, &self.new] {
            let Gathered { files, outside } = &revision.read;
            let code = files.iter().filter(|it| self.is_code(it.0));
            let code = code.map(|(file, text)| (file, text.clone())).collect();
            let code = Gathered { files: code, outside: outside.clone() };
            let mut setup = revision.setup.clone();
            setup.scenario.extra_vars.extend(self.request.set.iter().cloned());
            usage.add(redactor.take_in(revision.origin, &code, &setup, &revision.trace));
            usage.add(Usage::of_content(files.iter().filter(|it| self.is_content(it.0))));
        }
        // A plan reaches hosts that an ordinary run does not, such as the minions of a top file.
        let nothing = Gathered { files: MemoryFiles::default(), outside: Vec::new() };
        usage.add(redactor.take_in(self.new.origin, &nothing, &Setup::default(), &self.plan.trace));
        // Only the hosts and numbers that are learnt together keep their order.
        redactor.learn_usage(usage);
    }

    /// Whether the file's text goes to the hosts, so that even a comment in it is a change.
    pub(super) fn is_content(&self, file: &str) -> bool {
        let is_stored = path::parent(file).split('/').any(|it| among(it, "files templates"));
        let ending = path::extension(file);
        !self.is_code(file)
            || ending == ".j2"
            || (is_stored && !among(ending, ".jinja .json .sls .yaml .yml"))
    }

    /// The files, with those that only the plan reads left empty.
    pub(super) fn without_content(&self, files: &MemoryFiles) -> MemoryFiles {
        let kept = |(file, text): (_, &Arc<str>)| match self.is_code(file) {
            true => (file, text.clone()),
            false => (file, "".into()),
        };
        files.iter().map(kept).collect()
    }

    fn is_code(&self, file: &str) -> bool {
        self.code.contains(file) || among(path::file_name(file), SETTINGS)
    }
}

/// The files that [`Watched::copy`] adds though no run has read them.
const SETTINGS: &str = "ansible.cfg flushline.yml flushline.yaml";

/// Reads all that a run and a check of one revision do.
fn read_code(files: &dyn Files, watched: &Watched<'_>, setup: &Setup) -> Result<Trace, Error> {
    let trace = flushline_check::trace(watched, &setup.entry, &setup.scenario)?;
    let aside = Watched::following_links(files);
    let findings = gather::check(&aside, watched, setup, None)?.findings;
    watched.add_notifiers(aside);
    findings.iter().for_each(|it| watched.add_chain(it));
    Ok(trace)
}

fn relative_request(files: &dyn Files, asked: &Request) -> Result<Request, Error> {
    let mut request = asked.clone();
    let Setup { entry, scenario } = relative_setup(files, &asked.entry, &asked.scenario)?;
    (request.entry, request.scenario) = (entry, scenario);
    let mut of_new_run = Scenario::default();
    of_new_run.extra_vars.clone_from(&asked.set);
    request.set = relative_setup(files, &request.entry, &of_new_run)?.scenario.extra_vars;
    let old_entry = asked.deployed_with.as_deref();
    request.deployed_with = old_entry.map(|it| relative(files, it, &Scenario::default()).entry);
    request.shows_withheld = false;
    Ok(request)
}

/// The scenario in which the old revision was deployed: to the end, and with no what-if.
fn whole(scenario: &Scenario) -> Scenario {
    let mut whole = scenario.clone();
    (whole.assumptions, whole.seen, whole.leftovers) = Default::default();
    (whole.limit, whole.start_at_task, whole.check_mode) = Default::default();
    (whole.tags, whole.skip_tags) = Default::default();
    whole
}
