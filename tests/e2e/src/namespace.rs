use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Event;
use kube::api::ListParams;
use kube::core::NamespaceResourceScope;
use kube::{Api, Client, Resource};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::{Valkey, eventually};

pub const OPERATOR_NAMESPACE: &str = "trimtab-system";

/// Runs kubectl with arguments that are separated by spaces.
pub async fn kubectl(arguments: &str) -> Result<String> {
    kubectl_with(arguments, &[], "").await
}

/// The same, with further arguments that are passed as they are, and standard input.
pub async fn kubectl_with(arguments: &str, verbatim: &[&str], input: &str) -> Result<String> {
    let mut command = Command::new("kubectl");
    command.args(arguments.split(' ')).args(verbatim).kill_on_drop(true);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("kubectl")?;
    child.stdin.take().context("no standard input")?.write_all(input.as_bytes()).await?;
    let output = child.wait_with_output().await?;
    ensure!(output.status.success(), "kubectl {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// An object of this kind and name, with `body`'s fields beside its metadata.
pub fn manifest(api_version: &str, kind: &str, name: &str, mut body: Value) -> Value {
    body["apiVersion"] = api_version.into();
    body["kind"] = kind.into();
    body["metadata"]["name"] = name.into();
    body
}

/// A namespace of its own. Dropping it deletes it, and what was made for it elsewhere, unless
/// `TRIMTAB_KEEP` is set.
pub struct Namespace {
    pub name: String,
    pub client: Client,
}

impl Namespace {
    pub async fn create(prefix: &str) -> Result<Self> {
        let name = format!("{prefix}-{:05x}", fastrand::u32(..1 << 20));
        let client = Client::try_default().await.context("no cluster; run this through `make test`")?;
        kubectl(&format!("create namespace {name}")).await?;
        Ok(Self { name, client })
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.name)
    }

    pub async fn kubectl(&self, arguments: &str) -> Result<String> {
        kubectl(&format!("--namespace {} {arguments}", self.name)).await
    }

    /// One object, named like `pod/a`.
    pub async fn get(&self, object: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.kubectl(&format!("get {object} --output json")).await?)?)
    }

    pub async fn apply(&self, mut manifest: Value) -> Result<()> {
        manifest["metadata"]["labels"]["e2e"] = self.name.clone().into();
        let namespace = manifest["metadata"]["namespace"].as_str().unwrap_or(&self.name);
        let arguments = format!("--namespace {namespace} apply --server-side --force-conflicts --filename -");
        kubectl_with(&arguments, &[], &manifest.to_string()).await.map(drop)
    }

    pub async fn secret(&self, name: &str, data: Value) -> Result<()> {
        self.apply(
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}),
        )
        .await
    }

    /// Applies a ValkeyCluster, with no exporter unless `spec` has one.
    pub async fn valkey(&self, name: &str, mut spec: Value) -> Result<Valkey> {
        if spec["exporter"].is_null() {
            spec["exporter"] = json!({"enabled": false});
        }
        self.apply(manifest("valkey.io/v1alpha1", "ValkeyCluster", name, json!({"spec": spec}))).await?;
        Ok(Valkey::new(self, name))
    }

    /// The same, once it is Ready.
    pub async fn ready_valkey(&self, name: &str, spec: Value) -> Result<Valkey> {
        let cluster = self.valkey(name, spec).await?;
        cluster.ready().await?;
        Ok(cluster)
    }

    /// Oldest first, each as `Type Reason object: message`.
    pub async fn events(&self) -> Result<Vec<String>> {
        let mut events =
            self.api::<Event>().list(&ListParams::default().fields("source=trimtab")).await?.items;
        events.sort_by_key(|event| {
            event.metadata.resource_version.as_ref().and_then(|it| it.parse::<u64>().ok())
        });
        let describe = |event: Event| {
            let [kind, reason, object, message] =
                [event.type_, event.reason, event.involved_object.name, event.message]
                    .map(Option::unwrap_or_default);
            format!("{kind} {reason} {object}: {message}")
        };
        Ok(events.into_iter().map(describe).collect())
    }

    /// Waits for an event that has all these words.
    pub async fn event(&self, words: &[&str]) -> Result<()> {
        eventually(&format!("an event says {words:?}"), async || {
            let events = self.events().await?;
            ensure!(events.iter().any(|event| words.iter().all(|word| event.contains(word))), "{events:#?}");
            Ok(())
        })
        .await
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        if std::env::var_os("TRIMTAB_KEEP").is_some() {
            return;
        }
        let name = &self.name;
        for arguments in [
            format!("delete reconcilepolicies,validatingwebhookconfigurations --selector e2e={name}"),
            format!("delete configmaps --namespace {OPERATOR_NAMESPACE} --selector e2e={name}"),
            format!("delete valkeyclusters --all --namespace {name}"),
            format!("delete namespace {name}"),
        ] {
            std::process::Command::new("kubectl")
                .args(arguments.split(' '))
                .arg("--wait=false")
                .output()
                .ok();
        }
    }
}
