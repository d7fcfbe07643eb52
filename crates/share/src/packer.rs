//! The steps of sharing in their order: gather, cut down, redact.

use flushline_check::Finding;
use flushline_source::{Files, MemoryFiles, path};
use flushline_trace::{Error, Scenario, Trace};
use flushline_view::Setup;

use super::gather::{self, Gathered, Watched, is_inside};
use super::outcome::is_same_finding;
use super::redact::{RunResults, redact};
use super::redactor::tree_of;
use super::reduce::{Reduction, reduce};
use super::tree::{Form, ProjectTree, RenderedProject};
use super::{LeftBehind, Redactor, Request, Scope, Shared, Verdict, Warning};

pub(super) fn pack(
    files: &dyn Files,
    request: &Request,
    redactor: Option<&mut Redactor>,
) -> Result<Shared, Error> {
    redactor.iter().try_for_each(|_| crate::redactor::refuse_facts(&request.scenario))?;
    let setup = relative_setup(files, &request.entry, &request.scenario)?;
    let (warnings, left_behind) = Default::default();
    let mut packer = Packer { files, request, redactor, setup, warnings, left_behind };
    if let Some(finding) = request.finding.as_ref().filter(|_| request.scope == Scope::Finding) {
        if let Some(project) = packer.reduced(finding)? {
            return packer.finish(project);
        }
        packer
            .warn("the finding did not show in a copy that was cut down, so this is the whole run");
    }
    let project = packer.whole()?;
    packer.finish(project)
}

struct Packer<'a> {
    files: &'a dyn Files,
    request: &'a Request,
    redactor: Option<&'a mut Redactor>,
    setup: Setup,
    warnings: Vec<Warning>,
    left_behind: LeftBehind,
}

/// The copy to share, before it is redacted.
struct Project {
    files: MemoryFiles,
    setup: Setup,
    answer: RunResults,
    is_cut_down: bool,
}

impl Packer<'_> {
    fn warn(&mut self, text: impl Into<String>) {
        self.warnings.push(Warning { at: None, text: text.into() });
    }

    /// `trace` is that of `run`, which is the setup or a witness of it.
    fn gather(
        &mut self,
        watched: &Watched<'_>,
        run: &Setup,
        trace: &Trace,
    ) -> Result<Gathered, Error> {
        self.request.finding.iter().for_each(|it| watched.add_chain(it));
        let gathered = watched.copy(run, trace)?;
        if let Some(redactor) = &mut self.redactor {
            redactor.learn(self.files, &gathered, &self.setup, trace);
        }
        self.left_behind.files = gathered.outside.len();
        Ok(gathered)
    }

    fn whole(&mut self) -> Result<Project, Error> {
        let (watched, setup) = (Watched::new(self.files), self.setup.clone());
        let (trace, effort) = flushline_check::Session::new(&watched)
            .trace_with_cost(&setup.entry, &setup.scenario)?;
        if let Some(limit) = effort.limit.filter(|_| self.redactor.is_some()) {
            let text = format!("it cannot be redacted, because {}", limit.text);
            return Err(limit.at.note(text).into());
        }
        let retry = self
            .request
            .again
            .then(|| flushline_plan::again::again(&watched, &setup.entry, &setup.scenario));
        let second_run = retry.transpose()?.map(|it| it.trace);
        let aside = Watched::following_links(self.files);
        let findings = gather::check(&aside, &watched, &setup, None)?.findings;
        watched.add_notifiers(aside);
        findings.iter().for_each(|it| watched.add_chain(it));
        let Gathered { files, outside } = self.gather(&watched, &setup, &trace)?;
        let mut answer = RunResults { trace, second_run, findings, asked: None };
        if let [(first, _), rest @ ..] = &outside[..] {
            let more =
                if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            self.warn(format!("files outside the working folder are not shared: {first}{more}"));
            answer = RunResults::of(&files, &setup, self.request.again)?;
        }
        if let Some(asked) = &self.request.finding {
            let is_alike = |it: &Finding| {
                let is_here =
                    self.files.real_path(&it.at.file) == self.files.real_path(&asked.at.file);
                (&it.rule, &it.name, it.at.line) == (&asked.rule, &asked.name, asked.at.line)
                    && is_here
            };
            let findings = &answer.findings;
            answer.asked =
                findings.iter().position(|it| it == asked).or(findings.iter().position(is_alike));
            if answer.asked.is_none() {
                let text = "the finding does not show in the files that can be shared";
                return Err(asked.at.note(text).into());
            }
        }
        Ok(Project { files, setup, answer, is_cut_down: false })
    }

    /// Starts from the files that the witness reads, and only then from all that a check does.
    fn reduced(&mut self, finding: &Finding) -> Result<Option<Project>, Error> {
        // A witness may not use the inventory, but its hosts and values must still be redacted.
        if let Some(redactor) = &mut self.redactor {
            redactor.read(self.files, &self.setup.entry, &self.setup.scenario, [finding])?;
        }
        let watched = Watched::new(self.files);
        let run = relative(self.files, &self.setup.entry, &finding.scenario);
        let witness = flushline_check::trace(&watched, &run.entry, &run.scenario)?;
        for is_thorough in [false, true] {
            if is_thorough {
                gather::check(self.files, &watched, &self.setup, Some(&finding.rule))?;
            }
            let gathered = self.gather(&watched, &run, &witness)?;
            let mut tree = tree_of(&gathered.files, self.files, &self.setup);
            // Pin the release, because the tasks that required an older one will probably be cut.
            if !is_thorough && finding.rule != "release-dependent" {
                tree.setup.scenario.ansible_version.clone_from(&run.scenario.ansible_version);
            }
            let reduction = reduce(&mut tree, finding, &witness);
            if matches!(reduction, Reduction::Unconfirmed) {
                continue;
            }
            let rendered = tree.render();
            let mut answer = RunResults::of(&rendered.files, &rendered.setup, false)?;
            let is_it = |new: &Finding| is_same_finding(finding, new, &tree, &rendered);
            answer.asked = answer.findings.iter().position(is_it);
            if answer.asked.is_none() {
                continue;
            }
            if matches!(reduction, Reduction::OutOfBudget) {
                self.warn("the search was cut short, so the finding may need less than this");
            }
            self.left_behind.files += gathered.files.len() - rendered.files.len();
            self.count_comments_and_vaults(&tree);
            let RenderedProject { files, setup, .. } = rendered;
            return Ok(Some(Project { files, setup, answer, is_cut_down: true }));
        }
        Ok(None)
    }

    fn count_comments_and_vaults(&mut self, tree: &ProjectTree) {
        let shown = tree.documents.iter().filter(|it| !tree.parts[it.root].is_cut);
        self.left_behind.comments = shown.map(|it| it.comments).sum();
        let vaults = tree.parts.iter().filter(|it| it.form() == Some(Form::Vault));
        self.left_behind.vaults = vaults.count();
    }

    fn finish(mut self, project: Project) -> Result<Shared, Error> {
        let Project { mut files, mut setup, mut answer, is_cut_down } = project;
        let mut originals: Vec<_> = answer.findings.iter().cloned().map(Some).collect();
        if let Some(redactor) = self.redactor.take() {
            let mut tree = tree_of(&files, if is_cut_down { &files } else { self.files }, &setup);
            if !is_cut_down {
                self.count_comments_and_vaults(&tree);
            }
            let copy =
                redact(&mut tree, &redactor.stand_ins, &files, &setup, &answer, is_cut_down)?;
            self.warnings.extend(copy.warnings);
            originals = copy.originals;
            (files, setup, answer) = (copy.rendered.files, copy.rendered.setup, copy.answer);
            let flags = setup.command("trace");
            let texts = files.iter().flat_map(|(path, text)| [path, &**text]);
            self.left_behind.words =
                redactor.stand_ins.count_in(texts.chain(flags.iter().map(String::as_str)));
            self.left_behind.hosts = copy.hosts;
        }
        Ok(Shared {
            verdict: Verdict::new(
                answer.second_run.as_ref().unwrap_or(&answer.trace),
                &answer.findings,
            ),
            files,
            entry: setup.entry,
            scenario: setup.scenario,
            again: answer.second_run.is_some(),
            is_cut_down,
            deployed: None,
            findings: answer.findings,
            finding: answer.asked,
            originals,
            left_behind: self.left_behind,
            warnings: self.warnings,
        })
    }
}

pub(super) fn relative_setup(
    files: &dyn Files,
    entry: &str,
    scenario: &Scenario,
) -> Result<Setup, Error> {
    let setup = relative(files, entry, scenario);
    let vars = setup.scenario.extra_vars.iter().filter_map(|it| it.strip_prefix('@'));
    let mut named =
        setup.scenario.inventories.iter().map(String::as_str).chain(vars).chain([&*setup.entry]);
    match named.find(|it| files.kind(it).is_some() && !is_inside(files, &path::normalize(it))) {
        Some(file) => Err(Error::new(format!(
            "'{file}' lies outside the working folder, and nothing there is shared; start from a folder that holds it"
        ))),
        None => Ok(setup.clone()),
    }
}

/// Makes paths relative. An absolute path reveals the sender's folders, and works nowhere else.
pub(super) fn relative(files: &dyn Files, entry: &str, scenario: &Scenario) -> Setup {
    let spell = |typed: &str| match path::is_outside(typed) {
        true => Some(path::relative_to(files.working_folder(), typed))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| ".".to_owned()),
        false => typed.to_owned(),
    };
    let mut scenario = scenario.clone();
    let pillar_roots: Vec<String> = scenario.pillar_roots().map(spell).collect();
    scenario.pillar_root = scenario.pillar_root.map(|_| pillar_roots.join(","));
    let of_salt = [&mut scenario.salt_root, &mut scenario.roster].into_iter().flatten();
    for place in scenario.inventories.iter_mut().chain(&mut scenario.facts).chain(of_salt) {
        *place = spell(place);
    }
    for vars in &mut scenario.extra_vars {
        *vars =
            vars.strip_prefix('@').map_or_else(|| vars.clone(), |file| format!("@{}", spell(file)));
    }
    // Pillar data is cut down and redacted as an argument, so a file of it becomes one.
    let pillar_file = scenario.pillar.as_deref().and_then(|it| it.strip_prefix('@'));
    if let Some(text) = pillar_file.and_then(|file| files.read(&spell(file)).ok()) {
        scenario.pillar = Some(text.to_string());
    }
    Setup { entry: spell(entry), scenario }
}
