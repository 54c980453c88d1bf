//! The HTTP layer: every request is checked against the host list, paced, signed and retried here.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::sync::Semaphore;
use url::Url;

use crate::drift::Source;
use crate::http::fault::Retry;
use crate::http::message::{header, unexpected};
use crate::http::network::Network;
use crate::http::rate_limit::RateLimit;
use crate::http::{
    AllowList, Fault, Identity, Mirror, Policy, Reply, Request, Response, Transport,
};
use crate::progress::{Event, Progress};
use crate::services::Recording;
use crate::text::joined;

/// By this a fixtures server tells that its answers are recorded, so that they never pass for live ones.
pub const SOURCE_HEADER: &str = "goldref-source";
const MOST_REDIRECTS: usize = 10;
const LARGEST_REPLY_MIB: usize = 256;

/// What the requests of one command share, from task to task.
pub struct Session {
    policy: Policy,
    identity: Identity,
    mirror: Option<Mirror>,
    progress: Progress,
    pace: RateLimit,
    download_slots: RefCell<HashMap<String, Arc<Semaphore>>>,
}

/// The requests of one task.
pub struct Http {
    session: Rc<Session>,
    transport: Box<dyn Transport>,
    hosts: AllowList,
    /// Recorded answers need no pacing, and are no different a second time.
    is_live: bool,
    source: Cell<Source>,
    releases: RefCell<BTreeMap<&'static str, BTreeSet<String>>>,
    recording: RefCell<Option<Recording>>,
}

impl Session {
    pub fn new(
        policy: Policy,
        identity: Identity,
        mirror: Option<Mirror>,
        progress: Progress,
    ) -> Rc<Self> {
        let pace = RateLimit::new(&identity, mirror.as_ref());
        Rc::new(Self {
            policy,
            identity,
            mirror,
            progress,
            pace,
            download_slots: RefCell::default(),
        })
    }

    pub fn live(self: &Rc<Self>, hosts: AllowList) -> Result<Http, Fault> {
        let network = Network::new(self.mirror.clone(), self.policy.timeout)?;
        Ok(Http {
            is_live: true,
            ..self.recorded(network, hosts, Source::Live)
        })
    }

    pub fn recorded(
        self: &Rc<Self>,
        transport: impl Transport + 'static,
        hosts: AllowList,
        source: Source,
    ) -> Http {
        Http {
            session: self.clone(),
            transport: Box::new(transport),
            hosts,
            is_live: false,
            source: source.into(),
            releases: RefCell::default(),
            recording: RefCell::default(),
        }
    }
}

impl Http {
    pub fn progress(&self) -> &Progress {
        &self.session.progress
    }

    pub fn policy(&self) -> Policy {
        let policy = self.session.policy;
        if self.is_live {
            policy
        } else {
            Policy {
                retries: 0,
                retry_delay: Duration::ZERO,
                ..policy
            }
        }
    }

    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// The least trusted source of any answer so far.
    pub fn source(&self) -> Source {
        self.source.get()
    }

    pub fn note_source(&self, source: Source) {
        self.source.set(self.source().max(source));
    }

    /// From now on, whole records are asked for and kept.
    pub fn record(&self) {
        self.recording.replace(Some(Recording::default()));
    }

    pub fn is_recording(&self) -> bool {
        self.recording.borrow().is_some()
    }

    /// Works on the recording, if there is one.
    pub fn keep<T: Default>(&self, work: impl FnOnce(&mut Recording) -> T) -> T {
        self.recording
            .borrow_mut()
            .as_mut()
            .map(work)
            .unwrap_or_default()
    }

    /// The release of each service that named one. There are several if it changed meanwhile.
    pub fn releases(&self) -> BTreeMap<String, String> {
        self.releases
            .borrow()
            .iter()
            .map(|(service, seen)| ((*service).into(), joined(seen, ", ")))
            .collect()
    }

    /// `text` without the API key.
    pub fn scrub(&self, text: &str) -> String {
        self.session.identity.scrub(text)
    }

    pub fn note_release(&self, service: &'static str, release: &str) {
        self.releases
            .borrow_mut()
            .entry(service)
            .or_default()
            .insert(self.session.identity.scrub(release));
    }

    /// Sends `request` until `read` accepts the reply. Reading is part of each attempt, because
    /// these services report faults inside HTTP 200.
    pub async fn call<T>(
        &self,
        request: &Request,
        read: impl Fn(&Reply) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.retry_request(async || self.call_once(request, &read).await)
            .await
    }

    pub async fn call_once<T>(
        &self,
        request: &Request,
        read: impl Fn(&Reply) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let attempt = async {
            let reply = self.read_whole(self.open(request).await?).await?;
            if reply.is_busy() {
                Err(reply.refusal())
            } else {
                read(&reply)
            }
        };
        attempt.await.map_err(|fault| self.blame(fault, request))
    }

    pub fn blame(&self, mut fault: Fault, request: &Request) -> Fault {
        fault.cause = self.session.identity.scrub(&fault.cause);
        if fault.retry == Retry::Never {
            fault = fault.remedy("check the recipe and its input, or try again later");
        }
        fault.during(request)
    }

    /// Sends `request` and follows its redirects.
    pub async fn open(&self, request: &Request) -> Result<Response, Fault> {
        let mut request = request.clone();
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send(&request).await?;
            let Some(location) =
                header(&response.headers, "location").filter(|_| response.status.is_redirection())
            else {
                return Ok(response);
            };
            request.url = self.follow(&request.url, location)?;
            if response.status == http::StatusCode::SEE_OTHER {
                request.body = None;
            }
        }
        Err(
            Fault::permanent(format!("more than {MOST_REDIRECTS} redirects"))
                .remedy("try again later"),
        )
    }

    async fn send(&self, request: &Request) -> Result<Response, Fault> {
        self.hosts.check(&request.url)?;
        if !self.is_live {
            return self.transport.send(request.clone()).await;
        }
        self.session.pace.wait(request.host()).await?;
        self.progress().emit(Event::Request(request.host()));
        let response = self
            .transport
            .send(self.session.identity.sign(request.clone()))
            .await?;
        if let Some(source) = header(&response.headers, SOURCE_HEADER) {
            self.note_source(if source == "sample" {
                Source::Sample
            } else {
                Source::Fixtures
            });
        }
        Ok(response)
    }

    /// Where a link in an answer leads. If it echoes our key, the key stays behind.
    pub fn follow(&self, base: &Url, link: &str) -> Result<Url, Fault> {
        let url = base
            .join(&self.session.identity.scrub(link))
            .map_err(|error| unexpected(format!("bad link: {error}")))?;
        let mut url = self
            .session
            .mirror
            .as_ref()
            .and_then(|mirror| mirror.original_of(&url))
            .unwrap_or(url);
        if url.query_pairs().any(|(name, _)| name == "api_key") {
            let kept: Vec<_> = url
                .query_pairs()
                .into_owned()
                .filter(|(name, _)| name != "api_key")
                .collect();
            url.query_pairs_mut().clear().extend_pairs(kept);
        }
        Ok(url)
    }

    pub async fn read_whole(&self, mut response: Response) -> Result<Reply, Fault> {
        let mut body = Vec::new();
        let reading = async {
            while let Some(chunk) = response.body.try_next().await? {
                if body.len() + chunk.len() > LARGEST_REPLY_MIB << 20 {
                    return Err(Fault::permanent(format!(
                        "the answer is over the limit of {LARGEST_REPLY_MIB} MiB"
                    ))
                    .remedy("ask for less at once"));
                }
                body.extend_from_slice(&chunk);
            }
            Ok(())
        };
        let limit = self.session.policy.longest_reply();
        let too_slow = |_| {
            Fault::transient(format!(
                "timed out: the answer was not complete after {} s",
                limit.as_secs_f64()
            ))
        };
        tokio::time::timeout(limit, reading)
            .await
            .map_err(too_slow)??;
        // Before anything quotes or shortens it: NCBI's error bodies repeat the key.
        self.session.identity.scrub_bytes(&mut body);
        Ok(Reply {
            status: response.status,
            headers: response.headers,
            body,
        })
    }

    pub fn download_slots(&self, host: &str) -> Arc<Semaphore> {
        let new_slots = || Arc::new(Semaphore::new(self.session.policy.connections));
        self.session
            .download_slots
            .borrow_mut()
            .entry(host.to_owned())
            .or_insert_with(new_slots)
            .clone()
    }
}
