//! The default judge of rollouts.

use schemars::JsonSchema;
use serde::Deserialize;
use trimtab_sdk::settings::Duration;
use trimtab_sdk::timeout::{Judgement, Rollout, Verdict};
use trimtab_sdk::{Millis, Result, TimeoutJudge};

/// Kubernetes' default for `progressDeadlineSeconds`.
const FALLBACK: Millis = 600_000;
/// The host refuses a shorter wait.
const SHORTEST_WAIT: Millis = 100;

/// Times a rollout out once a fixed time has passed since it began.
#[derive(Default, Deserialize, JsonSchema)]
struct Deadline {
    /// How long a rollout may take. By default the kind's own limit, or else 10 minutes.
    timeout: Option<Duration>,
}

impl TimeoutJudge for Deadline {
    fn judge(&self, rollout: &Rollout) -> Result<Judgement> {
        let limit = self.timeout.unwrap_or(Duration(rollout.limit.unwrap_or(FALLBACK)));
        Ok(match limit.0.saturating_sub(rollout.context.since(rollout.started_at)) {
            0 => Judgement { verdict: Verdict::TimedOut, reason: format!("not ready within {limit}") },
            left => Judgement {
                verdict: Verdict::Wait(left.max(SHORTEST_WAIT)),
                reason: format!("it may take {limit}"),
            },
        })
    }

    fn validate(&self) -> Result<()> {
        if self.timeout == Some(Duration(0)) { Err("timeout: must be more than 0".into()) } else { Ok(()) }
    }
}

trimtab_sdk::export!(Deadline: TimeoutJudge);

#[cfg(test)]
mod tests {
    use trimtab_sdk::testing::rollout;

    use super::*;

    fn verdict(timeout: Option<Millis>, limit: Option<Millis>, elapsed: Millis) -> Verdict {
        Deadline { timeout: timeout.map(Duration) }
            .judge(&Rollout { limit, ..rollout(elapsed) })
            .unwrap()
            .verdict
    }

    #[test]
    fn the_setting_beats_the_kinds_limit_which_beats_ten_minutes() {
        assert_eq!(verdict(Some(20_000), Some(60_000), 5000), Verdict::Wait(15_000));
        assert_eq!(verdict(None, Some(60_000), 5000), Verdict::Wait(55_000));
        assert_eq!(verdict(None, None, 5000), Verdict::Wait(595_000));
    }

    #[test]
    fn it_times_out_at_the_limit_and_never_asks_for_a_busy_loop_before() {
        assert_eq!(verdict(Some(20_000), None, 19_999), Verdict::Wait(100));
        assert_eq!(verdict(Some(20_000), None, 20_000), Verdict::TimedOut);
    }

    #[test]
    fn a_timeout_of_zero_is_refused() {
        assert!(Deadline { timeout: Some(Duration(0)) }.validate().is_err());
    }
}
