//! Compares a step's result in the log with the forecast, and records any difference.

use flushline_trace::LogRemarkKind::{Disagrees, Open, Settles};
use flushline_trace::oracle::{Forecast, ResultRecorder, StepContext};
use flushline_trace::{Reason, Sight, Status};

use super::record::Hidden;
use super::remarks::{Remarks, predicted, verb};

pub(super) type Attempt<'a> = dyn FnMut(&Sight) -> Forecast + 'a;

pub(super) struct StepReconciler<'a> {
    pub(super) context: &'a StepContext<'a>,
    /// Where the log has the result, or would have had it.
    pub(super) line: u32,
    /// The log ends in this result, so the missing lines may have changed its status.
    pub(super) is_cut: bool,
    pub(super) hidden: Hidden,
    /// The log begins after some of the host's steps in this play.
    pub(super) has_unseen_past: bool,
    /// The missing play already has a remark, so its steps need none.
    pub(super) is_play_missing: bool,
    pub(super) remarks: &'a mut Remarks,
    pub(super) transcript: &'a mut ResultRecorder,
}

impl StepReconciler<'_> {
    pub(super) fn reconcile(self, sight: Sight, attempt: &mut Attempt<'_>) {
        match self.context.is_handler {
            true => self.handler(sight, attempt),
            false => self.task(sight, attempt),
        }
    }

    fn task(self, sight: Sight, attempt: &mut Attempt<'_>) {
        let Self { context, line, .. } = self;
        let (forecast, status) = (context.forecast, sight.status);
        let settled = match status {
            None if forecast.reached_if.is_some() => forecast.reached_if.as_ref().zip(Some(false)),
            None | Some(Status::Skipped)
                if forecast.runs_if != forecast.reached_if || sight.is_tentative =>
            {
                forecast.runs_if.as_ref().zip(Some(false))
            }
            None | Some(Status::Skipped) => None,
            _ => forecast.runs_if.as_ref().filter(|_| !sight.is_tentative).zip(Some(true)),
        };
        if let Some((condition, holds)) = settled {
            let what = if status.is_some() { verb(status) } else { "is not in the log" };
            let text = format!("It {what}, so `{condition}` is {holds}.");
            self.remarks.about_step(Settles, context, line, text);
        }
        self.impose(sight, attempt);
    }

    /// The simulation decides whether a handler runs. The log only supplies its result.
    fn handler(self, sight: Sight, attempt: &mut Attempt<'_>) {
        let Self { context, line, .. } = self;
        let forecast = context.forecast;
        let has_run = sight.status.is_some_and(|it| it != Status::Skipped);
        let is_skipped = forecast.status == Some(Status::Skipped);
        let is_hidden = sight.is_tentative && has_run;
        let in_log = match sight.status {
            _ if is_hidden => {
                "The log hides the results that are ok, and has none for it.".to_owned()
            }
            Some(_) if !sight.is_tentative => format!("In the log it {}.", verb(sight.status)),
            _ => "It is not in the log.".to_owned(),
        };
        let is_at_odds = match (has_run, sight.status) {
            (true, _) => is_skipped,
            (false, None) if !self.hidden.skipped => forecast.reached_if.is_none(),
            (false, Some(_)) if !sight.is_tentative => {
                !is_skipped && forecast.runs_if == forecast.reached_if
            }
            (false, _) => !is_skipped && forecast.is_certain(),
        };
        let condition = forecast.runs_if.as_ref().or(forecast.reached_if.as_ref());
        let is_at_odds = is_at_odds && (has_run || !self.is_cut);
        if is_at_odds && !has_run && self.has_unseen_past {
            let text = format!("{in_log} It may have been notified before the log begins.");
            self.remarks.about_step(Open, context, line, text);
        } else if is_at_odds {
            let text = format!("{in_log} {}", predicted(forecast));
            self.remarks.about_step(Disagrees, context, line, text);
        } else if let Some(condition) = condition.filter(|_| !is_skipped) {
            let text = format!("{in_log} It runs if `{condition}`, which the log does not decide.");
            self.remarks.about_step(Open, context, line, text);
        }
        if has_run && !is_skipped {
            self.impose(Sight { is_tentative: true, ..sight }, attempt);
        }
    }

    /// Gives the step its logged result, and overrules the simulation only if that is necessary.
    fn impose(self, mut sight: Sight, attempt: &mut Attempt<'_>) {
        let Self { context, line, .. } = self;
        if context.forecast.is_as_in(&sight) {
            return;
        }
        let agrees = |result: &Forecast, sight: &Sight| {
            result.status == sight.status
                || (result.status.is_none() && sight.status == Some(Status::Skipped))
        };
        let mut result = attempt(&sight);
        if !agrees(&result, &sight) && !sight.items.is_empty() {
            sight.items.clear();
            result = attempt(&sight);
        }
        if !agrees(&result, &sight) && !self.is_cut {
            sight.overrules = true;
            attempt(&sight);
            // A `debug` task with `verbosity` needs `-v`, which the simulation does not have.
            let is_verbose = result.reason == Some(Reason::Verbosity);
            if !is_verbose && !self.is_play_missing {
                self.remarks.about_step(Disagrees, context, line, disagreement(&sight, &result));
            }
        }
        self.transcript.add(context, sight);
    }
}

fn disagreement(sight: &Sight, result: &Forecast) -> String {
    let has_run = |status| matches!(status, Some(Status::Ok | Status::Changed));
    match sight.status {
        None => format!("It is not in the log. {}", predicted(result)),
        status if has_run(status) && has_run(result.status) => {
            format!("In the log it {}. In the simulation it {}.", verb(status), verb(result.status))
        }
        status => format!("In the log it {}. {}", verb(status), predicted(result)),
    }
}
