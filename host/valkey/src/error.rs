use std::io;

/// No variant holds a command's arguments, which may be passwords.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The host is up and nothing listens: the one failure that says something about the server.
    #[error("the connection was refused")]
    Refused,
    #[error("no answer to {0} in time")]
    Timeout(&'static str),
    #[error("the connection failed: {0}")]
    Connection(String),
    #[error("TLS failed: {0}")]
    Tls(String),
    #[error("the operator's password was not accepted")]
    Login,
    #[error("the operator's user may not run {0}")]
    Forbidden(&'static str),
    #[error("it is loading its data")]
    Loading,
    #[error("{command} was rejected: {message}")]
    Rejected { command: &'static str, message: String },
    #[error("the reply to {command} makes no sense: {cause}")]
    Reply { command: &'static str, cause: String },
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::ConnectionRefused => Self::Refused,
            _ => Self::Connection(error.to_string()),
        }
    }
}

impl Error {
    pub(crate) fn of(command: &'static str, error: &redis::RedisError) -> Self {
        match error.code() {
            Some("NOPERM") => Self::Forbidden(command),
            Some("LOADING") => Self::Loading,
            Some("WRONGPASS" | "NOAUTH") => Self::Login,
            Some(code) => Self::Rejected { command, message: error.detail().unwrap_or(code).into() },
            None if error.kind() == redis::ErrorKind::AuthenticationFailed => Self::Login,
            None => Self::Connection(error.to_string()),
        }
    }
}
