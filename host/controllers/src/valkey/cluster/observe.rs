//! Reads every node at once, and pairs what it says with what Kubernetes knows of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use trimtab_api::valkey::ValkeyNode;
use trimtab_kube::pod::PodExt;
use trimtab_kube::quantity::whole_units;
use trimtab_kube::{SecretMemory, find_condition};
use trimtab_valkey::{Connection, Link, NodeId, Report, Trust};

use super::Pass;
use super::member::{Member, Process, Resource};
use super::problem::Problem;
use crate::valkey::dial::{self, Certificate, Silence};
use crate::valkey::names::{self, Position};
use crate::valkey::node;

/// How long after its grace period a pod whose kubelet says nothing counts as gone.
const OVERDUE: Duration = Duration::from_secs(10);

pub type Connections = BTreeMap<Position, Connection>;

impl<'a> Pass<'a> {
    pub(super) fn node_at(&self, at: Position) -> Option<&'a Arc<ValkeyNode>> {
        self.nodes.iter().find(|node| Position::of(&node.metadata) == Some(at))
    }

    pub(super) fn pod_at(&self, at: Position) -> Option<&'a Arc<Pod>> {
        dial::current_pod(self.pods.iter().filter(|pod| Position::of(&pod.metadata) == Some(at)))
    }

    /// By the name of the Secret. Only the one that the spec names is worth a complaint.
    pub(super) async fn read_certificates(&mut self, memory: &mut SecretMemory) -> BTreeMap<String, Trust> {
        let wanted = self.blueprint.server.tls_secret();
        let names: BTreeSet<_> =
            self.nodes.iter().filter_map(|node| node.spec.server.tls_secret()).chain(wanted).collect();
        let mut trusts = BTreeMap::new();
        for name in names {
            let secret =
                self.context.users_secrets.read(name, (&self.context.cluster_queue, self.key), memory).await;
            let certificate = secret.map_err(|error| Problem::api("TLSError", &error)).and_then(|secret| {
                Certificate::read(name, secret, &self.key.name, &self.key.namespace)
                    .map_err(|it| Problem::spec("TLSError", it))
            });
            match certificate {
                Ok(certificate) => drop(trusts.insert(name.into(), certificate.trust)),
                Err(problem) if Some(name) == wanted => self.problems.push(problem),
                Err(_) => {}
            }
        }
        trusts
    }

    pub(super) async fn observe(
        &self,
        passwords: Option<&Secret>,
        trusts: &BTreeMap<String, Trust>,
        links: &mut BTreeMap<Position, Link>,
    ) -> (Vec<Member>, Connections) {
        let filled =
            self.nodes.iter().map(|node| &node.metadata).chain(self.pods.iter().map(|pod| &pod.metadata));
        let positions: BTreeSet<_> =
            filled.filter_map(Position::of).chain(self.blueprint.shape.positions()).collect();
        *links = positions.into_iter().map(|at| (at, links.remove(&at).unwrap_or_default())).collect();

        let read = async |at: Position, link: &mut Link| {
            let node = self.node_at(at).map_or_else(|| Arc::new(self.blueprint.node(at, None)), Arc::clone);
            let access = dial::access(
                &node,
                passwords,
                node.spec.server.tls_secret().and_then(|name| trusts.get(name)),
            );
            let connection = dial::connect(link, self.pod_at(at).map(|pod| &**pod), access).await?;
            Ok((connection.report().await?, connection))
        };
        let mut readings = Vec::new();
        for (&at, link) in links.iter_mut() {
            readings.push(read(at, link));
        }
        let answers: Vec<Result<(Report, Connection), Silence>> = join_all(readings).await;

        let ids: Vec<_> =
            answers.iter().flatten().map(|(report, _)| report.peers.myself.id.clone()).collect();
        let (mut members, mut connections) = (Vec::new(), Connections::new());
        for (&at, answer) in links.keys().zip(answers) {
            let report = answer.and_then(|(report, connection)| {
                // A pod's status may still show an address that another member has been given since.
                if ids.iter().filter(|&id| *id == report.peers.myself.id).count() > 1 {
                    return Err(Silence::NoAddress);
                }
                connections.insert(at, connection);
                Ok(report)
            });
            members.push(self.member(at, report));
        }
        recognise_by_address(&mut members);
        (members, connections)
    }

    fn member(&self, at: Position, report: Result<Report, Silence>) -> Member {
        let (node, pod) = (self.node_at(at).map(|node| &**node), self.pod_at(at).map(|pod| &**pod));
        let resource = match node {
            None => Resource::Missing,
            Some(node) if node.metadata.deletion_timestamp.is_some() => Resource::Deleting,
            Some(node) if node::revision(node) == node::revision(&self.blueprint.node(at, Some(node))) => {
                Resource::Current
            }
            Some(_) => Resource::Outdated,
        };
        let is_persistent = self.blueprint.server.persistence.is_some();
        let status = node.and_then(|node| node.status.as_ref());
        let is_of_this_pod =
            status.is_some_and(|status| pod.and_then(ResourceExt::uid).as_ref() == Some(&status.pod_uid));
        let recorded =
            status.filter(|status| !status.node_id.is_empty() && (is_persistent || is_of_this_pod));
        let is_ready = node.and_then(node::current_status).is_some_and(|status| status.ready);
        let server =
            pod.and_then(|pod| pod.spec.as_ref()?.containers.iter().find(|it| it.name == names::SERVER));
        Member {
            at,
            name: at.node_name(&self.key.name),
            ip: pod.and_then(PodExt::ip),
            process: process(pod, &report),
            id: (report.as_ref().ok().map(|it| it.peers.myself.id.clone()))
                .or(recorded.map(|it| NodeId(it.node_id.clone()))),
            is_persistent,
            is_leaving: matches!(resource, Resource::Missing | Resource::Deleting)
                || pod.is_some_and(PodExt::is_deleted),
            is_ready: is_ready && is_of_this_pod && pod.is_some_and(PodExt::is_ready),
            seconds_unready: (status.and_then(|status| find_condition(&status.conditions, "Ready")))
                .filter(|ready| ready.status != "True")
                .map_or(0, |it| {
                    Timestamp::now().duration_since(it.last_transition_time.0).as_secs().max(0).unsigned_abs()
                }),
            memory_limit: server
                .and_then(|server| whole_units(server.resources.as_ref()?.limits.as_ref()?.get("memory")?)),
            resource,
            report,
        }
    }
}

fn process(pod: Option<&Pod>, report: &Result<Report, Silence>) -> Process {
    let (Err(silence), Some(pod)) = (report, pod) else {
        return if report.is_ok() { Process::Running } else { Process::Down };
    };
    let server = pod.container(names::SERVER);
    let is_running =
        server.and_then(|server| server.state.as_ref()).is_some_and(|state| state.running.is_some());
    // A firewall can refuse connections too, so that counts only while a pod starts or stops.
    let is_in_transition = pod.is_deleted() || server.is_some_and(|server| server.started != Some(true));
    let has_no_listener = is_in_transition && *silence == Silence::Failed(trimtab_valkey::Error::Refused);
    // This is how a lost machine's pods look once Kubernetes has evicted them.
    let is_overdue =
        pod.metadata.deletion_timestamp.as_ref().is_some_and(|end| Timestamp::now() > end.0 + OVERDUE);
    if is_running && !has_no_listener && !is_overdue { Process::Running } else { Process::Down }
}

/// A silent member whose id was never recorded is taken for the node that others know at its address.
fn recognise_by_address(members: &mut [Member]) {
    let taken: BTreeSet<_> = members.iter().filter_map(|member| member.id.clone()).collect();
    let peers = members.iter().filter_map(Member::answer).flat_map(|report| report.peers.others.values());
    let id_at: BTreeMap<_, _> = peers
        .filter(|peer| !taken.contains(&peer.id))
        .filter_map(|it| Some((it.ip?, it.id.clone())))
        .collect();
    for member in
        members.iter_mut().filter(|member| member.id.is_none() && member.process == Process::Running)
    {
        member.id = member.ip.and_then(|ip| id_at.get(&ip).cloned());
    }
}
