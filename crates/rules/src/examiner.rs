//! Explores one entry, asks the rules, and proves one suspicion for each cause.

mod per_host;

use std::cell::OnceCell;

use flushline_source::{Location, Note};
use flushline_trace::{
    Engine, Error, Finding, Gap, GapKind, Inspection, Scenario, Severity, Stance, Steering,
};
use indexmap::{IndexMap, IndexSet};

use crate::suspicion::{Cause, Suspicion};
use crate::witness::{
    Replayer, Witness, guess, isolate, notifiers_among_many_aborts, steer, stubborn_aborts,
};
use crate::{Examination, Project, Proven, RULES, Rank, Rule};

/// One task can be suspected on many hosts and in many batches. The likeliest of those are replayed.
const MAX_ATTEMPTS_PER_TASK: usize = 3;
const MAX_ASIDES: usize = 4;
/// Causes and detours times the events of a run, as each may take runs of its own.
const MAX_EFFORT: usize = 5_000_000;

/// What the caller wants to hear of.
pub trait Policy {
    /// The level at which a rule's finding is reported, if it is reported at all.
    fn level(&self, rule: &str, level: Severity) -> Option<Severity>;

    fn excludes(&self, at: &Location) -> bool;

    fn ignores(&self, rule: &str, at: &Location) -> bool;

    /// Whether each task gets its own finding, even where several share a cause.
    fn reports_each_task(&self) -> bool;

    /// Whether the cause has been proven already, with a finding that ranks as high.
    fn knows(&self, cause: &Cause, is_ignored: bool, rank: Rank) -> bool;
}

pub struct Examiner<'a> {
    pub engine: &'a dyn Engine,
    pub project: &'a Project<'a>,
    pub policy: &'a dyn Policy,
    pub entry: &'a str,
}

pub(crate) struct Candidate {
    suspicion: Suspicion,
    steering: Steering,
    /// How many plays it takes to show it, if not all.
    plays: Option<usize>,
    /// What its replays are likely to add to the steering.
    guess: Option<Steering>,
    /// What keeps the other tasks from aborting its replays, in a run with many such aborts.
    isolation: Option<Steering>,
}

#[derive(Clone)]
pub(crate) struct Start {
    /// The scenario that witnesses start from. It names a release that is not the newest, so that
    /// no override can move a replay to another.
    pub(crate) base: Scenario,
    release: String,
    /// Whether the plain run is.
    pub(crate) is_heavy: bool,
}

/// What an exploration leaves to be done. Each lead is a piece of that work, and so is each detour.
pub(crate) struct Agenda {
    pub(crate) start: Start,
    leads: Vec<Lead>,
    detours: Vec<Scenario>,
}

/// The suspicions with one cause, which a comment silences or does not.
pub(crate) struct Lead {
    rule: &'static Rule,
    pub(crate) key: (Cause, bool),
    group: Vec<Candidate>,
}

impl Start {
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.base, &self.release) == (&other.base, &other.release)
    }

    fn by_way_of(&self, detour: &Scenario) -> Self {
        let mut base = detour.clone();
        base.ansible_version.clone_from(&self.base.ansible_version);
        Self { base, release: self.release.clone(), ..*self }
    }
}

impl Agenda {
    pub(crate) fn pieces(&self) -> usize {
        self.leads.len() + self.detours.len()
    }

    /// Gives nothing for a detour.
    pub(crate) fn cause(&self, piece: usize) -> Option<&(Cause, bool)> {
        self.leads.get(piece).map(|lead| &lead.key)
    }
}

impl Lead {
    /// The gap that is left when its suspicions are neither proven nor ruled out.
    fn given_up(&self, why: &str) -> Option<Gap> {
        let at = &self.group.first().filter(|_| !self.key.1)?.suspicion.finding.at;
        let text = format!("a possible {} finding was not replayed, because {why}", self.rule.name);
        Some(Gap::new(GapKind::Limit, at.note(text)).hiding_tasks())
    }

    /// Has the replayer make and keep the runs that its proof is likely to take.
    pub(crate) fn rehearse(&self, replayer: &Replayer<'_>, base: &Scenario) {
        for first in self.group.iter().take(1) {
            replayer.witness(self.rule, &first.suspicion, base, None, first.plays);
        }
    }
}

impl Examiner<'_> {
    /// Tells `hear` of each finding as soon as it is proven.
    pub fn examine(
        &self,
        scenario: &Scenario,
        hear: &mut dyn FnMut(&Proven),
    ) -> Result<Examination, Error> {
        let replayer = Replayer::new(self.engine, self.project);
        let mut examination = Examination::default();
        let Some(start) = self.settle(&replayer, scenario, None, &mut examination)? else {
            return Ok(examination);
        };
        replayer.start_from(&start.base);
        let (agenda, stock) = self.agenda(&replayer, start, true)?;
        examination.absorb(stock);
        for piece in 0..agenda.pieces() {
            self.work_on(&replayer, &agenda, piece, &mut examination, hear)?;
        }
        Ok(examination)
    }

    pub(crate) fn work_on(
        &self,
        replayer: &Replayer<'_>,
        agenda: &Agenda,
        piece: usize,
        examination: &mut Examination,
        hear: &mut dyn FnMut(&Proven),
    ) -> Result<(), Error> {
        let Some(detour) = piece.checked_sub(agenda.leads.len()) else {
            let proven = self.follow(replayer, &agenda.leads[piece], &agenda.start, examination);
            proven.into_iter().for_each(|proven| examination.add(proven, piece, hear));
            return Ok(());
        };
        let start = agenda.start.by_way_of(&agenda.detours[detour]);
        let (further, stock) = self.agenda(replayer, start, false)?;
        examination.absorb(stock);
        for lead in &further.leads {
            let is_same = |it: &Proven| it.piece < piece && it.key() == lead.key;
            if agenda.leads.iter().all(|it| it.key != lead.key)
                && !examination.proven.iter().any(is_same)
                && let Some(mut proven) = self.follow(replayer, lead, &further.start, examination)
            {
                proven.finding.by_default = false;
                examination.add(proven, piece, hear);
            }
        }
        Ok(())
    }

    fn follow(
        &self,
        replayer: &Replayer<'_>,
        lead: &Lead,
        start: &Start,
        examination: &mut Examination,
    ) -> Option<Proven> {
        replayer.has_run_out_of_rounds.set(false);
        let proven = self.prove(replayer, lead.rule, &lead.group, &start.base, lead.key.1);
        examination.secrets.extend(replayer.secrets.take());
        if proven.is_none() && replayer.has_run_out_of_rounds.get() {
            examination.gaps.extend(lead.given_up("too many other tasks fail on the way to it"));
        }
        proven
    }

    /// What the rules suspect and the scenarios that reach further, with what has been read for that.
    pub(crate) fn agenda(
        &self,
        replayer: &Replayer<'_>,
        start: Start,
        is_main: bool,
    ) -> Result<(Agenda, Examination), Error> {
        let pinned = start.base.on_release(&start.release);
        let exploration = self.explore_for_all_releases(&pinned)?;
        let mut examination = Examination::default();
        examination.take_stock(&exploration, is_main);
        if exploration.is_exhausted {
            return Ok((Agenda { start, leads: Vec::new(), detours: Vec::new() }, examination));
        }
        let mut leads = self.leads(&exploration, &mut |rule| {
            replayer.consult(rule, &exploration, &pinned, Stance::Explore)
        });
        let most = MAX_EFFORT / (exploration.steps.len() + 1);
        if leads.len() > most {
            leads.sort_by_key(|lead| lead.group.first().map(Candidate::rank));
            let why = format!("a run this long allows only {most} replays");
            examination.gaps.extend(leads.drain(most..).filter_map(|lead| lead.given_up(&why)));
        }
        let mut detours = exploration.detours;
        if is_main && detours.len() > most {
            let text = format!(
                "only {most} of {} rescues were checked, as the run is long",
                detours.len()
            );
            let note = Location::new(self.entry, 1).note(text);
            examination.gaps.insert(Gap::new(GapKind::Limit, note).hiding_tasks());
            detours.truncate(most);
        }
        Ok((Agenda { start, leads, detours }, examination))
    }

    /// A rule compares this run with those on the project's other releases, host by host. The engine
    /// remembers which hosts a run has told apart, so after those runs all have the same hosts.
    fn explore_for_all_releases(&self, scenario: &Scenario) -> Result<Inspection, Error> {
        let exploration = self.engine.inspect(scenario, Stance::Explore)?;
        if exploration.trace.crowds.is_empty() || self.project.releases.is_empty() {
            return Ok(exploration);
        }
        drop(exploration);
        for release in self.project.releases.iter() {
            // A release that refuses the project is reported by the rule that compares them.
            _ = self.engine.inspect(&scenario.on_release(release), Stance::Explore);
        }
        self.engine.inspect(scenario, Stance::Explore)
    }

    /// `suspect` asks a rule about the run.
    pub(crate) fn leads(
        &self,
        run: &Inspection,
        suspect: &mut dyn FnMut(&Rule) -> Vec<Suspicion>,
    ) -> Vec<Lead> {
        let mut leads = Vec::new();
        for rule in RULES.iter().filter(|rule| self.is_wanted(rule)) {
            let groups = self.by_cause(suspect(rule), run).into_iter();
            leads.extend(groups.map(|(key, group)| Lead { rule, key, group }));
        }
        leads
    }

    /// Gives nothing if even the plain run is past the limits. It goes by this many plays, if not all.
    pub(crate) fn settle(
        &self,
        replayer: &Replayer<'_>,
        scenario: &Scenario,
        plays: Option<usize>,
        examination: &mut Examination,
    ) -> Result<Option<Start>, Error> {
        let newest = replayer.furthest(scenario, plays)?;
        if newest.is_exhausted {
            // A stand-in reaches all that the hosts of the project's own inventory do.
            if !newest.trace.stand_in && scenario.inventories.is_empty() && scenario.limit.is_none()
            {
                let mut without = scenario.clone();
                without.no_inventory = true;
                return self.settle(replayer, &without, plays, examination);
            }
            examination.take_stock(&newest, true);
            examination.secrets.extend(replayer.secrets.take());
            return Ok(None);
        }
        examination.files.extend(newest.trace.files.iter().cloned());
        let start = |base: Scenario, release: &String| Start {
            base,
            release: release.clone(),
            is_heavy: newest.is_heavy,
        };
        if let Some(release) = &scenario.ansible_version {
            return Ok(Some(start(scenario.clone(), release)));
        }
        let gets_further = |release: &&String| {
            let older = replayer.furthest(&scenario.on_release(release), plays);
            older.is_ok_and(|older| {
                older.fallback_release.is_none() && older.steps.len() > newest.steps.len()
            })
        };
        let chosen = &newest.trace.engine;
        let limits =
            [self.project.releases.last(), newest.fallback_release.as_ref().filter(gets_further)];
        let release = limits.into_iter().flatten().fold(&chosen.version, Ord::min);
        let is_named = chosen.because.is_some() || *release != chosen.version;
        let base = if is_named { scenario.on_release(release) } else { scenario.clone() };
        Ok(Some(start(base, release)))
    }

    pub(crate) fn is_wanted(&self, rule: &Rule) -> bool {
        rule.levels.iter().any(|level| self.policy.level(rule.name, *level).is_some())
    }

    /// The groups, and each in itself, are in order of rank.
    pub(crate) fn by_cause(
        &self,
        mut suspicions: Vec<Suspicion>,
        exploration: &Inspection,
    ) -> Vec<((Cause, bool), Vec<Candidate>)> {
        per_host::unite_causes(&mut suspicions, exploration);
        let (mut groups, aborts) =
            (IndexMap::<_, Vec<Candidate>>::new(), stubborn_aborts(exploration));
        let notifiers = OnceCell::new();
        for mut suspicion in suspicions {
            if self.policy.reports_each_task() {
                suspicion.cause.task = Some(suspicion.finding.at.clone());
            }
            let Finding { rule, severity, at, .. } = &suspicion.finding;
            let level = self.policy.level(rule, *severity).filter(|_| !self.policy.excludes(at));
            let steering = level.and_then(|_| steer(&suspicion, &aborts, exploration));
            let (Some(level), Some(steering)) = (level, steering) else { continue };
            let key = (suspicion.cause.clone(), self.policy.ignores(rule, at));
            suspicion.finding.severity = level;
            let plays = suspicion.settled_with.and_then(|event| exploration.plays_through(event));
            let notifiers = notifiers.get_or_init(|| notifiers_among_many_aborts(exploration));
            groups.entry(key).or_default().push(Candidate {
                isolation: isolate(&suspicion, notifiers),
                suspicion,
                steering,
                plays,
                guess: None,
            });
        }
        for group in groups.values_mut() {
            group.sort_by_key(Candidate::rank);
            if let Some(first) = group.first_mut().filter(|it| it.steering.departs()) {
                first.guess = Some(guess(&first.suspicion, exploration));
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(_, group)| group.first().map(Candidate::rank));
        groups
    }

    pub(crate) fn prove(
        &self,
        replayer: &Replayer<'_>,
        rule: &Rule,
        group: &[Candidate],
        base: &Scenario,
        is_ignored: bool,
    ) -> Option<Proven> {
        let mut tried = IndexSet::new();
        let distinct =
            group.iter().filter(|it| tried.insert((&it.suspicion.thread, &it.steering.extra_vars)));
        let news = distinct
            .take_while(|it| !self.policy.knows(&it.suspicion.cause, is_ignored, it.rank()));
        let mut attempts = IndexMap::<&Location, usize>::new();
        let mut news = news.filter(|it| {
            let made = attempts.entry(&it.suspicion.finding.at).or_default();
            *made += 1;
            *made <= MAX_ATTEMPTS_PER_TASK
        });
        let (chosen, steering, witness) = news.find_map(|it| {
            // What is worked out from a default can look as if it took an override when it does not.
            let plain = (it.steering.departs() && !it.steering.is_required).then(Steering::default);
            // A replay may come to the same lines only in a later play.
            let alike = group.iter().filter(|other| other.suspicion.thread == it.suspicion.thread);
            let most = alike.map(|it| it.plays).max_by_key(|plays| plays.unwrap_or(usize::MAX));
            let lengths = [Some(it.plays), most.filter(|most| *most != it.plays)];
            plain.into_iter().chain([it.steering.clone()]).find_map(|steering| {
                let isolated = it.isolation.iter().map(|isolation| isolation.applied_to(base));
                let witness = isolated.chain([base.clone()]).find_map(|start| {
                    let scenario = steering.applied_to(&start);
                    let guess = it.guess.as_ref().filter(|_| steering.departs());
                    let mut lengths = lengths.into_iter().flatten();
                    lengths.find_map(|plays| {
                        replayer.witness(rule, &it.suspicion, &scenario, guess, plays)
                    })
                })?;
                Some((it, steering, witness))
            })
        })?;
        Some(Proven {
            cause: chosen.suspicion.cause.clone(),
            finding: self.finding(&chosen.suspicion, base, &steering, witness, group),
            rank: chosen.rank(),
            is_ignored,
            proposal: chosen.suspicion.proposal(group.iter().map(|it| &it.suspicion), self.project),
            piece: 0,
        })
    }

    fn finding(
        &self,
        suspicion: &Suspicion,
        base: &Scenario,
        steering: &Steering,
        witness: Witness,
        group: &[Candidate],
    ) -> Finding {
        let mut finding = suspicion.finding.clone();
        if suspicion.is_worded_by_replay {
            finding = Finding::clone(&witness.seen.finding);
            finding.severity = suspicion.finding.severity;
        }
        // The replay knows the values that the exploration left open.
        for (link, seen) in finding.because.iter_mut().zip(&witness.seen.finding.because) {
            if link.at == seen.at && suspicion.thread.contains(&link.at) {
                link.clone_from(seen);
            }
        }
        let asides = group.iter().filter_map(|it| it.suspicion.aside.as_ref());
        let asides: IndexSet<&Note> =
            asides.filter(|it| Some(*it) != suspicion.aside.as_ref()).collect();
        finding.also.extend(asides.into_iter().take(MAX_ASIDES).cloned());
        let is_plain = base.extra_vars.is_empty()
            && base.assumptions.is_empty()
            && base.tags.is_empty()
            && base.skip_tags.is_empty();
        finding.by_default =
            is_plain && !suspicion.needs.iter().chain([steering]).any(Steering::departs);
        finding.entry = self.entry.to_owned();
        finding.replay = [vec![finding.entry.clone()], witness.scenario.arguments()].concat();
        finding.scenario = witness.scenario;
        finding
    }
}

impl Candidate {
    fn rank(&self) -> Rank {
        let Suspicion { finding, is_grave, .. } = &self.suspicion;
        Rank { severity: finding.severity, is_slight: !is_grave, cost: self.steering.cost }
    }
}
