//! Answering a request by what it means, in the shape that its service would give.

mod asked;
mod ena;
mod ensembl;
mod entrez;
mod mygene;
mod organisms;
mod query;
mod search;
mod tokens;
mod uniprot;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::header::{CONTENT_TYPE, HeaderName};
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::asked::Asked;
use crate::error::Error;
use crate::fixtures::{Content, FixtureSet};
use crate::services;
use crate::text::excerpt;

type Result<T> = std::result::Result<T, Refusal>;

/// Why there is no answer. None of these may look like the service's own "nothing found".
#[derive(Debug)]
pub enum Refusal {
    /// What is asked for and was not recorded.
    Gap(String),
    Malformed(String),
    /// The body is over so many MiB.
    TooLarge(usize),
    Damage(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Damage(error)
    }
}

fn gap(what: impl std::fmt::Display) -> Refusal {
    Refusal::Gap(excerpt(&what.to_string(), 300))
}

fn malformed(cause: impl std::fmt::Display) -> Refusal {
    Refusal::Malformed(excerpt(&cause.to_string(), 300))
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Content,
}

impl Answer {
    fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: StatusCode::OK,
            headers: HeaderMap::new(),
            body: body.into().into(),
        }
        .with(CONTENT_TYPE, content_type)
    }

    pub fn json(value: &Value) -> Self {
        Self::new("application/json; charset=UTF-8", value.to_string())
    }

    fn text(text: impl Into<Vec<u8>>) -> Self {
        Self::new("text/plain; charset=UTF-8", text)
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn with(mut self, name: impl TryInto<HeaderName>, value: impl ToString) -> Self {
        if let (Ok(name), Ok(value)) = (name.try_into(), value.to_string().parse()) {
            self.headers.insert(name, value);
        }
        self
    }
}

pub fn answer(shelf: &FixtureSet, asked: &Asked) -> Result<Answer> {
    match asked.host.as_str() {
        services::eutils::HOST => entrez::answer(shelf, asked),
        services::mygene::HOST => mygene::answer(shelf, asked),
        services::uniprot::HOST => uniprot::answer(shelf, asked),
        services::ensembl::HOST => ensembl::answer(shelf, asked),
        services::ena::HOST => ena::report(shelf, asked),
        _ => ena::file(shelf, asked),
    }
}

/// A history handle, scroll id or job id holds all that it stands for. Each wrapped call has a
/// server of its own, so no server can remember one.
fn seal(state: &impl Serialize) -> String {
    URL_SAFE_NO_PAD.encode(serde_json::json!(state).to_string())
}

fn unseal<T: DeserializeOwned>(handle: &str, name: &str) -> Result<T> {
    let state = URL_SAFE_NO_PAD
        .decode(handle)
        .ok()
        .and_then(|json| serde_json::from_slice(&json).ok());
    state.ok_or_else(|| malformed(format!("this {name} was not given out by the fixtures")))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().filter_map(Value::as_str)
}

/// A string without its quotes, a number as it is written, and nothing for null.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn page<T>(all: &[T], start: usize, size: usize) -> &[T] {
    let rest = all.get(start..).unwrap_or_default();
    &rest[..size.min(rest.len())]
}
