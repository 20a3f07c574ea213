//! The default slot planner.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;
use trimtab_sdk::slots::{self, Cluster, Plan};
use trimtab_sdk::{Result, SlotPlanner};

/// Gives every shard the same number of slots, moving as few as it can.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Even {
    /// How many moves may run at once. No limit by default.
    max_concurrent_moves: Option<NonZeroU32>,
}

impl SlotPlanner for Even {
    fn plan(&self, cluster: &Cluster) -> Result<Plan> {
        let max_concurrent_moves = self.max_concurrent_moves.map(NonZeroU32::get);
        Ok(Plan { max_concurrent_moves, ..slots::balance(cluster, |_| 1.0)? })
    }
}

trimtab_sdk::export!(Even: SlotPlanner);

#[cfg(test)]
mod tests {
    use trimtab_sdk::settings;
    use trimtab_sdk::slots::SlotSet;
    use trimtab_sdk::testing::{carry_out, cluster, cluster_with, slot_counts};

    use super::*;

    #[test]
    fn a_new_cluster_gets_one_range_per_shard() {
        let mut new = cluster_with(&[0, 0, 0]);
        let plan = Even::default().plan(&new).unwrap();
        carry_out(&mut new, &plan);
        assert_eq!(new, cluster(3));
    }

    #[test]
    fn doubling_the_shards_moves_half_the_slots_from_all_sources_at_once() {
        let plan = Even::default().plan(&cluster_with(&[5462, 5461, 5461, 0, 0, 0])).unwrap();
        let moves: Vec<_> =
            plan.moves.iter().map(|m| (m.source, m.target, SlotSet::new(&m.slots).len())).collect();
        assert_eq!(moves, [(0, 3, 2731), (1, 4, 2730), (2, 5, 2730)]);
        assert_eq!(plan.max_concurrent_moves, None);
    }

    #[test]
    fn draining_shards_are_spread_over_all_survivors() {
        let mut cluster = cluster(5);
        cluster.shards[3].draining = true;
        cluster.shards[4].draining = true;
        let plan = Even::default().plan(&cluster).unwrap();
        assert!(plan.moves.iter().all(|planned| planned.source >= 3));
        carry_out(&mut cluster, &plan);
        assert_eq!(slot_counts(&cluster), [5462, 5461, 5461, 0, 0]);
    }

    #[test]
    fn it_does_not_matter_which_shard_holds_the_odd_slot() {
        assert_eq!(Even::default().plan(&cluster_with(&[5461, 5461, 5462])).unwrap().moves, []);
    }

    #[test]
    fn concurrency_can_be_limited_but_not_to_zero() {
        let even: Even = settings::parse(r#"{"maxConcurrentMoves": 2}"#).unwrap();
        assert_eq!(even.plan(&cluster(3)).unwrap().max_concurrent_moves, Some(2));
        assert!(settings::parse::<Even>(r#"{"maxConcurrentMoves": 0}"#).is_err());
    }
}
