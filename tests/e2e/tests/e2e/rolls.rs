//! Replacing pods.

use anyhow::Result;
use serde_json::json;
use trimtab_e2e::{Durability, Ledger, Namespace, Valkey, eventually, holds};

use crate::forming::condition;
use crate::{operator, policies};

const OTHER_IMAGE: &str = "valkey/valkey:9.1.0";

async fn all_have(cluster: &Valkey, key: &str, value: &str) -> Result<()> {
    for place in cluster.pods().await?.keys() {
        assert_eq!(cluster.server(place).await?.config(key).await?, value, "{place}");
    }
    Ok(())
}

#[tokio::test]
async fn an_image_roll_goes_node_by_node_and_a_config_roll_follows_a_change_of_mind() -> Result<()> {
    let undisturbed = operator::undisturbed().await;
    let namespace = Namespace::create("roll").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 3, "replicas": 1})).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 5000).await?;

    cluster.edit(json!({"image": OTHER_IMAGE})).await?;
    cluster.ready().await?;
    let step = |event: &String| {
        let (heading, message) = event.split_once(": ")?;
        let kind = ["WorkloadRollPermitted", "FailoverCompleted"]
            .iter()
            .position(|reason| heading.contains(reason))?;
        Some(format!("{} {}", ["roll", "promote"][kind], &message[2..5]))
    };
    let expected = (0..3).flat_map(|shard| {
        [format!("roll {shard}-1"), format!("promote {shard}-1"), format!("roll {shard}-0")]
    });
    assert_eq!(
        namespace.events().await?.iter().filter_map(step).collect::<Vec<_>>(),
        expected.collect::<Vec<_>>()
    );
    assert!(
        cluster
            .pods()
            .await?
            .values()
            .all(|pod| pod.spec.as_ref().unwrap().containers[0].image.as_deref() == Some(OTHER_IMAGE))
    );
    drop(undisturbed);

    cluster.edit(json!({"config": {"hz": "20", "save": "900 1 300 10"}})).await?;
    cluster.until("is midway", |status| status.message.contains("left to update: 4")).await?;
    cluster.edit(json!({"config": {"hz": "15"}, "shards": 2})).await?;
    cluster.balanced(&[8192, 8192]).await?;
    all_have(&cluster, "hz", "15").await?;
    all_have(&cluster, "save", "900 1 300 10").await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn a_bad_image_or_directive_stops_at_one_replica_says_why_and_heals() -> Result<()> {
    let namespace = Namespace::create("bad").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 1, "replicas": 2})).await?;
    policies::apply(
        &namespace,
        "p",
        json!({"plugin": {"builtin": "deadline"}, "settings": {"timeout": "6s"}}),
    )
    .await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 1000).await?;
    let before = cluster.incarnations().await?;

    cluster.edit(json!({"image": "localhost/no-such-image:1"})).await?;
    cluster.degraded("RolloutTimedOut", "app fault: pod valkey-c-0-1-0").await?;
    // A ready replica could be evicted next, and then the primary would be the only copy.
    assert_eq!(namespace.get("pdb/valkey-c").await?["spec"]["maxUnavailable"], 0);
    ledger.advances().await?;

    cluster.edit(json!({"image": null, "config": {"apendonly": "yes"}})).await?;
    namespace.kubectl(&format!("delete reconcilepolicy {}-p", namespace.name)).await?;
    cluster.degraded("ConfigMapError", "config[\"apendonly\"]").await?;
    assert!(
        !namespace.get("configmap/valkey-c").await?["data"]["valkey.conf"].to_string().contains("apendonly")
    );

    // A pod that restarts meanwhile still gets the last good config.
    namespace.kubectl("delete pod valkey-c-0-2-0").await?;
    eventually("it is back in sync", async || holds!(cluster.server("0-2").await?.info().await?.is_linked()))
        .await?;

    cluster.edit(json!({"config": null})).await?;
    cluster.ready().await?;
    assert_eq!(cluster.incarnations().await?["0-0"], before["0-0"]);
    assert_eq!(namespace.get("pdb/valkey-c").await?["spec"]["maxUnavailable"], 1);
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn a_superseded_pod_is_left_to_finish_loading() -> Result<()> {
    let namespace = Namespace::create("loading").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 1, "replicas": 1})).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 10_000).await?;
    // These make a load take 2 ms a key, and the server answer meanwhile.
    cluster
        .edit(json!({"config": {"key-load-delay": "2000", "loading-process-events-interval-bytes": "1024"}}))
        .await?;
    let is_loading = async || holds!(cluster.server("0-1").await?.info().await?.is_loading());
    eventually("the replica is loading", is_loading).await?;
    let (mut replica, before) = (cluster.server("0-1").await?, cluster.incarnations().await?);

    cluster.edit(json!({"config": null})).await?;
    cluster.until("waits for it", |status| status.message.contains("c-0-1 is taking in its data")).await?;
    assert!(replica.info().await?.is_loading() && cluster.incarnations().await? == before);
    cluster.ready().await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn a_shard_with_no_replica_and_no_volume_keeps_its_keys_through_a_roll() -> Result<()> {
    let namespace = Namespace::create("helper").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 2, "workloadType": "Deployment"})).await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 5000).await?;
    cluster.edit(json!({"config": {"hz": "20"}})).await?;
    cluster.balanced(&[8192, 8192]).await?;
    assert_eq!(Vec::from_iter(cluster.pods().await?.into_keys()), ["0-0", "1-0"]);
    all_have(&cluster, "hz", "20").await?;
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn an_older_pod_template_is_kept_and_named_until_the_user_opts_in() -> Result<()> {
    let namespace = Namespace::create("optin").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 1, "replicas": 1})).await?;

    // The replica's workload, as an operator without the restart guard would have left it.
    let older = json!([
        {"op": "remove", "path": "/metadata/annotations/trimtab.dev~1revision"},
        {"op": "remove", "path": "/metadata/annotations/trimtab.dev~1template"},
        {"op": "remove", "path": "/spec/template/metadata/annotations/trimtab.dev~1revision"},
        {"op": "remove", "path": "/spec/template/spec/containers/0/command/0"},
    ]);
    namespace.kubectl(&format!("patch statefulset valkey-c-0-1 --type json --patch {older}")).await?;
    let is_outdated =
        |status: &_| condition(status, "PodTemplateOutdated") == Some((true, "NoRestartGuard".into()));
    cluster
        .until("names what the pod lacks", |status| is_outdated(status) && status.reason == "ClusterHealthy")
        .await?;
    namespace.kubectl("wait valkeynode/c-0-1 --for condition=WorkloadDrift --timeout 3m").await?;
    let before = cluster.incarnations().await?;
    cluster.edit(json!({"config": {"maxmemory": "64mb"}})).await?;
    assert!(is_outdated(&cluster.ready().await?));
    assert_eq!(cluster.incarnations().await?, before);

    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 1000).await?;
    namespace.kubectl("annotate valkeycluster c trimtab.dev/restart=1").await?;
    cluster
        .until("has the newest template", |status| !is_outdated(status) && status.reason == "ClusterHealthy")
        .await?;
    assert!(cluster.incarnations().await?.iter().all(|(place, pod)| before[place] != *pod));
    ledger.close().await.map(drop)
}
