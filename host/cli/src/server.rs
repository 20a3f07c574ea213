//! The operator's probes and metrics.

use std::sync::{Arc, OnceLock};

use anyhow::Context;
use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use prometheus_client::encoding::text;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// Empty until the operator is ready.
type Metrics = Arc<OnceLock<Registry>>;

/// Starts serving. The handle resolves only if that ends.
pub async fn serve(address: &str, metrics: Metrics) -> anyhow::Result<JoinHandle<()>> {
    let listener = bind(address).await.with_context(|| format!("--listen: could not listen on {address}"))?;
    let routes = Router::new()
        .route("/healthz", get("ok"))
        .route("/readyz", get(ready))
        .route("/metrics", get(scrape));
    Ok(tokio::spawn(async move {
        if let Err(error) = axum::serve(listener, routes.with_state(metrics)).await {
            tracing::error!(%error, "the probes are no longer served");
        }
    }))
}

async fn bind(address: &str) -> std::io::Result<TcpListener> {
    if !address.starts_with(':') {
        return TcpListener::bind(address).await;
    }
    // The IPv6 wildcard takes IPv4 too, where there is IPv6 at all.
    match TcpListener::bind(format!("[::]{address}")).await {
        Err(_) => TcpListener::bind(format!("0.0.0.0{address}")).await,
        listener => listener,
    }
}

async fn ready(State(metrics): State<Metrics>) -> Result<&'static str, StatusCode> {
    metrics.get().map(|_| "ok").ok_or(StatusCode::SERVICE_UNAVAILABLE)
}

async fn scrape(State(metrics): State<Metrics>) -> Result<impl IntoResponse, StatusCode> {
    let mut body = String::new();
    let registry = metrics.get().ok_or(StatusCode::SERVICE_UNAVAILABLE)?;
    text::encode(&mut body, registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body))
}
