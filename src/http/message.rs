//! Requests and their answers, and the trait of whatever carries them.

use std::fmt;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::LocalBoxStream;
use http::{HeaderMap, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::http::Fault;
use crate::text::{excerpt, regex};

/// Carries one request, and follows no redirect.
pub trait Transport {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, Fault>>;
}

/// A GET, or a POST if it has a body. The URL is the service's own, even where a mirror answers.
#[derive(Debug, Clone)]
pub struct Request {
    pub url: Url,
    pub body: Option<Body>,
    /// The first byte wanted.
    pub from_byte: u64,
}

#[derive(Debug, Clone)]
pub enum Body {
    Form(Vec<(String, String)>),
    Json(Value),
}

/// An answer whose body is still to come.
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: LocalBoxStream<'static, Result<Bytes, Fault>>,
}

/// An answer that has been read to its end.
#[derive(Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Request {
    pub fn get(url: Url) -> Self {
        Self {
            url,
            body: None,
            from_byte: 0,
        }
    }

    /// A GET for `host`. Each segment is escaped, so that a user's text cannot change the path.
    pub fn to(host: &'static str, segments: &[&str]) -> Self {
        let mut url =
            Url::parse(&format!("https://{host}")).expect("a service's host name is valid");
        url.path_segments_mut()
            .expect("an https URL has a path")
            .extend(segments);
        Self::get(url)
    }

    /// Adds parameters to the form, or to the URL of a request that has none.
    pub fn with(mut self, parameters: &[(&str, &str)]) -> Self {
        match &mut self.body {
            Some(Body::Form(form)) => form.extend(
                parameters
                    .iter()
                    .map(|&(name, value)| (name.into(), value.into())),
            ),
            _ => drop(self.url.query_pairs_mut().extend_pairs(parameters)),
        }
        self
    }

    pub fn posted(self) -> Self {
        Self {
            body: Some(Body::Form(Vec::new())),
            ..self
        }
    }

    pub fn with_json(self, json: Value) -> Self {
        Self {
            body: Some(Body::Json(json)),
            ..self
        }
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub fn form(&self) -> &[(String, String)] {
        match &self.body {
            Some(Body::Form(form)) => form,
            _ => &[],
        }
    }

    pub fn json(&self) -> Option<&Value> {
        match &self.body {
            Some(Body::Json(json)) => Some(json),
            _ => None,
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = if self.body.is_some() { "POST" } else { "GET" };
        let url = percent_encoding::percent_decode_str(self.url.as_str()).decode_utf8_lossy();
        write!(f, "{method} {}", excerpt(&url, 110))
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    /// The body of a success that is not a web page.
    pub fn text(&self) -> Result<&str, Fault> {
        if !self.status.is_success() {
            return Err(self.refusal());
        }
        if is_html(&self.body) {
            return Err(Fault::transient("the answer is an HTML page, not data"));
        }
        str::from_utf8(&self.body).map_err(|_| Fault::transient("the answer is not UTF-8 text"))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        serde_json::from_str(self.text()?).map_err(|error| match self.complaint() {
            Some(complaint) => reported(&complaint),
            None if error.is_eof() => cut_off(),
            None => xml_error(&self.body).map_or_else(|| unexpected(error), |said| reported(&said)),
        })
    }

    /// The fault that an error status stands for.
    pub fn refusal(&self) -> Fault {
        let said = self
            .complaint()
            .unwrap_or_else(|| match is_html(&self.body) {
                true => "an HTML page".into(),
                false => String::from_utf8_lossy(&self.body).into(),
            });
        let cause = format!("HTTP {}: {}", self.status, excerpt(&said, 200));
        let cause = cause.trim_end_matches([':', ' ']);
        if self.is_busy() {
            Fault::transient(cause).not_before(self.retry_after())
        } else {
            Fault::permanent(cause)
        }
    }

    pub fn is_busy(&self) -> bool {
        self.status.is_server_error() || matches!(self.status.as_u16(), 408 | 429)
    }

    /// What a JSON error body says, and no more of it: NCBI's also holds the caller's key or address.
    pub fn complaint(&self) -> Option<String> {
        let json: Value = serde_json::from_slice(&self.body).ok()?;
        let places = [
            "/error",
            "/details",
            "/messages/0",
            "/esearchresult/ERROR",
            "/esummaryresult/0",
            "/ERROR",
        ];
        let said: Vec<&str> = places
            .iter()
            .filter_map(|place| json.pointer(place)?.as_str())
            .collect();
        (!said.is_empty()).then(|| said.join(": "))
    }

    /// Seconds, which Ensembl gives as a decimal, or a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        match value.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => httpdate::parse_http_date(value)
                .ok()?
                .duration_since(SystemTime::now())
                .ok(),
        }
    }
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The text of an `ERROR` element near the start, which is how NCBI's XML reports a fault.
pub fn xml_error(body: &[u8]) -> Option<String> {
    let start = String::from_utf8_lossy(&body[..body.len().min(2_000)]);
    Some(regex!(r"(?s)<ERROR[^>]*>(.*?)</ERROR>").captures(&start)?[1].into())
}

pub fn is_html(body: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&body[..body.len().min(512)]);
    regex!(r"(?i)^[\s\x{feff}]*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html|head|body|h1|title)\b")
        .is_match(&start)
}

/// A fault that the service described inside a success.
pub fn reported(complaint: &str) -> Fault {
    Fault::transient(format!(
        "the service reported an error: {}",
        excerpt(complaint, 200)
    ))
}

pub fn cut_off() -> Fault {
    Fault::transient("the answer is cut off")
}

pub fn unexpected(detail: impl fmt::Display) -> Fault {
    Fault::transient(format!(
        "the answer is not in the expected form: {}",
        excerpt(&detail.to_string(), 200)
    ))
}
