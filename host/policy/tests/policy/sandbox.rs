use std::io::{Read, pipe};
use std::sync::Arc;
use std::time::Duration;

use tracing::instrument::WithSubscriber;
use trimtab_policy::check::Refusal;
use trimtab_policy::wit::failure_classification::Failure;
use trimtab_policy::wit::rollout_timeout::{Replicas, Rollout};
use trimtab_policy::{CallError, Limits, Policy, Runtime};

use crate::fixtures::{NOW, PATIENT, cluster, component, context, policy};

const BRIEF: Limits = Limits { timeout: Duration::from_millis(50), ..PATIENT };

async fn acting(plugin: &str, act: &str, limits: Limits) -> Policy {
    policy(plugin, &format!(r#"{{"act": "{act}"}}"#), limits).await
}

async fn reason(plugin: &str, act: &str, limits: Limits) -> Result<String, CallError> {
    Ok(acting(plugin, act, limits).await.ask(&cluster()).await?.reason)
}

/// What one call leaves in the operator's log.
async fn log_of(plugin: &str, act: &str) -> String {
    let policy = acting(plugin, act, PATIENT).await;
    let (mut reader, writer) = pipe().unwrap();
    let subscriber = tracing_subscriber::fmt().with_writer(Arc::new(writer)).finish();
    let reading = std::thread::spawn(move || {
        let mut log = String::new();
        reader.read_to_string(&mut log).map(|_| log)
    });
    policy.ask(&cluster()).with_subscriber(subscriber).await.unwrap();
    reading.join().unwrap().unwrap()
}

#[tokio::test]
async fn a_loop_and_a_sleep_both_end_at_the_deadline() {
    assert_eq!(reason("rogue", "loop", BRIEF).await, Err(CallError::Deadline(BRIEF.timeout)));
    assert_eq!(reason("wasi-user", "sleep", BRIEF).await, Err(CallError::Deadline(BRIEF.timeout)));
}

#[tokio::test]
async fn a_panic_is_reported_with_its_message() {
    let error = reason("rogue", "panic", PATIENT).await.unwrap_err();
    assert!(matches!(&error, CallError::Trap(cause) if cause.contains("no plan for carts")), "{error}");
}

#[tokio::test]
async fn a_stack_overflow_is_a_trap_and_an_error_is_not() {
    assert!(matches!(reason("rogue", "recurse", PATIENT).await, Err(CallError::Trap(_))));
    assert_eq!(reason("rogue", "decline", PATIENT).await, Err(CallError::Declined("not today".into())));
}

#[tokio::test]
async fn memory_is_capped_at_the_policys_limit() {
    let within = |mib: usize| Limits { memory: mib << 20, ..PATIENT };
    assert_eq!(reason("rogue", "eat-memory", Limits::MAX).await, Err(CallError::Memory(Limits::MAX.memory)));
    assert_eq!(reason("rogue", "use-sixteen-mib", within(16)).await, Err(CallError::Memory(16 << 20)));
    assert!(reason("rogue", "use-sixteen-mib", within(20)).await.is_ok());
}

#[tokio::test]
async fn a_huge_answer_is_refused_and_a_long_reason_becomes_one_short_line() {
    assert_eq!(reason("rogue", "answer-hugely", PATIENT).await, Err(CallError::TooLarge));
    let reason = reason("rogue", "ramble", PATIENT).await.unwrap();
    assert!(
        reason.len() < 520 && reason.starts_with("line") && !reason.contains(char::is_control),
        "{reason}"
    );
}

#[tokio::test]
async fn logging_is_capped_whichever_way_it_is_done() {
    for (log, first) in
        [(log_of("rogue", "flood-log").await, "0 xxx"), (log_of("wasi-user", "print").await, "hello")]
    {
        assert!(log.contains(first) && log.contains("the rest was dropped"), "{log}");
        assert!(log.lines().count() == 33 && log.len() < 32 << 10, "{log}");
    }
}

#[tokio::test]
async fn every_call_gets_a_fresh_instance() {
    let counter = acting("rogue", "count-calls", PATIENT).await;
    for _ in 0..40 {
        assert_eq!(counter.ask(&cluster()).await.unwrap().reason, "call 1");
    }
}

#[tokio::test]
async fn wasi_gives_no_capabilities_no_time_and_no_chance() {
    let seen = reason("wasi-user", "look-around", PATIENT).await.unwrap();
    assert_eq!(seen, "env=0 args=0 dirs=0 tcp=false udp=false wall=0 monotonic=0");
    assert_eq!(
        reason("wasi-user", "roll", PATIENT).await.unwrap(),
        reason("wasi-user", "roll", PATIENT).await.unwrap()
    );
}

/// On one thread, with more looping calls than the pool has slots.
#[tokio::test]
async fn a_looping_plugin_keeps_no_other_from_answering() {
    let runtime = Runtime::new().unwrap();
    let load = async |name, settings: &str| {
        runtime.compile(component(name)).await.unwrap().configure(settings.into(), PATIENT).await.unwrap()
    };
    let (even, looping) = (load("even", "{}").await, Arc::new(load("rogue", r#"{"act": "loop"}"#).await));
    let mut loops = tokio::task::JoinSet::new();
    for _ in 0..40 {
        let looping = Arc::clone(&looping);
        loops.spawn(async move { looping.ask(&cluster()).await });
    }
    tokio::task::yield_now().await;

    assert_eq!(even.ask(&cluster()).await.unwrap().moves.len(), 2);
    // The first to end are those that were not let in, rather than any that timed out.
    assert_eq!(loops.join_next().await.unwrap().unwrap(), Err(CallError::Busy));
}

#[tokio::test]
async fn no_interface_returns_an_answer_that_fails_its_check() {
    let rogue = acting("rogue", "cheat", PATIENT).await;
    assert_eq!(rogue.ask(&cluster()).await, Err(Refusal::TwoOwners(7).into()));

    let revision = String::from("new");
    let failure = Failure {
        context: context(),
        revision: revision.clone(),
        started_at: NOW,
        pods: vec![],
        refusals: vec![],
        conditions: vec![],
    };
    assert_eq!(rogue.ask(&failure).await, Err(Refusal::UnknownPod("bystander".into()).into()));

    let replicas = Replicas {
        desired: 1,
        total: 0,
        ready: 0,
        available: 0,
        updated: 0,
        updated_ready: 0,
        updated_available: 0,
    };
    let rollout = Rollout {
        context: context(),
        revision,
        started_at: NOW,
        last_progress_at: NOW,
        limit: None,
        replicas,
        progress_deadline_exceeded: false,
        conditions: vec![],
        pods: vec![],
        refusals: vec![],
        transfers: vec![],
        classification: None,
    };
    assert_eq!(rogue.ask(&rollout).await, Err(Refusal::BusyLoop(1).into()));
}
