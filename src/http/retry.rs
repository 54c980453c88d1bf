//! How long to wait for a service, and how often to try again.

use crate::http::Fault;
use crate::http::Http;
use crate::http::fault::Retry;
use crate::progress::Event;
use backon::{BackoffBuilder, ExponentialBuilder};
use std::time::Duration;

const LONGEST_BACKOFF: Duration = Duration::from_secs(120);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(600);
/// A whole reply may take this many timeouts, so that a server that drips bytes cannot hang us.
const TIMEOUTS_PER_REPLY: u32 = 5;

/// How patient and how demanding to be.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub retries: usize,
    /// Before the first retry. It doubles each time, with jitter.
    pub retry_delay: Duration,
    /// The longest silence.
    pub timeout: Duration,
    /// Downloads at once from one host.
    pub connections: usize,
    /// For lookups that someone is waiting on: no jitter, and the timeout bounds whole replies and `Retry-After` too.
    pub is_brisk: bool,
}

impl Policy {
    pub fn longest_reply(self) -> Duration {
        if self.is_brisk {
            self.timeout
        } else {
            self.timeout * TIMEOUTS_PER_REPLY
        }
    }
}

impl Default for Policy {
    fn default() -> Self {
        // Ensembl has taken a minute over a POST, and ENA throttles from about six connections.
        Self {
            retries: 5,
            retry_delay: Duration::from_secs(1),
            timeout: Duration::from_secs(120),
            connections: 4,
            is_brisk: false,
        }
    }
}

impl Http {
    pub async fn retry_request<T>(
        &self,
        attempt: impl AsyncFnMut() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.retry(attempt, |retry| matches!(retry, Retry::Request(_)))
            .await
    }

    /// Runs a query of several requests, from its start again if the service loses our place.
    pub async fn retry_query<T>(
        &self,
        attempt: impl AsyncFnMut() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.retry(attempt, |retry| matches!(retry, Retry::Query(_)))
            .await
    }

    async fn retry<T>(
        &self,
        mut attempt: impl AsyncFnMut() -> Result<T, Fault>,
        applies: fn(Retry) -> bool,
    ) -> Result<T, Fault> {
        let Policy {
            retries,
            retry_delay,
            timeout,
            is_brisk,
            ..
        } = self.policy();
        let backoff = ExponentialBuilder::new()
            .with_min_delay(retry_delay)
            .with_max_delay(LONGEST_BACKOFF.max(retry_delay));
        let mut delays = if is_brisk {
            backoff
        } else {
            backoff.with_jitter()
        }
        .with_max_times(retries)
        .build();
        let mut attempts = 0;
        loop {
            attempts += 1;
            let fault = match attempt().await {
                Err(fault) if applies(fault.retry) => fault,
                outcome => return outcome,
            };
            let asked = match fault.retry {
                Retry::Request(Some(delay)) | Retry::Query(Some(delay)) => delay,
                _ => Duration::ZERO,
            };
            if asked
                > if is_brisk {
                    timeout
                } else {
                    LONGEST_RETRY_AFTER
                }
            {
                return Err(fault
                    .remedy(format!(
                        "try again in {} s, as the service asks",
                        asked.as_secs()
                    ))
                    .given_up(attempts));
            }
            let Some(delay) = delays.next().map(|delay| delay.max(asked)) else {
                return Err(fault.given_up(attempts));
            };
            self.progress().emit(Event::Retry(&fault.cause, delay));
            tokio::time::sleep(delay).await;
        }
    }
}
