//! Asking the winner, and what happens when it fails.

use std::sync::Arc;

use kube::ResourceExt;
use tracing::Instrument;
use trimtab_api::policy::{OnFailure, ReconcilePolicy};
use trimtab_kube::{Events, fingerprint};
use trimtab_policy::wit::slot_planning::Wishes;
use trimtab_policy::{Interface, Policy, Question};

pub(crate) struct Winner {
    pub resource: Arc<ReconcilePolicy>,
    /// None while it has nothing loaded.
    pub policy: Option<Arc<Policy>>,
}

/// Who decides one interface for one resource. A swap after the choice does not affect it.
pub struct Choice {
    pub(crate) interface: Interface,
    pub(crate) winner: Option<Winner>,
    pub(crate) default: Option<Arc<Policy>>,
}

pub enum Decision<A> {
    /// It has passed the host's check.
    Made { answer: A, by: String },
    /// Nobody answered, for this reason. Do nothing that depends on the answer.
    Held(String),
}

impl Choice {
    /// The policy's name, or `builtin:` and the default's.
    pub fn name(&self) -> String {
        self.winner.as_ref().map_or_else(|| self.default_name(), |winner| winner.resource.name_any())
    }

    fn default_name(&self) -> String {
        format!("builtin:{}", self.interface.default_builtin())
    }

    /// Changes when the answers may change for a reason other than the input. None while a policy
    /// has nothing loaded, since what it will be is not known.
    pub fn revision(&self) -> Option<String> {
        match &self.winner {
            Some(winner) => {
                let digest = winner.policy.as_ref()?.plugin().digest();
                Some(fingerprint(&(winner.resource.uid(), winner.resource.metadata.generation, digest)))
            }
            None => Some(self.default_name()),
        }
    }

    /// The optional input that the winning slot planner wants.
    pub fn wishes(&self) -> Option<&Wishes> {
        self.winner.as_ref()?.policy.as_ref()?.wishes()
    }

    /// Asks the winner, and on its failure does as its `onFailure` says. A plugin's failure is
    /// reported through `events`.
    pub async fn ask<Q: Question>(&self, question: &Q, events: &Events) -> Decision<Q::Answer> {
        if let Some(Winner { resource, policy }) = &self.winner {
            let decision = match policy {
                Some(policy) => ask(policy, resource.name_any(), question, events).await,
                None => Decision::Held(format!(
                    "policy {} has no plugin loaded; see its status",
                    resource.name_any()
                )),
            };
            if matches!(decision, Decision::Made { .. }) || resource.spec.on_failure == OnFailure::Hold {
                return decision;
            }
        }
        match &self.default {
            Some(default) => ask(default, self.default_name(), question, events).await,
            None => Decision::Held(format!("no policy decides {}", self.interface)),
        }
    }
}

async fn ask<Q: Question>(
    policy: &Policy,
    name: String,
    question: &Q,
    events: &Events,
) -> Decision<Q::Answer> {
    match policy.ask(question).instrument(tracing::info_span!("plugin", policy = name)).await {
        Ok(answer) => Decision::Made { answer, by: name },
        Err(error) => {
            let message = format!("policy {name} failed at {}: {error}", Q::INTERFACE);
            events.warning("PolicyFailed", &message);
            Decision::Held(message)
        }
    }
}
