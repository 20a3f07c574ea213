//! A pod as plugins see it. Only the fields named here cross over, so env values never do.

use k8s_openapi::api::core::v1::{Container, ContainerStateTerminated, ContainerStatus, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;
use trimtab_binding::{millis, pairs};
use trimtab_kube::pod::PodExt;
use trimtab_policy::wit::pods as wit;

use super::RolloutPod;
use super::surroundings::Surroundings;

/// Pods, claims and nodes each have a condition type of their own, with the same fields.
macro_rules! condition {
    ($condition:expr) => {
        wit::Condition {
            kind: $condition.type_.clone(),
            status: match $condition.status.as_str() {
                "True" => wit::Truth::Yes,
                "False" => wit::Truth::No,
                _ => wit::Truth::Unknown,
            },
            reason: text(&$condition.reason),
            message: text(&$condition.message),
            since: $condition.last_transition_time.as_ref().map(|at| millis(at.0)),
        }
    };
}
pub(super) use condition;

pub fn text(field: &Option<String>) -> String {
    field.clone().unwrap_or_default()
}

fn time(field: &Option<Time>) -> Option<u64> {
    field.as_ref().map(|at| millis(at.0))
}

pub fn claim_names(pod: &Pod) -> impl Iterator<Item = &str> {
    let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    volumes.filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.as_str()))
}

pub fn describe(RolloutPod { pod, component, revision }: &RolloutPod, around: &Surroundings) -> wit::Pod {
    let (no_spec, no_status) = Default::default();
    let (spec, status) = (pod.spec.as_ref().unwrap_or(&no_spec), pod.status.as_ref().unwrap_or(&no_status));
    let status_of = |container: &Container| {
        let statuses = [&status.init_container_statuses, &status.container_statuses];
        statuses.into_iter().flatten().flatten().find(|status| status.name == container.name)
    };
    let init =
        spec.init_containers.iter().flatten().map(|container| match container.restart_policy.as_deref() {
            Some("Always") => (container, wit::ContainerKind::Sidecar),
            _ => (container, wit::ContainerKind::Init),
        });
    let containers = init.chain(spec.containers.iter().map(|container| (container, wit::ContainerKind::App)));
    let grace = pod.metadata.deletion_grace_period_seconds.unwrap_or_default().unsigned_abs();

    wit::Pod {
        name: pod.name_any(),
        component: component.clone(),
        revision: revision.clone(),
        labels: pairs(pod.labels()),
        created_at: time(&pod.metadata.creation_timestamp).unwrap_or_default(),
        // Kubernetes records the end of the grace period.
        deleted_at: time(&pod.metadata.deletion_timestamp)
            .map(|end| end.saturating_sub(grace.saturating_mul(1000))),
        phase: match status.phase.as_deref() {
            Some("Pending") | None => wit::Phase::Pending,
            Some("Running") => wit::Phase::Running,
            Some("Succeeded") => wit::Phase::Succeeded,
            Some("Failed") => wit::Phase::Failed,
            Some(_) => wit::Phase::Unknown,
        },
        reason: text(&status.reason),
        message: text(&status.message),
        ready: pod.is_ready(),
        conditions: status.conditions.iter().flatten().map(|it| condition!(it)).collect(),
        containers: containers.map(|(spec, kind)| container(spec, kind, status_of(spec))).collect(),
        events: pod.uid().and_then(|uid| around.events.get(&uid).cloned()).unwrap_or_default(),
        claims: claim_names(pod).filter_map(|name| around.claims.get(name).cloned()).collect(),
        node: spec.node_name.as_ref().and_then(|name| around.nodes.get(name).cloned()),
        facts: Vec::new(),
    }
}

fn container(spec: &Container, kind: wit::ContainerKind, status: Option<&ContainerStatus>) -> wit::Container {
    let state = status.and_then(|status| status.state.clone()).unwrap_or_default();
    let startup_budget = spec.startup_probe.as_ref().map(|probe| {
        let seconds = |field: Option<i32>, default: i32| u64::from(field.unwrap_or(default).unsigned_abs());
        let attempts = seconds(probe.period_seconds, 10) * seconds(probe.failure_threshold, 3);
        (seconds(probe.initial_delay_seconds, 0) + attempts).saturating_mul(1000)
    });
    wit::Container {
        name: spec.name.clone(),
        kind,
        image: text(&spec.image),
        state: match (state.waiting, state.running, state.terminated) {
            (Some(it), ..) => wit::ContainerState::Waiting(wit::Waiting {
                reason: text(&it.reason),
                message: text(&it.message),
            }),
            (_, Some(running), _) => {
                wit::ContainerState::Running(time(&running.started_at).unwrap_or_default())
            }
            (.., Some(end)) => wit::ContainerState::Terminated(termination(&end)),
            _ => wit::ContainerState::Unreported,
        },
        last_termination: status
            .and_then(|status| status.last_state.as_ref()?.terminated.as_ref())
            .map(termination),
        restarts: status.map_or(0, |status| status.restart_count.unsigned_abs()),
        started: status.is_some_and(|status| status.started == Some(true)),
        ready: status.is_some_and(|status| status.ready),
        startup_budget,
        facts: Vec::new(),
    }
}

fn termination(end: &ContainerStateTerminated) -> wit::Termination {
    wit::Termination {
        exit_code: end.exit_code,
        signal: end.signal,
        reason: text(&end.reason),
        message: text(&end.message),
        started_at: time(&end.started_at),
        finished_at: time(&end.finished_at),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pods_state_crosses_over_and_its_env_and_arguments_do_not() {
        let pod = json!({
            "metadata": {"name": "a", "annotations": {"note": "hunter2"}},
            "spec": {
                "initContainers": [{"name": "proxy", "restartPolicy": "Always"}],
                "containers": [{
                    "name": "app", "args": ["hunter2"], "env": [{"name": "PASSWORD", "value": "hunter2"}],
                    "startupProbe": {"initialDelaySeconds": 5, "periodSeconds": 5, "failureThreshold": 20},
                }],
            },
            "status": {"phase": "Running", "containerStatuses": [{
                "name": "app", "image": "", "imageID": "", "ready": false, "restartCount": 3,
                "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 2}},
            }]},
        });
        let pod = RolloutPod {
            pod: trimtab_kube::from_json::<Pod>(&pod).unwrap().into(),
            component: "".into(),
            revision: "".into(),
        };
        let described = describe(&pod, &Surroundings::default());
        assert!(!format!("{described:?}").contains("hunter2"));

        let [proxy, app] = &described.containers[..] else { panic!("{described:?}") };
        assert_eq!(
            (proxy.kind, &proxy.state),
            (wit::ContainerKind::Sidecar, &wit::ContainerState::Unreported)
        );
        assert_eq!((app.restarts, app.startup_budget), (3, Some(105_000)));
        assert_eq!(app.last_termination.as_ref().map(|end| end.exit_code), Some(2));
        assert!(matches!(&app.state, wit::ContainerState::Waiting(it) if it.reason == "CrashLoopBackOff"));
    }
}
