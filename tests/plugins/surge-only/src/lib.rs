//! A sound plugin for a decision that no ValkeyCluster needs.

use trimtab_sdk::surge::{Step, Update};
use trimtab_sdk::{Result, SurgePlanner};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Freeze {}

impl SurgePlanner for Freeze {
    fn next_step(&self, _: &Update) -> Result<Step> {
        Ok(Step { scales: Vec::new(), look_again: None, reason: "frozen".into() })
    }
}

trimtab_sdk::export!(Freeze: SurgePlanner);
