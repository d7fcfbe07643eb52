//! Draws a report from the real plan, and masks it.

use flushline_report::{Options, ReportModel};
use flushline_trace::plan::{Changes, Plan};
use flushline_trace::{Error, Note};
use flushline_view::plan::{PlanSummary, plan_flags};
use flushline_view::{Setup, Timeline};

use super::Deploy;
use crate::Redactor;
use crate::mask::{Masker, Secrets};
use crate::report::{self, Format};
use crate::stand_ins::StandIns;

impl Deploy<'_> {
    /// `plan` is the plan of this deploy, and `redactor` has been [taught](Self::teach) it. `link`
    /// opens the same in the playground, and `all` leaves nothing out.
    pub fn report(
        &self,
        plan: &Plan,
        redactor: Option<&Redactor>,
        link: Option<&str>,
        all: bool,
        format: Format,
    ) -> Result<String, Error> {
        let (request, options) = (self.request, Options { link: report::checked(link)?, all });
        let Some(redactor) = redactor else {
            let setup = Setup { entry: request.entry.clone(), scenario: request.scenario.clone() };
            let flags = plan_flags(request.deployed_with.as_deref(), &request.set);
            let model = ReportModel::of_plan(setup, flags, Timeline::of_plan(plan.clone()));
            return Ok(report::draw(&model, &|it| self.new.read(it).ok(), None, &options, format));
        };
        let stand_ins = &redactor.stand_ins;
        let mut secrets = Secrets::default();
        secrets.add_plan(plan, self.old, self.new);
        let masker = secrets.into_masker();
        let masked = masked(plan, stand_ins, &masker)?;
        // A secret that is a well-known word, such as `admin`, has no stand-in.
        let summary = PlanSummary::new(&masked).masked(&|text| masker.mask(text).into_owned());
        let setup = Setup {
            entry: stand_ins.mask(&request.entry),
            scenario: stand_ins.mask_scenario(&request.scenario),
        };
        let set: Vec<_> = request.set.iter().map(|it| stand_ins.mask(it)).collect();
        let old_entry = request.deployed_with.as_deref().map(|it| stand_ins.mask(it));
        let flags = plan_flags(old_entry.as_deref(), &set);
        let model = ReportModel::of_plan(setup, flags, Timeline::of_plan_in_words(masked, summary));
        Ok(report::draw(&model, &|path| redactor.source(path), None, &options, format))
    }
}

fn masked(real: &Plan, stand_ins: &StandIns, masker: &Masker) -> Result<Plan, Error> {
    let trace = stand_ins.mask_trace(real.trace.clone())?;
    let mut changes = stand_ins.mask_data(&real.changes, "")?;
    // A note quotes values without quotes, so they cannot be told from the words around them.
    let mut original = real.changes.clone();
    for (note, real) in notes(&mut changes).zip(notes(&mut original)) {
        note.text = stand_ins.mask_note(&masker.mask(&real.text));
    }
    // The trace has masked the user's own message of a `fail` or an `assert` more strictly.
    for failure in &mut changes.failures {
        let reason = trace.events.get(failure.event.0).and_then(|it| it.reason.clone());
        failure.reason = reason.unwrap_or_else(|| failure.reason.clone());
    }
    Ok(Plan::new(trace, changes))
}

fn notes(changes: &mut Changes) -> impl Iterator<Item = &mut Note> {
    let services = changes.services.iter_mut().flat_map(|it| &mut it.because);
    let files = changes.files.iter_mut().flat_map(|it| &mut it.because);
    services.chain(files).chain(changes.tasks.iter_mut().flat_map(|it| &mut it.because))
}
