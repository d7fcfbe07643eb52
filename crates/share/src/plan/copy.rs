//! Writes the two revisions as they go out, with or without stand-ins.

use flushline_plan::Request;
use flushline_source::{MemoryFiles, path};
use flushline_trace::{Error, Scenario};
use flushline_view::Setup;
use flushline_view::link::Deployed;
use indexmap::IndexSet;

use super::gather::{Revision, Revisions};
use super::outcome::departure;
use crate::redact::{RunResults, prepare, redact};
use crate::redactor::tree_of;
use crate::settle::{refusal, settle};
use crate::stand_ins::StandIns;
use crate::tree::{Form, ProjectTree, RenderedProject, VAULT_HEADER, is_vault};
use crate::{LeftBehind, Redactor, Shared, Verdict, Warning, gather};

pub(super) fn make(
    revisions: &Revisions<'_>,
    redactor: Option<&Redactor>,
) -> Result<Shared, Error> {
    let Revisions { old, new, request, plan, .. } = revisions;
    if old.origin.kind(&old.setup.entry).is_none() && new.origin.kind(&old.setup.entry).is_some() {
        return Err(Error::new(format!("the old revision has no {}", old.setup.entry)));
    }
    let mut copier = Copier {
        revisions,
        opaque: IndexSet::new(),
        left_behind: LeftBehind { files: new.read.outside.len(), ..LeftBehind::default() },
        warnings: Vec::new(),
    };
    let (copy, deployed) = match redactor {
        Some(redactor) => copier.redacted(&redactor.stand_ins)?,
        None => {
            let [new_files, files] = [new, old].map(|it| copier.with_content(it, None));
            let (entry, set) = (request.deployed_with.clone(), request.set.clone());
            (
                RenderedProject::verbatim(new_files, new.setup.clone()),
                Deployed { files, entry, set },
            )
        }
    };

    let mut of_copy = Request::new(&copy.setup.entry, copy.setup.scenario.clone());
    (of_copy.deployed_with, of_copy.set) = (deployed.entry.clone(), deployed.set.clone());
    let replayed = flushline_plan::plan(&deployed.files, &copy.files, &of_copy);
    let outside = old.read.outside.iter().chain(&new.read.outside).next();
    let refuse = |at, difference: &str| match (outside, redactor) {
        (Some((file, _)), _) => Error::new(format!(
            "the plan depends on {file}, and files outside the working folder are not shared"
        )),
        (None, Some(_)) => refusal(at, difference),
        (None, None) => Error::new(format!("a copy would not give the same plan: {difference}")),
    };
    let replayed = replayed.map_err(|_| refuse(None, "its old revision would not load"))?;
    if let Some((at, difference)) = departure(plan, &replayed, &copy) {
        return Err(refuse(at, difference));
    }

    let findings = gather::check(&copy.files, &copy.files, &copy.setup, None)?.findings;
    let Copier { left_behind, mut warnings, .. } = copier;
    warnings.extend(outside.map(|(file, _)| Warning {
        at: None,
        text: format!("files outside the working folder, such as {file}, are not shared"),
    }));
    Ok(Shared {
        verdict: Verdict {
            plan: Some(replayed.verdict()),
            ..Verdict::new(&replayed.trace, &findings)
        },
        files: copy.files,
        entry: copy.setup.entry,
        scenario: copy.setup.scenario,
        again: false,
        is_cut_down: false,
        deployed: Some(deployed),
        originals: vec![None; findings.len()],
        findings,
        finding: None,
        left_behind,
        warnings,
    })
}

struct Copier<'a> {
    revisions: &'a Revisions<'a>,
    /// The contents that go out as their numbers here. Only their being equal matters to a plan.
    opaque: IndexSet<String>,
    left_behind: LeftBehind,
    warnings: Vec<Warning>,
}

impl Copier<'_> {
    fn redacted(&mut self, stand_ins: &StandIns) -> Result<(RenderedProject, Deployed), Error> {
        let Revisions { old, new, request, .. } = self.revisions;
        let (code, mut tree) = self.code_of(old);
        let first_run = flushline_check::trace(&code, &old.setup.entry, &old.setup.scenario)?;
        prepare(&mut tree, stand_ins);
        let mut files = settle(&mut tree, stand_ins, &first_run, None)?.0.files;
        overwrite(&mut files, &self.with_content(old, Some(stand_ins)));

        let (code, mut tree) = self.code_of(new);
        let real = RunResults::of(&code, &new.setup, false)?;
        let mut copy = redact(&mut tree, stand_ins, &code, &new.setup, &real, false)?;
        overwrite(&mut copy.rendered.files, &self.with_content(new, Some(stand_ins)));

        self.left_behind.comments = tree.documents.iter().map(|it| it.comments).sum();
        self.left_behind.vaults =
            tree.parts.iter().filter(|it| it.form() == Some(Form::Vault)).count();
        let texts = copy.rendered.files.iter().chain(files.iter());
        self.left_behind.words = stand_ins.count_in(texts.flat_map(|(path, text)| [path, &**text]));
        (self.left_behind.hosts, self.warnings) = (copy.hosts, copy.warnings);
        let entry = request.deployed_with.as_deref().map(|it| stand_ins.mask(it));
        Ok((copy.rendered, Deployed { files, entry, set: masked_vars(&request.set, stand_ins) }))
    }

    /// The files that say what to do, and their tree. Each vault gets a number, because a plan
    /// must see which of them the edit has replaced.
    fn code_of(&mut self, revision: &Revision<'_>) -> (MemoryFiles, ProjectTree) {
        let code = self.revisions.without_content(&revision.read.files);
        let mut tree = tree_of(&code, &code, &revision.setup);
        for (id, ciphertext) in std::mem::take(&mut tree.ciphertexts) {
            let number = self.number(&ciphertext);
            let placeholder = match tree.parts[id].parent {
                Some(_) => format!("!vault '{number}'"),
                None => format!("{VAULT_HEADER}{number}\n"),
            };
            tree.replacements.insert(id, placeholder);
        }
        (code, tree)
    }

    /// With stand-ins, only the files whose text goes to the hosts. Without, all files.
    fn with_content(
        &mut self,
        revision: &Revision<'_>,
        stand_ins: Option<&StandIns>,
    ) -> MemoryFiles {
        let mut files = MemoryFiles::default();
        for (file, text) in revision.read.files.iter() {
            let is_binary = text.is_empty() && revision.origin.read(file).is_err();
            let checksum = is_binary.then(|| revision.origin.checksum(file)).flatten();
            let text = match (checksum, stand_ins) {
                (_, Some(_)) if !self.revisions.is_content(file) => continue,
                (Some(sum), _) => format!("binary {}\n", self.number(&sum.to_string())),
                (None, None) => text.to_string(),
                _ if text.is_empty() => String::new(),
                _ if is_vault(text) => format!("{VAULT_HEADER}{}\n", self.number(text)),
                _ if path::extension(file) == ".py" => format!("# {}\n", self.number(text)),
                (None, Some(stand_ins)) => stand_ins.mask(text),
            };
            files.insert(&stand_ins.map_or_else(|| file.to_owned(), |it| it.mask(file)), text);
        }
        files
    }

    fn number(&mut self, content: &str) -> usize {
        self.opaque.insert_full(content.to_owned()).0 + 1
    }
}

fn overwrite(files: &mut MemoryFiles, content: &MemoryFiles) {
    content.iter().for_each(|(file, text)| files.insert(file, text.clone()));
}

/// The values of `--set`, redacted as those of `-e` are.
fn masked_vars(set: &[String], stand_ins: &StandIns) -> Vec<String> {
    let (mut scenario, no_files) = (Scenario::default(), MemoryFiles::default());
    scenario.extra_vars = set.to_vec();
    let tree = tree_of(&no_files, &no_files, &Setup { entry: String::new(), scenario });
    tree.render_with(Some(stand_ins)).setup.scenario.extra_vars
}
