//! MyGene.info: every gene that a query finds.

mod ids;
pub use self::ids::GeneIds;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::http::message::unexpected;
use crate::http::{Fault, Http, Reply, Request};
use crate::services::ids::Taxon;
use crate::services::{Index, MOST_PAGES, Recording};

pub const HOST: &str = "mygene.info";
/// No organism has as many genes.
const MOST_HITS: usize = 500_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Hit {
    /// The Entrez id, or the Ensembl id of a gene that only Ensembl has.
    #[serde(rename = "_id")]
    pub id: String,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

#[derive(Deserialize)]
struct Page {
    total: usize,
    hits: Vec<Hit>,
    #[serde(rename = "_scroll_id")]
    scroll_id: Option<String>,
}

impl Hit {
    /// The distinct values under a dotted field name. At any level there may be one value or a list,
    /// in an order that changes between builds, and a number may come as a string.
    pub fn values(&self, field: &str) -> BTreeSet<String> {
        values(&self.fields, field)
    }
}

/// [`Hit::values`] of a gene as it is recorded.
pub fn values(gene: &Map<String, Value>, field: &str) -> BTreeSet<String> {
    let mut values = BTreeSet::new();
    collect_members(gene, field, &mut values);
    values
}

fn collect_members(object: &Map<String, Value>, path: &str, values: &mut BTreeSet<String>) {
    for (key, value) in object {
        match path.strip_prefix(key.as_str()) {
            Some("") => collect(value, None, values),
            Some(rest) if rest.starts_with('.') => collect(value, Some(&rest[1..]), values),
            _ => {}
        }
    }
}

fn collect(value: &Value, path: Option<&str>, values: &mut BTreeSet<String>) {
    match (value, path) {
        (Value::Array(items), _) => items.iter().for_each(|item| collect(item, path, values)),
        (Value::Object(object), Some(path)) => collect_members(object, path, values),
        (Value::Null, _) | (_, Some(_)) => {}
        (Value::String(text), None) => {
            values.extend((!text.trim().is_empty()).then(|| text.clone()))
        }
        (other, None) => drop(values.insert(settled(other).to_string())),
    }
}

/// An object with its lists in order, and a list of one as the one, so that its text is stable.
fn settled(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let distinct: BTreeMap<String, Value> = items
                .iter()
                .map(settled)
                .map(|item| (item.to_string(), item))
                .collect();
            let mut items: Vec<Value> = distinct.into_values().collect();
            if items.len() == 1 {
                items.remove(0)
            } else {
                Value::Array(items)
            }
        }
        Value::Object(object) => object
            .iter()
            .map(|(key, value)| (key.clone(), settled(value)))
            .collect(),
        other => other.clone(),
    }
}

/// Scrolls through all hits, and holds their number against the service's own count.
pub async fn query(
    http: &Http,
    query: &str,
    taxon: Taxon,
    fields: &[String],
) -> Result<Vec<Hit>, Fault> {
    let fields = if http.is_recording() {
        "all".into()
    } else {
        fields.join(",")
    };
    let parameters = [
        ("q", query),
        ("species", &taxon.to_string()),
        ("fields", &fields),
        ("fetch_all", "true"),
    ];
    let first = Request::to(HOST, &["v3", "query"]).with(&parameters);
    http.retry_query(async || {
        let mut page = http.call(&first, read_page).await?;
        let total = page.as_ref().map_or(0, |page| page.total);
        if total > MOST_HITS {
            let cause =
                format!("the query finds {total} genes, which is over the limit of {MOST_HITS}");
            return Err(Fault::permanent(cause)
                .remedy("make it narrower")
                .during(&first));
        }
        let mut hits = BTreeMap::new();
        for _ in 0..MOST_PAGES {
            let Some(Page {
                hits: more,
                scroll_id,
                ..
            }) = page.take()
            else {
                break;
            };
            let before = hits.len();
            hits.extend(more.into_iter().map(|hit| (hit.id.clone(), hit)));
            if let Some(scroll_id) = scroll_id.filter(|_| hits.len() > before && hits.len() < total)
            {
                page = next_page(http, &scroll_id).await?;
            }
        }
        if hits.len() != total {
            return Err(Fault::lost_place(format!(
                "the scroll ended after {} of {total} genes",
                hits.len()
            ))
            .during(&first));
        }
        http.keep(|recording| keep_hits(recording, query, taxon, &mut hits));
        Ok(hits.into_values().collect())
    })
    .await
}

fn keep_hits(
    recording: &mut Recording,
    query: &str,
    taxon: Taxon,
    hits: &mut BTreeMap<String, Hit>,
) {
    recording.put(
        Index::MYGENE_QUERIES,
        &[&taxon.to_string(), query],
        Vec::from_iter(hits.keys()),
    );
    for (id, hit) in hits {
        // These move without any change in the data.
        hit.fields
            .retain(|name, _| !["_score", "_version"].contains(&name.as_str()));
        recording.put(Index::MYGENE_GENES, &[id], hit);
    }
}

/// Each call moves the server's cursor, so a lost page cannot be asked for again.
async fn next_page(http: &Http, scroll_id: &str) -> Result<Option<Page>, Fault> {
    let request = Request::to(HOST, &["v3", "query"]).with(&[("scroll_id", scroll_id)]);
    http.call_once(&request, read_page)
        .await
        .map_err(Fault::restarts_query)
}

fn read_page(reply: &Reply) -> Result<Option<Page>, Fault> {
    reply
        .json()
        .map(Some)
        .or_else(|fault| match reply.complaint() {
            Some(said)
                if said.contains("No more results to return")
                    || said.contains("No results to return") =>
            {
                Ok(None)
            }
            Some(said) if said.contains("stale scroll_id") => {
                Err(Fault::lost_place("the scroll expired before its end"))
            }
            // MyGene also answers so when it is overloaded.
            _ if reply.status == http::StatusCode::BAD_REQUEST => Err(fault.not_before(None)),
            _ => Err(fault),
        })
}

pub async fn exists(http: &Http, id: &str) -> Result<bool, Fault> {
    let read = |reply: &Reply| match reply.complaint() {
        Some(_) if reply.status == http::StatusCode::NOT_FOUND => Ok(false),
        // A retired id is answered with its successor, and an Ensembl id with all the genes that have it.
        _ => Ok(reply
            .json::<Vec<Hit>>()
            .or_else(|_| reply.json().map(|hit| vec![hit]))?
            .iter()
            .any(|hit| hit.id == id || id.parse::<u64>().is_err())),
    };
    http.call(
        &Request::to(HOST, &["v3", "gene", id]).with(&[("fields", "symbol")]),
        read,
    )
    .await
}

pub async fn note_release(http: &Http) -> Result<(), Fault> {
    let read = |reply: &Reply| {
        let metadata: Value = reply.json()?;
        let build = metadata["build_version"]
            .as_str()
            .ok_or_else(|| unexpected("it names no build"))?;
        http.keep(|recording| recording.put(Index::MYGENE_METADATA, &[], &metadata));
        Ok(build.to_owned())
    };
    http.note_release(
        "mygene",
        &http
            .call(&Request::to(HOST, &["v3", "metadata"]), read)
            .await?,
    );
    Ok(())
}
