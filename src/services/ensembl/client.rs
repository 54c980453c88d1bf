//! Looking up symbols and ids at Ensembl.

use std::collections::{BTreeMap, BTreeSet};

use http::StatusCode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{HOST, NAME, record};
use crate::http::fault::unexpected;
use crate::http::{Fault, Http, Request, Response};
use crate::services::ids::{Symbol, Taxon};
use crate::text::regex;

/// The limit is 1,000, but a POST of that size has taken a minute.
const SYMBOLS_PER_REQUEST: usize = 200;

/// A species as Ensembl names it.
#[derive(Debug, Clone, Serialize)]
pub struct Species(String);

impl Species {
    pub fn parse(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase().replace(' ', "_");
        if regex!("^[a-z0-9_]+$").is_match(&name) {
            Ok(Self(name))
        } else {
            Err(format!(
                "`{text}` is not an Ensembl species; write it like homo_sapiens"
            ))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name of a common model organism.
    pub fn of(taxon: Taxon) -> Option<Self> {
        taxon
            .scientific_name()
            .map(|name| Self(name.replace(' ', "_")))
    }
}

#[derive(Serialize, Deserialize)]
struct Gene {
    id: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Xref {
    id: String,
    #[serde(rename = "type")]
    kind: String,
}

/// The genes for one symbol.
#[derive(Debug, Default)]
pub struct Found {
    pub ids: BTreeSet<String>,
    /// The gene's own name, where the symbol is not merely a synonym.
    pub name: Option<String>,
}

/// Ensembl gives status 400 for a miss, for an unknown species, and for its own faults.
pub(super) fn find_fault(response: &Response) -> Option<Fault> {
    if response.status != StatusCode::BAD_REQUEST || is_miss(response) {
        return None;
    }
    let fault = response.status_fault();
    let message = response.error_message().unwrap_or_default();
    if message.contains("internal name for species") {
        return Some(fault.hint("set `species` in the recipe to Ensembl's name for the organism"));
    }
    Some(fault.retry_after(None))
}

fn is_miss(response: &Response) -> bool {
    let miss = regex!("^(No valid lookup found for symbol|ID '.*' not found)");
    response.status == StatusCode::BAD_REQUEST
        && response
            .error_message()
            .is_some_and(|message| miss.is_match(&message))
}

pub(super) fn request(segments: &[&str]) -> Request {
    Request::to(HOST, segments).with(&[("content-type", "application/json")])
}

/// For a request that cannot miss, so that a miss is one of Ensembl's own faults.
pub(super) async fn get_json<T: DeserializeOwned>(
    http: &Http,
    request: &Request,
) -> Result<T, Fault> {
    let read = |response: &Response| {
        if is_miss(response) {
            return Err(response.status_fault().retry_after(None));
        }
        response.json()
    };
    http.call(request, read).await
}

async fn look_up(http: &Http, segments: &[&str]) -> Result<Option<Gene>, Fault> {
    let read = |response: &Response| {
        if is_miss(response) {
            return Ok(None);
        }
        response.json().map(Some)
    };
    http.call(&request(segments), read).await
}

pub async fn genes(
    http: &Http,
    symbols: &[Symbol],
    species: &Species,
) -> Result<BTreeMap<Symbol, Found>, Fault> {
    let species = species.as_str();
    let mut found = BTreeMap::new();
    for batch in symbols.chunks(SYMBOLS_PER_REQUEST) {
        let request =
            request(&["lookup", "symbol", species]).post_json(&json!({ "symbols": batch }));
        let mut genes: BTreeMap<String, Option<Gene>> = get_json(http, &request).await?;
        for symbol in batch {
            let from_batch = genes.remove(symbol.as_str()).flatten();
            let own = resolve(http, species, symbol.as_str(), from_batch).await?;
            found.insert(symbol.clone(), own);
        }
    }
    Ok(found)
}

/// The genes for `symbol`, given what the POST for its batch had for it.
async fn resolve(
    http: &Http,
    species: &str,
    symbol: &str,
    mut gene: Option<Gene>,
) -> Result<Found, Fault> {
    // The POST turns an internal error into a miss, so only a GET can confirm one.
    if gene.is_none() {
        gene = look_up(http, &["lookup", "symbol", species, symbol]).await?;
    }
    let keys = [species, &symbol.to_uppercase(), "lookup"];
    http.keep(|recording| recording.put(record::SYMBOLS, &keys, &gene));
    let Some(gene) = gene else {
        let ids = by_synonym(http, species, symbol).await?;
        return Ok(Found { ids, name: None });
    };
    let name = gene.rest.get("display_name").and_then(Value::as_str);
    Ok(Found {
        name: name.map(Into::into),
        ids: [gene.id].into(),
    })
}

pub(super) async fn by_synonym(
    http: &Http,
    species: &str,
    symbol: &str,
) -> Result<BTreeSet<String>, Fault> {
    let request = request(&["xrefs", "symbol", species, symbol]);
    let xrefs: BTreeSet<Xref> = get_json(http, &request).await?;
    let keys = [species, &symbol.to_uppercase(), "xrefs"];
    http.keep(|recording| recording.put(record::SYMBOLS, &keys, &xrefs));
    // The response also holds transcripts, and LRG records that call themselves genes.
    let is_gene = |xref: &Xref| xref.kind == "gene" && !xref.id.starts_with("LRG_");
    Ok(xrefs
        .into_iter()
        .filter(is_gene)
        .map(|xref| xref.id)
        .collect())
}

pub(super) async fn exists(http: &Http, id: &str) -> Result<bool, Fault> {
    let gene = look_up(http, &["lookup", "id", id]).await?;
    Ok(gene.is_some())
}

pub async fn note_release(http: &Http) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct Info {
        releases: Vec<u32>,
    }
    let read = |response: &Response| {
        let info: Info = response.json()?;
        let latest = info.releases.into_iter().max();
        latest.ok_or_else(|| unexpected("it names no release"))
    };
    let release = http.call(&request(&["info", "data"]), read).await?;
    http.note_release(NAME, &release.to_string());
    Ok(())
}
