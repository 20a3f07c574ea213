//! The host's checks. Each is a pure function of a question and its answer, and shares no code
//! with the SDK, so that one mistake cannot be made on both sides.

mod slots;

pub use slots::{HISTORY_WINDOW_MILLIS, bytes_moved, slot_plan, usable_memory};

use crate::error::one_line;
use crate::wit::failure_classification::Failure;
use crate::wit::pods::Classification;
use crate::wit::rollout_timeout::{Judgement, Rollout, Verdict};

/// A plugin that asks to be called again sooner than this is asking for a busy loop.
pub const MIN_DELAY_MILLIS: u64 = 100;

/// The rule that an answer broke.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("it asks to be called again in {0} ms, and the least is {MIN_DELAY_MILLIS} ms")]
    BusyLoop(u64),
    #[error("it names pod {0:?}, which it was not shown")]
    UnknownPod(String),
    #[error("it names shard {0}, which does not exist")]
    UnknownShard(u32),
    #[error("{first}-{last} is not a range of slots within 0-16383")]
    BadRange { first: u16, last: u16 },
    #[error("it has a move or an assignment with no slots")]
    Empty,
    #[error("it allows 0 moves at once")]
    NoConcurrency,
    #[error("it gives slot {0} a second owner")]
    TwoOwners(u16),
    #[error("it moves slot {slot} from shard {shard}, which does not own it")]
    NotOwner { slot: u16, shard: u32 },
    #[error("it moves slots from shard {0} to itself")]
    ToItself(u32),
    #[error("it moves slot {0} twice")]
    MovedTwice(u16),
    #[error("it gives slots to shard {0}, which is draining")]
    FeedsDraining(u32),
    #[error(
        "shard {shard} would need about {} MiB and may use {} MiB; raise its memory limit",
        .needed >> 20, .usable >> 20
    )]
    Overfills { shard: u32, needed: u64, usable: u64 },
    #[error("it keeps undoing its own moves: slot {slot} would return to shard {shard} again")]
    Oscillates { slot: u16, shard: u32 },
}

fn delay(millis: u64) -> Result<(), Refusal> {
    if millis < MIN_DELAY_MILLIS { Err(Refusal::BusyLoop(millis)) } else { Ok(()) }
}

pub fn judgement(_: &Rollout, judgement: &Judgement) -> Result<(), Refusal> {
    match judgement.verdict {
        Verdict::Wait(millis) => delay(millis),
        Verdict::TimedOut => Ok(()),
    }
}

pub fn classification(failure: &Failure, answer: &Classification) -> Result<(), Refusal> {
    match answer.pods.iter().find(|name| failure.pods.iter().all(|pod| pod.name != **name)) {
        Some(name) => Err(Refusal::UnknownPod(one_line(name))),
        None => Ok(()),
    }
}
