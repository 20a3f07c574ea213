//! `make demo`: Trimtab's main job, narrated.

use std::io::IsTerminal;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::json;
use trimtab_api::valkey::ClusterState;
use trimtab_e2e::{Durability, Ledger, Namespace, Valkey, eventually, kubectl_with};
use trimtab_valkey::SLOT_COUNT;

const KEYS: usize = 100_000;
const MAP_WIDTH: usize = 64;

const CLUSTER: &str = "\
apiVersion: valkey.io/v1alpha1
kind: ValkeyCluster
metadata: {name: carts}
spec: {shards: 3, replicas: 1}";

fn policy(namespace: &str) -> String {
    format!(
        "\
apiVersion: trimtab.dev/v1alpha1
kind: ReconcilePolicy
metadata: {{name: big-first-shard, labels: {{e2e: {namespace}}}}}
spec:
  plugin: {{builtin: weighted}}
  settings: {{weights: [2, 1, 1]}}
  match: {{namespaces: [{namespace}]}}"
    )
}

fn paint(code: &str, text: impl AsRef<str>) -> String {
    let has_colour = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if has_colour { format!("\x1b[{code}m{}\x1b[0m", text.as_ref()) } else { text.as_ref().into() }
}

fn chapter(title: &str, text: &str) {
    println!("\n{}\n{text}\n", paint("1", title));
}

struct Demo {
    namespace: Namespace,
    cluster: Valkey,
    events_shown: usize,
}

impl Demo {
    async fn kubectl(&self, arguments: &str, manifest: &str) -> Result<Instant> {
        let quoted = arguments
            .split(' ')
            .map(|word| if word.contains('{') { format!("'{word}'") } else { word.into() });
        println!("  {}", paint("36", format!("$ kubectl {}", quoted.collect::<Vec<_>>().join(" "))));
        manifest.lines().for_each(|line| println!("      {}", paint("2", line)));
        kubectl_with(&format!("--namespace {} {arguments}", self.namespace.name), &[], manifest).await?;
        Ok(Instant::now())
    }

    /// Follows the operator's events until the cluster is Ready with `shards` shards under `policy`.
    async fn watch(&mut self, started: Instant, shards: usize, policy: &str) -> Result<()> {
        println!();
        eventually("the cluster is Ready", async || {
            let cluster = self.cluster.get().await?;
            let events = self.namespace.events().await?;
            for event in &events[self.events_shown..] {
                if let Some(line) = worth_telling(event) {
                    println!("  {} {line}", paint("2", format!("{:5.1} s", started.elapsed().as_secs_f64())));
                }
            }
            self.events_shown = events.len();
            let status = cluster.status.filter(|it| it.observed_generation == cluster.metadata.generation);
            let plan = status.filter(|it| it.state == ClusterState::Ready).and_then(|it| it.slot_plan);
            plan.filter(|plan| plan.slots.len() == shards && plan.policy == policy)
                .map(drop)
                .context("it is not yet")
        })
        .await?;
        println!("  {}\n", paint("1;32", format!("Ready after {:.1} s", started.elapsed().as_secs_f64())));
        self.draw_slots().await
    }

    async fn draw_slots(&self) -> Result<()> {
        println!("           {}", paint("2", format!("slot 0{:>1$}", SLOT_COUNT - 1, MAP_WIDTH - 6)));
        for (shard, slots) in self.cluster.layout().await?.iter().enumerate() {
            let mut cells = [0; MAP_WIDTH];
            slots.iter().for_each(|slot| cells[usize::from(slot) * MAP_WIDTH / SLOT_COUNT] += 1);
            let bar: String = cells
                .iter()
                .map(|&owned| if owned * 2 >= SLOT_COUNT / MAP_WIDTH { '█' } else { '·' })
                .collect();
            let keys = self.cluster.server(&self.cluster.primary(shard).await?).await?.info().await?.keys();
            println!(
                "  shard {shard}  {} {:5} slots {keys:6} keys",
                paint(&(32 + shard).to_string(), bar),
                slots.len()
            );
        }
        Ok(())
    }

    async fn scale(&mut self, shards: usize) -> Result<()> {
        let patch = json!({"spec": {"shards": shards}});
        let started = self.kubectl(&format!("patch valkeycluster carts --type merge -p {patch}"), "").await?;
        self.watch(started, shards, "big-first-shard").await
    }
}

fn worth_telling(event: &str) -> Option<String> {
    let (heading, message) = event.split_once(": ")?;
    // The slot map shows the ranges better.
    let brief = |text: &str| match (text.find(" ("), text.find(") from ")) {
        (Some(open), Some(close)) => format!("{}{}", &text[..open], &text[close + 1..]),
        _ => text.into(),
    };
    let (what, why) = message.split_once(": ").unwrap_or((message, ""));
    let by = why.rfind("(policy").map_or("", |at| &why[at..]);
    match heading.split(' ').nth(1)? {
        "PrimaryCreated" | "SlotsRebalancing" | "SlotsDraining" => {
            Some(format!("{} {}", brief(what), paint("2", by)))
        }
        "ReplicasAttached" => Some(message.into()),
        "ValkeyNodeDeleted" => Some(format!("{message} is empty, and is removed")),
        _ => None,
    }
}

async fn run() -> Result<()> {
    let namespace = Namespace::create("demo").await?;
    let cluster = Valkey::new(&namespace, "carts");
    let mut demo = Demo { namespace, cluster, events_shown: 0 };

    chapter(
        "1. Form a cluster",
        "Trimtab runs as a pod in a real Kubernetes. Valkey divides its keys into 16,384 slots, and a\n\
         WebAssembly plugin decides which shard gets which. With no policy, that is the built-in `even`.",
    );
    let started = demo.kubectl("apply -f -", CLUSTER).await?;
    demo.watch(started, 3, "builtin:even").await?;

    chapter(
        "2. Fill it",
        "A client notes every write that Valkey acknowledges, and keeps writing to the end.",
    );
    let started = Instant::now();
    let ledger = Ledger::open(&demo.cluster, Durability::Acknowledged, KEYS).await?;
    println!("  {KEYS} keys written in {:.1} s", started.elapsed().as_secs_f64());

    chapter(
        "3. Swap the plugin",
        "Shard 0 should carry twice its share. Nothing restarts: the operator asks the new plugin,\n\
         checks that its plan cannot lose data, and moves the slots.",
    );
    let started = demo.kubectl("apply -f -", &policy(&demo.namespace.name)).await?;
    demo.watch(started, 3, "big-first-shard").await?;

    chapter(
        "4. Scale out to 5 shards",
        "The new shards have weight 1. Each slot that has to move does so once, many at a time.",
    );
    demo.scale(5).await?;

    chapter(
        "5. And back to 3",
        "A shard is removed only when it and all the others confirm that it owns nothing.",
    );
    demo.scale(3).await?;

    chapter("6. Read it all back", "Every acknowledged key must be there, with its value.");
    let tally = ledger.close().await?;
    demo.cluster.check().await?;
    let live = tally.read_back - KEYS;
    println!("  {}", paint("1;32", format!("{} keys read back, none lost", tally.read_back)));
    println!(
        "  {live} of them were written meanwhile; {} writes met a redirect or an error instead of an OK.",
        tally.unconfirmed
    );
    println!("  valkey-cli --cluster check passes.");
    println!(
        "\nTo look around, `make sandbox` starts a cluster that stays. docs/writing-plugins.md shows how to\n\
         write a plugin of your own."
    );
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    // Returning, rather than dying of the signal, deletes what the demo has made.
    tokio::select! {
        outcome = run() => outcome,
        _ = tokio::signal::ctrl_c() => anyhow::bail!("interrupted"),
    }
}
