//! Changing the number of shards and replicas.

use anyhow::Result;
use serde_json::json;
use trimtab_e2e::{Durability, Faults, Ledger, Namespace, eventually, holds};

use crate::forming::is_unready_for;

/// How many slots the events say were moved.
async fn slots_moved(namespace: &Namespace) -> Result<usize> {
    let count = |event: &String| event.split_once(": moving ")?.1.split(' ').next()?.parse::<usize>().ok();
    Ok(namespace.events().await?.iter().filter_map(count).sum())
}

#[tokio::test]
async fn scaling_shards_and_replicas_under_writes_loses_no_key_and_moves_each_slot_once() -> Result<()> {
    let _undisturbed = crate::operator::undisturbed().await;
    let namespace = Namespace::create("scaling").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 3, "replicas": 1})).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 20_000).await?;

    cluster.edit(json!({"shards": 6})).await?;
    cluster.balanced(&[2731, 2731, 2731, 2731, 2730, 2730]).await?;
    cluster.edit(json!({"shards": 3})).await?;
    cluster.balanced(&[5462, 5461, 5461]).await?;
    namespace.event(&["ValkeyNodeDeleted", "c-5-1"]).await?;
    assert_eq!(slots_moved(&namespace).await?, 2 * (2731 + 2730 + 2730));

    for replicas in [2, 1] {
        cluster.edit(json!({"replicas": replicas})).await?;
        cluster.balanced(&[5462, 5461, 5461]).await?;
        assert_eq!(cluster.pods().await?.len(), 3 * (1 + replicas));
    }
    ledger.advances().await?;
    ledger.close().await?;
    cluster.check().await.map(drop)
}

#[tokio::test]
async fn a_shard_that_cannot_be_reached_keeps_its_slots_and_is_not_deleted() -> Result<()> {
    let namespace = Namespace::create("unreachable").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 2})).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 2000).await?;
    let (faults, pods) = (Faults::on(&namespace, &cluster), cluster.incarnations().await?);

    faults.cut(&["1-0"]).await?;
    cluster.edit(json!({"shards": 1})).await?;
    let status = cluster.until("misses the shard", |status| is_unready_for(status, "MissingShards")).await?;
    assert_eq!(status.slot_plan.unwrap().slots, [8192, 8192]);
    eventually("its peer has given up on it", async || {
        let peers = cluster.server("0-0").await?.peers().await?;
        holds!(peers.others.values().any(|peer| peer.is_suspect && peer.slots.len() == 8192))
    })
    .await?;
    assert_eq!(cluster.incarnations().await?, pods);

    faults.reconnect(&["1-0"]).await?;
    cluster.balanced(&[16_384]).await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn a_primary_that_is_to_go_hands_over_first_and_stays_while_it_cannot() -> Result<()> {
    let namespace = Namespace::create("handover").await?;
    let spec = json!({"shards": 2, "replicas": 1, "config": {"cluster-manual-failover-timeout": "1000"}});
    let cluster = namespace.ready_valkey("c", spec).await?;
    cluster.server("0-1").await?.run::<()>("CLUSTER FAILOVER").await?;
    eventually("node 1 is the primary", async || holds!(cluster.primary(0).await? == "0-1")).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 2000).await?;

    // Without the other primary's vote, no failover can succeed.
    let faults = Faults::on(&namespace, &cluster);
    faults.cut(&["1-0"]).await?;
    cluster.edit(json!({"replicas": 0})).await?;
    cluster.degraded("FailoverFailed", "c-0-0 did not become the primary").await?;
    namespace.event(&["Warning", "FailoverTimeout"]).await?;
    assert_eq!((cluster.primary(0).await?.as_str(), cluster.pods().await?.len()), ("0-1", 4));

    faults.reconnect(&["1-0"]).await?;
    cluster.balanced(&[8192, 8192]).await?;
    assert_eq!(Vec::from_iter(cluster.pods().await?.into_keys()), ["0-0", "1-0"]);
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn a_failing_migration_is_reported_in_valkeys_words_and_retried() -> Result<()> {
    let namespace = Namespace::create("migration").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 2})).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 2000).await?;
    let mut target = cluster.server("0-0").await?;

    target.run::<()>("ACL SETUSER _replication -cluster|syncslots").await?;
    cluster.edit(json!({"shards": 1})).await?;
    cluster.degraded("RebalanceFailed", "Received error during handshake").await?;
    namespace.event(&["Warning", "DrainFailed"]).await?;

    target.run::<()>("ACL SETUSER _replication +cluster|syncslots").await?;
    cluster.balanced(&[16_384]).await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn scaling_in_never_makes_a_survivor_evict() -> Result<()> {
    let namespace = Namespace::create("memory").await?;
    let cluster = namespace
        .ready_valkey("c", json!({"shards": 3, "config": {"maxmemory-policy": "allkeys-random"}}))
        .await?;
    // No writer stays: the limits below are set from what is in use now.
    drop(Ledger::open(&cluster, Durability::Acknowledged, 120_000).await?);
    let info = cluster.server("0-0").await?.info().await?;
    let (used, data) = (info.number("used_memory").unwrap(), info.number("used_memory_dataset").unwrap());
    let limit_for =
        |share: f64| json!({"maxmemory": (((used as f64 + share * data as f64) / 0.9) as u64).to_string()});
    let stats = async || {
        let (mut keys, mut evicted) = (0, 0);
        for place in cluster.pods().await?.keys() {
            let info = cluster.server(place).await?.info().await?;
            (keys, evicted) = (keys + info.keys(), evicted + info.number("evicted_keys").unwrap());
        }
        anyhow::Ok((keys, evicted))
    };

    // Each survivor would have to take half of a shard.
    cluster.edit(json!({"config": limit_for(0.3)})).await?;
    cluster.ready().await?;
    let before = stats().await?;
    cluster.edit(json!({"shards": 2})).await?;
    let status = cluster.degraded("RebalanceFailed", "raise its memory limit").await?;
    assert_eq!(status.slot_plan.unwrap().slots, [5462, 5461, 5461]);

    cluster.edit(json!({"config": limit_for(0.9)})).await?;
    cluster.balanced(&[8192, 8192]).await?;
    assert_eq!(stats().await?, (before.0, 0));
    assert!(
        namespace.events().await?.iter().filter(|event| event.contains("SlotsDraining")).count() > 2,
        "it went in batches"
    );
    Ok(())
}
