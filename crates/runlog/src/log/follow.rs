//! Finds each simulated step in a log, and gives its logged result to the engine.

use std::collections::{BTreeMap, BTreeSet};

use flushline_ansible::GENERATED_PLAYBOOK;
use flushline_source::path;
use flushline_trace::LogRemarkKind::{Disagrees, Unmatched};
use flushline_trace::oracle::{ResultRecorder, StepContext, StepOracle};
use flushline_trace::{Location, LogRemark, Sight, Status};

use super::names::{Headers, is_same_file};
use super::plays::{PlayPosition, Plays};
use super::reconciler::{Attempt, StepReconciler};
use super::record::{Failures, Hidden, Host, Record};
use super::remarks::{Remarks, about_line, verb};
use super::sights;
use super::track::{EarlierPass, Search, Track, Turn, is_implicit};

pub(super) struct Follower<'a> {
    record: &'a Record,
    earlier_pass: &'a EarlierPass,
    hidden: Hidden,
    headers: Headers<'a>,
    plays: Plays<'a>,
    tracks: Vec<Track>,
    taken: BTreeSet<usize>,
    /// The files that each host has included in the current play.
    included: Vec<Vec<&'a str>>,
    /// The hosts that ran a step of this play before the log begins.
    has_unseen_past: BTreeSet<Host>,
    /// The failures that the recap counts, and that no step has been given yet.
    unshown_failures: BTreeMap<Host, Failures>,
    pub(super) found: Found,
}

/// The result of one pass over the log.
#[derive(Default)]
pub(super) struct Found {
    pub(super) transcript: ResultRecorder,
    pub(super) play_hosts: Vec<Vec<String>>,
    pub(super) remarks: Remarks,
    pub(super) matched: usize,
    pub(super) earlier_pass: EarlierPass,
    /// The steps that found no result, each with the section that an earlier namesake took.
    pub(super) rivals: BTreeSet<(usize, Turn)>,
    /// The simulation's hosts that the log has, and those that it lacks.
    pub(super) hosts: BTreeSet<Host>,
    pub(super) other_hosts: BTreeSet<String>,
    /// The first step that lies before the log, and the first that lies past its end.
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
}

impl<'a> Follower<'a> {
    pub(super) fn new(record: &'a Record, earlier_pass: &'a EarlierPass) -> Self {
        Self {
            record,
            earlier_pass,
            hidden: record.hidden(),
            headers: Headers::new(record),
            plays: Plays::new(record),
            tracks: Track::all(record),
            taken: BTreeSet::new(),
            included: Vec::new(),
            has_unseen_past: BTreeSet::new(),
            unshown_failures: record.unshown_failures(),
            found: Found { earlier_pass: earlier_pass.clone(), ..Found::default() },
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
                    true => (Disagrees, "In the simulation no flush runs it here."),
                    false => (Unmatched, "The simulation has no such step here."),
                };
                let text = format!("{in_log} {ours}");
                found.remarks.about_section(kind, section, &record.hosts[host], text);
            }
            if track.unmatched().any(|index| !is_implicit(&record.sections[index])) {
                strays.extend(track.strays());
            }
        }
        for (host, mut failures) in self.unshown_failures {
            if let Some(recap) = &record.recap
                && failures.take().is_some()
            {
                let text = "The recap counts a failure that no step of the simulation fits.";
                let remark = about_line(Disagrees, "The run", recap.line, text.to_owned());
                found.remarks.push(LogRemark { hosts: vec![record.hosts[host].clone()], ..remark });
            }
        }
        found.earlier_pass.strays = Some(strays);
        self.found
    }

    /// Whether the step is in a file that a dynamic include could load, but the log shows another.
    fn is_in_another_file(&self, context: &StepContext<'_>, host: Host) -> bool {
        let logged = &self.included[host];
        let is_other = |file| !logged.iter().any(|logged| is_same_file(logged, file));
        context.forecast.reached_if.is_some()
            && !logged.is_empty()
            && context.included.is_some_and(is_other)
    }

    fn reconciler<'b>(&'b mut self, context: &'b StepContext<'b>, line: u32) -> StepReconciler<'b> {
        let host = self.record.hosts.get_index_of(context.host);
        StepReconciler {
            context,
            line,
            is_cut: false,
            hidden: self.hidden,
            has_unseen_past: host.is_some_and(|it| self.has_unseen_past.contains(&it)),
            is_play_missing: self.plays.current == PlayPosition::Missing,
            remarks: &mut self.found.remarks,
            transcript: &mut self.found.transcript,
        }
    }
}

impl StepOracle for Follower<'_> {
    fn begin(&mut self) {
        self.plays = Plays::new(self.record);
        self.tracks = Track::all(self.record);
        self.unshown_failures = self.record.unshown_failures();
        self.found = Found { earlier_pass: self.earlier_pass.clone(), ..Found::default() };
    }

    fn play(&mut self, name: &str, at: &Location, has_batches: bool) -> Option<Vec<String>> {
        let (record, was_before) = (self.record, self.plays.current == PlayPosition::Before);
        let reached = self.tracks.iter().map(Track::reached).max().unwrap_or(0);
        // The real playbook is unknown, and so are its names for the play and for the role.
        let is_generated = path::file_name(&at.file) == GENERATED_PLAYBOOK;
        self.headers.accepts_any_role = is_generated;
        self.plays.advance(if is_generated { "{{ any }}" } else { name }, has_batches, reached);
        self.included = vec![Vec::new(); record.hosts.len()];
        self.has_unseen_past.clear();
        self.taken.clear();
        let hosts = match &self.plays.current {
            PlayPosition::Within(batches) => self.plays.hosts(batches.clone()),
            PlayPosition::Before if was_before && record.is_cut_at_start() => {
                self.plays.hosts(0..1)
            }
            PlayPosition::Before | PlayPosition::After => (0..record.hosts.len()).collect(),
            PlayPosition::Missing => {
                let text = "The play is not in the log.".to_owned();
                let remark = about_line(Disagrees, name, self.plays.next_line(), text);
                self.found.remarks.push(LogRemark { at: Some(at.clone()), ..remark });
                Vec::new()
            }
        };
        let hosts: Vec<String> = hosts.iter().map(|host| record.hosts[*host].clone()).collect();
        self.found.play_hosts.push(hosts.clone());
        Some(hosts)
    }

    fn step(&mut self, context: &StepContext<'_>, attempt: &mut Attempt<'_>) {
        let record = self.record;
        let Some(host) = record.hosts.get_index_of(context.host) else {
            self.found.other_hosts.insert(context.host.to_owned());
            return;
        };
        self.found.hosts.insert(host);
        let (fitting, is_due) =
            (self.headers.fitting(context), sights::is_due(context, self.hidden));
        let play = self.plays.sections(self.plays.batches());
        let search = Search {
            context,
            fitting,
            play: play.clone(),
            is_due,
            earlier_pass: self.earlier_pass,
            taken: &self.taken,
        };
        let is_elsewhere = self.is_in_another_file(context, host);
        let track = &mut self.tracks[host];
        let section = (!is_elsewhere).then(|| track.find(&search, record)).flatten();
        let (index, section) = (section, section.map(|index| &record.sections[index]));
        if let Some((section, result)) = section.and_then(|it| Some((it, it.result(host)?))) {
            self.found.matched += 1;
            self.included[host].extend(result.included.iter().map(String::as_str));
            // The line of a failed item is missing, and the other items do not show the failure.
            let is_last = index.is_some_and(|it| it + 1 == record.sections.len());
            let lacks_item = !result.is_closed
                && result.included.is_empty()
                && (is_last || section.has_longer_loop_than(result));
            let failures = self.unshown_failures.get_mut(&host).filter(|_| lacks_item);
            let sight = match failures.and_then(Failures::take) {
                Some(status) => sights::of_unshown_failure(section, status),
                None => sights::of_result(context, section, result, self.hidden),
            };
            let is_cut = index.is_some_and(|index| record.may_cut(index, result));
            return StepReconciler { is_cut, ..self.reconciler(context, result.line) }
                .reconcile(sight, attempt);
        }
        if let Some(failures) = self.unshown_failures.get_mut(&host)
            && !is_elsewhere
            && let Some(index) = track.header_of_unshown_failure(index, &search)
            && let Some(status) = failures.take()
        {
            track.pass(index);
            let section = &record.sections[index];
            let sight = sights::of_unshown_failure(section, status);
            return self.reconciler(context, section.line).reconcile(sight, attempt);
        }
        let upcoming = track.upcoming();
        let is_before = match self.plays.current {
            PlayPosition::Before => {
                !track.has_begun()
                    || upcoming.is_none_or(|it| it >= play.end) && !self.plays.is_at_end()
            }
            _ => !track.has_begun() && self.plays.batches().start == 0 && record.is_cut_at_start(),
        };
        let is_last = index.is_none_or(|index| index + 1 == record.sections.len());
        if is_before {
            self.has_unseen_past.insert(host);
            self.found.before.get_or_insert_with(|| context.task.to_owned());
        } else if record.recap.is_none() && upcoming.is_none() && is_last && self.plays.is_at_end()
        {
            self.found.after.get_or_insert_with(|| context.task.to_owned());
        } else {
            match track.suspect(&search.fitting) {
                Some(claim) if is_due => drop(self.found.earlier_pass.vetoes.insert(claim)),
                Some((_, section, ..)) if context.forecast.status != Some(Status::Skipped) => {
                    self.found.rivals.insert((section, (context.task.to_owned(), context.turn)));
                }
                _ => {}
            }
            let next = upcoming.filter(|it| play.contains(it)).map(|it| &record.sections[it]);
            let line = section.or(next).map_or(self.plays.next_line(), |it| it.line);
            let sight = match is_elsewhere {
                true => Some(Sight::certain(None)),
                false => sights::of_silence(context, section, self.hidden),
            };
            if let Some(sight) = sight {
                self.reconciler(context, line).reconcile(sight, attempt);
            }
        }
        self.taken.extend(index);
    }
}
