//! Random edits and faults under writes. `make soak SEED=n` runs it longer, from another seed.

use anyhow::{Result, ensure};
use serde_json::json;
use trimtab_e2e::{Durability, Faults, Ledger, Namespace, Valkey, eventually, holds};

use crate::operator;
use crate::repair::delete_pod;

fn setting(name: &str, default: u64) -> Result<u64> {
    Ok(std::env::var(name).map_or(Ok(default), |text| text.parse())?)
}

/// Waits until every shard has a second copy that is not about to be replaced, and picks a node.
///
/// Losing all of a shard's copies at once loses its keys whatever an operator does, so a fault waits
/// for that. It does not wait for slots to stop moving, and edits and restarts wait for nothing.
async fn victim(cluster: &Valkey, random: &mut fastrand::Rng) -> Result<String> {
    let spec = cluster.get().await?.spec;
    let places =
        (0..spec.shards).flat_map(|shard| (0..=spec.replicas).map(move |node| format!("{shard}-{node}")));
    let places: Vec<_> = places.collect();
    eventually("every shard has its replicas", async || {
        let status = cluster.get().await?.status.unwrap_or_default();
        let is_current = status.observed_generation == cluster.get().await?.metadata.generation;
        let is_replacing = status
            .conditions
            .iter()
            .any(|it| ["UpdatingNodes", "MissingShards", "MissingReplicas"].contains(&it.reason.as_str()));
        ensure!(
            is_current && !is_replacing && status.ready_shards == status.shards,
            "{}: {}",
            status.reason,
            status.message
        );
        // Status may not show the last fault yet.
        for place in &places {
            let info = cluster.server(place).await?.info().await?;
            ensure!(info.is_linked() || info.number("connected_slaves") > Some(0), "{place} is not in sync");
        }
        Ok(())
    })
    .await?;
    Ok(places[random.usize(..places.len())].clone())
}

#[tokio::test]
async fn random_edits_and_faults_end_in_a_sound_cluster_with_every_confirmed_key() -> Result<()> {
    let (seed, steps) = (setting("TRIMTAB_SOAK_SEED", 1)?, setting("TRIMTAB_SOAK_STEPS", 8)?);
    let mut random = fastrand::Rng::with_seed(seed);
    let namespace = Namespace::create(&format!("soak{seed}")).await?;
    let persistence = random.bool().then(|| json!({"size": "1Gi", "reclaimPolicy": "Delete"}));
    let spec = json!({"shards": random.u8(1..=3), "replicas": 1, "persistence": persistence});
    println!("seed {seed}: {spec}");
    let cluster = namespace.ready_valkey("c", spec).await?;
    let (ledger, faults) =
        (Ledger::open(&cluster, Durability::Replicated, 5000).await?, Faults::on(&namespace, &cluster));

    for step in 1..=steps {
        let edit =
            async |spec: serde_json::Value| cluster.edit(spec.clone()).await.map(|()| format!("edit {spec}"));
        let did = match random.u8(..12) {
            0..=2 => edit(json!({"shards": random.u8(1..=4)})).await?,
            3 => edit(json!({"replicas": random.u8(1..=2)})).await?,
            4 => edit(json!({"config": {"hz": random.u8(10..13).to_string()}})).await?,
            5 => format!("restart the operator: {}", operator::try_restart().await?),
            kind => {
                let place = victim(&cluster, &mut random).await?;
                let before = cluster.incarnations().await?.remove(&place);
                let has_ended = async || holds!(cluster.incarnations().await?.remove(&place) != before);
                match kind {
                    6..=7 => delete_pod(&namespace, &cluster, &place).await?,
                    8..=9 => faults.kill(&[&place]).await?,
                    _ => cut_until_noticed(&cluster, &faults, &place).await?,
                }
                if kind < 10 {
                    eventually("the server has ended", has_ended).await?;
                }
                format!("{} {place}", ["delete", "kill", "cut"][usize::from(kind / 2 - 3)])
            }
        };
        println!("seed {seed}, step {step}: {did} ({} keys)", ledger.written());
        if random.bool() {
            ledger.advances().await?;
        }
    }

    let shards = cluster.get().await?.spec.shards;
    eventually("the cluster is sound", async || {
        cluster.ready().await?;
        holds!(cluster.layout().await?.len() == shards as usize)
    })
    .await?;
    ledger.advances().await?;
    println!("seed {seed}: {:?}", ledger.close().await?);
    Ok(())
}

async fn cut_until_noticed(cluster: &Valkey, faults: &Faults<'_>, place: &str) -> Result<()> {
    faults.cut(&[place]).await?;
    let is_alone = async || {
        holds!(cluster.server(place).await?.peers().await?.others.values().all(|peer| peer.is_suspect))
    };
    eventually("the cut is noticed", is_alone).await?;
    faults.reconnect(&[place]).await
}
