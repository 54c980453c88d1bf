//! A request that went wrong, and whether asking again can help.

use std::fmt;
use std::time::Duration;

use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// Send the same request again, no sooner than the service asked.
    Request(Option<Duration>),
    /// The service lost our place (a history handle, a scroll), so begin the whole query again.
    Query(Option<Duration>),
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub retry: Retry,
    pub cause: String,
    request: Option<String>,
    /// Set once the retries are used up.
    attempts: Option<usize>,
    remedy: Option<String>,
}

impl Fault {
    fn new(retry: Retry, cause: impl Into<String>) -> Self {
        Self {
            retry,
            cause: cause.into(),
            request: None,
            attempts: None,
            remedy: None,
        }
    }

    pub fn permanent(cause: impl Into<String>) -> Self {
        Self::new(Retry::Never, cause)
    }

    pub fn transient(cause: impl Into<String>) -> Self {
        Self::new(Retry::Request(None), cause)
    }

    pub fn lost_place(cause: impl Into<String>) -> Self {
        Self::new(Retry::Query(None), cause)
    }

    /// Names the next step, unless a closer look at the fault already has.
    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy.get_or_insert_with(|| remedy.into());
        self
    }

    /// Whether it looked like a passing fault, and did not pass.
    pub fn is_outage(&self) -> bool {
        self.attempts.is_some()
    }

    pub fn not_before(self, delay: Option<Duration>) -> Self {
        Self {
            retry: Retry::Request(delay),
            ..self
        }
    }

    /// For a request that cannot be repeated alone.
    pub fn restarts_query(self) -> Self {
        match self.retry {
            Retry::Request(delay) => Self {
                retry: Retry::Query(delay),
                ..self
            },
            _ => self,
        }
    }

    pub fn during(mut self, request: impl fmt::Display) -> Self {
        self.request.get_or_insert_with(|| request.to_string());
        self
    }

    pub fn given_up(self, attempts: usize) -> Self {
        Self {
            retry: Retry::Never,
            attempts: Some(attempts),
            ..self
        }
        .remedy("try again later")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(request) = &self.request {
            write!(f, "{request}: ")?;
        }
        f.write_str(&self.cause)?;
        if let Some(attempts @ 2..) = self.attempts {
            write!(f, " (tried {attempts} times)")?;
        }
        self.remedy
            .iter()
            .try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::failed(fault.to_string())
    }
}
