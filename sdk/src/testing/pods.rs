use super::{NOW, context};
use crate::Millis;
use crate::classification::Failure;
use crate::pods::{
    Condition, Container, ContainerKind, ContainerState, Phase, Pod, Termination, Truth, Waiting,
};
use crate::timeout::{Replicas, Rollout};

/// The revision of every pod, rollout and failure made here.
pub const REVISION: &str = "new";

/// A ready pod with one container, `app`.
pub fn pod(name: &str) -> Pod {
    let mut pod = pod_with(name, ContainerState::Running(NOW));
    pod.ready = true;
    pod.containers[0].ready = true;
    pod.containers[0].started = true;
    pod
}

/// An unready pod whose one container, `app`, is in this state.
pub fn pod_with(name: &str, state: ContainerState) -> Pod {
    let container = Container {
        name: "app".into(),
        kind: ContainerKind::App,
        image: "example:1".into(),
        state,
        last_termination: None,
        restarts: 0,
        started: false,
        ready: false,
        startup_budget: None,
        facts: Vec::new(),
    };
    Pod {
        name: name.into(),
        component: String::new(),
        revision: REVISION.into(),
        labels: Vec::new(),
        created_at: NOW,
        deleted_at: None,
        phase: Phase::Running,
        reason: String::new(),
        message: String::new(),
        ready: false,
        conditions: Vec::new(),
        containers: vec![container],
        events: Vec::new(),
        claims: Vec::new(),
        node: None,
        facts: Vec::new(),
    }
}

/// The state of a container that waits for this reason, such as `CrashLoopBackOff`.
pub fn waiting(reason: &str) -> ContainerState {
    ContainerState::Waiting(Waiting { reason: reason.into(), message: String::new() })
}

/// A run that ended just now.
pub fn exited(exit_code: i32, reason: &str) -> Termination {
    Termination {
        exit_code,
        signal: None,
        reason: reason.into(),
        message: String::new(),
        started_at: None,
        finished_at: Some(NOW),
    }
}

/// A condition with no message.
pub fn condition(kind: &str, status: Truth, reason: &str) -> Condition {
    Condition { kind: kind.into(), status, reason: reason.into(), message: String::new(), since: Some(NOW) }
}

/// These pods, up for classification.
pub fn failure(pods: impl Into<Vec<Pod>>) -> Failure {
    Failure {
        context: context("Deployment"),
        revision: REVISION.into(),
        started_at: NOW,
        pods: pods.into(),
        refusals: Vec::new(),
        conditions: Vec::new(),
    }
}

/// A rollout of one replica that began this long ago and has no pod yet.
pub fn rollout(elapsed: Millis) -> Rollout {
    let replicas = Replicas {
        desired: 1,
        total: 0,
        ready: 0,
        available: 0,
        updated: 0,
        updated_ready: 0,
        updated_available: 0,
    };
    Rollout {
        context: context("Deployment"),
        revision: REVISION.into(),
        started_at: NOW - elapsed,
        last_progress_at: NOW - elapsed,
        limit: None,
        replicas,
        progress_deadline_exceeded: false,
        conditions: Vec::new(),
        pods: Vec::new(),
        refusals: Vec::new(),
        transfers: Vec::new(),
        classification: None,
    }
}
