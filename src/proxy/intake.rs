//! Reading what a client sends into a [`Request`].

use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderMap, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use percent_encoding::{AsciiSet, percent_encode};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader};
use tokio::time::timeout;
use url::Url;

use crate::http::Request;

const LARGEST_BODY_MIB: usize = 4;
/// Hyper takes no longer URL.
const LONGEST_LINE: u64 = 1 << 16;
/// For each part of a request.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// These are about one connection, and are not passed on to the next.
#[rustfmt::skip]
const CONNECTION_HEADERS: [&str; 7] = [
    "connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "transfer-encoding", "upgrade",
];

/// Why what came is no request.
pub struct BadRequest {
    pub status: StatusCode,
    pub cause: String,
}

impl BadRequest {
    fn new(cause: &str) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            cause: cause.into(),
        }
    }
}

/// `stream`, with the first line's quotes and the like escaped. curl sends those as they are typed, and
/// the services take them, but hyper does not.
pub async fn escape_first_line(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin,
) -> Option<impl AsyncRead + AsyncWrite + Send + Unpin> {
    const REFUSED_BY_HYPER: &AsciiSet = &AsciiSet::EMPTY.add(b'"').add(b'<').add(b'>').add(b'`');
    let (reader, writer) = tokio::io::split(stream);
    let mut reader = BufReader::new(reader);
    let mut line = Vec::new();
    let mut limited = (&mut reader).take(LONGEST_LINE);
    let Ok(Ok(_)) = timeout(CLIENT_TIMEOUT, limited.read_until(b'\n', &mut line)).await else {
        return None;
    };
    let escaped = percent_encode(&line, REFUSED_BY_HYPER).to_string();
    let reader = std::io::Cursor::new(escaped).chain(reader);
    Some(tokio::io::join(reader, writer))
}

/// The request without its body. `tunnel` is the host that the connection was opened for with CONNECT.
pub fn read_head(parts: Parts, tunnel: Option<&str>) -> Result<Request, BadRequest> {
    let target = parts
        .uri
        .path_and_query()
        .map_or("/", |target| target.as_str());
    let named_host = parts
        .uri
        .host()
        .filter(|host| !["127.0.0.1", "localhost"].contains(host));
    let proxied_host = tunnel.or(named_host);
    let url = match proxied_host {
        Some(host) => format!("https://{host}{target}"),
        None => format!("https://{}", target.trim_start_matches('/')),
    };
    let Ok(url) = Url::parse(&url) else {
        return Err(BadRequest::new(
            "ask for /HOST/PATH, or use this server as a proxy",
        ));
    };

    let mut request = Request::get(url);
    request.method = parts.method;
    request.headers = parts.headers;
    if proxied_host.is_none() {
        request.via_mirror = request.header("host").map(|own| format!("http://{own}"));
    }
    remove_connection_headers(&mut request.headers);
    // A transport works these out from the URL and the body.
    request.headers.remove("host");
    request.headers.remove("content-length");
    Ok(request)
}

pub async fn read_body(body: Incoming) -> Result<Bytes, BadRequest> {
    let limited = Limited::new(body, LARGEST_BODY_MIB << 20);
    match timeout(CLIENT_TIMEOUT, limited.collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(BadRequest {
            status: StatusCode::PAYLOAD_TOO_LARGE,
            cause: format!("the body is over {LARGEST_BODY_MIB} MiB"),
        }),
        _ => Err(BadRequest::new("the body is cut off")),
    }
}

pub fn remove_connection_headers(headers: &mut HeaderMap) {
    for name in CONNECTION_HEADERS {
        headers.remove(name);
    }
}
