//! The operator's own pod, which all tests share.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::sync::{RwLock, RwLockReadGuard};
use trimtab_e2e::{OPERATOR_NAMESPACE, eventually, kubectl};

static RESTARTS: RwLock<()> = RwLock::const_new(());

/// For tests of what a restart may lose, such as events on their way or a last good plugin:
/// no other test restarts it meanwhile.
pub async fn undisturbed() -> RwLockReadGuard<'static, ()> {
    RESTARTS.read().await
}

async fn in_namespace(arguments: &str) -> Result<String> {
    kubectl(&format!("--namespace {OPERATOR_NAMESPACE} {arguments}")).await
}

pub async fn pod() -> Result<Value> {
    eventually("the operator has one pod, which is ready", async || {
        let list: Value = serde_json::from_str(
            &in_namespace("get pods --selector app.kubernetes.io/name=trimtab --output json").await?,
        )?;
        let [pod] = &list["items"].as_array().context("no list")?[..] else {
            anyhow::bail!("there is not just one")
        };
        ensure!(
            pod["status"]["containerStatuses"][0]["ready"] == true
                && pod["metadata"]["deletionTimestamp"].is_null()
        );
        Ok(pod.clone())
    })
    .await
}

/// Restarts it, unless a test needs it undisturbed. Says whether it did.
pub async fn try_restart() -> Result<bool> {
    let Ok(_alone) = RESTARTS.try_write() else { return Ok(false) };
    replace_pod().await.map(|()| true)
}

pub async fn restart() -> Result<()> {
    let _alone = RESTARTS.write().await;
    replace_pod().await
}

/// By a rollout, which unlike a deleted pod never has two run at once.
async fn replace_pod() -> Result<()> {
    let before = pod().await?["metadata"]["uid"].clone();
    let patch =
        format!(r#"{{"spec":{{"template":{{"metadata":{{"annotations":{{"e2e/replaces":{before}}}}}}}}}}}"#);
    in_namespace(&format!("patch deployment trimtab --patch {patch}")).await?;
    eventually("the operator is back", async || {
        (pod().await?["metadata"]["uid"] != before).then_some(()).context("not yet")
    })
    .await
}

pub async fn log() -> Result<String> {
    in_namespace("logs deployment/trimtab").await
}

pub async fn metrics() -> Result<String> {
    let name = pod().await?["metadata"]["name"].as_str().unwrap().to_owned();
    kubectl(&format!("get --raw /api/v1/namespaces/{OPERATOR_NAMESPACE}/pods/{name}:8080/proxy/metrics"))
        .await
}

#[tokio::test]
async fn it_runs_unprivileged_under_its_own_account() -> Result<()> {
    let spec = &pod().await?["spec"];
    assert_eq!(spec["serviceAccountName"], "trimtab");
    assert_eq!(spec["securityContext"]["runAsNonRoot"], true);
    assert_eq!(spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"], true);

    let may = async |action| {
        kubectl(&format!("auth can-i {action} --as system:serviceaccount:{OPERATOR_NAMESPACE}:trimtab"))
            .await
            .is_ok()
    };
    assert!(may("patch valkeyclusters --subresource status").await);
    for action in [
        "patch valkeyclusters",
        "patch reconcilepolicies",
        "delete secrets",
        "create pods --subresource exec",
    ] {
        assert!(!may(action).await, "{action}");
    }
    Ok(())
}
