//! Rollout supervision, the same for every kind.
//!
//! A controller describes its rollout. `rollout-timeout` says whether it has taken too long, and
//! `failure-classification` says why. What to do about it is up to the controller.

mod pods;
mod surroundings;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use surroundings::Surroundings;
use trimtab_binding::{Decision, context, millis};
use trimtab_kube::{Error, Object};
use trimtab_policy::Interface;
use trimtab_policy::wit::failure_classification::Failure;
use trimtab_policy::wit::pods::{Classification, Fault};
use trimtab_policy::wit::rollout_timeout::{self, Replicas, Transfer, Verdict};

use crate::Shared;

/// Events, claims and nodes are not watched, so they are read, and no more often than this.
const REFRESH: Duration = Duration::from_secs(5);

pub struct Rollout {
    pub revision: String,
    pub started_at: Timestamp,
    pub last_progress_at: Timestamp,
    /// The kind's own limit.
    pub limit: Duration,
    pub replicas: Replicas,
    /// Of any revision.
    pub pods: Vec<RolloutPod>,
    /// The components that lack a pod, each with the name of the workload that should create it.
    pub lacking: Vec<(String, String)>,
    pub transfers: Vec<Transfer>,
}

pub struct RolloutPod {
    pub pod: Arc<Pod>,
    pub component: String,
    pub revision: String,
}

pub enum Outcome {
    /// Not timed out, or nobody could say. Ask again within this time.
    Pending(Duration),
    /// Both plugins' reasons, in one sentence.
    TimedOut(String),
}

/// What is kept between the passes of one rollout.
#[derive(Default)]
pub struct Supervision {
    revision: String,
    read_at: Option<Timestamp>,
    surroundings: Surroundings,
    classification: Option<Classification>,
}

impl Supervision {
    pub async fn judge<K: Object>(
        &mut self,
        shared: &Shared,
        resource: &K,
        rollout: Rollout,
    ) -> Result<Outcome, Error> {
        let now = Timestamp::now();
        if self.revision != rollout.revision {
            *self = Self { revision: rollout.revision.clone(), ..Self::default() };
        }
        // Most rollouts end before the first reading is due.
        if now > self.read_at.unwrap_or(rollout.started_at) + REFRESH {
            let namespace = resource.namespace().unwrap_or_default();
            self.surroundings = Surroundings::read(&shared.writer, &namespace, &rollout).await?;
            self.read_at = Some(now);
        }

        let events = shared.recorder.about(resource);
        let pods: Vec<_> = rollout.pods.iter().map(|pod| pods::describe(pod, &self.surroundings)).collect();
        let failure = Failure {
            context: context(resource, now),
            revision: rollout.revision.clone(),
            started_at: millis(rollout.started_at),
            refusals: self.surroundings.refusals.clone(),
            conditions: Vec::new(),
            pods,
        };
        let classify = async || {
            shared.bindings.choose(resource, Interface::FailureClassification).ask(&failure, &events).await
        };
        if self.read_at == Some(now) {
            self.classification = match classify().await {
                Decision::Made { answer, .. } => Some(answer),
                Decision::Held(_) => None,
            };
        }

        let question = rollout_timeout::Rollout {
            context: failure.context.clone(),
            started_at: failure.started_at,
            last_progress_at: millis(rollout.last_progress_at),
            limit: rollout.limit.as_millis().try_into().ok(),
            replicas: rollout.replicas,
            progress_deadline_exceeded: false,
            conditions: Vec::new(),
            pods: failure.pods.iter().filter(|pod| pod.revision == rollout.revision).cloned().collect(),
            refusals: failure.refusals.clone(),
            transfers: rollout.transfers,
            classification: self.classification.clone(),
            revision: rollout.revision,
        };
        let timed_out =
            match shared.bindings.choose(resource, Interface::RolloutTimeout).ask(&question, &events).await {
                Decision::Held(_) => return Ok(Outcome::Pending(REFRESH)),
                Decision::Made { answer, by } => match answer.verdict {
                    Verdict::Wait(millis) => return Ok(Outcome::Pending(Duration::from_millis(millis))),
                    Verdict::TimedOut => format!("{} (policy {by})", answer.reason),
                },
            };
        Ok(Outcome::TimedOut(match classify().await {
            Decision::Held(cause) => format!("{timed_out}; {cause}"),
            Decision::Made { answer: Classification { fault, reason, .. }, by } => {
                let blame = match fault {
                    Fault::App => "app fault",
                    Fault::Infrastructure => "infrastructure fault",
                    Fault::Unknown => "unknown fault",
                };
                format!("{timed_out}; {blame}: {reason} (policy {by})")
            }
        }))
    }
}
