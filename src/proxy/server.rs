//! The loopback server: a proxy, and a mirror in the form that `--mirror` takes. It has no client,
//! and so cannot open a connection.

use std::cell::RefCell;
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::LocalBoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::{Method, Request, Response, StatusCode, header};
use http_body_util::StreamBody;
use hyper::body::{Frame, Incoming};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::{LocalSet, spawn_blocking, spawn_local};

use super::intake::{self, PATIENCE};
use super::misses::{MissKind, Served, Tally};
use super::tls::Authority;
use crate::config::Settings;
use crate::drift::Source;
use crate::error::{Error, Result};
use crate::fixtures::FixtureSet;
use crate::http::SOURCE_HEADER;
use crate::services::emulator::{self, Answer, Refusal};

type Body = StreamBody<LocalBoxStream<'static, io::Result<Frame<Bytes>>>>;

pub struct Server {
    listener: std::net::TcpListener,
    address: SocketAddr,
    desk: Rc<ServerState>,
}

/// What all connections share.
struct ServerState {
    shelf: FixtureSet,
    authority: Authority,
    tally: RefCell<Tally>,
}

impl Server {
    pub fn bind(shelf: FixtureSet, port: u16, misses: Option<PathBuf>) -> Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            Error::failed(format!("cannot listen on 127.0.0.1:{port}: {error}; free the port, or bring loopback up"))
        })?;
        listener.set_nonblocking(true)?;
        let desk = ServerState {
            shelf,
            authority: Authority::new()?,
            tally: Tally::new(misses)?.into(),
        };
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            desk: desk.into(),
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn certificate(&self) -> String {
        self.desk.authority.certificate()
    }

    /// Answers until `wait`, which runs on a thread of its own, has ended.
    pub fn run_while<T: Send + 'static>(
        self,
        wait: impl FnOnce() -> T + Send + 'static,
    ) -> Result<(Served, T)> {
        Settings::block_on(LocalSet::new().run_until(async {
            spawn_local(accept(
                tokio::net::TcpListener::from_std(self.listener)?,
                self.desk.clone(),
            ));
            let outcome = spawn_blocking(wait).await.map_err(io::Error::from)?;
            Ok((self.desk.tally.borrow_mut().take(), outcome))
        }))
    }
}

async fn accept(listener: tokio::net::TcpListener, desk: Rc<ServerState>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // A head and a body in two packets would otherwise wait 40 ms for an acknowledgement.
                let _ = stream.set_nodelay(true);
                converse(stream, desk.clone(), None);
            }
            // Out of file descriptors, until some connection ends.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

/// A connection carries one request, so that its first line is the only one to repair.
fn converse(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    desk: Rc<ServerState>,
    tunnel: Option<Rc<str>>,
) {
    let (tally, host) = (desk.clone(), tunnel.clone().unwrap_or_default());
    let service = hyper::service::service_fn(move |request: Request<Incoming>| {
        let (desk, tunnel) = (desk.clone(), tunnel.clone());
        async move {
            Ok::<_, Infallible>(if request.method() == Method::CONNECT {
                spawn_local(open_tunnel(request, desk));
                Response::new(StreamBody::new(futures_util::stream::empty().boxed_local()))
            } else {
                desk.respond(request, tunnel.as_deref()).await
            })
        }
    });
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .title_case_headers(true)
        .half_close(true);
    spawn_local(async move {
        // Hyper itself answers what is not HTTP, and a client that goes away is no fault of ours.
        let ended = http
            .serve_connection(TokioIo::new(intake::repaired(stream).await?), service)
            .with_upgrades()
            .await;
        let unreadable = ended.err().filter(hyper::Error::is_parse)?;
        tally
            .tally
            .borrow_mut()
            .count(&host, Some((MissKind::Malformed, unreadable.to_string())));
        Some(())
    });
}

async fn open_tunnel(request: Request<Incoming>, desk: Rc<ServerState>) -> Option<()> {
    let host: Rc<str> = request.uri().host()?.into();
    let acceptor = desk.authority.acceptor(&host).ok()?;
    let plain = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
    match tokio::time::timeout(PATIENCE, acceptor.accept(plain))
        .await
        .ok()?
    {
        Ok(stream) => converse(stream, desk, Some(host)),
        Err(error) => {
            let what = format!(
                "TLS failed, as it does for a client that does not trust the certificate: {error}"
            );
            desk.tally
                .borrow_mut()
                .count(&host, Some((MissKind::Malformed, what)));
        }
    }
    Some(())
}

impl ServerState {
    async fn respond(&self, request: Request<Incoming>, tunnel: Option<&str>) -> Response<Body> {
        let (parts, body) = request.into_parts();
        let mut host = String::new();
        let outcome = async {
            let mut asked = intake::head(parts, tunnel)?;
            host.clone_from(&asked.host);
            intake::body(&mut asked, body).await?;
            Ok((
                emulator::answer(&self.shelf, &asked)?,
                asked
                    .narrowing
                    .take()
                    .map(|what| (MissKind::Narrowed, what)),
            ))
        };
        let (answer, miss) = outcome.await.unwrap_or_else(refuse);
        self.tally.borrow_mut().count(&host, miss);
        let source = if self.shelf.source() == Source::Sample {
            "sample"
        } else {
            "fixtures"
        };
        let length = answer.body.length().unwrap_or_default();
        let answer = answer
            .with(SOURCE_HEADER, source)
            .with(header::CONTENT_LENGTH, length)
            .with(header::CONNECTION, "close");
        let mut response = Response::new(StreamBody::new(
            answer.body.stream().map_ok(Frame::data).boxed_local(),
        ));
        (*response.status_mut(), *response.headers_mut()) = (answer.status, answer.headers);
        response
    }
}

/// A gap has a status that none of the services uses for a miss, and that no client retries.
fn refuse(refusal: Refusal) -> (Answer, Option<(MissKind, String)>) {
    let (status, kind, what) = match refusal {
        Refusal::Gap(what) => (StatusCode::UNPROCESSABLE_ENTITY, MissKind::Missing, what),
        Refusal::Malformed(cause) => (StatusCode::BAD_REQUEST, MissKind::Malformed, cause),
        Refusal::TooLarge(mib) => (
            StatusCode::PAYLOAD_TOO_LARGE,
            MissKind::Malformed,
            format!("the body is over {mib} MiB"),
        ),
        Refusal::Damage(error) => (
            StatusCode::INTERNAL_SERVER_ERROR,
            MissKind::Damaged,
            error.to_string(),
        ),
    };
    let message = if kind == MissKind::Missing {
        format!("the offline fixtures do not hold {what}")
    } else {
        what.clone()
    };
    (
        Answer::json(&json!({ "error": message })).with_status(status),
        Some((kind, what)),
    )
}
