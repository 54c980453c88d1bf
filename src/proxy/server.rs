//! The loopback server in front of a [`Transport`]: a proxy, and a mirror in the form that
//! `--mirror` takes.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{StreamExt, TryStreamExt};
use http::{Method, StatusCode, header};
use http_body_util::StreamBody;
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::{LocalSet, spawn_blocking, spawn_local};

use super::intake::{self, BadRequest, CLIENT_TIMEOUT};
use super::misses::{MissKind, Served, Tally};
use super::tls::Authority;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::http::{BodyStream, Response, Transport};

type HyperRequest = hyper::Request<Incoming>;
type HyperResponse = hyper::Response<StreamBody<LocalBoxStream<'static, Result<Frame<Bytes>>>>>;

pub struct Server {
    listener: std::net::TcpListener,
    address: SocketAddr,
    state: Rc<ServerState>,
}

/// What all connections share.
struct ServerState {
    transport: Box<dyn Transport>,
    authority: Authority,
    tally: Rc<Tally>,
}

impl Server {
    /// `tally` is told of every request, and of those that never reach `transport`.
    pub fn bind(transport: impl Transport + 'static, port: u16, tally: Rc<Tally>) -> Result<Self> {
        let listener =
            std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
                Error::local(format!("cannot listen on 127.0.0.1:{port}: {error}"))
                    .hint("free the port, or bring loopback up")
            })?;
        listener.set_nonblocking(true)?;
        let state = ServerState {
            transport: Box::new(transport),
            authority: Authority::new()?,
            tally,
        };
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            state: state.into(),
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn certificate(&self) -> String {
        self.state.authority.certificate()
    }

    /// Serves until `wait`, which runs on a thread of its own, has ended.
    pub fn run_while<T: Send + 'static>(
        self,
        wait: impl FnOnce() -> T + Send + 'static,
    ) -> Result<(Served, T)> {
        let serving = async {
            let listener = TcpListener::from_std(self.listener)?;
            spawn_local(accept(listener, self.state.clone()));
            let outcome = spawn_blocking(wait).await.map_err(io::Error::from)?;
            Ok((self.state.tally.take(), outcome))
        };
        Settings::block_on(LocalSet::new().run_until(serving))
    }
}

async fn accept(listener: TcpListener, state: Rc<ServerState>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // A head and a body in two packets would otherwise wait 40 ms for an acknowledgement.
                let _ = stream.set_nodelay(true);
                spawn_connection(stream, state.clone(), None);
            }
            // Out of file descriptors, until some connection ends.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

/// A connection carries one request, so that its first line is the only one to escape. `tunnel` is
/// the host that it was opened for with CONNECT.
fn spawn_connection(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    state: Rc<ServerState>,
    tunnel: Option<Rc<str>>,
) {
    spawn_local(async move {
        let Some(stream) = intake::escape_first_line(stream).await else {
            return;
        };
        let service = service_fn(|request| handle(request, state.clone(), tunnel.clone()));
        let mut builder = http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(CLIENT_TIMEOUT)
            .title_case_headers(true)
            .half_close(true);
        let connection = builder.serve_connection(TokioIo::new(stream), service);
        // Hyper itself responds to what is not HTTP, and a client that goes away is no fault of ours.
        if let Err(error) = connection.with_upgrades().await
            && error.is_parse()
        {
            let host = tunnel.as_deref().unwrap_or_default();
            state.note_unreadable(host, error.to_string());
        }
    });
}

async fn handle(
    request: HyperRequest,
    state: Rc<ServerState>,
    tunnel: Option<Rc<str>>,
) -> Result<HyperResponse, Infallible> {
    if request.method() == Method::CONNECT {
        spawn_local(open_tunnel(request, state));
        let no_body = StreamBody::new(stream::empty().boxed_local());
        return Ok(hyper::Response::new(no_body));
    }
    let response = state.respond(request, tunnel.as_deref()).await;
    Ok(for_hyper(response))
}

async fn open_tunnel(request: HyperRequest, state: Rc<ServerState>) -> Option<()> {
    let host: Rc<str> = request.uri().host()?.into();
    let acceptor = state.authority.acceptor(&host).ok()?;
    let stream = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
    let handshake = tokio::time::timeout(CLIENT_TIMEOUT, acceptor.accept(stream));
    match handshake.await.ok()? {
        Ok(stream) => spawn_connection(stream, state, Some(host)),
        Err(error) => {
            let cause = format!(
                "TLS failed, as it does for a client that does not trust the certificate: {error}"
            );
            state.note_unreadable(&host, cause);
        }
    }
    Some(())
}

impl ServerState {
    async fn respond(&self, incoming: HyperRequest, tunnel: Option<&str>) -> Response<BodyStream> {
        let (head, body) = incoming.into_parts();
        let mut request = match intake::read_head(head, tunnel) {
            Ok(request) => request,
            Err(bad) => return self.refuse("", bad),
        };
        request.body = match intake::read_body(body).await {
            Ok(body) => body,
            Err(bad) => return self.refuse(request.host(), bad),
        };
        self.tally.note_request();
        match self.transport.send(request).await {
            Ok(response) => response,
            Err(fault) => error_response(StatusCode::BAD_GATEWAY, &fault.to_string()),
        }
    }

    fn refuse(&self, host: &str, bad: BadRequest) -> Response<BodyStream> {
        let response = error_response(bad.status, &bad.cause);
        self.note_unreadable(host, bad.cause);
        response
    }

    fn note_unreadable(&self, host: &str, cause: String) {
        self.tally.note_request();
        self.tally.note_miss(MissKind::Malformed, host, cause);
    }
}

pub fn error_response(status: StatusCode, message: &str) -> Response<BodyStream> {
    let response = Response::from_json(&json!({ "error": message }));
    response.with_status(status).streamed()
}

/// A fault in the body breaks the connection, so that the client cannot take a part for the whole.
fn for_hyper(mut response: Response<BodyStream>) -> HyperResponse {
    intake::remove_connection_headers(&mut response.headers);
    let Response {
        status,
        headers,
        body,
    } = response.with_header(header::CONNECTION, "close");
    let frames = body.map_ok(Frame::data).map_err(Error::from);
    let mut outgoing = hyper::Response::new(StreamBody::new(frames.boxed_local()));
    *outgoing.status_mut() = status;
    *outgoing.headers_mut() = headers;
    outgoing
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use futures_util::future::LocalBoxFuture;

    use super::*;
    use crate::http::{Fault, Request};

    /// A made-up transport that describes each request that it is given.
    struct Echo;

    impl Transport for Echo {
        fn send(
            &self,
            request: Request,
        ) -> LocalBoxFuture<'_, Result<Response<BodyStream>, Fault>> {
            Box::pin(async move {
                if request.url.path() == "/down" {
                    return Err(Fault::transient("it is down"));
                }
                let body = String::from_utf8_lossy(&request.body);
                let text = format!(
                    "{} {} {:?} {body}",
                    request.method, request.url, request.headers
                );
                let response = Response::from_text(text).with_status(StatusCode::CREATED);
                Ok(response.with_header("x-reply", "2").streamed())
            })
        }
    }

    /// The whole response to `request`, both as they go over the wire.
    fn exchange(request: &'static str) -> String {
        let server = Server::bind(Echo, 0, Tally::new(None).unwrap()).unwrap();
        let address = server.address;
        let client = move || {
            let mut stream = std::net::TcpStream::connect(address).unwrap();
            stream.write_all(request.as_bytes()).unwrap();
            let mut response = String::new();
            stream.read_to_string(&mut response).unwrap();
            response
        };
        let (served, response) = server.run_while(client).unwrap();
        assert_eq!(served.requests, 1);
        response
    }

    #[test]
    fn any_transport_gets_the_method_headers_and_body_by_mirror_and_by_proxy() {
        for request in [
            "PUT /a.invalid/x?y=1 HTTP/1.1\r\nHost: localhost\r\nX-Own: 1\r\nContent-Length: 2\r\n\r\nhi",
            "PUT http://a.invalid/x?y=1 HTTP/1.1\r\nProxy-Connection: close\r\nX-Own: 1\r\nContent-Length: 2\r\n\r\nhi",
        ] {
            let response = exchange(request);
            let (head, body) = response.split_once("\r\n\r\n").unwrap();
            assert!(head.starts_with("HTTP/1.1 201"), "{head}");
            assert!(head.contains("X-Reply: 2"), "{head}");
            assert_eq!(body, r#"PUT https://a.invalid/x?y=1 {"x-own": "1"} hi"#);
        }
    }

    #[test]
    fn a_fault_of_the_transport_is_a_bad_gateway() {
        let response = exchange("GET /a.invalid/down HTTP/1.1\r\n\r\n");
        assert!(response.starts_with("HTTP/1.1 502"), "{response}");
        assert!(
            response.ends_with(r#"{"error":"it is down"}"#),
            "{response}"
        );
    }
}
