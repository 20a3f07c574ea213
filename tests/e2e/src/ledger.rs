//! A cluster-aware client that writes down what the cluster promised, and holds it to that.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use kube::ResourceExt;
use redis::{Pipeline, Value};
use tokio::task::JoinHandle;
use trimtab_valkey::{Info, SLOT_COUNT};

use crate::{Server, Valkey, eventually};

const BULK_BATCH: usize = 5000;
const LIVE_BATCH: usize = 30;
const LIVE_PAUSE: Duration = Duration::from_millis(20);

/// Which writes must survive.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// Every one that was answered with OK.
    Acknowledged,
    /// Those that `WAIT` confirmed on all the primary's replicas, of which there was at least one.
    Replicated,
}

#[derive(Debug)]
pub struct Tally {
    pub read_back: usize,
    /// Writes that were redirected, refused or not confirmed, and so promised nothing.
    pub unconfirmed: usize,
}

/// Keeps writing new keys until it is [closed](Self::close).
pub struct Ledger {
    stop: Arc<AtomicBool>,
    written: Arc<AtomicUsize>,
    task: Option<JoinHandle<Client>>,
}

impl Ledger {
    /// Writes `keys` keys as fast as it can, and then goes on in the background at a steady pace.
    pub async fn open(cluster: &Valkey, durability: Durability, keys: usize) -> Result<Self> {
        let mut client = Client {
            cluster: cluster.clone(),
            durability,
            routes: vec![],
            servers: HashMap::new(),
            next: 0,
            kept: vec![],
        };
        eventually("the first keys are written", async || {
            while client.kept.len() < keys {
                ensure!(client.write(BULK_BATCH.min(keys - client.kept.len())).await, "some writes failed");
            }
            Ok(())
        })
        .await?;

        let (stop, written) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(keys)));
        let (stopping, writing) = (Arc::clone(&stop), Arc::clone(&written));
        let task = tokio::spawn(async move {
            while !stopping.load(Ordering::Relaxed) {
                let went_well = client.write(LIVE_BATCH).await;
                writing.store(client.kept.len(), Ordering::Relaxed);
                tokio::time::sleep(if went_well { LIVE_PAUSE } else { 5 * LIVE_PAUSE }).await;
            }
            client
        });
        Ok(Self { stop, written, task: Some(task) })
    }

    /// How many keys must survive so far.
    pub fn written(&self) -> usize {
        self.written.load(Ordering::Relaxed)
    }

    /// Waits until more writes have been confirmed than now.
    pub async fn advances(&self) -> Result<()> {
        let goal = self.written() + 2 * LIVE_BATCH;
        eventually("more writes are confirmed", async || {
            (self.written() >= goal).then_some(()).context("none yet")
        })
        .await
    }

    /// Stops writing and reads every key back. It is an error if one is missing or wrong.
    pub async fn close(mut self) -> Result<Tally> {
        self.stop.store(true, Ordering::Relaxed);
        let mut client = self.task.take().context("closed twice")?.await?;
        let (kept, mut lost) = (std::mem::take(&mut client.kept), Vec::new());
        for keys in kept.chunks(BULK_BATCH) {
            lost.extend(eventually("every server answers", async || client.missing(keys).await).await?);
        }
        ensure!(
            lost.is_empty(),
            "{} of {} confirmed keys are lost, such as {:?}",
            lost.len(),
            kept.len(),
            &lost[..lost.len().min(9)]
        );
        Ok(Tally { read_back: kept.len(), unconfirmed: client.next - kept.len() })
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

fn key(number: usize) -> String {
    format!("key:{number}")
}

fn value(number: usize) -> String {
    format!("{number:0100}")
}

struct Client {
    cluster: Valkey,
    durability: Durability,
    /// The pod for each slot. Empty when it has to be looked up again.
    routes: Vec<Option<Arc<str>>>,
    servers: HashMap<Arc<str>, Server>,
    next: usize,
    kept: Vec<usize>,
}

impl Client {
    /// Asks each server for its own slots. A deposed primary that does not know it yet is believed
    /// too, as a real client might.
    async fn route(&mut self) {
        self.routes = vec![None; SLOT_COUNT];
        let pods = self.cluster.pods().await.unwrap_or_default();
        let (api, mut lookups) = (&self.cluster.pods, Vec::new());
        for name in pods.values().map(|pod| Arc::<str>::from(pod.name_any())) {
            let known = self.servers.remove(&name);
            lookups.push(async move {
                let mut server =
                    if let Some(server) = known { server } else { Server::connect(api, &name).await.ok()? };
                Some((server.peers().await.ok()?.myself, name, server))
            });
        }
        let mut answers: Vec<_> = join_all(lookups).await.into_iter().flatten().collect();
        answers.sort_by_key(|(myself, ..)| myself.config_epoch);
        for (myself, name, server) in answers {
            myself.slots.iter().for_each(|slot| self.routes[usize::from(slot)] = Some(Arc::clone(&name)));
            self.servers.insert(name, server);
        }
    }

    /// Sends each server a pipeline for its share of `keys`, and returns the replies that came.
    async fn send(
        &mut self,
        keys: &[usize],
        build: impl Fn(&[usize]) -> Pipeline,
    ) -> Vec<(Vec<usize>, Vec<Value>)> {
        if self.routes.is_empty() {
            self.route().await;
        }
        let mut shares = BTreeMap::<_, Vec<_>>::new();
        for &number in keys {
            let slot =
                usize::from(crc16::State::<crc16::XMODEM>::calculate(key(number).as_bytes())) % SLOT_COUNT;
            shares.entry(self.routes[slot].clone()).or_default().push(number);
        }
        let mut requests = Vec::new();
        for (name, server) in &mut self.servers {
            if let Some(share) = shares.remove(&Some(Arc::clone(name))) {
                let pipeline = build(&share);
                requests.push(async move { Some((share, server.run_all(&pipeline).await.ok()?)) });
            }
        }
        join_all(requests).await.into_iter().flatten().collect()
    }

    /// Says whether all were confirmed.
    async fn write(&mut self, count: usize) -> bool {
        let keys: Vec<_> = (self.next..self.next + count).collect();
        let (waits, before) = (self.durability == Durability::Replicated, self.kept.len());
        self.next += count;
        let replicas =
            if waits { self.cluster.get().await.map_or(1, |it| it.spec.replicas.max(1)) } else { 0 };
        let build = |share: &[usize]| {
            let mut pipeline = redis::pipe();
            for &number in share {
                pipeline.set(key(number), value(number));
            }
            if waits {
                pipeline.cmd("WAIT").arg(replicas).arg(500).cmd("INFO").arg("replication");
            }
            pipeline
        };
        for (share, replies) in self.send(&keys, build).await {
            let is_confirmed = match &replies[share.len()..] {
                [Value::Int(confirmed), Value::BulkString(info)] => {
                    let attached = Info::parse(&String::from_utf8_lossy(info)).number("connected_slaves");
                    *confirmed >= i64::from(replicas) && Some(confirmed.unsigned_abs()) >= attached
                }
                rest => rest.is_empty(),
            };
            self.kept.extend(
                share
                    .iter()
                    .zip(&replies)
                    .filter(|(_, reply)| is_confirmed && **reply == Value::Okay)
                    .map(|it| it.0),
            );
        }
        let went_well = self.kept.len() == before + count;
        if !went_well {
            self.routes.clear();
        }
        went_well
    }

    /// An error if some key's server gave no verdict.
    async fn missing(&mut self, keys: &[usize]) -> Result<Vec<usize>> {
        let build = |share: &[usize]| {
            let mut pipeline = redis::pipe();
            for &number in share {
                pipeline.get(key(number));
            }
            pipeline
        };
        let replies = self
            .send(keys, build)
            .await
            .into_iter()
            .flat_map(|(share, replies)| share.into_iter().zip(replies));
        let verdicts: Vec<_> = replies.filter(|(_, reply)| !matches!(reply, Value::ServerError(_))).collect();
        if verdicts.len() < keys.len() {
            self.routes.clear();
        }
        ensure!(verdicts.len() == keys.len(), "{} of {} reads were answered", verdicts.len(), keys.len());
        Ok(verdicts
            .into_iter()
            .filter(|(number, reply)| *reply != Value::BulkString(value(*number).into()))
            .map(|it| it.0)
            .collect())
    }
}
