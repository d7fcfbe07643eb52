//! Puts a plan's states in order. The order does not depend on any result.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use flushline_jinja::Value;
use flushline_trace::GapKind;
use flushline_trace::states::{Consequence, Requisite};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::compile::{Plan, State};
use crate::world::World;

/// Numbers are scaled so that a place among `names` counts as 1.
const SCALE: i64 = 10_000;
const LAST: i64 = 1_000_000;
const MAX_CYCLES: usize = 20;

/// The order in which the depth-first release looks at the requisites of a state.
const VISITED: [Requisite; 10] = {
    use Requisite::*;
    [
        Require,
        RequireAny,
        Watch,
        WatchAny,
        Prereq,
        Onfail,
        OnfailAny,
        Onchanges,
        OnchangesAny,
        OnfailAll,
    ]
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Run(usize),
    /// The dry run for a `prereq`. In the depth-first release it may have to wait for its own
    /// requisites. It then ignores their failures, but predicts a `watch` reaction.
    Try {
        state: usize,
        has_waited: bool,
    },
    /// It fails, as it closes a cycle.
    Cycle(usize),
}

pub(crate) struct Schedule {
    pub(crate) slots: Vec<Slot>,
    /// Each state's place in the list that listeners are taken from.
    pub(crate) ranks: Vec<usize>,
    /// Each is the links of one cycle.
    pub(crate) cycles: Vec<Vec<usize>>,
}

/// A node is a state, or from `states.len()` on, the dry run of one.
struct Graph<'a> {
    plan: &'a Plan,
    /// For each node, what must come first.
    needs: Vec<Vec<Edge>>,
    is_tried: Vec<bool>,
    skips_onfail_all: bool,
    /// Each state's `order` as written, and its effective value.
    numbers: Vec<(i64, i64)>,
}

#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    requisite: Requisite,
    link: usize,
    /// It makes the target of a `prereq` wait for its holder.
    is_reverse: bool,
}

impl Schedule {
    pub(crate) fn of(plan: &Plan, world: &World<'_>) -> Self {
        let graph = Graph::new(plan, world);
        let mut sorted: Vec<usize> = (0..plan.states.len()).collect();
        sorted.sort_by_cached_key(|it| (graph.numbers[*it].1, label(&plan.states[*it])));
        let by_number = graph.depth_first(&sorted);
        if let Some(link) = by_number.cycles.get(MAX_CYCLES - 1).and_then(|it| it.last()) {
            let why = format!("the search for cycles of requisites stops after {MAX_CYCLES}");
            world.missing_states(GapKind::Limit, &plan.links[*link].mention.at, why);
        }
        if !world.release.graph_order || !by_number.cycles.is_empty() {
            return by_number;
        }
        let Some(nodes) = graph.least_ready_first() else { return by_number };
        let ranks = ranks(nodes.iter().map(|node| graph.state(*node)), plan.states.len());
        Self {
            slots: nodes.into_iter().map(|node| graph.slot(node, false)).collect(),
            ranks,
            cycles: Vec::new(),
        }
    }
}

impl<'a> Graph<'a> {
    fn new(plan: &'a Plan, world: &World<'_>) -> Self {
        let (count, ignored) = (plan.states.len(), ignored_when_dry(plan, world));
        let (mut needs, mut is_tried) = (vec![Vec::new(); 2 * count], vec![false; count]);
        plan.links
            .iter()
            .filter(|it| it.requisite == Requisite::Prereq)
            .for_each(|it| is_tried[it.target] = true);
        for (link, it) in
            plan.links.iter().enumerate().filter(|it| it.1.requisite != Requisite::Listen)
        {
            let is_inert = world.can_react(&plan.states[it.holder].module) == Some(false);
            let requisite = match it.requisite {
                Requisite::Watch if is_inert => Requisite::Require,
                Requisite::WatchAny if is_inert => Requisite::RequireAny,
                other => other,
            };
            let from = if requisite == Requisite::Prereq { count + it.target } else { it.target };
            let edge = Edge { from, requisite, link, is_reverse: false };
            needs[it.holder].push(edge);
            let is_heeded = is_tried[it.holder] && !ignored.contains(&link);
            needs[count + it.holder].extend(is_heeded.then_some(edge));
            if requisite == Requisite::Prereq {
                needs[it.target].push(Edge {
                    from: it.holder,
                    requisite: Requisite::Require,
                    link,
                    is_reverse: true,
                });
            }
        }
        Self {
            plan,
            needs,
            is_tried,
            skips_onfail_all: !world.release.graph_order,
            numbers: numbers(&plan.states),
        }
    }

    fn state(&self, node: usize) -> usize {
        node % self.plan.states.len()
    }

    fn slot(&self, node: usize, has_waited: bool) -> Slot {
        let state = self.state(node);
        if node == state { Slot::Run(state) } else { Slot::Try { state, has_waited } }
    }

    /// A topological order, lowest `order` first. Returns `None` if some states are never ready.
    fn least_ready_first(&self) -> Option<Vec<usize>> {
        let exists = |node: &usize| *node == self.state(*node) || self.is_tried[self.state(*node)];
        let nodes: Vec<usize> = (0..self.needs.len()).filter(exists).collect();
        let mut edges: Vec<(usize, Edge)> =
            nodes.iter().flat_map(|to| self.needs[*to].iter().map(|it| (*to, *it))).collect();
        edges.sort_by_key(|(_, edge)| (self.plan.links[edge.link].holder, edge.link));
        let mut dependents = vec![IndexMap::<usize, Vec<Requisite>>::new(); self.needs.len()];
        edges.iter().for_each(|(to, edge)| {
            dependents[edge.from].entry(*to).or_default().push(edge.requisite)
        });
        let key = |node: usize| {
            let (own, mut rank) = (self.numbers[self.state(node)].1, Requisite::Onfail);
            let mut least = own;
            for (dependent, requisite) in
                dependents[node].iter().flat_map(|it| it.1.iter().map(move |kind| (*it.0, *kind)))
            {
                if requisite >= rank {
                    (rank, least) = (requisite, least.min(self.numbers[self.state(dependent)].0));
                }
            }
            Reverse((least, own, label(&self.plan.states[self.state(node)]), node))
        };
        let mut waiting: Vec<usize> = self.needs.iter().map(Vec::len).collect();
        let mut ready: BinaryHeap<_> =
            nodes.iter().filter(|it| waiting[**it] == 0).map(|it| key(*it)).collect();
        let mut order = Vec::with_capacity(nodes.len());
        while let Some(Reverse((.., node))) = ready.pop() {
            order.push(node);
            for (dependent, edges) in &dependents[node] {
                waiting[*dependent] -= edges.len();
                ready.extend((waiting[*dependent] == 0).then(|| key(*dependent)));
            }
        }
        (order.len() == nodes.len()).then_some(order)
    }

    /// The node's dependencies, in reverse order. A state with an unknown target has none.
    fn to_visit(&self, node: usize, ranks: &[usize]) -> Vec<Edge> {
        let Plan { states, links, unresolved_targets, .. } = self.plan;
        if states[self.state(node)]
            .unresolved_targets
            .iter()
            .any(|it| unresolved_targets[*it].consequence == Consequence::StateFails)
        {
            return Vec::new();
        }
        let mut edges = self.needs[node].clone();
        let kind = |edge: &Edge| VISITED.iter().position(|it| *it == edge.requisite);
        edges.sort_by_key(|it| (it.is_reverse, kind(it), links[it.link].requisite.is_watch()));
        let is_one_target = |one: &Edge, other: &Edge| {
            let [one, other] = [one, other].map(|it| &links[it.link].mention);
            (&one.at, &one.text) == (&other.at, &other.text) && !one.keyword.ends_with("_in")
        };
        edges
            .chunk_by_mut(is_one_target)
            .for_each(|found| found.sort_by_key(|it| ranks[self.state(it.from)]));
        edges.reverse();
        edges
    }

    fn depth_first(&self, sorted: &[usize]) -> Schedule {
        let ranks = ranks(sorted.iter().copied(), sorted.len());
        let (mut slots, mut cycles) = (Vec::new(), Vec::new());
        let (mut is_done, mut is_open) =
            (vec![false; self.needs.len()], vec![false; self.needs.len()]);
        let mut has_waited = is_done.clone();
        for &start in sorted {
            // Each node with what it has yet to visit, and the link that it is following.
            let mut stack: Vec<(usize, Vec<Edge>, usize)> = Vec::new();
            stack.extend((!is_done[start]).then(|| (start, self.to_visit(start, &ranks), 0)));
            while let Some((node, edges, link)) = stack.last_mut() {
                let (node, next) = (*node, edges.pop());
                is_open[node] = true;
                *link = next.map_or(*link, |it| it.link);
                let slot = match next {
                    Some(edge) if is_done[edge.from] => continue,
                    Some(edge) if is_open[edge.from] => {
                        let round = stack.iter().skip_while(|it| it.0 != edge.from);
                        cycles.extend(
                            (cycles.len() < MAX_CYCLES).then(|| round.map(|it| it.2).collect()),
                        );
                        Slot::Cycle(self.state(node))
                    }
                    // Salt never runs such a target first, and gives up waiting for it.
                    Some(edge)
                        if edge.requisite == Requisite::OnfailAll && self.skips_onfail_all =>
                    {
                        Slot::Cycle(self.state(node))
                    }
                    Some(edge) => {
                        has_waited[node] = true;
                        stack.push((edge.from, self.to_visit(edge.from, &ranks), 0));
                        continue;
                    }
                    None => self.slot(node, has_waited[node]),
                };
                slots.push(slot);
                is_done[node] = true;
                is_done[self.state(node)] |= matches!(slot, Slot::Cycle(_));
                stack.pop();
            }
        }
        Schedule { slots, ranks, cycles }
    }
}

/// The links of `prereq` that the dry run of their holder ignores.
pub(super) fn ignored_when_dry(plan: &Plan, world: &World<'_>) -> FxHashSet<usize> {
    let (mut ignored, mut targets) = (FxHashSet::default(), FxHashSet::default());
    let prereqs = plan.links.iter().enumerate().filter(|it| it.1.requisite == Requisite::Prereq);
    for (place, link) in prereqs.filter(|_| !world.release.dry_run_heeds_every_prereq) {
        ignored.extend((!targets.contains(&link.holder)).then_some(place));
        targets.insert(link.target);
    }
    ignored
}

fn ranks(
    order: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator,
    count: usize,
) -> Vec<usize> {
    let mut ranks = vec![0; count];
    order.enumerate().rev().for_each(|(rank, state)| ranks[state] = rank);
    ranks
}

fn label(state: &State) -> String {
    format!("{}{}{}", state.module, state.name, state.function)
}

fn numbers(states: &[State]) -> Vec<(i64, i64)> {
    let bounded = |number: i64| number.clamp(-(1 << 40), 1 << 40);
    let written = states.iter().filter_map(|it| it.arg("order")?.int().ok()).map(bounded);
    let cap = written.fold(1, |cap, number| if number >= cap { number + 100 } else { cap });
    let number = |state: &State| {
        let written = match state.arg("order") {
            Some(Value::Int(number)) => bounded(*number) * SCALE,
            Some(Value::Float(number)) => bounded((number * SCALE as f64) as i64),
            Some(Value::Text(word)) if &**word == "first" => 0,
            Some(Value::Text(word)) if &**word == "last" => (cap + LAST) * SCALE,
            _ => cap * SCALE,
        };
        let placed = written + state.position as i64;
        (written, if placed < 0 { placed + (cap + LAST) * SCALE } else { placed })
    };
    states.iter().map(number).collect()
}
