//! A slot planner for shards of different sizes.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::Deserialize;
use trimtab_sdk::slots::{self, Cluster, Plan, Shard};
use trimtab_sdk::{Result, SlotPlanner};

/// Gives each shard slots in proportion to its weight, moving as few as it can.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Weighted {
    /// By shard index; 1 for shards beyond the list. A shard of weight 0 is emptied.
    #[serde(default)]
    #[schemars(inner(range(min = 0)))]
    weights: Vec<f64>,
    /// How many moves may run at once. No limit by default.
    max_concurrent_moves: Option<NonZeroU32>,
}

impl SlotPlanner for Weighted {
    fn plan(&self, cluster: &Cluster) -> Result<Plan> {
        let weight = |shard: &Shard| self.weights.get(shard.index as usize).copied().unwrap_or(1.0);
        let max_concurrent_moves = self.max_concurrent_moves.map(NonZeroU32::get);
        Ok(Plan { max_concurrent_moves, ..slots::balance(cluster, weight)? })
    }

    fn validate(&self) -> Result<()> {
        match self.weights.iter().position(|&weight| weight < 0.0) {
            Some(index) => Err(format!("weights[{index}]: {} is negative", self.weights[index])),
            None => Ok(()),
        }
    }
}

trimtab_sdk::export!(Weighted: SlotPlanner);

#[cfg(test)]
mod tests {
    use trimtab_sdk::testing::{carry_out, cluster, slot_counts};

    use super::*;

    fn weighted(weights: &[f64]) -> Weighted {
        Weighted { weights: weights.to_vec(), max_concurrent_moves: None }
    }

    fn layout(weights: &[f64], shards: u32) -> Vec<u32> {
        let mut cluster = cluster(shards);
        let plan = weighted(weights).plan(&cluster).unwrap();
        carry_out(&mut cluster, &plan);
        slot_counts(&cluster)
    }

    #[test]
    fn slots_follow_the_weights() {
        assert_eq!(layout(&[2.0, 1.0, 1.0], 3), [8192, 4096, 4096]);
        assert_eq!(layout(&[0.0, 1.5, 0.5], 3), [0, 12288, 4096]);
    }

    #[test]
    fn missing_weights_are_one_and_extra_ones_are_unused() {
        assert_eq!(layout(&[5.0], 4), [10240, 2048, 2048, 2048]);
        assert_eq!(layout(&[3.0, 1.0, 9.0], 2), [12288, 4096]);
    }

    #[test]
    fn a_negative_weight_is_refused_by_index() {
        assert_eq!(weighted(&[1.0, -2.0]).validate(), Err("weights[1]: -2 is negative".into()));
    }
}
