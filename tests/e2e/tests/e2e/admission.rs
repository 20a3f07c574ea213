//! Specs that are refused, by the API server or else in status.

use anyhow::Result;
use serde_json::{Value, json};
use trimtab_api::valkey::ClusterState;
use trimtab_e2e::{Namespace, kubectl_with, manifest};

/// The API server's objection, if it has one.
async fn objection(namespace: &Namespace, name: &str, mut spec: Value) -> Option<String> {
    spec["shards"] = spec.get("shards").cloned().unwrap_or(1.into());
    let manifest = manifest("valkey.io/v1alpha1", "ValkeyCluster", name, json!({"spec": spec}));
    let arguments = format!(
        "--namespace {} apply --server-side --force-conflicts --dry-run=server --filename -",
        namespace.name
    );
    kubectl_with(&arguments, &[], &manifest.to_string()).await.err().map(|error| error.to_string())
}

async fn assert_refused(namespace: &Namespace, name: &str, cases: &[(Value, &str)]) {
    for (spec, words) in cases {
        let objection = objection(namespace, name, spec.clone()).await;
        assert!(objection.as_ref().is_some_and(|text| text.contains(words)), "{spec}: {objection:?}");
    }
}

#[tokio::test]
async fn every_spelling_is_accepted_and_invalid_specs_are_refused() -> Result<()> {
    let namespace = Namespace::create("admission").await?;
    let certificate = json!({"secretName": "t"});
    for spec in [
        json!({"podDisruptionBudget": "Managed", "nodeSelector": {"a": "b"}, "tolerations": [{"key": "a"}], "priorityClassName": "p"}),
        json!({"podDisruptionBudget": {"mode": "Disabled"}, "tls": {"certificate": certificate}}),
        json!({"networking": {"tls": {"certificate": certificate}}, "exporter": {"args": ["--debug"]}}),
        json!({"networking": {"tls": {"certificates": {"server": certificate}}}, "persistence": {"size": 1024}}),
    ] {
        assert_eq!(objection(&namespace, "new", spec).await, None);
    }

    let required = json!({"mode": "Required"});
    let on_machines = json!([{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "DoNotSchedule"}]);
    let pinning = json!({"zones": ["a"]});
    let cases = [
        (json!({"shards": 0}), "spec.shards"),
        (json!({"replicas": -1}), "spec.replicas"),
        (json!({"podDisruptionBudget": "Sometimes"}), "spec.podDisruptionBudget"),
        (json!({"podDisruptionBudget": {"mode": "Managed"}}), "spec.podDisruptionBudget.mode"),
        (json!({"persistence": {"size": "4GB"}}), "spec.persistence.size"),
        (
            json!({"persistence": {"size": "1Gi"}, "workloadType": "Deployment"}),
            "needs workloadType StatefulSet",
        ),
        (json!({"tls": {}}), "secretName"),
        (json!({"users": [{"name": "_operator"}]}), "spec.users[0].name"),
        (json!({"users": [{"name": "a\nuser b"}]}), "spec.users[0].name"),
        (
            json!({"scheduling": {"node": {"spread": {"primaries": required, "pods": required}}}}),
            "only one of",
        ),
        (
            json!({"topologySpreadConstraints": on_machines, "scheduling": {"node": {"spread": {"pods": required}}}}),
            "only one of",
        ),
        (json!({"scheduling": {"zone": {"pinning": {"zones": ["a", "a"]}}}}), "listed twice"),
        (json!({"scheduling": {"zone": {"pinning": pinning, "spread": {"shard": required}}}}), "excludes"),
        (
            json!({"scheduling": {"zone": {"pinning": pinning}, "nodeSelector": {"topology.kubernetes.io/zone": "a"}}}),
            "excludes",
        ),
    ];
    assert_refused(&namespace, "new", &cases).await;
    Ok(())
}

#[tokio::test]
async fn what_cannot_change_is_refused_and_an_unschedulable_cluster_says_so() -> Result<()> {
    let namespace = Namespace::create("immutable").await?;
    let spec = |size: &str, class: &str, zone: &str| json!({"shards": 1, "persistence": {"size": size, "storageClassName": class}, "scheduling": {"zone": {"pinning": {"zones": [zone]}}}});
    namespace.valkey("stored", spec("1Gi", "none", "nowhere")).await?;
    assert_eq!(objection(&namespace, "stored", spec("2000Mi", "none", "nowhere")).await, None);
    let cases = [
        (spec("1000Mi", "none", "nowhere"), "cannot shrink"),
        (spec("1Gi", "other", "nowhere"), "storageClassName cannot be changed"),
        (spec("1Gi", "none", "elsewhere"), "zones cannot be changed"),
        (json!({}), "added or removed"),
    ];
    assert_refused(&namespace, "stored", &cases).await;

    let pending = namespace.valkey("pending", json!({"shards": 1, "nodeSelector": {"no": "where"}})).await?;
    assert_refused(
        &namespace,
        "pending",
        &[(json!({"workloadType": "Deployment"}), "workloadType cannot be changed")],
    )
    .await;
    pending.degraded("PodUnschedulable", "pending-0-0").await?;
    pending.edit(json!({"nodeSelector": null})).await?;
    pending.ready().await.map(drop)
}

#[tokio::test]
async fn a_name_that_cannot_work_or_is_taken_fails_alone_and_overwrites_nothing() -> Result<()> {
    let namespace = Namespace::create("names").await?;
    namespace.kubectl("create configmap valkey-taken --from-literal mine=yes").await?;
    for (name, reason, words) in [
        ("taken", "ConfigMapError", "exists already"),
        ("a.b", "InvalidSpec", "metadata.name"),
        (&"a".repeat(50), "InvalidSpec", "longer"),
    ] {
        let cluster = namespace.valkey(name, json!({"shards": 1})).await?;
        let status = cluster.until("has failed", |status| status.state == ClusterState::Failed).await?;
        assert!(status.reason == reason && status.message.contains(words), "{status:?}");
    }
    assert_eq!(namespace.get("configmap/valkey-taken").await?["data"], json!({"mine": "yes"}));
    assert_eq!(namespace.kubectl("get valkeynodes --output name").await?, "");

    let malformed = namespace.valkey("malformed", json!({"shards": 1, "podDisruptionBudget": 5})).await?;
    namespace.kubectl("wait valkeycluster/malformed --for jsonpath={.status.conditions[0].reason}=InvalidSpec --timeout 3m").await?;
    let message =
        namespace.get("valkeycluster/malformed").await?["status"]["conditions"][0]["message"].to_string();
    assert!(message.contains("spec.podDisruptionBudget"), "{message}");
    malformed.edit(json!({"podDisruptionBudget": "Disabled"})).await?;
    malformed.ready().await?;
    assert!(namespace.get("pdb/valkey-malformed").await.is_err());
    Ok(())
}
