//! Ensembl: the genes that a symbol names.

mod ids;
pub use self::ids::StableIds;

use std::collections::{BTreeMap, BTreeSet};

use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::http::message::unexpected;
use crate::http::{Fault, Http, Reply, Request};
use crate::services::Index;
use crate::services::ids::{Symbol, Taxon};
use crate::text::regex;

pub const HOST: &str = "rest.ensembl.org";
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

fn request(segments: &[&str]) -> Request {
    Request::to(HOST, segments).with(&[("content-type", "application/json")])
}

async fn ask<T: serde::de::DeserializeOwned>(http: &Http, request: &Request) -> Result<T, Fault> {
    http.call(request, |reply| {
        reply.json().map_err(|fault| doubt(reply, fault))
    })
    .await
}

pub async fn genes(
    http: &Http,
    symbols: &[Symbol],
    species: &Species,
) -> Result<BTreeMap<Symbol, Found>, Fault> {
    let mut found = BTreeMap::new();
    for batch in symbols.chunks(SYMBOLS_PER_REQUEST) {
        let request =
            request(&["lookup", "symbol", &species.0]).with_json(json!({ "symbols": batch }));
        let mut genes: BTreeMap<String, Option<Gene>> = ask(http, &request).await?;
        for symbol in batch {
            // The POST turns an internal error into a miss, so only a GET can confirm one.
            let gene = match genes.remove(symbol.as_str()).flatten() {
                Some(gene) => Some(gene),
                None => lookup(http, symbol, species).await?,
            };
            let keys = [species.as_str(), &symbol.as_str().to_uppercase(), "lookup"];
            http.keep(|recording| recording.put(Index::ENSEMBL_SYMBOLS, &keys, &gene));
            let answer = match gene {
                Some(Gene { id, rest }) => Found {
                    ids: [id].into(),
                    name: rest
                        .get("display_name")
                        .and_then(Value::as_str)
                        .map(Into::into),
                },
                None => Found {
                    ids: by_synonym(http, symbol.as_str(), species.as_str()).await?,
                    name: None,
                },
            };
            found.insert(symbol.clone(), answer);
        }
    }
    Ok(found)
}

async fn lookup(http: &Http, symbol: &Symbol, species: &Species) -> Result<Option<Gene>, Fault> {
    let read = |reply: &Reply| match reply.complaint() {
        Some(said)
            if reply.status == StatusCode::BAD_REQUEST
                && said.starts_with("No valid lookup found for symbol") =>
        {
            Ok(None)
        }
        _ => reply.json().map(Some).map_err(|fault| doubt(reply, fault)),
    };
    http.call(
        &request(&["lookup", "symbol", &species.0, symbol.as_str()]),
        read,
    )
    .await
}

/// The answer also holds transcripts, and LRG records that call themselves genes.
async fn by_synonym(http: &Http, symbol: &str, species: &str) -> Result<BTreeSet<String>, Fault> {
    let xrefs: BTreeSet<Xref> = ask(http, &request(&["xrefs", "symbol", species, symbol])).await?;
    http.keep(|recording| {
        recording.put(
            Index::ENSEMBL_SYMBOLS,
            &[species, &symbol.to_uppercase(), "xrefs"],
            &xrefs,
        )
    });
    Ok(xrefs
        .into_iter()
        .filter(|xref| xref.kind == "gene" && !xref.id.starts_with("LRG_"))
        .map(|xref| xref.id)
        .collect())
}

/// The gold needs one answer for each symbol. This records both, and both for each gene found.
pub async fn record_rest(http: &Http) -> Result<(), Fault> {
    let recorded = http.keep(|recording| recording.get(Index::ENSEMBL_SYMBOLS, &[]).cloned());
    let recorded: BTreeMap<String, BTreeMap<String, Value>> = recorded
        .and_then(|index| serde_json::from_value(index).ok())
        .unwrap_or_default();
    let mut genes = BTreeMap::new();
    for (species, symbols) in &recorded {
        for (symbol, known) in symbols {
            for id in by_synonym(http, symbol, species).await? {
                genes.entry(id).or_insert(None);
            }
            genes.extend(
                known["lookup"]["id"]
                    .as_str()
                    .map(|id| (id.to_owned(), Some(known["lookup"].clone()))),
            );
        }
    }
    for (id, lookup) in genes {
        let lookup = match lookup {
            Some(lookup) => lookup,
            None => ask(http, &request(&["lookup", "id", &id])).await?,
        };
        http.keep(|recording| recording.put(Index::ENSEMBL_GENES, &[&id, "lookup"], lookup));
        let mut xrefs: Vec<Value> = ask(http, &request(&["xrefs", "id", &id])).await?;
        // Their order changes from one reply to the next.
        xrefs.sort_by_cached_key(Value::to_string);
        http.keep(|recording| recording.put(Index::ENSEMBL_GENES, &[&id, "xrefs"], xrefs));
    }
    Ok(())
}

pub async fn exists(http: &Http, id: &str) -> Result<bool, Fault> {
    let read = |reply: &Reply| match reply.complaint() {
        Some(said)
            if reply.status == StatusCode::BAD_REQUEST
                && regex!("^ID '.*' not found").is_match(&said) =>
        {
            Ok(false)
        }
        _ => reply
            .json::<Gene>()
            .map(|_| true)
            .map_err(|fault| doubt(reply, fault)),
    };
    http.call(&request(&["lookup", "id", id]), read).await
}

/// Ensembl answers its own faults with 400 as well, so that status is worth another try.
fn doubt(reply: &Reply, fault: Fault) -> Fault {
    match reply.complaint() {
        Some(said) if said.contains("internal name for species") => {
            fault.remedy("set `species` in the recipe to Ensembl's name for the organism")
        }
        _ if reply.status == StatusCode::BAD_REQUEST => fault.not_before(None),
        _ => fault,
    }
}

pub async fn note_release(http: &Http) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct Info {
        releases: Vec<u32>,
    }
    let read = |reply: &Reply| {
        reply
            .json::<Info>()?
            .releases
            .into_iter()
            .max()
            .ok_or_else(|| unexpected("it names no release"))
    };
    http.note_release(
        "ensembl",
        &http
            .call(&request(&["info", "data"]), read)
            .await?
            .to_string(),
    );
    Ok(())
}
