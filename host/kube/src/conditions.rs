use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::api::ObjectMeta;

const MAX_MESSAGE_BYTES: usize = 2048;

/// The conditions of one pass. Only those that it sets are kept, so none goes stale.
pub struct Conditions<'a> {
    generation: Option<i64>,
    before: &'a [Condition],
    now: Vec<Condition>,
}

impl<'a> Conditions<'a> {
    pub fn new(owner: &ObjectMeta, before: &'a [Condition]) -> Self {
        Self { generation: owner.generation, before, now: Vec::new() }
    }

    /// Sets a condition, and says whether its status, reason or message is news.
    pub fn set(&mut self, kind: &str, holds: bool, reason: &str, message: impl AsRef<str>) -> bool {
        let status = if holds { "True" } else { "False" };
        let message = crate::clip(message.as_ref(), MAX_MESSAGE_BYTES);
        let unchanged = find_condition(self.before, kind).filter(|before| before.status == status);
        let is_news = unchanged.is_none_or(|before| before.reason != reason || before.message != message);
        self.now.retain(|condition| condition.type_ != kind);
        self.now.push(Condition {
            type_: kind.into(),
            status: status.into(),
            reason: reason.into(),
            message,
            observed_generation: self.generation,
            last_transition_time: unchanged
                .map_or_else(|| Time(Timestamp::now()), |before| before.last_transition_time.clone()),
        });
        is_news
    }

    /// Carries over a condition that this pass could not observe.
    pub fn keep(&mut self, kind: &str) {
        self.now.extend(find_condition(self.before, kind).cloned());
    }

    pub fn into_vec(self) -> Vec<Condition> {
        self.now
    }
}

pub fn find_condition<'a>(conditions: &'a [Condition], kind: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == kind)
}

pub fn is_true(conditions: &[Condition], kind: &str) -> bool {
    find_condition(conditions, kind).is_some_and(|condition| condition.status == "True")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transition_time_moves_only_with_the_status_and_unset_conditions_go() {
        let mut first = Conditions::new(&ObjectMeta::default(), &[]);
        ["Ready", "Progressing", "Degraded"]
            .into_iter()
            .for_each(|kind| assert!(first.set(kind, true, "A", "")));
        let mut before = first.into_vec();
        before.iter_mut().for_each(|condition| condition.last_transition_time = Time(Timestamp::UNIX_EPOCH));

        let mut second = Conditions::new(&ObjectMeta::default(), &before);
        assert!(!second.set("Ready", true, "A", ""));
        assert!(second.set("Ready", true, "B", "é".repeat(5000)));
        assert!(second.set("Progressing", false, "A", ""));
        let after = second.into_vec();
        let kept_time: Vec<_> =
            after.iter().map(|now| now.last_transition_time.0 == Timestamp::UNIX_EPOCH).collect();
        assert_eq!(kept_time, [true, false]);
        assert!(after[0].message.len() <= MAX_MESSAGE_BYTES);
    }
}
