//! One large file as a stream that survives broken connections.

use std::fmt;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use futures_util::TryStreamExt;
use http::header::RANGE;
use http::{HeaderValue, StatusCode};
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use super::client::Opened;
use super::fault::{Retry, unexpected};
use super::response::is_html;
use super::{BodyStream, Fault, Http, Request, Response};
use crate::error::ErrorKind;
use crate::text::regex;

/// 32 hex digits in lower case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Md5(String);

impl Md5 {
    pub fn parse(text: &str) -> Option<Self> {
        regex!("^[0-9a-fA-F]{32}$")
            .is_match(text)
            .then(|| Self(text.to_ascii_lowercase()))
    }

    pub fn from_digest(digest: &[u8]) -> Self {
        Self(hex::encode(digest))
    }
}

impl fmt::Display for Md5 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A file as an archive lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteFile {
    pub url: Box<str>,
    /// Where else the same file is, in the order to try them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_urls: Vec<Box<str>>,
    pub md5: Md5,
    pub bytes: u64,
}

impl RemoteFile {
    /// For messages and for telling a file's role. It is never used as a path.
    pub fn name(&self) -> &str {
        self.url.rsplit('/').next().unwrap_or_default()
    }
}

const LEAST_PROGRESS_KIB: u64 = 64;

pub struct Download<'a> {
    http: &'a Http,
    request: Request,
    /// As the archive lists it.
    size: u64,
    /// The next byte to hand out.
    next_byte: u64,
    connection: Option<Connection>,
    connections_made: usize,
    /// The time spent, and the bytes received, since there was last enough progress.
    recent_time: Duration,
    recent_bytes: u64,
    _slot: OwnedSemaphorePermit,
}

struct Connection {
    opened: Opened,
    /// The place in the file of the body's next byte. It is behind ours if the range was ignored.
    position: u64,
    /// The size of the file, if the server gives it.
    size: Option<u64>,
    has_advanced: bool,
}

impl<'a> Download<'a> {
    /// Waits until the host has a free slot. No request is made before the first [`Self::next`].
    pub async fn queue(http: &'a Http, link: &str, size: u64) -> Result<Self, Fault> {
        let url = Url::parse(link).map_err(|error| {
            Fault::permanent(format!("the archive's link `{link}` is no URL: {error}"))
        })?;
        let request = Request::get(url);
        let slots = http.download_slots(request.host());
        let slot = slots
            .acquire_owned()
            .await
            .expect("the semaphore is never closed");
        Ok(Self {
            http,
            request,
            size,
            next_byte: 0,
            connection: None,
            connections_made: 0,
            recent_time: Duration::ZERO,
            recent_bytes: 0,
            _slot: slot,
        })
    }

    pub fn seek(&mut self, byte: u64) {
        self.next_byte = byte;
        self.connection = None;
    }

    /// The next bytes, up to the listed size. Each call has all its retries, so an attempt that made
    /// progress uses up none.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Fault> {
        if self.next_byte >= self.size {
            return Ok(None);
        }
        let http = self.http;
        let attempt = async |_| {
            let chunk = self.advance().await;
            chunk.map_err(|fault| http.add_context(fault, &self.request))
        };
        let chunk = http.retry_request(attempt).await?;
        Ok(Some(chunk))
    }

    async fn advance(&mut self) -> Result<Bytes, Fault> {
        loop {
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None => self.connect().await?,
            };
            let fault = match self.receive(&mut connection).await {
                Ok(chunk) => {
                    self.next_byte += chunk.len() as u64;
                    connection.has_advanced = true;
                    self.connection = Some(connection);
                    return Ok(chunk);
                }
                Err(fault) => fault,
            };
            connection.opened.log.note_fault(&fault, self.http.rules());
            // A connection that worked for a while is opened again at once.
            if !connection.has_advanced || fault.retry == Retry::Never {
                return Err(fault);
            }
        }
    }

    async fn connect(&mut self) -> Result<Connection, Fault> {
        let mut request = self.request.clone();
        if self.next_byte > 0 {
            let range = HeaderValue::try_from(format!("bytes={}-", self.next_byte));
            request
                .headers
                .insert(RANGE, range.expect("a range is ASCII"));
        }
        self.connections_made += 1;
        let started = Instant::now();
        let mut opened = self.http.open(&request, self.connections_made).await?;
        let extent = self.extent_of(&mut opened).await;
        let (position, size) =
            extent.inspect_err(|fault| opened.log.note_fault(fault, self.http.rules()))?;
        self.check_speed(started.elapsed(), 0)?;
        Ok(Connection {
            opened,
            position,
            size,
            has_advanced: false,
        })
    }

    /// Where in the file the body starts, and the size of the whole file if the server gives it.
    async fn extent_of(&self, opened: &mut Opened) -> Result<(u64, Option<u64>), Fault> {
        match opened.response.status {
            StatusCode::OK => {
                let length = opened.response.header("content-length");
                Ok((0, length.and_then(|length| length.parse().ok())))
            }
            StatusCode::PARTIAL_CONTENT => match content_range(&opened.response) {
                Some((start, size)) if start <= self.next_byte => Ok((start, size)),
                _ => Err(unexpected("it holds another range than was asked for")),
            },
            StatusCode::RANGE_NOT_SATISFIABLE => Err(self.wrong_size("is cut off: it is shorter")),
            // File hosts throttle with this status.
            StatusCode::FORBIDDEN => {
                let response = self.http.read_body(opened).await?;
                Err(response.status_fault().retry_after(response.retry_after()))
            }
            _ => {
                let response = self.http.read_body(opened).await?;
                Err(response.status_fault().hint("try again later"))
            }
        }
    }

    /// The next bytes of `connection` that have not been handed out before.
    async fn receive(&mut self, connection: &mut Connection) -> Result<Bytes, Fault> {
        loop {
            let started = Instant::now();
            let Some(mut chunk) = connection.opened.response.body.try_next().await? else {
                return Err(Fault::transient(format!(
                    "the file is cut off after {} of {} bytes",
                    connection.position, self.size
                )));
            };
            let length = chunk.len() as u64;
            connection.opened.log.bytes += length;
            self.check_speed(started.elapsed(), length)?;
            if connection.position == 0 && is_html(&chunk) {
                return Err(Fault::transient(
                    "the server sent an HTML page in place of the file",
                ));
            }

            let already_had = self
                .next_byte
                .saturating_sub(connection.position)
                .min(length);
            connection.position += length;
            self.check_size(connection)?;
            chunk.advance(already_had as usize);
            if !chunk.is_empty() {
                return Ok(chunk);
            }
        }
    }

    /// A server that drips bytes is never silent for long enough to time out.
    fn check_speed(&mut self, time: Duration, bytes: u64) -> Result<(), Fault> {
        self.recent_time += time;
        self.recent_bytes += bytes;
        if self.recent_bytes >= LEAST_PROGRESS_KIB << 10 {
            self.recent_time = Duration::ZERO;
            self.recent_bytes = 0;
        }
        if self.recent_time <= self.http.policy().longest_response() {
            return Ok(());
        }
        let seconds = self.recent_time.as_secs();
        let cause = format!("timed out: less than {LEAST_PROGRESS_KIB} KiB arrived in {seconds} s");
        Err(Fault::permanent(cause)
            .with_kind(ErrorKind::Outage)
            .hint("try again later"))
    }

    fn check_size(&self, connection: &Connection) -> Result<(), Fault> {
        if let Some(size) = connection.size
            && size < self.size
        {
            return Err(self.wrong_size(&format!("is cut off: it has {size} bytes, fewer")));
        }
        if connection.size.unwrap_or(connection.position) > self.size {
            return Err(self.wrong_size("is longer"));
        }
        Ok(())
    }

    fn wrong_size(&self, how: &str) -> Fault {
        let listed = self.size;
        let cause =
            format!("the server's file {how} than the {listed} bytes that the archive lists");
        Fault::permanent(cause).hint("try again later")
    }
}

/// The first byte of a partial response, and the size of the whole file if it is given.
fn content_range(response: &Response<BodyStream>) -> Option<(u64, Option<u64>)> {
    let header = response.header("content-range")?;
    let parts = regex!(r"^bytes (\d+)-\d+/(\d+|\*)$").captures(header)?;
    Some((parts[1].parse().ok()?, parts[2].parse().ok()))
}
