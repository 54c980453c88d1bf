//! A loopback stand-in for every service, in the form that `--mirror` takes, with faults on demand.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::HeaderMap;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::archives::Archives;
use super::services::Services;

#[derive(Clone, Debug)]
pub struct Request {
    pub host: String,
    pub path: String,
    pub parameters: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: String,
    /// Method, host, path and decoded parameters, for matching by substring.
    pub text: String,
    pub at: Instant,
}

impl Request {
    pub fn get(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str, default: usize) -> usize {
        self.get(name).parse().unwrap_or(default)
    }

    pub fn range_start(&self) -> Option<usize> {
        Some(self.range()?.start)
    }

    /// One with no last byte ends at `usize::MAX`.
    pub fn range(&self) -> Option<std::ops::Range<usize>> {
        let header = self.headers.get("range")?.to_str().ok()?;
        let (first, last) = header.strip_prefix("bytes=")?.split_once('-')?;
        let end = last.parse().map_or(usize::MAX, |last: usize| last + 1);
        Some(first.parse().ok()?..end)
    }

    fn matches(&self, pattern: &str) -> bool {
        pattern.split(" & ").all(|part| self.text.contains(part))
    }
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    /// The connection breaks after this many bytes of the body.
    pub break_after: Option<usize>,
    pub delay: Duration,
    /// Before each byte of the body.
    pub drip: Duration,
    /// The body is sent no faster than this, and counts as [`Traffic`].
    pub bytes_per_second: Option<u32>,
    /// With `bytes_per_second`: the connection goes silent after this many bytes of the body.
    pub stall_after: Option<usize>,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Bytes>) -> Self {
        Self {
            status,
            body: body.into(),
            ..Self::default()
        }
    }

    pub fn ok(body: impl Into<Bytes>) -> Self {
        Self::new(200, body)
    }

    pub fn json(value: Value) -> Self {
        Self::ok(value.to_string())
    }

    pub fn html() -> Self {
        Self::ok("<!DOCTYPE html>\n<html><body>Down for maintenance</body></html>")
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::new(status, "").header("location", location)
    }

    pub fn at_speed(self, bytes_per_second: u32) -> Self {
        Self {
            bytes_per_second: Some(bytes_per_second),
            ..self
        }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    pub fn get(&self, header: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(name, _)| name == header)
            .map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}

type Change = Box<dyn FnMut(&Request, Reply) -> Reply + Send>;

#[derive(Default)]
pub struct World {
    pub services: Services,
    pub archives: Archives,
    faults: Vec<(String, usize, Change)>,
    log: Vec<Request>,
    traffic: Arc<Traffic>,
}

/// Of the replies that have a speed.
#[derive(Default)]
pub struct Traffic {
    open: AtomicUsize,
    most_open: AtomicUsize,
    bytes: AtomicUsize,
}

impl Traffic {
    /// The bodies that are being sent.
    pub fn open(&self) -> usize {
        self.open.load(SeqCst)
    }

    pub fn most_open(&self) -> usize {
        self.most_open.load(SeqCst)
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(SeqCst)
    }
}

/// A body that is being sent at some speed.
struct Sending {
    reply: Reply,
    sent: usize,
    due: tokio::time::Instant,
    traffic: Arc<Traffic>,
}

impl Sending {
    fn body(reply: Reply, traffic: Arc<Traffic>) -> Body {
        let open = traffic.open.fetch_add(1, SeqCst) + 1;
        traffic.most_open.fetch_max(open, SeqCst);
        let sending = Self {
            reply,
            sent: 0,
            due: tokio::time::Instant::now(),
            traffic,
        };
        Body::from_stream(stream::unfold(sending, |mut sending| async {
            let chunk = sending.next().await?;
            Some((std::io::Result::Ok(chunk), sending))
        }))
    }

    async fn next(&mut self) -> Option<Bytes> {
        if self.reply.stall_after.is_some_and(|last| self.sent >= last) {
            std::future::pending::<()>().await;
        }
        let length = self.reply.body.len().min(64 << 10);
        if length == 0 {
            return None;
        }
        // A late timer is made up for, and a client that has not been reading earns no burst.
        let earliest = tokio::time::Instant::now() - Duration::from_millis(10);
        let time = Duration::from_secs(length as u64) / self.reply.bytes_per_second?;
        self.due = self.due.max(earliest) + time;
        tokio::time::sleep_until(self.due).await;
        self.sent += length;
        self.traffic.bytes.fetch_add(length, SeqCst);
        Some(self.reply.body.split_to(length))
    }
}

impl Drop for Sending {
    fn drop(&mut self) {
        self.traffic.open.fetch_sub(1, SeqCst);
    }
}

pub struct Server {
    pub url: String,
    world: Arc<Mutex<World>>,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let (url, world) = (
            format!("http://{}", listener.local_addr().unwrap()),
            Arc::new(Mutex::new(World::default())),
        );
        let shared = world.clone();
        let router = axum::Router::new().fallback(move |request| handle(shared.clone(), request));
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |socket| socket.set_nodelay(true).unwrap());
        runtime.spawn(async { axum::serve(listener, router).await });
        Self {
            url,
            world,
            _runtime: runtime,
        }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    /// Changes the next `times` replies to requests that hold every ` & `-separated part of `pattern`.
    pub fn alter(
        &self,
        pattern: &str,
        times: usize,
        change: impl FnMut(&Request, Reply) -> Reply + Send + 'static,
    ) {
        self.world()
            .faults
            .push((pattern.into(), times, Box::new(change)));
    }

    pub fn answer(&self, pattern: &str, times: usize, reply: Reply) {
        self.alter(pattern, times, move |_, _| reply.clone());
    }

    pub fn requests(&self, pattern: &str) -> Vec<Request> {
        self.world()
            .log
            .iter()
            .filter(|request| request.matches(pattern))
            .cloned()
            .collect()
    }

    pub fn count(&self, pattern: &str) -> usize {
        self.requests(pattern).len()
    }

    pub fn traffic(&self) -> Arc<Traffic> {
        self.world().traffic.clone()
    }

    /// Forgets the faults, the requests and the traffic so far.
    pub fn reset(&self) {
        let mut world = self.world();
        world.faults.clear();
        world.log.clear();
        world.traffic = Arc::default();
    }
}

async fn handle(
    world: Arc<Mutex<World>>,
    request: axum::extract::Request,
) -> axum::response::Response {
    let request = read(request).await;
    let reply = {
        let mut world = world.lock().unwrap();
        let World {
            services,
            archives,
            faults,
            log,
            ..
        } = &mut *world;
        let mut reply = services
            .answer(&request)
            .or_else(|| archives.answer(&request))
            .unwrap_or_else(|| Reply::new(404, ""));
        if let Some((_, times, change)) = faults
            .iter_mut()
            .find(|(pattern, times, _)| *times > 0 && request.matches(pattern))
        {
            *times -= 1;
            reply = change(&request, reply);
        }
        log.push(request);
        reply
    };
    if !reply.delay.is_zero() {
        tokio::time::sleep(reply.delay).await;
    }
    let response = reply.headers.iter().fold(
        axum::response::Response::builder().status(reply.status),
        |response, (name, value)| response.header(name, value),
    );
    if reply.bytes_per_second.is_some() {
        let traffic = world.lock().unwrap().traffic.clone();
        let response = response.header("content-length", reply.body.len());
        return response.body(Sending::body(reply, traffic)).unwrap();
    }
    if !reply.drip.is_zero() {
        let drop = move |byte| async move {
            tokio::time::sleep(reply.drip).await;
            std::io::Result::Ok(vec![byte])
        };
        return response
            .body(Body::from_stream(stream::iter(reply.body).then(drop)))
            .unwrap();
    }
    let Some(length) = reply
        .break_after
        .filter(|length| *length < reply.body.len())
    else {
        return response.body(reply.body.into()).unwrap();
    };
    let breaking = stream::once(async {
        tokio::time::sleep(Duration::from_millis(30)).await;
        Err(std::io::Error::other("broken on purpose"))
    });
    let body = Body::from_stream(stream::iter([Ok(reply.body.slice(..length))]).chain(breaking));
    response
        .header("content-length", reply.body.len())
        .body(body)
        .unwrap()
}

async fn read(request: axum::extract::Request) -> Request {
    let at = Instant::now();
    let (parts, body) = request.into_parts();
    let body =
        String::from_utf8(axum::body::to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
    let path = percent_encoding::percent_decode_str(parts.uri.path())
        .decode_utf8_lossy()
        .into_owned();
    let (host, path) = path[1..].split_once('/').unwrap_or((&path[1..], ""));
    let encoded = format!("{}&{body}", parts.uri.query().unwrap_or_default());
    let pairs: Vec<(String, String)> = url::form_urlencoded::parse(encoded.as_bytes())
        .into_owned()
        .collect();
    let listed: String = pairs
        .iter()
        .map(|(name, value)| format!(" {name}={value}"))
        .collect();
    let text = format!("{} {host}/{path}{listed} {:?}", parts.method, parts.headers);
    Request {
        host: host.into(),
        path: path.into(),
        parameters: pairs.into_iter().collect(),
        headers: parts.headers,
        body,
        text,
        at,
    }
}
