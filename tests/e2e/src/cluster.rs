use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use trimtab_api::valkey::{ClusterState, ValkeyCluster, ValkeyClusterStatus};
use trimtab_valkey::{SLOT_COUNT, Slots};

use crate::{Namespace, Server, eventually, kubectl_with};

/// One ValkeyCluster. Its nodes are named by place, like `0-1`.
#[derive(Clone)]
pub struct Valkey {
    pub namespace: String,
    pub name: String,
    clusters: Api<ValkeyCluster>,
    pub(crate) pods: Api<Pod>,
}

impl Valkey {
    pub fn new(namespace: &Namespace, name: &str) -> Self {
        Self {
            namespace: namespace.name.clone(),
            name: name.into(),
            clusters: namespace.api(),
            pods: namespace.api(),
        }
    }

    pub async fn get(&self) -> Result<ValkeyCluster> {
        Ok(self.clusters.get(&self.name).await?)
    }

    /// Merges `spec` into its spec.
    pub async fn edit(&self, spec: Value) -> Result<()> {
        let arguments =
            format!("--namespace {} patch valkeycluster {} --type merge --patch", self.namespace, self.name);
        kubectl_with(&arguments, &[&json!({"spec": spec}).to_string()], "").await.map(drop)
    }

    /// Waits for a status that describes the current spec and meets `condition`.
    pub async fn until(
        &self,
        what: &str,
        condition: impl Fn(&ValkeyClusterStatus) -> bool,
    ) -> Result<ValkeyClusterStatus> {
        eventually(&format!("{}/{} {what}", self.namespace, self.name), async || {
            let cluster = self.get().await?;
            let status = cluster.status.context("it has no status")?;
            let is_met = status.observed_generation == cluster.metadata.generation && condition(&status);
            ensure!(
                is_met,
                "it is {:?} ({}): {}; {:?}",
                status.state,
                status.reason,
                status.message,
                status.slot_plan
            );
            Ok(status)
        })
        .await
    }

    pub async fn ready(&self) -> Result<ValkeyClusterStatus> {
        self.until("is Ready", |status| status.state == ClusterState::Ready).await
    }

    /// Waits until it is Degraded for this reason, with a message that has `words`.
    pub async fn degraded(&self, reason: &str, words: &str) -> Result<ValkeyClusterStatus> {
        let is_it = |it: &ValkeyClusterStatus| {
            it.state == ClusterState::Degraded && it.reason == reason && it.message.contains(words)
        };
        self.until(&format!("is Degraded by {reason}: {words}"), is_it).await
    }

    /// Waits until it is Ready with this many slots per shard, and confirms that with the servers.
    pub async fn balanced(&self, counts: &[i32]) -> Result<()> {
        let has_them =
            |status: &ValkeyClusterStatus| status.slot_plan.as_ref().is_some_and(|plan| plan.slots == counts);
        self.until(&format!("has slots {counts:?}"), |status| {
            status.state == ClusterState::Ready && has_them(status)
        })
        .await?;
        let actual: Vec<_> = self.layout().await?.iter().map(|slots| slots.len() as i32).collect();
        ensure!(actual == counts, "status says {counts:?}, and the servers {actual:?}");
        Ok(())
    }

    /// By place. Pods that are being deleted are left out.
    pub async fn pods(&self) -> Result<BTreeMap<String, Pod>> {
        let pods = self
            .pods
            .list(&ListParams::default().labels(&format!("valkey.io/cluster={}", self.name)))
            .await?;
        let place = |pod: &Pod| {
            format!("{}-{}", pod.labels()["valkey.io/shard-index"], pod.labels()["valkey.io/node-index"])
        };
        Ok(pods
            .into_iter()
            .filter(|pod| pod.metadata.deletion_timestamp.is_none())
            .map(|pod| (place(&pod), pod))
            .collect())
    }

    /// By place: tells whether any pod was replaced or any container restarted.
    pub async fn incarnations(&self) -> Result<BTreeMap<String, (String, i32)>> {
        let describe = |pod: Pod| {
            let containers = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
            (pod.uid().unwrap_or_default(), containers.map(|container| container.restart_count).sum())
        };
        Ok(self.pods().await?.into_iter().map(|(place, pod)| (place, describe(pod))).collect())
    }

    pub async fn pod_name(&self, place: &str) -> Result<String> {
        Ok(self.pods().await?.get(place).with_context(|| format!("{place} has no pod"))?.name_any())
    }

    pub async fn server(&self, place: &str) -> Result<Server> {
        Server::connect(&self.pods, &self.pod_name(place).await?).await
    }

    /// The place of the server that has a shard's slots.
    pub async fn primary(&self, shard: usize) -> Result<String> {
        for place in self.pods().await?.into_keys().filter(|place| place.starts_with(&format!("{shard}-"))) {
            if !self.server(&place).await?.peers().await?.myself.slots.is_empty() {
                return Ok(place);
            }
        }
        anyhow::bail!("no server of shard {shard} has slots")
    }

    /// Each shard's slots, by the servers' own accounts. It is an error unless the cluster is
    /// sound: each slot owned once, and every server knowing exactly the others.
    pub async fn layout(&self) -> Result<Vec<Slots>> {
        let (mut views, mut shards) = (Vec::new(), BTreeMap::<u32, Slots>::new());
        for (place, pod) in self.pods().await? {
            let peers = Server::connect(&self.pods, &pod.name_any()).await?.peers().await?;
            let held = shards.entry(pod.labels()["valkey.io/shard-index"].parse()?).or_default();
            *held = held.iter().chain(peers.myself.slots.iter()).collect();
            views.push((place, peers));
        }
        let members: BTreeSet<_> = views.iter().map(|(_, peers)| &peers.myself.id).collect();
        for (place, peers) in &views {
            ensure!(
                peers.all().map(|peer| &peer.id).collect::<BTreeSet<_>>() == members,
                "{place} knows {peers:#?}"
            );
        }
        let claims: Vec<_> = views.iter().flat_map(|(_, peers)| peers.myself.slots.iter()).collect();
        let distinct = claims.iter().copied().collect::<Slots>().len();
        ensure!(
            (claims.len(), distinct) == (SLOT_COUNT, SLOT_COUNT),
            "{} claims to {distinct} slots",
            claims.len()
        );
        Ok(shards.into_values().collect())
    }

    /// Runs a shell command in a node's server container.
    pub async fn exec(&self, place: &str, script: &str) -> Result<String> {
        let arguments = format!(
            "--namespace {} exec {} --container server -- sh -c",
            self.namespace,
            self.pod_name(place).await?
        );
        kubectl_with(&arguments, &[script], "").await
    }

    /// `valkey-cli --cluster check`, which fails if the cluster is not sound.
    pub async fn check(&self) -> Result<String> {
        self.exec(
            "0-0",
            r#"valkey-cli $VALKEY_TLS_ARGS --user "$VALKEY_USER" --cluster check "$POD_IP:6379""#,
        )
        .await
    }
}
