//! Per-slot load, measured only for planners that ask for it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use trimtab_policy::wit::slot_planning::{Load, SlotLoad};
use trimtab_valkey::{Connection, Error, NodeId, SlotCounters, Slots};

use super::observe::Connections;
use super::topology::Topology;

type Counters = BTreeMap<u16, SlotCounters>;

/// Rates are differences between two readings a window apart. Valkey's counters start again when
/// a slot changes hands, so then the meter does too.
#[derive(Default)]
pub struct Meter {
    layout: Vec<(Option<NodeId>, Slots)>,
    reading: Option<(Instant, Counters)>,
    load: Option<Load>,
}

/// Reads these servers at once.
pub async fn read(servers: impl Iterator<Item = &Connection>) -> Result<Counters, Error> {
    Ok(try_join_all(servers.map(Connection::slot_counters)).await?.into_iter().flatten().collect())
}

impl Meter {
    /// The latest load, and how soon there will be a newer one.
    pub async fn measure(
        &mut self,
        window: Duration,
        topology: &Topology<'_>,
        servers: &Connections,
    ) -> (Option<Load>, Duration) {
        let primaries: Vec<_> = topology
            .shards
            .iter()
            .filter_map(|shard| Some((shard.primary()?, topology.shard_slots(shard))))
            .collect();
        let layout: Vec<_> =
            primaries.iter().map(|(primary, slots)| (primary.id.clone(), slots.clone())).collect();
        if layout != self.layout || topology.is_migrating() {
            *self = Self { layout, reading: None, load: None };
        }
        if !topology.is_migrating() && self.reading.as_ref().is_none_or(|(at, _)| at.elapsed() >= window) {
            let servers: Vec<_> =
                primaries.iter().filter_map(|(primary, _)| servers.get(&primary.at)).collect();
            if let Err(error) = self.take_reading(&servers).await {
                tracing::warn!(%error, "the load per slot could not be measured");
                (self.reading, self.load) = (None, None);
            }
        }
        (
            self.load.clone(),
            self.reading.as_ref().map_or(window, |(at, _)| window.saturating_sub(at.elapsed())),
        )
    }

    async fn take_reading(&mut self, servers: &[&Connection]) -> Result<(), Error> {
        // Every time, since a restart turns it off again.
        for server in servers {
            server.set_config(&[("cluster-slot-stats-enabled", "yes")]).await?;
        }
        let (counters, now) = (read(servers.iter().copied()).await?, Instant::now());
        let (then, before) = self.reading.take().unwrap_or((now, Counters::new()));
        self.load = Some(load(&before, &counters, now - then));
        self.reading = Some((now, counters));
        Ok(())
    }
}

fn load(before: &Counters, after: &Counters, window: Duration) -> Load {
    let slot = |(&slot, now): (&u16, &SlotCounters)| {
        let then = before.get(&slot).unwrap_or(now);
        let rate =
            |now: u64, then: u64| if now > then { (now - then) as f64 / window.as_secs_f64() } else { 0.0 };
        let load = SlotLoad {
            slot,
            keys: now.keys,
            cpu_micros_per_second: rate(now.cpu_micros, then.cpu_micros),
            bytes_in_per_second: rate(now.bytes_in, then.bytes_in),
            bytes_out_per_second: rate(now.bytes_out, then.bytes_out),
        };
        (now.keys > 0 || now != then).then_some(load)
    };
    Load {
        window: window.as_millis() as u64,
        slots: after.iter().filter_map(slot).collect(),
        facts: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_are_per_second_never_negative_and_idle_slots_are_left_out() {
        let counters = |keys, cpu_micros| SlotCounters { keys, cpu_micros, ..SlotCounters::default() };
        let before = [(0, counters(0, 100)), (1, counters(5, 900)), (2, counters(0, 7))].into();
        let after = [(0, counters(0, 300)), (1, counters(6, 10)), (2, counters(0, 7))].into();
        let slots = load(&before, &after, Duration::from_secs(2)).slots;
        let seen: Vec<_> = slots.iter().map(|it| (it.slot, it.keys, it.cpu_micros_per_second)).collect();
        assert_eq!(seen, [(0, 0, 100.0), (1, 6, 0.0)]);
    }
}
