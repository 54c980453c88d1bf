//! A request, with its parameters in one list however they were sent.

use std::cell::RefCell;

use http::{HeaderMap, Method};
use serde_json::Value;
use url::Url;

use super::{Refusal, Result, gap, malformed, plain};

/// These say who is asking, and not what for.
const IDENTITY: [&str; 6] = ["api_key", "email", "tool", "edirect", "edirect_os", "_"];

pub struct Asked {
    pub method: Method,
    pub host: String,
    segments: Vec<String>,
    pub parameters: Vec<(String, String)>,
    headers: HeaderMap,
    /// What a link to this service begins with.
    pub base: String,
    /// Gold is never made from an answer that the service might have given more to.
    pub is_strict: bool,
    pub narrowing: RefCell<Option<String>>,
}

impl Asked {
    pub fn new(method: Method, url: &Url, headers: HeaderMap) -> Self {
        let host = url.host_str().unwrap_or_default().to_owned();
        let decode = |segment| {
            percent_encoding::percent_decode_str(segment)
                .decode_utf8_lossy()
                .into_owned()
        };
        let mut query = url.query().unwrap_or_default().to_owned();
        if host == crate::services::ensembl::HOST {
            // Ensembl's own examples separate parameters so.
            query = query.replace(';', "&");
        }
        Self {
            method,
            segments: url
                .path()
                .split('/')
                .filter(|segment| !segment.is_empty())
                .map(decode)
                .collect(),
            parameters: url::form_urlencoded::parse(query.as_bytes())
                .into_owned()
                .collect(),
            headers,
            base: format!("https://{host}"),
            host,
            is_strict: false,
            narrowing: RefCell::default(),
        }
    }

    pub fn add_json(&mut self, body: &Value) -> Result<()> {
        for (name, value) in body
            .as_object()
            .ok_or_else(|| malformed("the JSON body is not an object"))?
        {
            let values = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            self.parameters
                .extend(values.iter().map(|value| (name.clone(), plain(value))));
        }
        Ok(())
    }

    pub(super) fn path(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }

    /// The host and path. Parameters can hold a key, so messages never show them.
    pub fn address(&self) -> String {
        format!("{}/{}", self.host, self.segments.join("/"))
    }

    pub(super) fn unknown(&self) -> Refusal {
        gap(format!("answers to {} {}", self.method, self.address()))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self
            .parameters
            .iter()
            .filter(move |(given, _)| given.eq_ignore_ascii_case(name));
        named
            .map(|(_, value)| value.trim())
            .filter(|value| !value.is_empty())
    }

    pub(super) fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).last()
    }

    pub(super) fn required<'a>(&'a self, name: &'a str) -> Result<&'a str> {
        self.get(name)
            .ok_or_else(|| malformed(format!("the request lacks `{name}`")))
    }

    /// In lower case, for parameters that choose among words.
    pub(super) fn word(&self, name: &str, default: &str) -> String {
        self.get(name).unwrap_or(default).to_lowercase()
    }

    /// A parameter may be repeated, and each may hold several values.
    pub(super) fn list<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let values = self
            .all(name)
            .flat_map(|value| value.split(|c: char| c == ',' || c.is_whitespace()));
        values
            .map(|value| value.trim_matches('"'))
            .filter(|value| !value.is_empty())
            .collect()
    }

    pub(super) fn number(&self, name: &str, default: usize) -> Result<usize> {
        let parse = |text: &str| {
            text.parse()
                .map_err(|_| malformed(format!("`{name}` is not a whole number")))
        };
        self.get(name).map_or(Ok(default), parse)
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        ["1", "true", "y", "yes"].contains(&&*self.word(name, ""))
    }

    /// A parameter that we ignored could change the service's answer, so only the `known` ones pass.
    /// One that is switched off asks for nothing.
    pub(super) fn allow(&self, known: &[&str]) -> Result<()> {
        let is_known = |name: &str| {
            IDENTITY
                .iter()
                .chain(known)
                .any(|known| known.eq_ignore_ascii_case(name))
        };
        let is_off = |value: &str| {
            ["", "0", "false"]
                .iter()
                .any(|off| off.eq_ignore_ascii_case(value))
        };
        match self
            .parameters
            .iter()
            .find(|(name, value)| !is_known(name) && !is_off(value))
        {
            Some((name, _)) => Err(gap(format!("answers with the parameter `{name}`"))),
            None => Ok(()),
        }
    }

    /// The service might add records to the answer, since `what` was not recorded.
    pub(super) fn narrow(&self, what: String, is_empty: bool) -> Result<()> {
        if is_empty || self.is_strict {
            return Err(gap(what));
        }
        self.narrowing
            .replace(Some(crate::text::excerpt(&what, 300)));
        Ok(())
    }

    /// This request's URL with one parameter set.
    pub(super) fn link_with(&self, name: &str, value: usize) -> String {
        let others = self
            .parameters
            .iter()
            .filter(|(given, _)| given != name && !IDENTITY.contains(&given.as_str()));
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query
            .extend_pairs(others)
            .append_pair(name, &value.to_string());
        format!(
            "{}/{}?{}",
            self.base,
            self.segments.join("/"),
            query.finish()
        )
    }
}
