//! Clusters with volumes.

use anyhow::Result;
use serde_json::json;
use trimtab_e2e::{Durability, Ledger, Namespace, eventually, holds};

use crate::policies;
use crate::repair::{delete_pod, recovered};

#[tokio::test]
async fn every_pod_returning_at_a_new_address_reforms_the_cluster_with_its_keys() -> Result<()> {
    let _undisturbed = crate::operator::undisturbed().await;
    let namespace = Namespace::create("addresses").await?;
    let spec = json!({"shards": 2, "replicas": 1, "persistence": {"size": "1Gi"}});
    let cluster = namespace.ready_valkey("c", spec).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 5000).await?;
    let ids = async || namespace.kubectl("get valkeynodes --output jsonpath={.items[*].status.nodeID}").await;
    let before = ids().await?;

    let delete_all = async { namespace.kubectl("delete pods --all --wait=false").await.map(drop) };
    recovered(&cluster, &["0-0", "0-1", "1-0", "1-1"], delete_all).await?;
    namespace.event(&["StaleAddressesHealed"]).await?;
    assert_eq!(ids().await?, before);
    ledger.advances().await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn a_primary_that_cannot_return_is_taken_over_and_the_wait_for_it_is_explained() -> Result<()> {
    let namespace = Namespace::create("quorum").await?;
    let cluster = namespace
        .ready_valkey("c", json!({"shards": 1, "replicas": 1, "persistence": {"size": "1Gi"}}))
        .await?;
    policies::apply(
        &namespace,
        "p",
        json!({"plugin": {"builtin": "deadline"}, "settings": {"timeout": "5s"}}),
    )
    .await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 1000).await?;

    namespace.kubectl("create quota one --hard pods=1").await?;
    namespace.kubectl("wait quota/one --for jsonpath={.status.used.pods}=2 --timeout 3m").await?;
    delete_pod(&namespace, &cluster, "0-0").await?;
    cluster.degraded("RolloutTimedOut", "infrastructure fault: pods cannot be created").await?;
    eventually("the replica has taken over", async || holds!(cluster.primary(0).await? == "0-1")).await?;
    ledger.advances().await?;

    // The annotation spares the StatefulSet its back-off.
    namespace.kubectl("delete quota one").await?;
    namespace.kubectl("annotate statefulset valkey-c-0-0 retry=now").await?;
    cluster.balanced(&[16_384]).await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn claims_grow_without_a_restart_and_go_only_when_told_to() -> Result<()> {
    let namespace = Namespace::create("claims").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 2, "persistence": {"size": "1Gi"}})).await?;
    let (ledger, before) =
        (Ledger::open(&cluster, Durability::Acknowledged, 2000).await?, cluster.incarnations().await?);
    let claims_are = async |expected: &str| {
        let sizes =
            async || namespace.kubectl("get pvc --output jsonpath={.items[*].status.capacity.storage}").await;
        eventually(&format!("the claims are {expected:?}"), async || holds!(sizes().await? == expected)).await
    };

    cluster.edit(json!({"persistence": {"size": "2Gi"}})).await?;
    claims_are("2Gi 2Gi").await?;
    assert_eq!(cluster.incarnations().await?, before);

    // A retained volume can serve a shard again.
    cluster.edit(json!({"shards": 1})).await?;
    cluster.balanced(&[16_384]).await?;
    claims_are("2Gi 2Gi").await?;
    cluster.edit(json!({"shards": 2, "persistence": {"reclaimPolicy": "Delete"}})).await?;
    cluster.balanced(&[8192, 8192]).await?;
    ledger.close().await?;

    namespace.kubectl("delete valkeycluster c").await?;
    claims_are("").await
}
