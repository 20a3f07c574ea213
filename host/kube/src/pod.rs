//! Questions that every controller asks of a pod.

use std::net::IpAddr;

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodCondition};

pub trait PodExt {
    fn ip(&self) -> Option<IpAddr>;
    fn condition(&self, kind: &str) -> Option<&PodCondition>;
    fn container(&self, name: &str) -> Option<&ContainerStatus>;
    fn is_deleted(&self) -> bool;

    /// Ready, and not on its way out.
    fn is_ready(&self) -> bool {
        !self.is_deleted() && self.condition("Ready").is_some_and(|ready| ready.status == "True")
    }

    /// The scheduler's explanation, if it found no node.
    fn unschedulable(&self) -> Option<&str> {
        let scheduled =
            self.condition("PodScheduled").filter(|it| it.reason.as_deref() == Some("Unschedulable"))?;
        Some(scheduled.message.as_deref().unwrap_or_default())
    }
}

impl PodExt for Pod {
    fn ip(&self) -> Option<IpAddr> {
        self.status.as_ref()?.pod_ip.as_ref()?.parse().ok()
    }

    fn condition(&self, kind: &str) -> Option<&PodCondition> {
        self.status.as_ref()?.conditions.as_ref()?.iter().find(|condition| condition.type_ == kind)
    }

    fn container(&self, name: &str) -> Option<&ContainerStatus> {
        self.status.as_ref()?.container_statuses.as_ref()?.iter().find(|status| status.name == name)
    }

    fn is_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }
}
