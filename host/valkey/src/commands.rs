//! The commands that Trimtab sends. Arguments travel as separate strings and are never parsed.

use std::collections::HashMap;
use std::net::IpAddr;

use redis::Value;

use crate::{Connection, Error, Info, Job, NodeId, PORT, Peers, SLOT_COUNT, Slots};

const NO_ARGUMENTS: &[&str] = &[];

/// All that one node says about itself and the cluster.
#[derive(Clone, Debug)]
pub struct Report {
    pub info: Info,
    pub peers: Peers,
    /// Whether it accepts commands for keys: `cluster_state:ok`.
    pub is_serving: bool,
    pub current_epoch: u64,
    /// Its slot migrations in both directions, finished ones included.
    pub jobs: Vec<Job>,
}

/// How a replica becomes the primary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failover {
    /// The primary pauses writes until the replica has them all.
    Coordinated,
    /// Without the primary, by a vote of the other primaries.
    Force,
    /// Without anyone's consent.
    Takeover,
}

/// One slot's key count, and its running totals since the node got it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SlotCounters {
    pub keys: u64,
    pub cpu_micros: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
}

fn range_arguments(slots: &Slots) -> Vec<u16> {
    slots.ranges().iter().flat_map(|&(first, last)| [first, last]).collect()
}

impl Connection {
    pub async fn info(&self) -> Result<Info, Error> {
        Ok(Info::parse(&self.run::<String>("INFO", NO_ARGUMENTS).await?))
    }

    pub async fn id(&self) -> Result<NodeId, Error> {
        Ok(NodeId(self.run("CLUSTER MYID", NO_ARGUMENTS).await?))
    }

    pub async fn report(&self) -> Result<Report, Error> {
        const NAME: &str = "CLUSTER NODES";
        let nonsense = |cause| Error::Reply { command: NAME, cause };
        // Jobs before owners: a job that reads as finished has then changed the owners too.
        let commands = ["CLUSTER GETSLOTMIGRATIONS", NAME, "CLUSTER INFO", "INFO"];
        let (jobs, peers, cluster, info): (Vec<HashMap<String, String>>, String, String, String) =
            match self.run_all(NAME, &commands).await {
                // Only the first is refused then, and loading has ended any job.
                Err(Error::Loading) => {
                    let (peers, cluster, info) = self.run_all(NAME, &commands[1..]).await?;
                    (Vec::new(), peers, cluster, info)
                }
                replies => replies?,
            };
        let cluster = Info::parse(&cluster);
        Ok(Report {
            info: Info::parse(&info),
            peers: peers.parse().map_err(nonsense)?,
            is_serving: cluster.text("cluster_state") == "ok",
            current_epoch: cluster.number("cluster_current_epoch").unwrap_or_default(),
            jobs: jobs.iter().map(Job::parse).collect::<Result<_, _>>().map_err(nonsense)?,
        })
    }

    pub async fn set_config_epoch(&self, epoch: u64) -> Result<(), Error> {
        self.run("CLUSTER SET-CONFIG-EPOCH", epoch).await
    }

    pub async fn meet(&self, peer: IpAddr) -> Result<(), Error> {
        self.run("CLUSTER MEET", (peer.to_string(), PORT)).await
    }

    pub async fn forget(&self, peer: &NodeId) -> Result<(), Error> {
        match self.run("CLUSTER FORGET", &peer.0).await {
            // Gossip was faster.
            Err(Error::Rejected { message, .. }) if message.starts_with("Unknown node") => Ok(()),
            outcome => outcome,
        }
    }

    pub async fn replicate(&self, primary: &NodeId) -> Result<(), Error> {
        self.run("CLUSTER REPLICATE", &primary.0).await
    }

    /// Turns a replica into a primary with no slots and no keys.
    pub async fn stop_replicating(&self) -> Result<(), Error> {
        self.run("CLUSTER REPLICATE", ("NO", "ONE")).await
    }

    /// Makes the node forget its id and all its peers. Valkey refuses this to a primary with keys.
    pub async fn reset(&self) -> Result<(), Error> {
        self.run("CLUSTER RESET", "HARD").await
    }

    /// Starts a failover to this replica. Success means only that it was started.
    pub async fn fail_over(&self, how: Failover) -> Result<(), Error> {
        let option = match how {
            Failover::Coordinated => None,
            Failover::Force => Some("FORCE"),
            Failover::Takeover => Some("TAKEOVER"),
        };
        match self.run("CLUSTER FAILOVER", option).await {
            // An election or its former primary's pod was faster.
            Err(Error::Rejected { message, .. }) if message.ends_with("FAILOVER to a replica") => Ok(()),
            outcome => outcome,
        }
    }

    pub async fn add_slots(&self, slots: &Slots) -> Result<(), Error> {
        self.run("CLUSTER ADDSLOTSRANGE", range_arguments(slots)).await
    }

    /// Queues an atomic migration. Its result appears among the [`Report::jobs`].
    pub async fn migrate(&self, slots: &Slots, target: &NodeId) -> Result<(), Error> {
        self.run("CLUSTER MIGRATESLOTS", ("SLOTSRANGE", range_arguments(slots), "NODE", &target.0)).await
    }

    /// Cancels all the node's exports.
    pub async fn cancel_migrations(&self) -> Result<(), Error> {
        self.run("CLUSTER CANCELSLOTMIGRATIONS", NO_ARGUMENTS).await
    }

    /// The counters of the slots that the node owns. Only keys are counted unless
    /// `cluster-slot-stats-enabled` is on.
    pub async fn slot_counters(&self) -> Result<Vec<(u16, SlotCounters)>, Error> {
        // Read one by one, or the client would take the list for flat pairs.
        let slots: Vec<Value> = self.run("CLUSTER SLOT-STATS", ("SLOTSRANGE", 0, SLOT_COUNT - 1)).await?;
        let read = |slot: Value| {
            let (slot, stats): (u16, HashMap<String, u64>) = redis::from_redis_value(slot)?;
            let stat = |name: &str| stats.get(name).copied().unwrap_or_default();
            let (bytes_in, bytes_out) = (stat("network-bytes-in"), stat("network-bytes-out"));
            Ok((
                slot,
                SlotCounters { keys: stat("key-count"), cpu_micros: stat("cpu-usec"), bytes_in, bytes_out },
            ))
        };
        let nonsense = |cause: redis::ParsingError| Error::Reply {
            command: "CLUSTER SLOT-STATS",
            cause: cause.to_string(),
        };
        slots.into_iter().map(read).collect::<Result<_, _>>().map_err(nonsense)
    }

    /// Sets all these directives or none.
    pub async fn set_config(&self, directives: &[(&str, &str)]) -> Result<(), Error> {
        self.run("CONFIG SET", directives).await
    }

    /// Replaces a user's rules at once, or changes nothing.
    pub async fn set_user(&self, name: &str, rules: &[&str]) -> Result<(), Error> {
        self.run("ACL SETUSER", (name, "reset", rules)).await
    }

    pub async fn delete_user(&self, name: &str) -> Result<(), Error> {
        self.run::<Value>("ACL DELUSER", name).await.map(drop)
    }

    pub async fn users(&self) -> Result<Vec<String>, Error> {
        self.run("ACL USERS", NO_ARGUMENTS).await
    }

    /// The SHA-256 hashes of a user's passwords; none if there is no such user.
    pub async fn password_hashes(&self, user: &str) -> Result<Vec<String>, Error> {
        let fields: Option<HashMap<String, Value>> = self.run("ACL GETUSER", user).await?;
        let hashes = fields.and_then(|mut fields| fields.remove("passwords"));
        Ok(hashes.and_then(|hashes| redis::from_redis_value(hashes).ok()).unwrap_or_default())
    }

    /// Reads the ACL file again.
    pub async fn load_users(&self) -> Result<(), Error> {
        self.run("ACL LOAD", NO_ARGUMENTS).await
    }
}
