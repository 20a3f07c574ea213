use trimtab_sdk::slots::Load;
use trimtab_sdk::testing::{carry_out, cluster, cluster_with, slot_counts, start};

use super::*;

/// Gives each slot this many keys, and ten times that in CPU.
fn measure(cluster: &mut Cluster, keys: impl FnMut(u16) -> u64) {
    let slot = |(slot, keys)| SlotLoad {
        slot,
        keys,
        cpu_micros_per_second: keys as f64 * 10.0,
        bytes_in_per_second: 0.0,
        bytes_out_per_second: 0.0,
    };
    let slots = (0..).zip((0..SLOT_COUNT as u16).map(keys)).map(slot).collect();
    cluster.load = Some(Load { window: 60_000, slots, facts: Vec::new() });
}

fn keys_per_shard(cluster: &Cluster) -> Vec<u64> {
    let slots = &cluster.load.as_ref().unwrap().slots;
    let keys =
        |shard: &Shard| SlotSet::new(&shard.slots).iter().map(|slot| slots[usize::from(slot)].keys).sum();
    cluster.shards.iter().map(keys).collect()
}

/// Carries out one plan, and returns whether it moved anything.
fn round(planner: &ByLoad, cluster: &mut Cluster) -> bool {
    let plan = planner.plan(cluster).unwrap();
    start(cluster, &plan);
    cluster.migrations.iter_mut().for_each(|migration| migration.state = MigrationState::Succeeded);
    carry_out(cluster, &plan);
    !plan.moves.is_empty()
}

#[test]
fn a_hot_range_is_shared_out_in_one_round() {
    let mut cluster = cluster(3);
    measure(&mut cluster, |slot| if slot < 3000 { 10 } else { 0 });
    assert!(round(&ByLoad::default(), &mut cluster));
    assert_eq!(keys_per_shard(&cluster), [10_000; 3]);
    assert!(!round(&ByLoad::default(), &mut cluster));
}

#[test]
fn the_metric_decides_what_counts() {
    let mut cluster = cluster(3);
    measure(&mut cluster, |slot| if slot < 3000 { 10 } else { 0 });
    assert!(!round(&ByLoad { by: Metric::Traffic, ..ByLoad::default() }, &mut cluster));
    assert!(round(&ByLoad { by: Metric::Cpu, ..ByLoad::default() }, &mut cluster));
}

#[test]
fn it_waits_for_a_whole_window_and_for_load_worth_measuring() {
    let mut cluster = cluster(3);
    measure(&mut cluster, |slot| u64::from(slot < 900));
    assert!(!round(&ByLoad::default(), &mut cluster));
    measure(&mut cluster, |slot| u64::from(slot < 3000));
    cluster.load.as_mut().unwrap().window = 59_000;
    assert_eq!(ByLoad::default().plan(&cluster).unwrap().reason, "measuring");
}

#[test]
fn one_slot_hotter_than_a_fair_share_is_not_passed_around() {
    let mut cluster = cluster(3);
    measure(&mut cluster, |slot| if slot == 7 { 1_000_000 } else { 0 });
    assert!(!round(&ByLoad::default(), &mut cluster));
}

#[test]
fn it_settles_under_noisy_skewed_load() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..20 {
        let mut cluster = cluster(random.u32(2..7));
        let hot = random.u16(..12_000);
        let base: Vec<u64> = (0..SLOT_COUNT as u16)
            .map(|slot| random.u64(1..20) * if slot.abs_diff(hot) < 900 { 40 } else { 1 })
            .collect();
        let mut busy_rounds = 0;
        for _ in 0..10 {
            measure(&mut cluster, |slot| base[usize::from(slot)] * random.u64(70..130));
            busy_rounds += u32::from(round(&ByLoad::default(), &mut cluster));
        }
        let keys = keys_per_shard(&cluster);
        let mean = keys.iter().sum::<u64>() / keys.len() as u64;
        assert!(busy_rounds <= 1, "{busy_rounds} rounds");
        assert!(keys.iter().all(|&held| held <= mean + mean / 5), "{keys:?}");
    }
}

#[test]
fn forming_growing_and_shrinking_need_no_measurement() {
    let planner = ByLoad::default();
    let mut new = cluster_with(&[0, 0]);
    round(&planner, &mut new);
    assert_eq!(slot_counts(&new), [8192, 8192]);

    let mut resized = cluster_with(&[4096, 12_288, 0, 0]);
    round(&planner, &mut resized);
    assert_eq!(slot_counts(&resized), [2048, 6144, 4096, 4096]);
    resized.shards[2..].iter_mut().for_each(|shard| shard.draining = true);
    round(&planner, &mut resized);
    assert_eq!(slot_counts(&resized), [4096, 12_288, 0, 0]);
}
