//! Which hosts a play is for, and in which batches.

use crate::inventory::LOCALHOST;
use flushline_trace::Reason;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_source::Note;
use flushline_trace::oracle::StepOracle;
use flushline_trace::{Gap, GapKind};

use crate::classes::Series;
use crate::compile::Play;
use crate::inventory::{HostId, is_group_name};
use crate::syntax::{one_or_many, short_name};
use crate::task::names_in_value;
use crate::vars::{InventoryView, Variables};
use crate::world::World;
use itertools::Itertools;

/// A play's own keywords, rendered.
pub(super) struct PlayHosts {
    pub(super) name: Arc<str>,
    /// The play's pattern, if it is one plain name.
    pub(super) group: Option<Rc<str>>,
    is_for_localhost: bool,
    pub(super) batches: Vec<Vec<(HostId, Guard)>>,
    pub(super) everyone: Rc<[HostId]>,
    /// Whether some host takes part only under an undecided condition.
    pub(super) is_undecided: bool,
    /// Whether the strategy is `free` or `host_pinned`, so that hosts do not wait for each other.
    pub(super) is_free: bool,
    pub(super) max_fail_percentage: Option<f64>,
}

/// The patterns of `--limit`, with each `@file` read.
pub(super) fn limit(world: &World<'_>) -> Result<Vec<String>, String> {
    let Some(limit) = &world.scenario.limit else { return Ok(Vec::new()) };
    let patterns = match limit.strip_prefix('@') {
        Some(file) => {
            let text = world.project.text(&world.project.join("", file));
            let text =
                text.map_err(|it| format!("the limit's file {file}: {}", it.into_note().text))?;
            text.lines().map(str::to_owned).collect()
        }
        None => vec![limit.clone()],
    };
    let hosts =
        world.inventory.select(&patterns, &Variables::new(world).evaluator(Guard::ALWAYS))?;
    match hosts.is_empty() {
        true => Err(format!("the limit '{limit}' matches no host")),
        false => Ok(patterns),
    }
}

impl PlayHosts {
    pub(super) fn of(
        world: &World<'_>,
        play: &Play,
        limit: &[String],
        oracle: Option<&mut (dyn StepOracle + '_)>,
    ) -> Result<Self, Note> {
        let (syntax, inventory) = (&play.stage.play, &world.inventory);
        let variables = Variables { stage: Some(&play.stage), ..Variables::new(world) };
        let evaluator = variables.evaluator(Guard::ALWAYS);
        let option = |name: &str| match syntax.option(name) {
            Some((value, at)) => evaluator
                .resolve(value)
                .map(Some)
                .map_err(|it| at.note(format!("'{name}' cannot be rendered: {it}"))),
            None => Ok(None),
        };
        let texts = |value: Option<Value>| -> Vec<String> {
            value.iter().filter(|it| it.is_known()).flat_map(one_or_many).map(python::str).collect()
        };
        let at = |name| syntax.option(name).map_or(&syntax.at, |option| option.1);

        if let Some(allowed) = world.allowed_hosts() {
            allowed.note_play(&option("hosts")?.unwrap_or(Value::None), &evaluator);
        }
        play.check_values(&evaluator)?;
        let pattern = option("hosts")?.map(|it| pattern_despite_vaults(it, &variables, play));
        let patterns = texts(pattern.clone());
        let select = |patterns: &[String]| {
            inventory.select(patterns, &evaluator).map_err(|why| at("hosts").note(why))
        };
        let mut hosts: Vec<(HostId, Guard)> = select(&patterns)?.into_iter().collect();
        if patterns.is_empty() && !inventory.is_stand_in {
            hosts.clear();
            if pattern.is_some_and(|it| !it.is_known()) && !world.explores() {
                let note = at("hosts").note("the play is left out, because its hosts are unknown");
                world.gaps.add(Gap::new(GapKind::NoHosts, note).hiding_tasks());
            }
        }
        if !limit.is_empty() {
            let allowed = select(limit)?;
            hosts.retain(|(host, _)| allowed.contains_key(host));
        }
        let order = texts(option("order")?).concat();
        if order.ends_with("sorted") {
            hosts.sort_by_key(|(host, _)| inventory.name(*host));
        }
        if order.starts_with("reverse") {
            hosts.reverse();
        }

        let name = texts(option("name").unwrap_or(None)).pop().or_else(|| {
            let written =
                syntax.option("name").or(syntax.option("hosts").filter(|_| patterns.is_empty()))?.0;
            Some(python::str(written).trim_matches(['\'', '"']).to_owned())
        });
        let name = name.unwrap_or_else(|| patterns.join(","));
        let has_batches = syntax.option("serial").is_some();
        let stand_ins = oracle.and_then(|it| it.play(&name, &syntax.at, has_batches));
        if let Some(names) = stand_ins.filter(|_| inventory.is_stand_in) {
            let known = names.iter().filter_map(|name| inventory.find(name));
            hosts = known.map(|host| (host, Guard::ALWAYS)).collect();
        }

        // A replay supplies the variable, so that the play is still checked.
        let written = syntax.option("serial").map(|it| evaluator.resolve(it.0));
        if let Some(name) = written.and_then(|it| it.err()?.variable) {
            world.exploration.solver.blocked_without(&name, false);
        }
        let serial = option("serial")?;
        if serial.as_ref().is_some_and(|it| !it.is_known()) && hosts.len() > 1 && !world.explores()
        {
            let note = at("serial").note("`serial` is unknown, so all hosts run as one batch here");
            world.gaps.add(Gap::new(GapKind::UnknownValue, note));
        }
        let sizes = texts(serial).into_iter().map(|size| {
            batch_size(&size, hosts.len()).ok_or_else(|| {
                at("serial").note(format!("'{size}' is not a number or a percentage"))
            })
        });
        let batches = cut(&hosts, &sizes.collect::<Result<Vec<_>, _>>()?);
        let strategy =
            texts(option("strategy")?).pop().or_else(|| world.project.config.strategy.clone());
        if let Some(strategy) = strategy.as_ref().filter(|_| !hosts.is_empty()) {
            play.check_strategy(world, strategy)?;
        }
        let group = patterns.first().filter(|name| patterns.len() == 1 && is_group_name(name));
        let percentage = texts(option("max_fail_percentage")?).concat();
        Ok(Self {
            name: name.into(),
            group: group.map(|name| name.as_str().into()),
            is_for_localhost: patterns == [LOCALHOST[0]],
            batches,
            everyone: hosts.iter().map(|host| host.0).collect(),
            is_undecided: hosts.iter().any(|host| !host.1.is_always()),
            is_free: strategy
                .is_some_and(|it| short_name(&it).ends_with("free") || it.ends_with("host_pinned")),
            max_fail_percentage: percentage.trim_end_matches('%').parse().ok(),
        })
    }

    pub(super) fn inventory_view(&self, world: &World<'_>) -> InventoryView {
        let mut view = InventoryView::for_play(self.group.clone(), self.everyone.clone(), world);
        (view.is_for_localhost, view.is_free) = (self.is_for_localhost, self.is_free);
        view
    }

    /// The batch numbers of a series, or `None` if the play has only one batch.
    pub(super) fn describe(&self, series: &Series) -> Option<Reason> {
        let (number, count) = (series[0] + 1, self.batches.len());
        (count > 1).then(|| match series.len() - 1 {
            0 => Reason::Batch { number, count },
            more => Reason::Batches { number, count, more },
        })
    }
}

/// If only a vault keeps a play's `hosts` unknown, this takes the defaults and adds a gap that says so.
fn pattern_despite_vaults(pattern: Value, variables: &Variables<'_>, play: &Play) -> Value {
    let world = variables.world;
    let is_hidden =
        !pattern.is_known() && world.gaps.lacks_vault.get() && !world.inventory.is_stand_in;
    let Some((written, at)) = play.stage.play.option("hosts").filter(|_| is_hidden) else {
        return pattern;
    };
    let default = world.without_vaults(|| variables.evaluator(Guard::ALWAYS).resolve(written));
    let Some(default) = default.ok().filter(|it| it.is_known() && !it.is_undefined()) else {
        return pattern;
    };
    let names = names_in_value(written).iter().map(|name| format!("`{name}`")).join(" or ");
    let taken = one_or_many(&default).iter().map(python::str).join(",");
    let why =
        format!("the hosts are taken to be '{taken}', but an encrypted file may override {names}");
    world.gaps.add(Gap::new(GapKind::EncryptedFile, at.note(why)));
    default
}

/// A percentage rounds down, to at least one host. A number that is not positive means all.
fn batch_size(written: &str, hosts: usize) -> Option<usize> {
    if let Some(percentage) = written.trim().strip_suffix('%') {
        return Some(((percentage.parse::<f64>().ok()? / 100.0 * hosts as f64) as usize).max(1));
    }
    let size: f64 = written.trim().parse().ok()?;
    Some(if size < 1.0 { usize::MAX } else { size as usize })
}

/// Splits hosts into batches of these sizes. The last size repeats.
fn cut<T: Clone>(mut hosts: &[T], sizes: &[usize]) -> Vec<Vec<T>> {
    let mut batches = Vec::new();
    while !hosts.is_empty() {
        let size = sizes.get(batches.len()).or(sizes.last()).copied().unwrap_or(usize::MAX);
        let (batch, rest) = hosts.split_at(size.min(hosts.len()));
        batches.push(batch.to_vec());
        hosts = rest;
    }
    batches
}
