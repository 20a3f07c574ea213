//! Faults that Kubernetes has no verb for, caused from outside the product by a helper pod.

use anyhow::{Context, Result};
use kube::ResourceExt;
use serde_json::json;

use crate::{Namespace, Valkey, kubectl_with};

/// Prints the id of the server process in the pod with uid `$1`, which shows in its mounts.
const FIND: &str = r#"find() {
  for id in $(pidof valkey-server); do grep -q "$1" /proc/$id/mountinfo && echo $id; done | sort -n | head -n1
}"#;

pub struct Faults<'a> {
    namespace: &'a Namespace,
    cluster: &'a Valkey,
}

impl<'a> Faults<'a> {
    pub fn on(namespace: &'a Namespace, cluster: &'a Valkey) -> Self {
        Self { namespace, cluster }
    }

    /// `kill -9` on these nodes' servers. Those on one machine die at the same moment.
    pub async fn kill(&self, places: &[&str]) -> Result<()> {
        self.run(places, "kill -9 $ids").await
    }

    /// Drops all that these nodes send, until they are [reconnected](Self::reconnect).
    pub async fn cut(&self, places: &[&str]) -> Result<()> {
        let forget_neighbours = "ip link set eth0 arp off; ip neigh flush dev eth0 >/dev/null";
        self.run(places, &format!("for id in $ids; do nsenter -t $id -n sh -c '{forget_neighbours}'; done"))
            .await
    }

    pub async fn reconnect(&self, places: &[&str]) -> Result<()> {
        self.run(places, "for id in $ids; do nsenter -t $id -n ip link set eth0 arp on; done").await
    }

    /// Runs `script` on each machine, with `$ids` set to the process ids of the servers there.
    async fn run(&self, places: &[&str], script: &str) -> Result<()> {
        let pods = self.cluster.pods().await?;
        let mut by_machine = std::collections::BTreeMap::<_, String>::new();
        for place in places {
            let pod = pods.get(*place).with_context(|| format!("{place} has no pod"))?;
            let machine = pod
                .spec
                .as_ref()
                .and_then(|spec| spec.node_name.clone())
                .context("the pod is not scheduled")?;
            *by_machine.entry(machine).or_default() += &format!("$(find {}) ", pod.uid().unwrap_or_default());
        }
        for (machine, ids) in by_machine {
            let arguments =
                format!("--namespace {} exec {} -- sh -c", self.namespace.name, self.helper(&machine).await?);
            kubectl_with(
                &arguments,
                &[&format!("{FIND}; ids=\"{ids}\"; set -e; [ -n \"$(echo $ids)\" ]; {script}")],
                "",
            )
            .await?;
        }
        Ok(())
    }

    async fn helper(&self, machine: &str) -> Result<String> {
        let name = format!("faults-{machine}");
        if self.namespace.api::<k8s_openapi::api::core::v1::Pod>().get_opt(&name).await?.is_none() {
            let container = json!({
                "name": "faults", "image": "busybox:1.35", "command": ["sleep", "2147483647"],
                "securityContext": {"capabilities": {"add": ["KILL", "NET_ADMIN", "SYS_ADMIN", "SYS_PTRACE"]}},
            });
            let spec = json!({"nodeName": machine, "hostPID": true, "containers": [container]});
            self.namespace
                .apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}))
                .await?;
            self.namespace.kubectl(&format!("wait pod/{name} --for condition=Ready --timeout 3m")).await?;
        }
        Ok(name)
    }
}
