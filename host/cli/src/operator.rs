//! `trimtab run`

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, bail};
use kube::{Client, Config};
use prometheus_client::registry::Registry;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;
use trimtab_binding::Bindings;
use trimtab_controllers::Shared;
use trimtab_kube::{Recorder, Writer};
use trimtab_policy::Runtime;

use crate::server;

#[derive(clap::Args)]
pub struct Options {
    /// The namespace of the plugins' ConfigMaps [default: the pod's, or the kubeconfig's]
    #[arg(long, env = "TRIMTAB_NAMESPACE")]
    namespace: Option<String>,
    /// The controllers to leave off
    #[arg(long, env = "TRIMTAB_DISABLE", value_delimiter = ',', value_name = "CONTROLLER")]
    disable: Vec<Controller>,
    /// Where to serve /healthz, /readyz and /metrics; :PORT means every address
    #[arg(long, env = "TRIMTAB_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: String,
    /// What to log: a level, or a filter such as info,plugin=debug
    #[arg(long, env = "TRIMTAB_LOG", default_value = "info", value_name = "FILTER")]
    log: String,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Controller {
    /// ValkeyCluster and ValkeyNode
    Valkey,
}

pub async fn run(options: Options) -> anyhow::Result<()> {
    let filter = EnvFilter::try_new(&options.log).with_context(|| format!("--log {:?}", options.log))?;
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();

    let metrics = Arc::new(OnceLock::new());
    let serving = server::serve(&options.listen, Arc::clone(&metrics)).await?;
    let operating = async {
        let registry = start(&options).await?;
        metrics.get_or_init(|| registry);
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "trimtab is ready");
        Ok(serving.await?)
    };
    // Passes are safe to kill at any point, so there is nothing to wind down.
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        outcome = operating => outcome,
        _ = terminate.recv() => Ok(()),
        _ = tokio::signal::ctrl_c() => Ok(()),
    }
}

/// Returns once the caches are filled and the controllers run.
async fn start(options: &Options) -> anyhow::Result<Registry> {
    let mut config =
        Config::infer().await.context("there is neither a kubeconfig nor a pod's service account")?;
    // Longer than a watch lasts, so that only a dead connection meets it.
    config.read_timeout = Some(Duration::from_secs(310));
    let namespace = options.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
    let client = Client::try_from(config)?;
    let has_valkey = !options.disable.contains(&Controller::Valkey);
    require_crds(&client, has_valkey).await?;

    let recorder = Recorder::start(client.clone());
    let bindings = Bindings::start(&client, recorder.clone(), Runtime::new()?, &namespace).await;
    let bindings = bindings.context("a built-in plugin could not be loaded")?;
    let shared = Shared { writer: Writer::new(client.clone()), client, recorder, bindings };
    let mut registry = Registry::default();
    if has_valkey {
        trimtab_controllers::valkey::start(shared, &mut registry).await;
    }
    Ok(registry)
}

/// Without this, a missing CRD would only show as a watch that is retried for ever.
async fn require_crds(client: &Client, has_valkey: bool) -> anyhow::Result<()> {
    for group in ["trimtab.dev/v1alpha1"].into_iter().chain(has_valkey.then_some("valkey.io/v1alpha1")) {
        match client.list_api_group_resources(group).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => {
                bail!(
                    "the cluster does not serve {group}; install the CRDs with: \
                     trimtab crds | kubectl apply --server-side -f -"
                )
            }
            outcome => drop(outcome.context("could not reach the API server")?),
        }
    }
    Ok(())
}
