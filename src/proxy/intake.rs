//! Reading an HTTP request into what it asks for.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use percent_encoding::{AsciiSet, percent_encode};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader};
use url::Url;

use crate::services::emulator::{Asked, Refusal};

const LARGEST_BODY_MIB: usize = 4;
/// Hyper takes no longer URL.
const LONGEST_LINE: u64 = 1 << 16;
pub const PATIENCE: Duration = Duration::from_secs(30);

/// `stream`, with the first line's quotes and the like escaped. curl sends those as they are typed, and
/// the services take them, but hyper does not.
pub async fn repaired(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin,
) -> Option<impl AsyncRead + AsyncWrite + Send + Unpin> {
    const UNTAKEN: &AsciiSet = &AsciiSet::EMPTY.add(b'"').add(b'<').add(b'>').add(b'`');
    let (mut line, (reader, writer)) = (Vec::new(), tokio::io::split(stream));
    let mut reader = BufReader::new(reader);
    tokio::time::timeout(
        PATIENCE,
        (&mut reader)
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line),
    )
    .await
    .ok()?
    .ok()?;
    Some(tokio::io::join(
        std::io::Cursor::new(percent_encode(&line, UNTAKEN).to_string()).chain(reader),
        writer,
    ))
}

/// `tunnel` is the host that the connection was opened for with CONNECT.
pub fn head(parts: Parts, tunnel: Option<&str>) -> Result<Asked, Refusal> {
    let target = parts
        .uri
        .path_and_query()
        .map_or("/", |target| target.as_str());
    let proxied = tunnel.or(parts
        .uri
        .host()
        .filter(|host| !["127.0.0.1", "localhost"].contains(host)));
    let address = proxied.map_or_else(
        || target.trim_start_matches('/').to_owned(),
        |host| format!("{host}{target}"),
    );
    let url = Url::parse(&format!("https://{address}")).map_err(|_| {
        Refusal::Malformed("ask for /HOST/PATH, or use this server as a proxy".into())
    })?;
    let mut asked = Asked::new(parts.method, &url, parts.headers);
    if let (None, Some(own)) = (proxied, asked.header("host")) {
        asked.base = format!("http://{own}/{}", asked.host);
    }
    asked.is_strict = asked
        .header("user-agent")
        .is_some_and(|agent| agent.starts_with("goldref/"));
    Ok(asked)
}

pub async fn body(asked: &mut Asked, body: Incoming) -> Result<(), Refusal> {
    let bytes = match tokio::time::timeout(
        PATIENCE,
        Limited::new(body, LARGEST_BODY_MIB << 20).collect(),
    )
    .await
    {
        Ok(Ok(whole)) => whole.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            return Err(Refusal::TooLarge(LARGEST_BODY_MIB));
        }
        _ => return Err(Refusal::Malformed("the body is cut off".into())),
    };
    let content_type = asked.header("content-type").unwrap_or_default().to_owned();
    let unreadable = |error: &dyn std::fmt::Display| {
        Refusal::Malformed(format!("the body cannot be read: {error}"))
    };
    if let Ok(boundary) = multer::parse_boundary(&content_type) {
        asked.parameters.extend(
            form_data(bytes, boundary)
                .await
                .map_err(|error| unreadable(&error))?,
        );
    } else if content_type.contains("json") && !bytes.is_empty() {
        asked.add_json(&serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?)?;
    } else {
        asked
            .parameters
            .extend(url::form_urlencoded::parse(&bytes).into_owned());
    }
    Ok(())
}

async fn form_data(bytes: Bytes, boundary: String) -> multer::Result<Vec<(String, String)>> {
    let mut form = multer::Multipart::new(
        futures_util::stream::iter([Ok::<_, Infallible>(bytes)]),
        boundary,
    );
    let mut fields = Vec::new();
    while let Some(field) = form.next_field().await? {
        fields.push((
            field.name().unwrap_or_default().to_owned(),
            field.text().await?,
        ));
    }
    Ok(fields)
}
