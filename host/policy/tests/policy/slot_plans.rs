use trimtab_policy::check::{HISTORY_WINDOW_MILLIS, Refusal, slot_plan};
use trimtab_policy::wit::slot_planning::{
    Assignment, Cluster, Migration, MigrationState, Plan, SlotMove, SlotRange,
};

use crate::fixtures::{NOW, PATIENT, cluster, policy, range, shard};

/// Source, target, first slot and last slot.
type Move = (u32, u32, u16, u16);

fn moving(moves: &[Move]) -> Plan {
    let moves = moves.iter().map(|&(source, target, first, last)| SlotMove {
        source,
        target,
        slots: range(first, last),
    });
    Plan {
        assignments: vec![],
        moves: moves.collect(),
        max_concurrent_moves: None,
        unfinished: false,
        look_again: None,
        reason: String::new(),
    }
}

fn assigning(assignments: &[(u32, u16, u16)]) -> Plan {
    let assignments =
        assignments.iter().map(|&(shard, first, last)| Assignment { shard, slots: range(first, last) });
    Plan { assignments: assignments.collect(), ..moving(&[]) }
}

fn migration((source, target, first, last): Move, state: MigrationState, started_at: u64) -> Migration {
    let slots = range(first, last);
    Migration {
        source,
        target,
        slots,
        state,
        started_at,
        ended_at: None,
        message: String::new(),
        facts: vec![],
    }
}

#[test]
fn each_illegal_move_is_refused_with_its_rule() {
    let cases: &[(&[Move], Refusal)] = &[
        (&[(0, 9, 0, 0)], Refusal::UnknownShard(9)),
        (&[(9, 0, 0, 0)], Refusal::UnknownShard(9)),
        (&[(0, 0, 0, 0)], Refusal::ToItself(0)),
        (&[(0, 2, 5, 1)], Refusal::BadRange { first: 5, last: 1 }),
        (&[(1, 2, 16_000, 16_384)], Refusal::BadRange { first: 16_000, last: 16_384 }),
        (&[(0, 2, 8000, 8192)], Refusal::NotOwner { slot: 8192, shard: 0 }),
        (&[(0, 2, 0, 9), (0, 1, 9, 20)], Refusal::MovedTwice(9)),
        (&[(0, 1, 0, 9), (1, 2, 0, 9)], Refusal::MovedTwice(0)),
    ];
    for (moves, refusal) in cases {
        assert_eq!(slot_plan(&cluster(), &moving(moves)).as_ref(), Err(refusal));
    }
    assert_eq!(slot_plan(&cluster(), &moving(&[(0, 2, 0, 9), (1, 0, 16_000, 16_383)])), Ok(()));
}

#[test]
fn plans_that_would_spin_or_stall_are_refused() {
    let check = |plan| slot_plan(&cluster(), &plan);
    assert_eq!(check(Plan { look_again: Some(0), ..moving(&[]) }), Err(Refusal::BusyLoop(0)));
    assert_eq!(check(Plan { max_concurrent_moves: Some(0), ..moving(&[]) }), Err(Refusal::NoConcurrency));
    let nothing = SlotMove { source: 0, target: 1, slots: vec![] };
    assert_eq!(check(Plan { moves: vec![nothing], ..moving(&[]) }), Err(Refusal::Empty));
}

#[test]
fn only_slots_that_are_known_to_be_unowned_can_be_assigned_and_only_once() {
    // 100-199 belong to a member that is no shard of the input.
    let mut cluster = Cluster { unowned: range(0, 99), ..cluster() };
    cluster.shards[0].slots = range(200, 8191);
    assert_eq!(slot_plan(&cluster, &assigning(&[(2, 0, 49), (1, 50, 99)])), Ok(()));
    assert_eq!(slot_plan(&cluster, &assigning(&[(2, 0, 50), (1, 50, 99)])), Err(Refusal::TwoOwners(50)));
    assert_eq!(slot_plan(&cluster, &assigning(&[(2, 0, 100)])), Err(Refusal::TwoOwners(100)));
    assert_eq!(slot_plan(&cluster, &assigning(&[(2, 200, 200)])), Err(Refusal::TwoOwners(200)));
}

#[test]
fn a_slot_that_is_on_its_way_cannot_be_moved() {
    let cluster =
        Cluster { migrations: vec![migration((0, 1, 5, 5), MigrationState::Running, NOW)], ..cluster() };
    assert_eq!(slot_plan(&cluster, &moving(&[(0, 2, 0, 9)])), Err(Refusal::MovedTwice(5)));
}

#[test]
fn a_draining_shard_is_given_nothing() {
    let mut cluster = Cluster { unowned: range(0, 0), ..cluster() };
    cluster.shards[2].draining = true;
    assert_eq!(slot_plan(&cluster, &moving(&[(0, 2, 1, 1)])), Err(Refusal::FeedsDraining(2)));
    assert_eq!(slot_plan(&cluster, &assigning(&[(2, 0, 0)])), Err(Refusal::FeedsDraining(2)));
}

#[test]
fn a_target_is_filled_to_nine_tenths_of_its_limit_at_most() {
    let mut cluster = cluster();
    cluster.shards[0].data_memory = 8192 * 10;
    cluster.shards[1].data_memory = 8192 * 10;
    cluster.shards[2].used_memory = 400;
    cluster.shards[2].memory_limit = Some(1000);
    assert_eq!(slot_plan(&cluster, &moving(&[(0, 2, 0, 49)])), Ok(()));
    assert_eq!(
        slot_plan(&cluster, &moving(&[(0, 2, 0, 49), (1, 2, 9000, 9000)])),
        Err(Refusal::Overfills { shard: 2, needed: 910, usable: 900 })
    );

    // Relieving a shard that is over its limit must stay possible.
    cluster.shards[0].used_memory = 2000;
    cluster.shards[0].memory_limit = Some(1000);
    assert_eq!(slot_plan(&cluster, &moving(&[(0, 1, 0, 0)])), Ok(()));
}

#[test]
fn a_move_may_be_undone_once_for_one_goal_and_hour() {
    let there_and_back =
        |at| [(0, 2, 0, 9), (2, 0, 0, 9)].map(|past| migration(past, MigrationState::Succeeded, at));
    let again = moving(&[(0, 2, 9, 20)]);
    let mut cluster = Cluster { migrations: there_and_back(NOW - 1000).into(), ..cluster() };
    assert_eq!(slot_plan(&cluster, &again), Err(Refusal::Oscillates { slot: 9, shard: 2 }));
    assert_eq!(slot_plan(&cluster, &moving(&[(0, 1, 9, 20)])), Ok(()));
    assert_eq!(slot_plan(&Cluster { goal_since: NOW, ..cluster.clone() }, &again), Ok(()));

    cluster.migrations = there_and_back(NOW - HISTORY_WINDOW_MILLIS - 1).into();
    assert_eq!(slot_plan(&cluster, &again), Ok(()));
}

#[tokio::test]
async fn the_compiled_planners_are_never_refused_and_always_settle() {
    let planners = [
        policy("even", "{}", PATIENT).await,
        policy("weighted", r#"{"weights": [3, 0, 0.7]}"#, PATIENT).await,
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..200 {
        let shards = random.u32(1..9);
        let staying = random.u32(1..=shards);
        // An owner of `shards` stands for nobody.
        let mut owners: Vec<u32> = (0..64).flat_map(|_| [random.u32(..=shards); 256]).collect();
        let picture = |owners: &[u32]| {
            let mut cluster =
                Cluster { shards: (0..shards).map(|index| shard(index, vec![])).collect(), ..cluster() };
            cluster.shards.iter_mut().for_each(|shard| shard.draining = shard.index >= staying);
            let mut first = 0;
            for run in owners.chunk_by(|a, b| a == b) {
                let slots = cluster
                    .shards
                    .get_mut(run[0] as usize)
                    .map_or(&mut cluster.unowned, |shard| &mut shard.slots);
                slots.push(SlotRange { first, last: first + run.len() as u16 - 1 });
                first += run.len() as u16;
            }
            cluster
        };

        let planner = &planners[round % 2];
        let plan = planner.ask(&picture(&owners)).await.unwrap();
        let assigned = plan.assignments.iter().map(|planned| (planned.shard, &planned.slots));
        for (target, slots) in
            assigned.chain(plan.moves.iter().map(|planned| (planned.target, &planned.slots)))
        {
            slots.iter().for_each(|slots| owners[slots.first.into()..=slots.last.into()].fill(target));
        }
        let after = planner.ask(&picture(&owners)).await.unwrap();
        assert!(owners.iter().all(|&owner| owner < staying));
        assert!(after.moves.is_empty() && after.assignments.is_empty() && !after.unfinished, "{after:?}");
    }
}
