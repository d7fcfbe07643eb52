//! The steps of sharing in their order: gather, reduce, redact, replay.

use flushline_ansible::configured_inventories;
use flushline_source::path;
use flushline_view::Setup;

use super::draft::{Draft, Form, Replica, State};
use super::gather::{self, Gathered, Watched, is_inside};
use super::outcome::{are_same_findings, is_same_finding, is_same_run};
use super::redact::{self, Known};
use super::reduce::{Reduction, reduce};
use super::search::Budget;
use super::{LeftBehind, Request, Scope, Shared, Verdict, Warning, warnings};
use crate::check::Finding;
use crate::{Error, Files, Trace};

pub(super) fn pack(files: &dyn Files, request: &Request) -> Result<Shared, Error> {
    let mut packer =
        Packer { files, request, setup: relative_setup(files, request)?, warnings: Vec::new() };
    let finding = request.finding.as_ref().filter(|_| request.scope == Scope::Finding);
    if let Some(finding) = finding {
        if let Some(load) = packer.reduced(finding)? {
            return packer.finish(load);
        }
        packer
            .warn("the finding did not show in a copy that was cut down, so this is the whole run");
    }
    let load = packer.whole()?;
    packer.finish(load)
}

struct Packer<'a> {
    files: &'a dyn Files,
    request: &'a Request,
    setup: Setup,
    warnings: Vec<Warning>,
}

struct Load {
    gathered: Gathered,
    draft: Draft,
    known: Known,
    /// What the project itself answers, unless the draft is cut down.
    answer: Option<(Trace, Vec<Finding>)>,
}

impl Packer<'_> {
    fn warn(&mut self, text: impl Into<String>) {
        self.warnings.push(Warning { at: None, text: text.into() });
    }

    fn load(&self, watched: &Watched<'_>, run: &Setup, trace: &Trace) -> Result<Load, Error> {
        self.request.finding.iter().for_each(|it| watched.add_chain(it));
        let gathered = watched.copy(run, trace)?;
        let named = self.setup.scenario.inventories.iter().map(|it| path::normalize(it));
        let inventories: Vec<String> = named.chain(configured_inventories(self.files)).collect();
        let draft = Draft::new(&gathered.files, self.files, &self.setup, &inventories);
        Ok(Load { known: Known::new(&draft), gathered, draft, answer: None })
    }

    fn whole(&self) -> Result<Load, Error> {
        let (watched, Setup { entry, scenario }) = (Watched::new(self.files), &self.setup);
        let (trace, effort) = crate::trace_with_effort(&watched, entry, scenario)?;
        if let Some(limit) = effort.limit.filter(|_| self.request.redact) {
            return Err(limit
                .at
                .note(format!("it cannot be redacted, because {}", limit.text))
                .into());
        }
        let aside = Watched::following_links(self.files);
        let findings = gather::check(&aside, &watched, &self.setup, None)?.findings;
        watched.add_notifiers(aside);
        findings.iter().for_each(|it| watched.add_chain(it));
        let load = self.load(&watched, &self.setup, &trace)?;
        Ok(Load { answer: Some((trace, findings)), ..load })
    }

    /// Starts from the files that the witness reads, and only then from all that a check does.
    fn reduced(&mut self, finding: &Finding) -> Result<Option<Load>, Error> {
        let watched = Watched::new(self.files);
        let run = relative(self.files, &self.setup.entry, &finding.scenario);
        let witness = crate::trace(&watched, &run.entry, &run.scenario)?;
        for is_thorough in [false, true] {
            if is_thorough {
                gather::check(self.files, &watched, &self.setup, Some(&finding.rule))?;
            }
            let mut load = self.load(&watched, &run, &witness)?;
            // What has sent the project to an older release is likely to be cut.
            if !is_thorough && finding.rule != "release-dependent" {
                load.draft.setup.scenario.ansible_version.clone_from(&run.scenario.ansible_version);
            }
            match reduce(&mut load.draft, finding, &witness) {
                Reduction::Unconfirmed => continue,
                Reduction::OutOfBudget => {
                    self.warn("the search was cut short, so the finding may need less than this")
                }
                Reduction::Whole => {}
            }
            return Ok(Some(load));
        }
        Ok(None)
    }

    fn finish(mut self, mut load: Load) -> Result<Shared, Error> {
        let draft = &mut load.draft;
        if self.request.redact {
            let remarks =
                redact::redact(draft, &load.known).map_err(|it| blame(it, &load.gathered))?;
            self.warnings.extend(remarks);
        }
        let is_verbatim = !self.request.redact && load.answer.is_some();
        let replica = match is_verbatim {
            true => Replica::verbatim(load.gathered.files.clone(), self.setup.clone()),
            false => draft.render(),
        };
        let budget = &mut Budget(0);
        let trace = replica.trace(budget).map_err(|it| blame(it, &load.gathered))?;
        let findings = replica.check(None, 0, budget)?.findings;
        let is_asked = |new: &Finding| {
            self.request
                .finding
                .as_ref()
                .is_some_and(|old| is_same_finding(old, new, draft, &replica))
        };
        let finding = findings.iter().position(is_asked);
        let is_same = load.answer.as_ref().is_none_or(|(old_trace, old_findings)| {
            is_same_run(old_trace, &trace, &replica, false)
                && are_same_findings(old_findings, &findings, draft, &replica)
        });
        if self.request.finding.is_some() && finding.is_none() {
            self.warn("the finding does not show in what goes out");
        } else if !is_same {
            self.warn(
                "what goes out does not give quite the run or the findings that the project does",
            );
        }
        if let [first, rest @ ..] = &load.gathered.outside[..]
            && load.answer.is_some()
        {
            let more =
                if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            self.warn(format!("what lies outside the working folder stays behind: {first}{more}"));
        }
        let remaining = warnings::remaining(draft, &replica);
        self.warnings.extend(remaining);
        Ok(Shared {
            left_behind: if is_verbatim {
                LeftBehind { files: load.gathered.outside.len(), ..LeftBehind::default() }
            } else {
                left_behind(&load, &replica)
            },
            verdict: Verdict::new(&trace, &findings),
            files: replica.files,
            entry: replica.setup.entry,
            scenario: replica.setup.scenario,
            findings,
            finding,
            warnings: self.warnings,
        })
    }
}

/// A copy that cannot be run has lost a file that the command line names.
fn blame(error: Error, gathered: &Gathered) -> Error {
    match gathered.outside.iter().find(|file| error.text.contains(&**file)) {
        Some(file) => outside(file),
        None => error,
    }
}

fn outside(file: &str) -> Error {
    Error::new(format!(
        "'{file}' lies outside the working folder, and nothing there is shared; start from a folder that holds it"
    ))
}

fn relative_setup(files: &dyn Files, request: &Request) -> Result<Setup, Error> {
    let setup = relative(files, &request.entry, &request.scenario);
    let vars = setup.scenario.extra_vars.iter().filter_map(|it| it.strip_prefix('@'));
    let mut named =
        setup.scenario.inventories.iter().map(String::as_str).chain(vars).chain([&*setup.entry]);
    match named.find(|it| files.kind(it).is_some() && !is_inside(files, &path::normalize(it))) {
        Some(file) => Err(outside(file)),
        None => Ok(setup.clone()),
    }
}

/// An absolute path would tell of the sender's machine, and lead nowhere on another.
fn relative(files: &dyn Files, entry: &str, scenario: &crate::Scenario) -> Setup {
    let spell = |typed: &str| match path::is_outside(typed) {
        true => Some(path::relative_to(files.working_folder(), typed))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| ".".to_owned()),
        false => typed.to_owned(),
    };
    let mut scenario = scenario.clone();
    let of_salt = [&mut scenario.salt_root, &mut scenario.pillar_root, &mut scenario.roster];
    scenario
        .inventories
        .iter_mut()
        .chain(of_salt.into_iter().flatten())
        .for_each(|it| *it = spell(it));
    for vars in &mut scenario.extra_vars {
        *vars =
            vars.strip_prefix('@').map_or_else(|| vars.clone(), |file| format!("@{}", spell(file)));
    }
    Setup { entry: spell(entry), scenario }
}

fn left_behind(load: &Load, replica: &Replica) -> LeftBehind {
    let Load { gathered, draft, .. } = load;
    let shown = draft.documents.iter().filter(|it| draft.parts[it.root].state != State::Cut);
    let hosts = draft.renames.entries.iter().filter(|it| it.1.is_on && it.1.is_host);
    let secrets = draft.renames.entries.values().filter(|it| it.is_on && !it.is_host);
    LeftBehind {
        files: (gathered.files.len() + gathered.outside.len()).saturating_sub(replica.files.len()),
        comments: shown.map(|it| it.comments).sum(),
        vaults: draft.parts.iter().filter(|it| it.form() == Some(Form::Vault)).count(),
        values: draft.all_shown().filter(|it| draft.parts[*it].state == State::Masked).count()
            + secrets.count(),
        hosts: hosts.map(|(old, rename)| (old.clone(), rename.new.clone())).collect(),
    }
}
