//! The default classifier.

use schemars::JsonSchema;
use serde::Deserialize;
use trimtab_sdk::classification::{Classification, Failure, Fault};
use trimtab_sdk::pods::{Container, ContainerState, NodeState, Phase, Pod, Refusal, Termination, Truth};
use trimtab_sdk::{Classifier, Context, Millis, Result};

/// Reasons for waiting that would be the same on any node.
const APP_WAITS: [&str; 7] = [
    "CrashLoopBackOff",
    "CreateContainerConfigError",
    "ErrImageNeverPull",
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "RunContainerError",
];
/// Beginnings of the reasons with which a kubelet or a controller ends a pod.
const NODE_REASONS: [&str; 7] =
    ["Evicted", "Node", "OutOf", "Preempting", "Shutdown", "Terminated", "UnexpectedAdmissionError"];
/// How the kubelet words an eviction for the pod's own storage limit.
const OWN_STORAGE: [&str; 3] =
    ["exceeds the total limit of containers", "local ephemeral storage limit", "EmptyDir"];
const SETUP_EVENTS: [&str; 3] = ["FailedAttachVolume", "FailedCreatePodSandBox", "FailedMount"];
/// A crash older than this says nothing about a container that has run since.
const RECENT: Millis = 600_000;

/// Tells app faults from infrastructure faults by the present state of the new revision's pods.
#[derive(Deserialize, JsonSchema)]
struct PodStatus {}

type Finding = (Fault, String);

impl Classifier for PodStatus {
    fn classify(&self, failure: &Failure) -> Result<Classification> {
        let pods = failure.pods.iter().filter(|pod| pod.revision == failure.revision);
        let refusals = failure.refusals.iter().filter(|refusal| refusal.revision == failure.revision);
        let findings: Vec<_> = pods
            .filter_map(|pod| Some((Some(&pod.name), judge_pod(&failure.context, pod)?)))
            .chain(refusals.map(|refusal| (None, judge_refusal(refusal))))
            .collect();

        // One broken pod condemns a release, however many others were merely unlucky.
        for fault in [Fault::App, Fault::Infrastructure] {
            let mut matching = findings.iter().filter(|(_, finding)| finding.0 == fault).peekable();
            if let Some((pod, (_, cause))) = matching.peek() {
                let reason = pod.map_or_else(|| cause.clone(), |pod| format!("pod {pod}: {cause}"));
                return Ok(Classification {
                    fault,
                    pods: matching.filter_map(|(pod, _)| pod.cloned()).collect(),
                    reason,
                });
            }
        }
        Ok(Classification {
            fault: Fault::Unknown,
            pods: Vec::new(),
            reason: "no pod shows a known cause".into(),
        })
    }
}

trimtab_sdk::export!(PodStatus: Classifier);

fn with_detail(what: impl Into<String>, detail: &str) -> String {
    if detail.is_empty() { what.into() } else { format!("{}: {}", what.into(), detail.trim()) }
}

fn judge_refusal(refusal: &Refusal) -> Finding {
    let is_own_fault =
        ["is invalid", "violates PodSecurity"].iter().any(|text| refusal.message.contains(text));
    let fault = if is_own_fault { Fault::App } else { Fault::Infrastructure };
    (fault, with_detail("pods cannot be created", &refusal.message))
}

fn judge_pod(context: &Context, pod: &Pod) -> Option<Finding> {
    if pod.reason == "Evicted" && OWN_STORAGE.iter().any(|text| pod.message.contains(text)) {
        return Some((Fault::App, with_detail("evicted for its own storage limit", &pod.message)));
    }
    let ran_out_of_memory = |container: &&Container| match &container.state {
        ContainerState::Terminated(end) => end.reason == "OOMKilled",
        _ => false,
    };
    if let Some(container) = pod.containers.iter().find(ran_out_of_memory) {
        return judge_container(context, container);
    }
    // Before the containers, whose exit codes 137 and 143 then only reflect the disruption.
    if let Some(cause) = disruption(pod) {
        return Some((Fault::Infrastructure, cause));
    }
    if pod.ready || pod.deleted_at.is_some() {
        return None;
    }
    pod.containers
        .iter()
        .find_map(|container| judge_container(context, container))
        .or_else(|| judge_setup(pod))
}

fn disruption(pod: &Pod) -> Option<String> {
    if NODE_REASONS.iter().any(|reason| pod.reason.starts_with(reason)) {
        return Some(with_detail(&pod.reason, &pod.message));
    }
    if let Some(found) =
        pod.conditions.iter().find(|c| c.kind == "DisruptionTarget" && c.status == Truth::Yes)
    {
        return Some(with_detail(&found.reason, &found.message));
    }
    let node = pod.node.as_ref()?;
    match node.state {
        NodeState::NotReady | NodeState::Unreachable => Some(format!("node {} is not ready", node.name)),
        NodeState::Gone => Some(format!("node {} is gone", node.name)),
        NodeState::Ready | NodeState::Unknown => None,
    }
}

fn judge_container(context: &Context, container: &Container) -> Option<Finding> {
    let failed = |end: &&Termination| end.exit_code != 0;
    let describe = |end: &Termination| {
        with_detail(format!("exited with {} ({})", end.exit_code, end.reason), &end.message)
    };
    let is_recent = |end: &&Termination| end.finished_at.is_none_or(|at| context.since(at) < RECENT);
    let crash = container.last_termination.as_ref().filter(failed);
    let cause = match &container.state {
        _ if container.ready => return None,
        ContainerState::Terminated(end) => describe(Some(end).filter(failed)?),
        ContainerState::Waiting(waiting) if APP_WAITS.contains(&waiting.reason.as_str()) => match crash {
            Some(end) if waiting.reason == "CrashLoopBackOff" => {
                format!("keeps crashing; it {}", describe(end))
            }
            _ => with_detail(format!("is in {}", waiting.reason), &waiting.message),
        },
        _ => describe(crash.filter(is_recent)?),
    };
    Some((Fault::App, format!("container {} {cause}", container.name)))
}

/// What keeps a pod from getting as far as its containers.
fn judge_setup(pod: &Pod) -> Option<Finding> {
    if let Some(found) = pod.conditions.iter().find(|c| c.kind == "PodScheduled" && c.status == Truth::No) {
        return Some((Fault::Infrastructure, with_detail("cannot be scheduled", &found.message)));
    }
    if let Some(claim) = pod.claims.iter().find(|claim| claim.phase != "Bound") {
        return Some((Fault::Infrastructure, format!("claim {} is not bound", claim.name)));
    }
    if pod.phase != Phase::Pending {
        return None;
    }
    if let Some(event) = pod.events.iter().rfind(|event| SETUP_EVENTS.contains(&event.reason.as_str())) {
        let names_missing_object =
            ["secret \"", "configmap \""].iter().any(|kind| event.message.contains(kind))
                && event.message.contains("not found");
        let fault = if names_missing_object { Fault::App } else { Fault::Infrastructure };
        return Some((fault, with_detail(&event.reason, &event.message)));
    }
    let is_unreported = pod.containers.iter().all(|container| container.state == ContainerState::Unreported);
    is_unreported.then(|| (Fault::Infrastructure, "no kubelet has started it".into()))
}

#[cfg(test)]
mod tests;
