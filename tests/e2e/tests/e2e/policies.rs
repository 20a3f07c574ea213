//! Binding built-ins with a ReconcilePolicy.

use anyhow::{Context, Result, ensure};
use kube::Api;
use serde_json::{Value, json};
use trimtab_api::policy::{ReconcilePolicy, ReconcilePolicyStatus};
use trimtab_e2e::{Durability, Ledger, Namespace, eventually, holds, kubectl, manifest};

/// Applies the policy `<namespace>-<suffix>`. It matches only that namespace, whatever else it asks.
pub async fn apply(namespace: &Namespace, suffix: &str, mut spec: Value) -> Result<String> {
    let name = format!("{}-{suffix}", namespace.name);
    spec["match"]["namespaces"] = json!([namespace.name]);
    namespace
        .apply(manifest("trimtab.dev/v1alpha1", "ReconcilePolicy", &name, json!({"spec": spec})))
        .await?;
    Ok(name)
}

/// Waits until the policy's Ready condition has this reason, and a message with `words`.
pub async fn reports(
    namespace: &Namespace,
    name: &str,
    reason: &str,
    words: &str,
) -> Result<ReconcilePolicyStatus> {
    eventually(&format!("policy {name} reports {reason}: {words}"), async || {
        let policy = Api::<ReconcilePolicy>::all(namespace.client.clone()).get(name).await?;
        let status = policy
            .status
            .filter(|it| it.observed_generation == policy.metadata.generation)
            .context("no status")?;
        let ready = &status.conditions[0];
        ensure!(ready.reason == reason && ready.message.contains(words), "{ready:?}");
        ensure!((ready.status == "True") == (reason == "Loaded"));
        Ok(status)
    })
    .await
}

fn weighted(weights: [u32; 2]) -> Value {
    json!({"plugin": {"builtin": "weighted"}, "settings": {"weights": weights}})
}

#[tokio::test]
async fn applying_editing_and_deleting_a_policy_moves_the_slots_of_what_it_matches() -> Result<()> {
    let namespace = Namespace::create("swap").await?;
    let cluster = namespace.valkey("c", json!({"shards": 2})).await?;
    let other = namespace.ready_valkey("other", json!({"shards": 2})).await?;
    namespace.kubectl("label valkeycluster c tier=cache").await?;
    let ledger = Ledger::open(&cluster, Durability::Acknowledged, 2000).await?;
    let for_caches = |mut spec: Value| {
        spec["match"]["selector"] = json!({"matchLabels": {"tier": "cache"}});
        spec
    };

    let second = apply(&namespace, "b", for_caches(weighted([3, 1]))).await?;
    cluster.balanced(&[12_288, 4096]).await?;
    let status = reports(&namespace, &second, "Loaded", "weighted").await?;
    assert!(status.interfaces == ["slot-planning"] && status.digest.unwrap().starts_with("sha256:"));
    apply(&namespace, "b", for_caches(weighted([1, 3]))).await?;
    cluster.balanced(&[4096, 12_288]).await?;

    // Of equal priorities the first name wins, and a higher priority beats a name.
    let first = apply(&namespace, "a", for_caches(weighted([7, 1]))).await?;
    cluster.balanced(&[14_336, 2048]).await?;
    let mut urgent = for_caches(weighted([1, 7]));
    urgent["priority"] = 1.into();
    urgent["match"]["namespaceSelector"] = json!({"matchLabels": {"urgent": "yes"}});
    let third = apply(&namespace, "c", urgent).await?;
    reports(&namespace, &third, "Loaded", "").await?;
    assert_eq!(cluster.ready().await?.slot_plan.unwrap().policy, first);
    kubectl(&format!("label namespace {} urgent=yes", namespace.name)).await?;
    cluster.balanced(&[2048, 14_336]).await?;
    other.balanced(&[8192, 8192]).await?;

    kubectl(&format!("delete reconcilepolicies {first} {second} {third}")).await?;
    cluster.balanced(&[8192, 8192]).await?;
    assert!(!namespace.events().await?.iter().any(|event| event.contains("other: moving")));
    ledger.close().await.map(drop)
}

#[tokio::test]
async fn the_default_never_decides_for_a_policy_that_has_not_loaded_unless_it_says_so() -> Result<()> {
    let namespace = Namespace::create("hold").await?;
    let broken = |on_failure| json!({"plugin": {"builtin": "weighted"}, "settings": {"weights": [-1]}, "onFailure": on_failure});
    let name = apply(&namespace, "p", broken("Hold")).await?;
    reports(&namespace, &name, "InvalidSettings", "weights[0]: -1 is negative").await?;

    // Joining nodes and reporting go on meanwhile.
    let cluster = namespace.valkey("c", json!({"shards": 1, "replicas": 1})).await?;
    let status = cluster
        .until("is held", |status| status.ready_shards == 1 && status.message.contains("no plugin loaded"))
        .await?;
    assert_eq!(status.slot_plan.unwrap().slots, [0]);

    apply(&namespace, "p", broken("Default")).await?;
    cluster.balanced(&[16_384]).await
}

#[tokio::test]
async fn a_policy_that_cannot_work_names_the_field() -> Result<()> {
    let namespace = Namespace::create("invalid").await?;
    let even = json!({"builtin": "even"});
    for (spec, reason, words) in [
        (
            json!({"plugin": {"builtin": "evne"}}),
            "PluginNotFound",
            "plugin.builtin: \"evne\" is not one of by-load, deadline, even",
        ),
        (json!({"plugin": {"configMap": {"name": "absent"}}}), "PluginNotFound", "no ConfigMap absent"),
        (json!({"plugin": {"oci": "registry.example/a"}}), "Unsupported", "plugin.oci"),
        (json!({"plugin": even, "mode": "Shadow"}), "Unsupported", "mode"),
        (json!({"plugin": even, "limits": {"timeout": "1h"}}), "InvalidSpec", "limits.timeout"),
        (
            json!({"plugin": even, "match": {"kinds": ["Deployment"]}}),
            "WrongInterface",
            "decides slot-planning",
        ),
        (
            json!({"plugin": even, "settings": {"weights": [1]}}),
            "InvalidSettings",
            "weights: unknown setting",
        ),
    ] {
        reports(&namespace, &apply(&namespace, "p", spec).await?, reason, words).await?;
    }
    let two = apply(&namespace, "q", json!({"plugin": {"builtin": "even", "oci": "a"}})).await;
    assert!(two.unwrap_err().to_string().contains("exactly one"));
    Ok(())
}

#[tokio::test]
async fn by_load_evens_out_keys_and_cpu_from_valkeys_own_statistics() -> Result<()> {
    let namespace = Namespace::create("load").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 2})).await?;
    // A server refuses keys of the other's slots, so all that are kept land on shard 0.
    let mut pipeline = redis::pipe();
    for number in 0..20_000 {
        pipeline.set(format!("key:{number}"), 1);
    }
    cluster.server("0-0").await?.run_all(&pipeline).await?;
    let keys = async |place| anyhow::Ok(cluster.server(place).await?.info().await?.keys());
    let total = keys("0-0").await?;

    apply(&namespace, "p", json!({"plugin": {"builtin": "by-load"}, "settings": {"window": "1s"}})).await?;
    eventually("the keys are shared", async || {
        let (first, second) = (keys("0-0").await?, keys("1-0").await?);
        holds!(first + second == total && first.abs_diff(second) < total / 50, "{first} and {second}")
    })
    .await?;
    cluster.ready().await?;

    // The same writes again keep only shard 0 busy, until it has handed on some of their slots.
    let settings = json!({"by": "cpu", "window": "1s", "minimum": 0});
    apply(&namespace, "p", json!({"plugin": {"builtin": "by-load"}, "settings": settings})).await?;
    let mut busy = cluster.server("0-0").await?;
    eventually("the busy shard is relieved", async || {
        busy.run_all(&pipeline).await?;
        holds!(keys("0-0").await? < total * 2 / 5)
    })
    .await
}
