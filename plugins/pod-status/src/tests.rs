use trimtab_sdk::pods::{Claim, Event};
use trimtab_sdk::testing::{NOW, REVISION, condition, exited, failure, pod, pod_with, waiting};

use super::*;

fn classify(failure: &Failure) -> Classification {
    PodStatus {}.classify(failure).unwrap()
}

fn fault(pod: Pod) -> Fault {
    classify(&failure([pod])).fault
}

fn killed(exit_code: i32, reason: &str) -> Pod {
    pod_with("a", ContainerState::Terminated(exited(exit_code, reason)))
}

fn pending() -> Pod {
    Pod { phase: Phase::Pending, ..pod_with("a", waiting("ContainerCreating")) }
}

#[test]
fn a_crash_loop_is_the_apps_fault_and_is_explained_by_its_last_words() {
    let mut crashing = pod_with("a", waiting("CrashLoopBackOff"));
    crashing.containers[0].last_termination =
        Some(Termination { message: "bad flag\n".into(), ..exited(2, "Error") });
    let answer = classify(&failure([pod("b"), crashing]));
    assert_eq!((answer.fault, answer.pods), (Fault::App, vec!["a".to_string()]));
    assert_eq!(answer.reason, "pod a: container app keeps crashing; it exited with 2 (Error): bad flag");
}

#[test]
fn a_disrupted_pods_exit_code_is_not_held_against_the_app_but_its_memory_is() {
    let conditions = vec![condition("DisruptionTarget", Truth::Yes, "PreemptionByScheduler")];
    assert_eq!(fault(killed(137, "Error")), Fault::App);
    assert_eq!(fault(Pod { conditions: conditions.clone(), ..killed(137, "Error") }), Fault::Infrastructure);
    assert_eq!(fault(Pod { reason: "NodeShutdown".into(), ..killed(143, "Error") }), Fault::Infrastructure);
    assert_eq!(fault(Pod { conditions, ..killed(137, "OOMKilled") }), Fault::App);
}

#[test]
fn an_eviction_is_the_apps_fault_only_for_its_own_storage_limit() {
    let evicted = |message: &str| {
        fault(Pod { reason: "Evicted".into(), message: message.into(), ..killed(137, "Error") })
    };
    assert_eq!(evicted("The node was low on resource: ephemeral-storage."), Fault::Infrastructure);
    assert_eq!(evicted("Container app exceeded its local ephemeral storage limit \"1Gi\"."), Fault::App);
}

#[test]
fn other_revisions_and_old_crashes_do_not_count() {
    assert_eq!(fault(Pod { revision: "old".into(), ..killed(1, "Error") }), Fault::Unknown);
    let mut unready = pod_with("a", ContainerState::Running(NOW));
    unready.containers[0].last_termination = Some(exited(1, "Error"));
    assert_eq!(fault(unready.clone()), Fault::App);
    unready.containers[0].last_termination =
        Some(Termination { finished_at: Some(NOW - RECENT), ..exited(1, "Error") });
    assert_eq!(fault(unready), Fault::Unknown);
}

#[test]
fn lack_of_room_volumes_or_quota_is_infrastructure() {
    let conditions = vec![condition("PodScheduled", Truth::No, "Unschedulable")];
    assert_eq!(fault(Pod { conditions, ..pending() }), Fault::Infrastructure);

    let claim = Claim {
        name: "data".into(),
        phase: "Pending".into(),
        conditions: vec![],
        events: vec![],
        facts: vec![],
    };
    assert_eq!(fault(Pod { claims: vec![claim], ..pending() }), Fault::Infrastructure);

    let mut refused = failure([]);
    let (component, revision, reason) = (String::new(), REVISION.into(), "FailedCreate".into());
    refused.refusals.push(Refusal {
        component,
        revision,
        reason,
        message: "exceeded quota: cpu".into(),
        at: NOW,
    });
    assert_eq!(classify(&refused).fault, Fault::Infrastructure);
}

#[test]
fn a_mount_that_fails_is_the_apps_fault_only_if_it_names_something_missing() {
    let mounting = |message: &str| {
        let (reason, message) = ("FailedMount".into(), message.into());
        let event = Event { warning: true, reason, message, count: 1, first_seen: NOW, last_seen: NOW };
        fault(Pod { events: vec![event], ..pending() })
    };
    assert_eq!(mounting("secret \"token\" not found"), Fault::App);
    assert_eq!(mounting("timed out waiting for the condition"), Fault::Infrastructure);
}

#[test]
fn app_beats_infrastructure_which_beats_unknown() {
    let lost = Pod { reason: "NodeLost".into(), ..pod("b") };
    assert_eq!(classify(&failure([lost.clone(), killed(1, "Error")])).fault, Fault::App);
    assert_eq!(classify(&failure([pending(), lost])).fault, Fault::Infrastructure);
    assert_eq!(classify(&failure([])).fault, Fault::Unknown);
}
