//! Users and config that change without a restart.

use anyhow::{Result, ensure};
use serde_json::json;
use trimtab_e2e::{Namespace, eventually};

use crate::forming::condition;
use crate::operator;
use crate::repair::{delete_pod, recovered};

#[tokio::test]
async fn users_follow_the_spec_and_their_secret_live_and_a_bad_rule_changes_nothing() -> Result<()> {
    let _undisturbed = operator::undisturbed().await;
    let namespace = Namespace::create("users").await?;
    let ann = |permissions| json!({"name": "ann", "keys": {"readWrite": ["a:*"]}, "commands": {"allow": ["@write"]}, "permissions": permissions});
    let default = json!({"name": "default", "permissions": "+@all ~*"});
    let cluster =
        namespace.valkey("c", json!({"shards": 1, "replicas": 1, "users": [ann(""), default]})).await?;
    let as_user = async |login: &str, command: &str| {
        let mut server = cluster.server("0-0").await?;
        if !login.is_empty() {
            server.run::<()>(&format!("AUTH {login}")).await?;
        }
        server.run::<()>(command).await
    };

    // While its Secret is missing, the cluster forms but does not stand open.
    cluster
        .until("has formed", |status| {
            status.ready_shards == 1 && status.message.contains("no Secret \"c-users\"")
        })
        .await?;
    assert!(as_user("", "PING").await.is_err());
    namespace.secret("c-users", json!({"ann": "first-s3cret", "default": "admin-s3cret"})).await?;
    assert_eq!(condition(&cluster.ready().await?, "ConfigurationWarning"), None);
    as_user("ann first-s3cret", "SET a:1 1").await?;
    assert!(as_user("ann first-s3cret", "SET b:1 1").await.is_err());
    let before = cluster.incarnations().await?;

    namespace.secret("c-users", json!({"ann": "", "default": "admin-s3cret"})).await?;
    cluster.degraded("UsersACLError", "is empty").await?;
    namespace.secret("c-users", json!({"ann": "second-s3cret", "default": "admin-s3cret"})).await?;
    eventually("the new password works", async || as_user("ann second-s3cret", "SET a:1 1").await).await?;
    assert!(as_user("ann first-s3cret", "SET a:1 1").await.is_err());

    cluster.edit(json!({"users": [ann("<stale-s3cret"), default]})).await?;
    cluster.degraded("UsersACLError", "users[\"ann\"]").await?;
    cluster.edit(json!({"users": [ann("+gte"), default]})).await?;
    cluster.degraded("UsersACLError", "+gte").await?;
    assert_eq!(cluster.incarnations().await?, before);
    delete_pod(&namespace, &cluster, "0-1").await?;
    cluster.until("has lost its replica", |status| status.ready_shards == 0).await?;
    cluster.until("has it back", |status| status.ready_shards == 1).await?;
    as_user("ann second-s3cret", "SET a:1 1").await?;

    cluster.edit(json!({"users": []})).await?;
    let status = cluster.ready().await?;
    as_user("", "GET a:1").await?;
    assert!(as_user("ann second-s3cret", "PING").await.is_err());
    assert!(
        !format!("{status:?} {:?} {}", namespace.events().await?, operator::log().await?).contains("s3cret")
    );
    Ok(())
}

#[tokio::test]
async fn live_config_is_set_restored_and_guarded_without_a_restart() -> Result<()> {
    let _undisturbed = operator::undisturbed().await;
    let namespace = Namespace::create("config").await?;
    let config = json!({"maxmemory": "50mb", "cluster-enabled": "no", "availability-zone": r#"a "b" c\"#});
    let spec = json!({"shards": 1, "replicas": 1, "config": config, "terminationGracePeriodSeconds": 5});
    let cluster = namespace.ready_valkey("c", spec).await?;
    let value = async |key| cluster.server("0-1").await?.config(key).await;
    let before = cluster.incarnations().await?;
    assert_eq!(value("availability-zone").await?, r#"a "b" c\"#);
    namespace.event(&["Warning ConfigOverridden", "cluster-enabled"]).await?;
    namespace.event(&["Warning GracePeriodTooShort"]).await?;

    cluster.edit(json!({"config": {"maxmemory": null, "maxmemory-policy": "allkeys-lfu"}})).await?;
    cluster.ready().await?;
    assert_eq!(
        (value("maxmemory").await?.as_str(), value("maxmemory-policy").await?.as_str()),
        ("0", "allkeys-lfu")
    );

    for (key, bad) in [("maxmemory", "plenty"), ("hz", "10\nrequirepass x")] {
        cluster.edit(json!({"config": {key: bad}})).await?;
        cluster.degraded("ConfigMapError", key).await?;
        assert!(
            !namespace.get("configmap/valkey-c").await?["data"]
                .to_string()
                .contains(bad.rsplit('\n').next().unwrap())
        );
        cluster.edit(json!({"config": {key: null}})).await?;
    }
    cluster.ready().await?;
    assert_eq!(cluster.incarnations().await?, before);

    recovered(&cluster, &["0-1"], delete_pod(&namespace, &cluster, "0-1")).await?;
    ensure!(value("maxmemory-policy").await? == "allkeys-lfu");
    Ok(())
}
