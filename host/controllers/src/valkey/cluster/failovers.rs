//! Failovers in flight. Valkey only starts one when asked, and asking again starts it over.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::Pass;
use super::action::Action;
use super::problem::Problem;
use super::topology::Topology;
use crate::valkey::config;
use crate::valkey::names::Position;

const ELECTION: Duration = Duration::from_secs(3);

/// By shard.
#[derive(Default)]
pub struct Failovers(BTreeMap<u32, Attempt>);

struct Attempt {
    to: Position,
    is_planned: bool,
    started: Instant,
    /// How many before it timed out.
    failures: u32,
}

impl Pass<'_> {
    /// Drops the failovers among `actions` that would interrupt one in flight, and reports on those.
    pub(super) fn pace_failovers(
        &mut self,
        Failovers(attempts): &mut Failovers,
        topology: &Topology,
        actions: &mut Vec<Action>,
    ) {
        // A primary refuses writes for twice the failover timeout, so the next attempt waits longer.
        let limit = ELECTION.max(2 * config::failover_timeout(&self.blueprint.server.config));
        let patience = |attempt: &Attempt| {
            if attempt.is_planned { limit * (2 << attempt.failures.min(4)) } else { ELECTION }
        };

        attempts.retain(|&index, attempt| {
            let primary =
                topology.shards.iter().find(|shard| shard.index == index).and_then(|shard| shard.primary());
            let is_done = primary.is_some_and(|primary| primary.at == attempt.to);
            if is_done && attempt.is_planned {
                self.context.metrics.count_failover(self.key);
                self.events.normal(
                    "FailoverCompleted",
                    format!("{} is the primary of shard {index}", self.name(attempt.to)),
                );
            }
            let is_wanted = actions.iter().any(|it| is_failover(it) && it.subject().shard == index);
            !is_done && (is_wanted || attempt.started.elapsed() < limit)
        });

        actions.retain(|action| {
            let (to, is_planned) = (action.subject(), matches!(action, Action::HandOver { .. }));
            let last = attempts.get(&to.shard).filter(|last| last.is_planned == is_planned);
            let is_due =
                is_failover(action) && last.is_none_or(|last| last.started.elapsed() >= patience(last));
            if is_due {
                let failures = last.map_or(0, |last| last.failures + 1);
                attempts.insert(to.shard, Attempt { to, is_planned, started: Instant::now(), failures });
            }
            // The heir of a handover in flight may be the primary by the time that its pod would go.
            let is_heir = attempts
                .get(&to.shard)
                .is_some_and(|attempt| attempt.to == to && attempt.started.elapsed() < limit);
            if is_failover(action) {
                is_due
            } else {
                !(is_heir && matches!(action, Action::RollNode(_) | Action::DeleteNode(_)))
            }
        });

        for attempt in
            attempts.values().filter(|it| it.is_planned && (it.failures > 0 || it.started.elapsed() >= limit))
        {
            let message = format!(
                "{} did not become the primary within {limit:?}; the old one stays, and it will be tried again",
                self.name(attempt.to)
            );
            self.events.warning("FailoverTimeout", &message);
            self.problems.push(Problem::spec("FailoverFailed", message));
        }
    }
}

fn is_failover(action: &Action) -> bool {
    matches!(action, Action::HandOver { .. } | Action::Promote { .. })
}
