use std::sync::Arc;

use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, client::Resumption};

use crate::Error;

/// Which certificate a node must show. Nodes are dialled by address and verified by this name.
#[derive(Clone)]
pub struct Trust {
    connector: TlsConnector,
    name: ServerName<'static>,
}

impl Trust {
    pub fn new(authorities_pem: &[u8], name: &str) -> Result<Self, Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(authorities_pem).flatten());
        if roots.is_empty() {
            return Err(Error::Tls("ca.crt holds no certificate".into()));
        }
        let mut config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Tls(error.to_string()))?
            .with_root_certificates(roots)
            .with_no_client_auth();
        // A resumed session would show the certificate of the first one.
        config.resumption = Resumption::disabled();
        let name =
            ServerName::try_from(name.to_owned()).map_err(|error| Error::Tls(format!("{name}: {error}")))?;
        Ok(Self { connector: Arc::new(config).into(), name })
    }

    pub(crate) async fn secure(&self, stream: TcpStream) -> Result<TlsStream<TcpStream>, Error> {
        self.connector.connect(self.name.clone(), stream).await.map_err(|error| Error::Tls(error.to_string()))
    }

    pub(crate) async fn is_served(&self, stream: TcpStream, chain_pem: &[u8]) -> Result<bool, Error> {
        let wanted = CertificateDer::from_pem_slice(chain_pem)
            .map_err(|error| Error::Tls(format!("tls.crt: {error}")))?;
        let stream = self.secure(stream).await?;
        Ok(stream.get_ref().1.peer_certificates().and_then(<[_]>::first) == Some(&wanted))
    }
}
