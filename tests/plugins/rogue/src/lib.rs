//! A plugin that misbehaves as its settings say, to test the host's guards.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use trimtab_sdk::classification::{Classification, Failure, Fault};
use trimtab_sdk::slots::{Assignment, Cluster, Plan, SlotMove, SlotRange, SlotSet};
use trimtab_sdk::timeout::{Judgement, Rollout, Verdict};
use trimtab_sdk::{Classifier, Result, SlotPlanner, TimeoutJudge, log};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Act {
    Loop,
    Panic,
    Recurse,
    Decline,
    EatMemory,
    UseSixteenMib,
    AnswerHugely,
    Ramble,
    FloodLog,
    CountCalls,
    /// One legal move, and a second owner for a slot.
    Cheat,
    /// Passes slot 0 back and forth between the first two shards.
    FlipFlop,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Rogue {
    act: Act,
}

const SLOT_ZERO: SlotRange = SlotRange { first: 0, last: 0 };

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

impl SlotPlanner for Rogue {
    fn plan(&self, cluster: &Cluster) -> Result<Plan> {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        let mut plan = Plan::settled("");
        let owner = u32::from(SlotSet::new(&cluster.shards[0].slots).iter().next() != Some(0));
        let pass_slot_zero = SlotMove { source: owner, target: 1 - owner, slots: vec![SLOT_ZERO] };
        match self.act {
            Act::Loop => loop {
                black_box(());
            },
            Act::Panic => panic!("no plan for {}", cluster.context.subject.name),
            Act::Recurse => plan.reason = recurse(0).to_string(),
            Act::Decline => return Err("not today".into()),
            Act::EatMemory => loop {
                black_box(Vec::<u8>::with_capacity(8 << 20).leak());
            },
            Act::UseSixteenMib => drop(black_box(Vec::<u8>::with_capacity(16 << 20))),
            Act::AnswerHugely => plan.reason = "x".repeat(3 << 20),
            Act::Ramble => plan.reason = "line\n\u{1b}[2Jé".repeat(1000),
            Act::FloodLog => (0..1000).for_each(|line| log::info(format!("{line} {}", "x".repeat(1000)))),
            Act::CountCalls => plan.reason = format!("call {}", CALLS.fetch_add(1, Ordering::Relaxed) + 1),
            Act::Cheat => {
                plan.moves.push(pass_slot_zero);
                let slots = vec![SlotRange { first: 7, last: 7 }];
                plan.assignments.push(Assignment { shard: 1, slots });
            }
            Act::FlipFlop if cluster.running().next().is_none() => plan.moves.push(pass_slot_zero),
            Act::FlipFlop => {}
        }
        Ok(plan)
    }
}

impl TimeoutJudge for Rogue {
    fn judge(&self, _: &Rollout) -> Result<Judgement> {
        Ok(Judgement { verdict: Verdict::Wait(1), reason: "are we there yet".into() })
    }
}

impl Classifier for Rogue {
    fn classify(&self, _: &Failure) -> Result<Classification> {
        Ok(Classification { fault: Fault::App, pods: vec!["bystander".into()], reason: "it was them".into() })
    }
}

trimtab_sdk::export!(Rogue: SlotPlanner + TimeoutJudge + Classifier);
