//! One large file as a stream that survives broken connections.

use std::cell::Cell;
use std::time::{Duration, Instant};

use std::fmt;

use bytes::{Buf, Bytes};
use futures_util::TryStreamExt;
use futures_util::stream::LocalBoxStream;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use crate::http::message::{header, is_html, unexpected};
use crate::http::{Fault, Http, Request, Response};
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
    /// Its `from_byte` is the next byte to hand out.
    request: Request,
    size: u64,
    connection: Option<Connection>,
    /// The time spent on the latest bytes, and their number.
    pace: Cell<(Duration, u64)>,
    _slot: OwnedSemaphorePermit,
}

struct Connection {
    body: LocalBoxStream<'static, Result<Bytes, Fault>>,
    /// The place in the file of the body's next byte. It is behind ours if the range was ignored.
    position: u64,
    /// The size of the file by the server's word.
    size: Option<u64>,
    has_advanced: bool,
}

impl<'a> Download<'a> {
    /// Waits until the host has a free slot. No request is made before the first [`Self::next`].
    pub async fn queue(http: &'a Http, file: &RemoteFile) -> Result<Self, Fault> {
        let url = Url::parse(&file.url).map_err(|error| {
            Fault::permanent(format!(
                "the archive's link `{}` is no URL: {error}",
                file.url
            ))
        })?;
        let request = Request::get(url);
        let slot = http
            .download_slots(request.host())
            .acquire_owned()
            .await
            .expect("the semaphore is never closed");
        Ok(Self {
            http,
            request,
            size: file.bytes,
            connection: None,
            pace: Cell::default(),
            _slot: slot,
        })
    }

    pub fn seek(&mut self, byte: u64) {
        self.request.from_byte = byte;
        self.connection = None;
    }

    /// The next bytes, up to the listed size. Each call has all its retries, so an attempt that made
    /// progress uses up none.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Fault> {
        if self.request.from_byte >= self.size {
            return Ok(None);
        }
        let http = self.http;
        http.retry_request(async || {
            self.advance()
                .await
                .map_err(|fault| http.blame(fault, &self.request))
        })
        .await
        .map(Some)
    }

    async fn advance(&mut self) -> Result<Bytes, Fault> {
        loop {
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None => self.timed(self.connect(), |_| 0).await?,
            };
            match self.receive(&mut connection).await {
                Ok(chunk) => {
                    self.request.from_byte += chunk.len() as u64;
                    self.connection = Some(Connection {
                        has_advanced: true,
                        ..connection
                    });
                    return Ok(chunk);
                }
                // A connection that worked for a while is opened again at once.
                Err(fault)
                    if connection.has_advanced
                        && fault.retry != crate::http::fault::Retry::Never => {}
                Err(fault) => return Err(fault),
            }
        }
    }

    async fn connect(&self) -> Result<Connection, Fault> {
        let response = self.http.open(&self.request).await?;
        let (position, size) = match response.status {
            StatusCode::OK => (
                0,
                header(&response.headers, "content-length").and_then(|length| length.parse().ok()),
            ),
            StatusCode::PARTIAL_CONTENT => content_range(&response)
                .filter(|(start, _)| *start <= self.request.from_byte)
                .ok_or_else(|| unexpected("it holds another range than was asked for"))?,
            StatusCode::RANGE_NOT_SATISFIABLE => {
                return Err(self.wrong_size("is cut off: it is shorter"));
            }
            status => {
                let reply = self.http.read_whole(response).await?;
                // ENA's file host throttles with 403.
                let throttled = status == StatusCode::FORBIDDEN;
                return Err(if throttled {
                    reply.refusal().not_before(reply.retry_after())
                } else {
                    reply.refusal().remedy("try again later")
                });
            }
        };
        Ok(Connection {
            body: response.body,
            position,
            size,
            has_advanced: false,
        })
    }

    async fn receive(&self, connection: &mut Connection) -> Result<Bytes, Fault> {
        loop {
            let ended = || {
                Fault::transient(format!(
                    "the file is cut off after {} of {} bytes",
                    connection.position, self.size
                ))
            };
            let mut chunk = self
                .timed(
                    async { connection.body.try_next().await?.ok_or_else(ended) },
                    Bytes::len,
                )
                .await?;
            if connection.position == 0 && is_html(&chunk) {
                return Err(Fault::transient(
                    "the server sent an HTML page in place of the file",
                ));
            }
            let known = self
                .request
                .from_byte
                .saturating_sub(connection.position)
                .min(chunk.len() as u64);
            connection.position += chunk.len() as u64;
            match connection.size {
                Some(size) if size < self.size => {
                    return Err(self.wrong_size(&format!("is cut off: it has {size} bytes, fewer")));
                }
                size if size.unwrap_or(connection.position) > self.size => {
                    return Err(self.wrong_size("is longer"));
                }
                _ => chunk.advance(known as usize),
            }
            if !chunk.is_empty() {
                return Ok(chunk);
            }
        }
    }

    /// A server that drips bytes is never silent for long enough to time out.
    async fn timed<T>(
        &self,
        step: impl Future<Output = Result<T, Fault>>,
        length: fn(&T) -> usize,
    ) -> Result<T, Fault> {
        let (started, (spent, bytes)) = (Instant::now(), self.pace.get());
        let done = step.await?;
        let (spent, bytes) = (spent + started.elapsed(), bytes + length(&done) as u64);
        self.pace.set(if bytes < LEAST_PROGRESS_KIB << 10 {
            (spent, bytes)
        } else {
            Default::default()
        });
        if self.pace.get().0 > self.http.policy().longest_reply() {
            let cause = format!(
                "timed out: less than {LEAST_PROGRESS_KIB} KiB arrived in {} s",
                spent.as_secs()
            );
            return Err(Fault::permanent(cause).remedy("try again later"));
        }
        Ok(done)
    }

    fn wrong_size(&self, how: &str) -> Fault {
        Fault::permanent(format!(
            "the server's file {how} than the {} bytes that the archive lists",
            self.size
        ))
        .remedy("try again later")
    }
}

/// The first byte of a partial answer, and the size of the whole file if it is given.
fn content_range(response: &Response) -> Option<(u64, Option<u64>)> {
    let parts = regex!(r"^bytes (\d+)-\d+/(\d+|\*)$")
        .captures(header(&response.headers, "content-range")?)?;
    Some((parts[1].parse().ok()?, parts[2].parse().ok()))
}
