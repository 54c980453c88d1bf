//! Scrolling through a query at MyGene.

use std::collections::BTreeMap;

use http::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use super::{HOST, Hit, NAME, record};
use crate::http::fault::unexpected;
use crate::http::{Fault, Http, Request, Response};
use crate::services::MOST_PAGES;
use crate::services::ids::Taxon;

/// No organism has as many genes.
const MOST_HITS: usize = 500_000;
const END_OF_SCROLL: [&str; 2] = ["No more results to return", "No results to return"];
const EXPIRED_SCROLL: &str = "stale scroll_id";

#[derive(Default, Deserialize)]
struct Page {
    total: usize,
    hits: Vec<Hit>,
    #[serde(rename = "_scroll_id")]
    scroll_id: Option<String>,
}

/// MyGene also gives status 400 when it is overloaded. What it says of a scroll is left to [`read_page`].
pub(super) fn find_fault(response: &Response) -> Option<Fault> {
    if response.status != StatusCode::BAD_REQUEST {
        return None;
    }
    let message = response.error_message().unwrap_or_default();
    if is_end_of_scroll(&message) || message.contains(EXPIRED_SCROLL) {
        return None;
    }
    Some(response.status_fault().retry_after(None))
}

fn is_end_of_scroll(message: &str) -> bool {
    END_OF_SCROLL.iter().any(|end| message.contains(end))
}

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
    let request = Request::to(HOST, &["v3", "query"]).with(&[
        ("q", query),
        ("species", &taxon.to_string()),
        ("fields", &fields),
        ("fetch_all", "true"),
    ]);
    let mut hits = http
        .retry_query(async || scroll(http, &request).await)
        .await?;
    http.keep(|recording| record::keep_hits(recording, query, taxon, &mut hits));
    Ok(hits.into_values().collect())
}

/// All hits by id. Their number is checked against the service's own count.
async fn scroll(http: &Http, request: &Request) -> Result<BTreeMap<String, Hit>, Fault> {
    let mut page = http.call(request, read_page).await?;
    let total = page.total;
    if total > MOST_HITS {
        let cause =
            format!("the query finds {total} genes, which is over the limit of {MOST_HITS}");
        return Err(Fault::input(cause).hint("make it narrower").during(request));
    }
    let mut hits = BTreeMap::new();
    for _ in 0..MOST_PAGES {
        let before = hits.len();
        for hit in page.hits {
            hits.insert(hit.id.clone(), hit);
        }
        let has_more = hits.len() > before && hits.len() < total;
        match page.scroll_id {
            Some(scroll_id) if has_more => page = next_page(http, &scroll_id).await?,
            _ => break,
        }
    }
    if hits.len() != total {
        let cause = format!("the scroll ended after {} of {total} genes", hits.len());
        return Err(Fault::incomplete(cause).during(request));
    }
    Ok(hits)
}

/// Each call moves the server's cursor, so a lost page cannot be asked for again.
async fn next_page(http: &Http, scroll_id: &str) -> Result<Page, Fault> {
    let request = Request::to(HOST, &["v3", "query"]).with(&[("scroll_id", scroll_id)]);
    let page = http.call_once(&request, read_page).await;
    page.map_err(Fault::restarts_query)
}

/// The end of a scroll comes as an error, and is read as an empty page.
fn read_page(response: &Response) -> Result<Page, Fault> {
    let fault = match response.json() {
        Ok(page) => return Ok(page),
        Err(fault) => fault,
    };
    let message = response.error_message().unwrap_or_default();
    if is_end_of_scroll(&message) {
        return Ok(Page::default());
    }
    if message.contains(EXPIRED_SCROLL) {
        return Err(Fault::transient("the scroll expired before its end").restarts_query());
    }
    Err(fault)
}

pub(super) async fn exists(http: &Http, id: &str) -> Result<bool, Fault> {
    let read = |response: &Response| {
        if response.status == StatusCode::NOT_FOUND && response.error_message().is_some() {
            return Ok(Vec::new());
        }
        match response.json::<Vec<Hit>>() {
            Ok(hits) => Ok(hits),
            Err(_) => Ok(vec![response.json()?]),
        }
    };
    let request = Request::to(HOST, &["v3", "gene", id]).with(&[("fields", "symbol")]);
    let hits = http.call(&request, read).await?;
    // A retired Entrez id brings its successor, and an Ensembl id all the genes that have it.
    let is_entrez_id = id.parse::<u64>().is_ok();
    Ok(hits.iter().any(|hit| hit.id == id || !is_entrez_id))
}

pub async fn note_release(http: &Http) -> Result<(), Fault> {
    let read = |response: &Response| {
        let metadata: Value = response.json()?;
        let Some(build) = metadata["build_version"].as_str() else {
            return Err(unexpected("it names no build"));
        };
        http.keep(|recording| recording.put(record::METADATA, &[], &metadata));
        Ok(build.to_owned())
    };
    let build = http
        .call(&Request::to(HOST, &["v3", "metadata"]), read)
        .await?;
    http.note_release(NAME, &build);
    Ok(())
}
