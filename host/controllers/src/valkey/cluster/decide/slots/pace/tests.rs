use trimtab_valkey::JobState;

use super::*;
use crate::valkey::cluster::decide::fixture::{self, NOW, at};
use crate::valkey::cluster::decide::slots::{question, to_ranges};
use crate::valkey::cluster::member::Process;

fn plan(moves: &[(u32, u32, &str)]) -> Plan {
    let moves = moves.iter().map(|&(source, target, slots)| SlotMove {
        source,
        target,
        slots: to_ranges(&slots.parse().unwrap()),
    });
    Plan {
        assignments: vec![],
        moves: moves.collect(),
        max_concurrent_moves: None,
        unfinished: false,
        look_again: None,
        reason: "".into(),
    }
}

fn question_at(topology: &Topology, now: u64) -> Cluster {
    let resource = k8s_openapi::api::core::v1::Pod::default();
    question::ask(
        topology,
        trimtab_binding::context(&resource, jiff::Timestamp::from_millisecond(now as i64).unwrap()),
        0,
    )
    .unwrap()
}

fn step_at(cluster: &fixture::Cluster, plan: &Plan, keys: &KeyCounts, now: u64) -> Step {
    cluster.decide(|topology| Pace { topology, cluster: &question_at(topology, now), plan }.step(keys))
}

fn started(step: Step) -> Vec<String> {
    let describe = |action| match action {
        Action::Migrate { from, to, slots, .. } => format!("{}>{} {slots}", from.shard, to.shard),
        other => panic!("{other:?}"),
    };
    step.actions.into_iter().map(describe).collect()
}

fn moves(cluster: &fixture::Cluster, plan: &Plan) -> Vec<String> {
    started(step_at(cluster, plan, &KeyCounts::new(), NOW))
}

#[test]
fn moves_start_together_up_to_the_planners_limit_but_no_shard_gives_and_takes_at_once() {
    let mut cluster = fixture::Cluster::formed(4, 0);
    let mut plan = plan(&[(0, 1, "0-9"), (1, 2, "5000"), (0, 2, "10-19"), (3, 2, "16000")]);
    assert_eq!(moves(&cluster, &plan), ["0>1 0-9", "0>2 10-19", "3>2 16000"]);
    cluster.start_migration(0, 1, "20-29");
    plan.max_concurrent_moves = Some(2);
    assert_eq!(moves(&cluster, &plan), ["0>1 0-9"]);
}

#[test]
fn a_target_must_have_its_replicas_in_sync_and_a_source_need_not() {
    let mut cluster = fixture::Cluster::formed(2, 1);
    cluster.unlink(at(1, 1), None);
    assert_eq!(moves(&cluster, &plan(&[(0, 1, "0")])), [""; 0]);
    assert_eq!(moves(&cluster, &plan(&[(1, 0, "9000")])), ["1>0 9000"]);
}

#[test]
fn an_unreachable_primarys_slots_are_not_unowned() {
    let mut cluster = fixture::Cluster::formed(2, 0);
    cluster.silence(at(1, 0), Process::Running);
    let question = cluster.decide(|topology| question_at(topology, NOW));
    assert_eq!((question.unowned.len(), question.shards[1].health), (0, Health::Unavailable));
    assert_eq!(from_ranges(&question.shards[1].slots).len(), 8192);
}

#[test]
fn nothing_is_assigned_while_a_node_that_nobody_knows_is_silent() {
    let mut cluster = fixture::Cluster::formed(1, 1);
    cluster.replace(at(0, 0));
    cluster.silence(at(0, 1), Process::Running);
    let all = Assignment { shard: 0, slots: to_ranges(&"0-16383".parse().unwrap()) };
    let plan = Plan { assignments: vec![all], ..plan(&[]) };
    assert_eq!(step_at(&cluster, &plan, &KeyCounts::new(), NOW).actions, []);
    cluster.member(at(0, 1)).process = Process::Down;
    assert_eq!(step_at(&cluster, &plan, &KeyCounts::new(), NOW).actions.len(), 1);
}

#[test]
fn a_failed_move_is_reported_from_both_ends_and_retried_ever_more_slowly() {
    let mut cluster = fixture::Cluster::formed(2, 0);
    let plan = plan(&[(0, 1, "0-9")]);
    for pause in [2000, 4000, 8000] {
        cluster.start_migration(0, 1, "0-9");
        cluster.end_migrations(JobState::Failed);
        let early = step_at(&cluster, &plan, &KeyCounts::new(), NOW + pause - 1);
        assert!(
            matches!(&early.obstacle, Some(Obstacle::Failing(it)) if it.ends_with("export ended (the target: import ended)"))
        );
        assert_eq!(
            (early.actions.len(), step_at(&cluster, &plan, &KeyCounts::new(), NOW + pause).actions.len()),
            (0, 1)
        );
    }
}

#[test]
fn near_its_limit_a_target_gets_one_small_batch_sized_by_keys_and_then_none() {
    let mut cluster = fixture::Cluster::formed(3, 0);
    for source in [0, 2] {
        cluster.set_info(at(source, 0), "used_memory_dataset:100000\ndb0:keys=1000");
    }
    let plan = plan(&[(0, 1, "0-99"), (2, 1, "16000")]);
    let mut keys: KeyCounts = (0..100).map(|slot| (slot, 1)).chain([(16_000, 900)]).collect();

    cluster.set_info(at(1, 0), "maxmemory:1000000\nused_memory:700000");
    assert_eq!(started(step_at(&cluster, &plan, &keys, NOW)), ["0>1 0-99", "2>1 16000"]);
    cluster.set_info(at(1, 0), "maxmemory:1000000\nused_memory:896000");
    assert_eq!(started(step_at(&cluster, &plan, &keys, NOW)), ["0>1 0-9"]);
    keys.insert(0, 41);
    let step = step_at(&cluster, &plan, &keys, NOW);
    assert!(step.actions.is_empty() && matches!(step.obstacle, Some(Obstacle::Failing(_))), "{step:?}");
}

#[test]
fn an_import_that_overshoots_is_cancelled() {
    let mut cluster = fixture::Cluster::formed(2, 0);
    cluster.start_migration(0, 1, "0-9");
    cluster.set_info(at(1, 0), "maxmemory:1000\nused_memory:901");
    let stops = cluster.decide(|topology| emergency_stops(topology, &question_at(topology, NOW)));
    assert_eq!(stops, [Action::CancelMigrations(at(0, 0))]);
    assert!(cluster.decide(|topology| could_overfill(&question_at(topology, NOW))));
}

#[test]
fn a_plan_that_names_each_slot_by_itself_becomes_one_move() {
    let slots: Vec<_> = (0..5000).map(|slot| slot.to_string()).collect();
    let plan = plan(&slots.iter().map(|slot| (0, 1, slot.as_str())).collect::<Vec<_>>());
    assert_eq!(moves(&fixture::Cluster::formed(2, 0), &condense(plan)), ["0>1 0-4999"]);
}
