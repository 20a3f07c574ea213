use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Cmd, FromRedisValue, Pipeline, RedisConnectionInfo, RedisResult, Value};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::AbortHandle;
use tokio::time::timeout;

use crate::{Error, Trust};

/// Valkey's own patience with a peer, as Trimtab configures it.
const TIMEOUT: Duration = Duration::from_secs(2);

/// Deliberately not `Debug`.
#[derive(Clone)]
pub struct Login {
    pub user: String,
    pub password: String,
}

/// How to get in. There is no fallback: neither to plain text nor to the default user.
#[derive(Clone, Default)]
pub struct Access {
    pub login: Option<Login>,
    pub tls: Option<Trust>,
}

/// One node's connection, kept from pass to pass.
#[derive(Default)]
pub struct Link(Option<Connection>);

impl Link {
    /// The open connection, if it is sound and leads to `address`.
    pub fn kept(&mut self, address: SocketAddr) -> Option<Connection> {
        self.0.take_if(|open| open.0.address != address || !open.is_sound());
        self.0.clone()
    }

    pub async fn open(&mut self, address: SocketAddr, access: &Access) -> Result<Connection, Error> {
        let opened = timeout(TIMEOUT, Connection::open(address, access)).await;
        Ok(self.0.insert(opened.map_err(|_| Error::Timeout("connecting"))??).clone())
    }
}

/// It never reconnects, so a command reaches the very process that was observed through it.
#[derive(Clone)]
pub struct Connection(Arc<Open>);

struct Open {
    address: SocketAddr,
    client: MultiplexedConnection,
    driver: AbortHandle,
    failed: AtomicBool,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl Connection {
    async fn open(address: SocketAddr, access: &Access) -> Result<Self, Error> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        match &access.tls {
            Some(trust) => Self::log_in(address, trust.secure(stream).await?, access).await,
            None => Self::log_in(address, stream, access).await,
        }
    }

    async fn log_in(
        address: SocketAddr,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        access: &Access,
    ) -> Result<Self, Error> {
        let mut settings = RedisConnectionInfo::default().set_skip_set_lib_name();
        if let Some(login) = &access.login {
            settings = settings.set_username(&login.user).set_password(&login.password);
        }
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (client, driver) = MultiplexedConnection::new_with_config(&settings, stream, config)
            .await
            .map_err(|error| Error::of("AUTH", &error))?;
        let driver = tokio::spawn(driver).abort_handle();
        Ok(Self(Arc::new(Open { address, client, driver, failed: AtomicBool::new(false) })))
    }

    fn is_sound(&self) -> bool {
        !self.0.failed.load(Ordering::Relaxed) && !self.0.driver.is_finished()
    }

    /// Whether a new connection would be shown the first certificate of `chain_pem`.
    pub async fn serves_certificate(&self, trust: &Trust, chain_pem: &[u8]) -> Result<bool, Error> {
        let handshake = async { trust.is_served(TcpStream::connect(self.0.address).await?, chain_pem).await };
        timeout(TIMEOUT, handshake).await.map_err(|_| Error::Timeout("a TLS handshake"))?
    }

    /// Runs `command`, which may be two words, with these arguments.
    pub(crate) async fn run<T: FromRedisValue>(
        &self,
        command: &'static str,
        arguments: impl redis::ToRedisArgs,
    ) -> Result<T, Error> {
        let mut request = words(command);
        request.arg(arguments);
        self.finish(command, request.query_async(&mut self.0.client.clone())).await
    }

    /// Runs commands that take no arguments, in one round trip.
    pub(crate) async fn run_all<T: FromRedisValue>(
        &self,
        name: &'static str,
        commands: &[&str],
    ) -> Result<T, Error> {
        let mut pipeline = Pipeline::new();
        for command in commands {
            pipeline.add_command(words(command));
        }
        self.finish(name, pipeline.query_async(&mut self.0.client.clone())).await
    }

    async fn finish<T: FromRedisValue>(
        &self,
        command: &'static str,
        reply: impl Future<Output = RedisResult<Value>>,
    ) -> Result<T, Error> {
        if !self.is_sound() {
            return Err(Error::Connection("it was lost".into()));
        }
        let error = match timeout(TIMEOUT, reply).await {
            Ok(Ok(value)) => {
                return T::from_redis_value(value)
                    .map_err(|cause| Error::Reply { command, cause: cause.to_string() });
            }
            Ok(Err(error)) => Error::of(command, &error),
            Err(_) => Error::Timeout(command),
        };
        if !matches!(error, Error::Rejected { .. } | Error::Forbidden(_) | Error::Loading) {
            self.0.failed.store(true, Ordering::Relaxed);
        }
        Err(error)
    }
}

fn words(command: &str) -> Cmd {
    let mut request = Cmd::new();
    for word in command.split(' ') {
        request.arg(word);
    }
    request
}
