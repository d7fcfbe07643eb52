//! Answers the engine's questions from a log, and notes where the two part ways.

use std::collections::BTreeSet;

use flushline_trace::LogRemarkKind::{Disagrees, Open, Settles, Unmatched};
use flushline_trace::testimony::{Cue, Forecast, Testimony, Transcript};
use flushline_trace::{EventKind, Location, LogRemark, Sight, Status};

use super::names::{Headers, is_same_file};
use super::plays::{Plays, Whereabouts};
use super::record::{Hidden, Host, Outcome, Record, Section};
use super::remarks::{Remarks, about_line, predicted, verb};
use super::track::{Hindsight, Search, Track, is_implicit};

type Attempt<'a> = dyn FnMut(&Sight) -> Forecast + 'a;

pub(super) struct Follower<'a> {
    record: &'a Record,
    hindsight: &'a Hindsight,
    hidden: Hidden,
    headers: Headers<'a>,
    plays: Plays<'a>,
    tracks: Vec<Track>,
    taken: BTreeSet<usize>,
    /// The files that each host has included in the play at hand.
    included: Vec<Vec<&'a str>>,
    /// The hosts with a step in this play that the log is too short to have, and that notifies.
    has_unseen_past: BTreeSet<Host>,
    pub(super) found: Found,
}

/// What one pass over the log has come to.
#[derive(Default)]
pub(super) struct Found {
    pub(super) transcript: Transcript,
    pub(super) casts: Vec<Vec<String>>,
    pub(super) remarks: Remarks,
    pub(super) matched: usize,
    pub(super) hindsight: Hindsight,
    /// The simulation's hosts that the log has, and those that it lacks.
    pub(super) hosts: BTreeSet<Host>,
    pub(super) other_hosts: BTreeSet<String>,
    /// The first step that lies before the log, and the first that lies past its end.
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
}

impl<'a> Follower<'a> {
    pub(super) fn new(record: &'a Record, hindsight: &'a Hindsight) -> Self {
        Self {
            record,
            hindsight,
            hidden: record.hidden(),
            headers: Headers::new(record),
            plays: Plays::new(record),
            tracks: Track::all(record),
            taken: BTreeSet::new(),
            included: Vec::new(),
            has_unseen_past: BTreeSet::new(),
            found: Found { hindsight: hindsight.clone(), ..Found::default() },
        }
    }

    /// Notes the results that no step has claimed.
    pub(super) fn finish(mut self) -> Found {
        let (record, found) = (self.record, &mut self.found);
        let mut strays = BTreeSet::new();
        for (host, track) in self.tracks.iter().enumerate() {
            for section in track.unmatched().map(|index| &record.sections[index]) {
                let status = section.result(host).map(|result| section.status(result));
                if is_implicit(section) && matches!(status, Some(Status::Ok | Status::Skipped)) {
                    found.matched += 1;
                    continue;
                }
                let in_log = format!("In the log it {}.", verb(status));
                let (kind, ours) = match section.is_handler {
                    _ if !found.hosts.contains(&host) => {
                        (Unmatched, "The simulation has no such host.")
                    }
                    true => (Disagrees, "In the simulation no flush comes to it here."),
                    false => (Unmatched, "The simulation has no such step here."),
                };
                found.remarks.about_section(
                    kind,
                    section,
                    &record.hosts[host],
                    format!("{in_log} {ours}"),
                );
            }
            if track.unmatched().any(|index| !is_implicit(&record.sections[index])) {
                strays.extend(track.strays());
            }
        }
        found.hindsight.strays = Some(strays);
        self.found
    }

    /// Whether the simulation expects a line for this step.
    fn is_due(&self, cue: &Cue<'_>) -> bool {
        let forecast = cue.forecast;
        let is_shown = match (forecast.status, cue.kind) {
            (_, EventKind::Facts) => false,
            (Some(Status::Skipped), _) => !self.hidden.skipped,
            (_, EventKind::Meta) => false,
            _ => {
                (!self.hidden.ok || cue.kind == EventKind::Include)
                    && (!self.hidden.skipped || forecast.runs_if.is_none())
            }
        };
        is_shown && forecast.reached_if.is_none()
    }

    /// Whether the step is in one of several files that an include may name, and not in the log's.
    fn is_in_another_file(&self, cue: &Cue<'_>, host: Host) -> bool {
        let logged = &self.included[host];
        let is_other = |file| !logged.iter().any(|logged| is_same_file(logged, file));
        cue.forecast.reached_if.is_some()
            && !logged.is_empty()
            && cue.included.is_some_and(is_other)
    }

    fn follow_result(
        &mut self,
        cue: &Cue<'_>,
        section: &Section,
        result: &'a Outcome,
        attempt: &mut Attempt<'_>,
    ) {
        self.found.matched += 1;
        self.included[result.host].extend(result.included.iter().map(String::as_str));
        let mut sight = Sight::certain(Some(section.status(result)));
        let is_mixed = result.items.iter().any(|item| *item != result.status);
        let is_whole = !self.hidden.ok && !self.hidden.skipped;
        if is_mixed && is_whole && cue.kind == EventKind::Task {
            sight.items.clone_from(&result.items);
        }
        self.follow(cue, sight, result.line, attempt);
    }

    /// The log has no line for the step on this host, though it may have its header.
    fn follow_silence(
        &mut self,
        cue: &Cue<'_>,
        header: Option<&Section>,
        line: u32,
        attempt: &mut Attempt<'_>,
    ) {
        let (forecast, Hidden { ok, skipped }) = (cue.forecast, self.hidden);
        let is_skipped = forecast.status == Some(Status::Skipped);
        let has_failed = matches!(forecast.status, Some(Status::Failed | Status::Ignored));
        let is_control = matches!(cue.kind, EventKind::Meta | EventKind::Include);
        let sight = match header {
            _ if cue.kind == EventKind::Facts => return,
            _ if is_skipped && skipped => return,
            // Old releases print nothing for a loop with no items, nor any for a skipped `meta`.
            Some(_) if is_skipped => return,
            Some(_) if is_control && forecast.reached_if.is_some() => return,
            Some(_) if is_control && skipped => return,
            Some(_) if cue.module == "include_tasks" && forecast.runs_if.is_some() => {
                Sight::tentative(Status::Skipped)
            }
            Some(_) if is_control => Sight::certain(Some(Status::Ok)),
            None if cue.kind == EventKind::Meta => return,
            None if cue.kind == EventKind::Include && (ok || skipped) => return,
            _ if ok && !is_skipped && !has_failed => {
                let is_open = skipped || forecast.reached_if.is_some();
                Sight { is_tentative: is_open, ..Sight::certain(Some(Status::Ok)) }
            }
            _ if skipped && forecast.runs_if.is_some() => Sight::tentative(Status::Skipped),
            Some(_) if forecast.reached_if.is_none() && forecast.runs_if.is_some() => {
                Sight::tentative(Status::Skipped)
            }
            _ => Sight::certain(None),
        };
        self.follow(cue, sight, line, attempt);
    }

    fn follow(&mut self, cue: &Cue<'_>, sight: Sight, line: u32, attempt: &mut Attempt<'_>) {
        match cue.is_handler {
            true => self.follow_handler(cue, sight, line, attempt),
            false => self.follow_task(cue, sight, line, attempt),
        }
    }

    fn follow_task(&mut self, cue: &Cue<'_>, sight: Sight, line: u32, attempt: &mut Attempt<'_>) {
        let (forecast, status) = (cue.forecast, sight.status);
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
            self.found.remarks.about_step(Settles, cue, line, text);
        }
        self.impose(cue, sight, line, attempt);
    }

    /// Whether a handler runs is for the simulation to say. The log only tells how it ends.
    fn follow_handler(
        &mut self,
        cue: &Cue<'_>,
        sight: Sight,
        line: u32,
        attempt: &mut Attempt<'_>,
    ) {
        let forecast = cue.forecast;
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
        let host = self.record.hosts.get_index_of(cue.host);
        let remarks = &mut self.found.remarks;
        if is_at_odds && !has_run && host.is_some_and(|it| self.has_unseen_past.contains(&it)) {
            let text = format!("{in_log} What notifies it may lie before the log begins.");
            remarks.about_step(Open, cue, line, text);
        } else if is_at_odds {
            remarks.about_step(Disagrees, cue, line, format!("{in_log} {}", predicted(forecast)));
        } else if let Some(condition) = condition.filter(|_| !is_skipped) {
            let text = format!("{in_log} It runs if `{condition}`, which no task has settled.");
            remarks.about_step(Open, cue, line, text);
        }
        if has_run && !is_skipped {
            self.impose(cue, Sight { is_tentative: true, ..sight }, line, attempt);
        }
    }

    /// Makes the step go as in the log, with no more force than that takes.
    fn impose(&mut self, cue: &Cue<'_>, mut sight: Sight, line: u32, attempt: &mut Attempt<'_>) {
        if cue.forecast.is_as_in(&sight) {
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
        if !agrees(&result, &sight) {
            sight.overrules = true;
            attempt(&sight);
            // The simulation has no `-v`, which such a message waits for.
            let is_verbose = result.reason.as_ref().is_some_and(|it| it.contains("its verbosity"));
            if !is_verbose && self.plays.current != Whereabouts::Missing {
                self.found.remarks.about_step(Disagrees, cue, line, disagreement(&sight, &result));
            }
        }
        self.found.transcript.add(cue, sight);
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

impl Testimony for Follower<'_> {
    fn begin(&mut self) {
        self.plays = Plays::new(self.record);
        self.tracks = Track::all(self.record);
        self.found = Found { hindsight: self.hindsight.clone(), ..Found::default() };
    }

    fn play(&mut self, name: &str, at: &Location, has_batches: bool) -> Option<Vec<String>> {
        let (record, was_before) = (self.record, self.plays.current == Whereabouts::Before);
        self.plays.advance(name, has_batches);
        self.included = vec![Vec::new(); record.hosts.len()];
        self.has_unseen_past.clear();
        self.taken.clear();
        let hosts = match &self.plays.current {
            Whereabouts::Within(batches) => self.plays.hosts(batches.clone()),
            Whereabouts::Before if was_before && record.is_cut_at_start() => self.plays.hosts(0..1),
            Whereabouts::Before | Whereabouts::After => (0..record.hosts.len()).collect(),
            Whereabouts::Missing => {
                let text = "The play is not in the log.".to_owned();
                let remark = about_line(Disagrees, name, self.plays.next_line(), text);
                self.found.remarks.push(LogRemark { at: Some(at.clone()), ..remark });
                Vec::new()
            }
        };
        let hosts: Vec<String> = hosts.iter().map(|host| record.hosts[*host].clone()).collect();
        self.found.casts.push(hosts.clone());
        Some(hosts)
    }

    fn step(&mut self, cue: &Cue<'_>, attempt: &mut Attempt<'_>) {
        let record = self.record;
        let Some(host) = record.hosts.get_index_of(cue.host) else {
            self.found.other_hosts.insert(cue.host.to_owned());
            return;
        };
        self.found.hosts.insert(host);
        let (fitting, is_due) = (self.headers.fitting(cue), self.is_due(cue));
        let play = self.plays.sections(self.plays.batches());
        let search = Search {
            cue,
            fitting,
            play: play.clone(),
            is_due,
            hindsight: self.hindsight,
            taken: &self.taken,
        };
        let is_elsewhere = self.is_in_another_file(cue, host);
        let track = &mut self.tracks[host];
        let section = (!is_elsewhere).then(|| track.find(&search, record)).flatten();
        let (index, section) = (section, section.map(|index| &record.sections[index]));
        if let Some((section, result)) = section.and_then(|it| Some((it, it.result(host)?))) {
            return self.follow_result(cue, section, result, attempt);
        }
        let upcoming = track.upcoming();
        let is_before = match self.plays.current {
            Whereabouts::Before => {
                !track.has_begun()
                    || upcoming.is_none_or(|it| it >= play.end) && !self.plays.is_at_end()
            }
            _ => !track.has_begun() && self.plays.batches().start == 0 && record.is_cut_at_start(),
        };
        let is_last = index.is_none_or(|index| index + 1 == record.sections.len());
        if is_before {
            self.has_unseen_past.insert(host);
            self.found.before.get_or_insert_with(|| cue.task.to_owned());
        } else if record.recap.is_none() && upcoming.is_none() && is_last && self.plays.is_at_end()
        {
            self.found.after.get_or_insert_with(|| cue.task.to_owned());
        } else {
            self.found.hindsight.vetoes.extend(track.suspect(&search.fitting).filter(|_| is_due));
            let next = upcoming.filter(|it| play.contains(it)).map(|it| &record.sections[it]);
            let line = section.or(next).map_or(self.plays.next_line(), |it| it.line);
            match is_elsewhere {
                true => self.follow(cue, Sight::certain(None), line, attempt),
                false => self.follow_silence(cue, section, line, attempt),
            }
        }
        self.taken.extend(index);
    }
}
