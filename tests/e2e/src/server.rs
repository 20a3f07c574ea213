use std::time::Duration;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Cmd, FromRedisValue, Pipeline, RedisConnectionInfo, Value};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use trimtab_valkey::{Info, PORT, Peers};

const TIMEOUT: Duration = Duration::from_secs(10);

/// A connection to one pod's Valkey, through a port-forward.
pub struct Server {
    connection: MultiplexedConnection,
    forwarding: JoinHandle<()>,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.forwarding.abort();
    }
}

impl Server {
    pub async fn connect(pods: &Api<Pod>, pod: &str) -> Result<Self> {
        let mut forwarder = timeout(TIMEOUT, pods.portforward(pod, &[PORT])).await??;
        let stream = forwarder.take_stream(PORT).context("no stream")?;
        let settings = RedisConnectionInfo::default().set_skip_set_lib_name();
        let config = AsyncConnectionConfig::new().set_response_timeout(Some(TIMEOUT));
        let (connection, driver) = MultiplexedConnection::new_with_config(&settings, stream, config).await?;
        // The forwarder ends when the pod's side does, which the stream alone would not show.
        let failure = forwarder.take_error(PORT).context("no error channel")?;
        let forwarding = tokio::spawn(async move {
            tokio::select! { () = driver => {}, _ = failure => {} }
            forwarder.abort();
        });
        Ok(Self { connection, forwarding })
    }

    /// Runs a command whose arguments are separated by spaces.
    pub async fn run<T: FromRedisValue>(&mut self, command: &str) -> Result<T> {
        let mut request = Cmd::new();
        request.arg(command.split(' ').collect::<Vec<_>>());
        Ok(request.query_async(&mut self.connection).await?)
    }

    /// One reply per command, errors included.
    pub async fn run_all(&mut self, pipeline: &Pipeline) -> Result<Vec<Value>> {
        Ok(self.connection.send_packed_commands(pipeline, 0, pipeline.len()).await?)
    }

    pub async fn info(&mut self) -> Result<Info> {
        Ok(Info::parse(&self.run::<String>("INFO").await?))
    }

    pub async fn peers(&mut self) -> Result<Peers> {
        self.run::<String>("CLUSTER NODES").await?.parse().or_else(|cause| bail!("CLUSTER NODES: {cause}"))
    }

    pub async fn config(&mut self, key: &str) -> Result<String> {
        Ok(self.run::<(String, String)>(&format!("CONFIG GET {key}")).await?.1)
    }
}
