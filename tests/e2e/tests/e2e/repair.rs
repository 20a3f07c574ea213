//! Lost pods and crashed servers.

use anyhow::{Result, ensure};
use serde_json::json;
use trimtab_e2e::{Durability, Faults, Ledger, Namespace, Valkey, eventually, holds};

use crate::forming::is_unready_for;

/// Waits until the servers at `places` have started again and the cluster is sound.
pub async fn recovered(
    cluster: &Valkey,
    places: &[&str],
    fault: impl Future<Output = Result<()>>,
) -> Result<()> {
    let before = cluster.incarnations().await?;
    fault.await?;
    eventually("the cluster has recovered", async || {
        let now = cluster.incarnations().await?;
        ensure!(
            places.iter().all(|place| now.get(*place).is_some_and(|pod| *pod != before[*place])),
            "{now:?}"
        );
        cluster.ready().await?;
        cluster.layout().await.map(drop)
    })
    .await
}

pub async fn delete_pod(namespace: &Namespace, cluster: &Valkey, place: &str) -> Result<()> {
    namespace.kubectl(&format!("delete pod {} --wait=false", cluster.pod_name(place).await?)).await.map(drop)
}

async fn deleting_each_primary_loses_nothing(shards: usize) -> Result<()> {
    let namespace = Namespace::create("delete").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": shards, "replicas": 1})).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 5000).await?;
    for shard in 0..shards {
        let primary = cluster.primary(shard).await?;
        recovered(&cluster, &[&primary], delete_pod(&namespace, &cluster, &primary)).await?;
        assert_ne!(cluster.primary(shard).await?, primary);
        ledger.advances().await?;
    }
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn deleting_each_primarys_pod_loses_no_acknowledged_write() -> Result<()> {
    deleting_each_primary_loses_nothing(3).await
}

#[tokio::test]
async fn nor_does_it_where_there_are_too_few_shards_for_an_election() -> Result<()> {
    deleting_each_primary_loses_nothing(1).await
}

#[tokio::test]
async fn killing_one_primary_and_then_two_of_three_loses_no_replicated_write() -> Result<()> {
    let namespace = Namespace::create("kill").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 3, "replicas": 1})).await?;
    let (ledger, faults) =
        (Ledger::open(&cluster, Durability::Replicated, 5000).await?, Faults::on(&namespace, &cluster));
    for victims in [&["0-0"][..], &["1-0", "2-0"]] {
        recovered(&cluster, victims, faults.kill(victims)).await?;
        ledger.advances().await?;
    }
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn a_crashed_primary_does_not_empty_its_replica_even_if_the_operator_can_do_nothing() -> Result<()> {
    let namespace = Namespace::create("guard").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 1, "replicas": 1})).await?;
    let (ledger, faults) =
        (Ledger::open(&cluster, Durability::Replicated, 5000).await?, Faults::on(&namespace, &cluster));

    // The operator cannot observe without this command. The pod's script does not use it.
    let mut replica = cluster.server("0-1").await?;
    replica.run::<()>("ACL SETUSER _operator -cluster|getslotmigrations").await?;
    faults.kill(&["0-0"]).await?;
    eventually("the old primary follows the new one", async || {
        holds!(cluster.server("0-0").await?.info().await?.is_linked())
    })
    .await?;
    assert!(namespace.kubectl("logs valkey-c-0-0-0").await?.contains("Handing over to the replica"));

    replica.run::<()>("ACL SETUSER _operator +cluster|getslotmigrations").await?;
    cluster.ready().await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn one_shards_trouble_holds_up_no_others_repair_and_status_follows() -> Result<()> {
    let namespace = Namespace::create("independent").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 2, "replicas": 1})).await?;
    let faults = Faults::on(&namespace, &cluster);
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 2000).await?;

    faults.cut(&["0-1"]).await?;
    cluster
        .until("misses a replica", |status| {
            is_unready_for(status, "MissingReplicas") && status.ready_shards == 1
        })
        .await?;
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "valkey-c-0-0-0"}});
    let evict = format!(
        "create --raw /api/v1/namespaces/{}/pods/valkey-c-0-0-0/eviction --filename -",
        namespace.name
    );
    let refusal = trimtab_e2e::kubectl_with(&evict, &[], &eviction.to_string()).await.unwrap_err();
    assert!(refusal.to_string().contains("disruption budget"), "{refusal}");

    delete_pod(&namespace, &cluster, "1-0").await?;
    eventually("shard 1 is whole again", async || {
        holds!(cluster.server("1-0").await?.info().await?.is_linked())
    })
    .await?;
    faults.reconnect(&["0-1"]).await?;
    cluster.balanced(&[8192, 8192]).await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn a_shard_that_is_lost_whole_is_reported_and_its_slots_are_served_again() -> Result<()> {
    let _undisturbed = crate::operator::undisturbed().await;
    let namespace = Namespace::create("lost").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 2})).await?;
    let layout = cluster.layout().await?;
    recovered(&cluster, &["1-0"], delete_pod(&namespace, &cluster, "1-0")).await?;
    namespace.event(&["Warning ShardLost", "8192 slots"]).await?;
    assert_eq!(cluster.layout().await?, layout);
    Ok(())
}
