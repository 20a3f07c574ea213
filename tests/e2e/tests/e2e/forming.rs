//! A new cluster and its children.

use anyhow::{Result, ensure};
use serde_json::json;
use trimtab_api::valkey::{ClusterState, ValkeyClusterStatus};
use trimtab_e2e::{Namespace, eventually, holds, manifest};

use crate::operator;

pub fn condition(status: &ValkeyClusterStatus, kind: &str) -> Option<(bool, String)> {
    let found = status.conditions.iter().find(|condition| condition.type_ == kind)?;
    Some((found.status == "True", found.reason.clone()))
}

pub fn is_unready_for(status: &ValkeyClusterStatus, reason: &str) -> bool {
    condition(status, "Ready") == Some((false, reason.into()))
}

#[tokio::test]
async fn a_cluster_forms_with_the_children_status_and_metrics_that_its_users_know() -> Result<()> {
    let _undisturbed = operator::undisturbed().await;
    let namespace = Namespace::create("forming").await?;
    let cluster =
        namespace.valkey("c", json!({"shards": 3, "replicas": 1, "exporter": {"enabled": true}})).await?;
    cluster.balanced(&[5462, 5461, 5461]).await?;
    assert!(cluster.check().await?.contains("All 16384 slots covered"));

    let status = cluster.ready().await?;
    assert_eq!((status.shards, status.ready_shards, status.reason.as_str()), (3, 3, "ClusterHealthy"));
    for (kind, holds, reason) in [
        ("Progressing", false, "ReconcileComplete"),
        ("ClusterFormed", true, "TopologyComplete"),
        ("SlotsAssigned", true, "AllSlotsAssigned"),
        ("ConfigurationWarning", true, "DefaultUserOpen"),
    ] {
        assert_eq!(condition(&status, kind), Some((holds, reason.into())));
    }
    assert_eq!(condition(&status, "Degraded"), None);
    for reason in [
        "ServiceCreated",
        "InternalSecretsCreated",
        "ValkeyNodeCreated",
        "PrimariesCreated",
        "ReplicasAttached",
        "ClusterReady",
    ] {
        namespace.event(&["Normal", reason]).await?;
    }

    let selector = json!({
        "app.kubernetes.io/name": "valkey", "app.kubernetes.io/part-of": "valkey", "app.kubernetes.io/instance": "c-2-1",
        "app.kubernetes.io/managed-by": "valkey-operator", "app.kubernetes.io/component": "valkey-node",
        "valkey.io/cluster": "c", "valkey.io/shard-index": "2", "valkey.io/node-index": "1",
    });
    assert_eq!(namespace.get("statefulset/valkey-c-2-1").await?["spec"]["selector"]["matchLabels"], selector);
    assert_eq!(namespace.get("pdb/valkey-c").await?["spec"]["maxUnavailable"], 1);
    assert_eq!(namespace.get("secret/internal-c-acl").await?["type"], "valkey.io/acl");
    assert!(
        namespace.get("configmap/valkey-c").await?["data"]["valkey.conf"]
            .to_string()
            .contains("cluster-enabled yes")
    );
    eventually("the Service's name resolves and the exporter can read its server", async || {
        let by_name = cluster.exec("0-0", "valkey-cli -h valkey-c --user $VALKEY_USER PING").await?;
        let pod = cluster.pod_name("0-0").await?;
        let scrape = namespace
            .kubectl(&format!(
                "get --raw /api/v1/namespaces/{}/pods/{pod}:9121/proxy/metrics",
                namespace.name
            ))
            .await?;
        ensure!(by_name.contains("PONG") && scrape.contains("\nredis_up 1"), "{by_name}");
        Ok(())
    })
    .await?;

    let series = format!(
        r#"valkey_operator_cluster_shards_ready{{valkey_cluster="c",target_namespace="{}"}} 3"#,
        namespace.name
    );
    let has_series = async |wanted| holds!(operator::metrics().await?.contains(&series) == wanted);
    eventually("the cluster has metrics", async || has_series(true).await).await?;

    // It would never end if children were made again meanwhile.
    namespace.kubectl("delete valkeycluster c --cascade=foreground --timeout 3m").await?;
    assert_eq!(
        namespace.kubectl("get valkeynodes,statefulsets,pods,services,secrets,pdb --output name").await?,
        ""
    );
    eventually("its metrics are gone", async || has_series(false).await).await
}

#[tokio::test]
async fn a_settled_cluster_is_not_written_to_and_lost_children_come_back() -> Result<()> {
    let _undisturbed = operator::undisturbed().await;
    let namespace = Namespace::create("settled").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 1, "workloadType": "Deployment"})).await?;
    let versions = async || {
        namespace
            .kubectl("get valkeynodes,services,configmaps,secrets --output jsonpath={.items[*].metadata.resourceVersion}")
            .await
    };
    // Kubernetes writes the budget's status.
    let budget_edits =
        async || namespace.kubectl("get pdb valkey-c --output jsonpath={.metadata.generation}").await;
    let passwords =
        async || anyhow::Ok(namespace.get("secret/internal-c-system-passwords").await?["data"].clone());
    let (before, passwords_before, pods) =
        ((versions().await?, budget_edits().await?), passwords().await?, cluster.incarnations().await?);

    // An annotation changes the slot plan's goal, which shows that a whole pass has run.
    let goal = cluster.ready().await?.slot_plan.unwrap().goal;
    namespace.kubectl("annotate valkeycluster c poke=1").await?;
    cluster.until("has made a pass", |status| status.slot_plan.as_ref().unwrap().goal != goal).await?;
    assert_eq!((versions().await?, budget_edits().await?), before);

    namespace
        .kubectl("delete service/valkey-c configmap/valkey-c secret/internal-c-system-passwords")
        .await?;
    namespace.kubectl(r#"patch pdb valkey-c --type merge --patch {"spec":{"maxUnavailable":5}}"#).await?;
    eventually("the children are as they were", async || {
        namespace.kubectl("get service/valkey-c configmap/valkey-c").await?;
        ensure!(
            passwords().await? == passwords_before
                && namespace.get("pdb/valkey-c").await?["spec"]["maxUnavailable"] == 1
        );
        Ok(())
    })
    .await?;
    assert_eq!(cluster.incarnations().await?, pods);
    Ok(())
}

#[tokio::test]
async fn a_node_can_stand_alone() -> Result<()> {
    let namespace = Namespace::create("alone").await?;
    let spec = json!({"config": {"protected-mode": "no", "maxmemory": "9mb"}});
    namespace.apply(manifest("valkey.io/v1alpha1", "ValkeyNode", "n", json!({"spec": spec}))).await?;
    namespace
        .kubectl("wait valkeynode/n --for condition=Ready --for jsonpath={.status.role}=primary --timeout 3m")
        .await?;
    assert!(
        namespace.kubectl("exec valkey-n-0 -- valkey-cli config get maxmemory").await?.contains("9437184")
    );
    Ok(())
}

#[tokio::test]
async fn a_passing_api_error_is_shown_but_is_no_failure_and_stops_nothing_else() -> Result<()> {
    let namespace = Namespace::create("flaky").await?;
    // A webhook with no Service behind it makes the API server answer 500.
    let webhook = json!({
        "name": "absent.e2e.trimtab.dev", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": {"namespace": namespace.name, "name": "absent"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["services"]}],
    });
    let (api, kind) = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration");
    namespace.apply(manifest(api, kind, &namespace.name, json!({"webhooks": [webhook]}))).await?;
    let probe = async || namespace.kubectl("create service clusterip probe --tcp 1 --dry-run=server").await;
    eventually("the webhook is in effect", async || holds!(probe().await.is_err())).await?;

    let cluster = namespace.valkey("c", json!({"shards": 1})).await?;
    let is_formed = |status: &_| condition(status, "ClusterFormed").is_some_and(|(holds, _)| holds);
    let status = cluster
        .until("has formed all the same", |status| {
            is_formed(status) && status.message.contains("Service valkey-c")
        })
        .await?;
    assert_eq!(status.state, ClusterState::Reconciling);
    namespace.kubectl(&format!("delete {kind} {}", namespace.name)).await?;
    cluster.ready().await.map(drop)
}
