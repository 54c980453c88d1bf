//! UniProtKB: entries by accession, and reviewed entries by gene.

mod ids;
pub use self::ids::Accessions;

mod entry;

use std::collections::{BTreeMap, BTreeSet};

use http::StatusCode;
use serde::Deserialize;
use serde_json::Value;

pub use self::entry::{Entry, Position};
use crate::http::{Fault, Http, Reply, Request};
use crate::services::ids::{Protein, Symbol, Taxon};
use crate::services::{Index, MOST_PAGES, Recording};
use crate::text::{joined, regex};

pub const HOST: &str = "rest.uniprot.org";
/// A well-studied entry is half a megabyte.
const ENTRIES_PER_REQUEST: usize = 25;
/// A query may hold 100 `OR` conditions.
const SYMBOLS_PER_SEARCH: usize = 50;
pub const RELEASE_HEADERS: [&str; 2] = ["x-uniprot-release", "x-uniprot-release-date"];
/// For one request's symbols or accessions.
const MOST_ENTRIES: usize = 10_000;
const LARGEST_PAGE: &str = "500";

#[derive(Deserialize)]
struct Page {
    results: Vec<Entry>,
}

/// What UniProt has under an accession.
#[derive(Debug)]
pub enum Lookup {
    /// After a merger, the entry's own accession is another than the one asked for.
    Active(Entry),
    Deleted,
    Split(Vec<String>),
    Unknown,
}

pub async fn entries(
    http: &Http,
    accessions: &[Protein],
) -> Result<BTreeMap<Protein, Lookup>, Fault> {
    let mut lookups = BTreeMap::new();
    for batch in accessions.chunks(ENTRIES_PER_REQUEST) {
        let request = Request::to(HOST, &["uniprotkb", "accessions"])
            .with(&[("accessions", &joined(batch, ",")), ("format", "json")]);
        let (mut found, _) = all_pages(http, &request).await?;
        for accession in batch {
            // What a batch does with inactive and secondary accessions is not documented, so its
            // count proves nothing, and whatever it leaves out is asked for alone.
            let lookup = match found.iter().position(|entry| {
                entry.primary_accession == accession.as_str() && entry.is_active()
            }) {
                Some(index) => Lookup::Active(found.swap_remove(index)),
                None => entry(http, accession.as_str()).await?,
            };
            lookups.insert(accession.clone(), lookup);
        }
    }
    Ok(lookups)
}

/// A merged accession is answered by a redirect, or by an inactive entry that names its successor.
pub async fn entry(http: &Http, accession: &str) -> Result<Lookup, Fault> {
    let mut current = accession.to_owned();
    for _ in 0..5 {
        let request = Request::to(HOST, &["uniprotkb", &format!("{current}.json")]);
        let read = |reply: &Reply| match reply.status {
            StatusCode::NOT_FOUND | StatusCode::GONE if reply.complaint().is_some() => Ok(None),
            _ => reply
                .json::<Entry>()
                .inspect(|_| note(http, reply))
                .map(Some),
        };
        let Some(entry) = http.call(&request, read).await? else {
            return Ok(Lookup::Unknown);
        };
        if entry.is_active() {
            if entry.primary_accession != accession {
                http.keep(|recording| {
                    recording.put(
                        Index::MERGED_PROTEINS,
                        &[accession],
                        &entry.primary_accession,
                    )
                });
            }
            return Ok(Lookup::Active(entry));
        }
        let reason = entry.inactive_reason.unwrap_or_default();
        match (
            reason.inactive_reason_type.as_str(),
            reason.merge_demerge_to.as_slice(),
        ) {
            ("MERGED", [successor]) => current.clone_from(successor),
            (_, []) => return Ok(Lookup::Deleted),
            _ => return Ok(Lookup::Split(reason.merge_demerge_to)),
        }
    }
    Err(
        Fault::permanent(format!("UniProt's mergers of {accession} lead in a circle"))
            .remedy("list the entry's current accession"),
    )
}

/// The reviewed entries of `taxon` that the search finds for any of `symbols`.
pub async fn reviewed(http: &Http, symbols: &[Symbol], taxon: Taxon) -> Result<Vec<Entry>, Fault> {
    let mut entries = Vec::new();
    for batch in symbols.chunks(SYMBOLS_PER_SEARCH) {
        let terms = batch
            .iter()
            .map(|symbol| format!("gene_exact:{}", quoted(symbol.as_str())));
        let query = format!(
            "({}) AND organism_id:{taxon} AND reviewed:true",
            joined(terms, " OR ")
        );
        let mut request = Request::to(HOST, &["uniprotkb", "search"]).with(&[
            ("query", &query),
            ("format", "json"),
            ("size", LARGEST_PAGE),
        ]);
        if !http.is_recording() {
            request = request.with(&[("fields", "accession,gene_names,organism_id")]);
        }
        entries.extend(search(http, &request).await?);
    }
    entries.retain(|entry| {
        entry.entry_type.contains("Swiss-Prot")
            && entry
                .organism
                .as_ref()
                .is_none_or(|organism| organism.taxon_id == taxon)
    });
    http.keep(|recording| keep_symbols(recording, symbols, taxon, &entries));
    Ok(entries)
}

/// One search covers many symbols, so what each found is worked out from the names.
fn keep_symbols(recording: &mut Recording, symbols: &[Symbol], taxon: Taxon, entries: &[Entry]) {
    for symbol in symbols.iter().map(|symbol| symbol.as_str().to_uppercase()) {
        let is_named = |entry: &&Entry| {
            entry
                .gene_names()
                .chain(entry.gene_synonyms())
                .any(|name| name.to_uppercase() == symbol)
        };
        let found: BTreeSet<_> = entries
            .iter()
            .filter(is_named)
            .map(|entry| &entry.primary_accession)
            .collect();
        recording.put(
            Index::PROTEIN_SYMBOLS,
            &[&taxon.to_string(), &symbol],
            found,
        );
    }
}

/// A client that finds no reviewed entry for a symbol is likely to search more widely.
pub async fn record_absences(http: &Http) -> Result<(), Fault> {
    let recorded = http.keep(|recording| recording.get(Index::PROTEIN_SYMBOLS, &[]).cloned());
    let recorded: BTreeMap<String, BTreeMap<String, Vec<String>>> = recorded
        .and_then(|index| serde_json::from_value(index).ok())
        .unwrap_or_default();
    for (taxon, symbols) in &recorded {
        for symbol in symbols
            .iter()
            .filter(|(_, found)| found.is_empty())
            .map(|(symbol, _)| symbol)
        {
            for (among, condition) in [("all", ""), ("reviewed", " AND reviewed:true")] {
                let query = format!("gene:{} AND organism_id:{taxon}{condition}", quoted(symbol));
                let request = Request::to(HOST, &["uniprotkb", "search"]).with(&[
                    ("query", &query),
                    ("fields", "accession"),
                    ("size", "1"),
                ]);
                if http
                    .call(&request, Reply::json::<Page>)
                    .await?
                    .results
                    .is_empty()
                {
                    http.keep(|recording| {
                        recording.put(Index::ABSENT_PROTEINS, &[taxon, symbol], among)
                    });
                    break;
                }
            }
        }
    }
    Ok(())
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

async fn search(http: &Http, request: &Request) -> Result<Vec<Entry>, Fault> {
    http.retry_query(async || {
        let (entries, total) = all_pages(http, request).await?;
        let received = entries
            .iter()
            .map(|entry| &entry.primary_accession)
            .collect::<BTreeSet<_>>()
            .len();
        match total {
            Some(total) if total != received => Err(Fault::lost_place(format!(
                "the pages ended after {received} of {total} entries"
            ))
            .during(request)),
            _ => Ok(entries),
        }
    })
    .await
}

/// Follows `Link` to the end. Also gives the service's own count.
async fn all_pages(http: &Http, first: &Request) -> Result<(Vec<Entry>, Option<usize>), Fault> {
    let (mut entries, mut total) = (Vec::new(), None);
    let (mut visited, mut seen, mut idle_pages) = (BTreeSet::new(), BTreeSet::new(), 0);
    let endless = || {
        Fault::permanent("the pages never end")
            .remedy("try again later")
            .during(first)
    };
    let mut next = Some(first.clone());
    while let Some(request) = next.take() {
        if !visited.insert(request.url.clone()) || visited.len() > MOST_PAGES {
            return Err(endless());
        }
        let read = |reply: &Reply| {
            let page: Page = reply.json()?;
            note(http, reply);
            let link = next_link(reply)
                .map(|link| http.follow(&request.url, link))
                .transpose()?;
            Ok((
                page,
                link,
                reply
                    .header("x-total-results")
                    .and_then(|total| total.parse().ok()),
            ))
        };
        let (page, link, stated) = http.call(&request, read).await?;
        let before = seen.len();
        seen.extend(
            page.results
                .iter()
                .map(|entry| entry.primary_accession.clone()),
        );
        entries.extend(page.results);
        (total, next) = (total.or(stated), link.map(Request::get));
        idle_pages = if seen.len() > before {
            0
        } else {
            idle_pages + 1
        };
        if next.is_some()
            && (idle_pages > 1 || seen.len() > total.unwrap_or(usize::MAX).min(MOST_ENTRIES))
        {
            return Err(endless());
        }
    }
    Ok((entries, total))
}

/// The URL holds bare commas, so the header cannot be split on them.
fn next_link(reply: &Reply) -> Option<&str> {
    let mut links = reply
        .headers
        .get_all("link")
        .iter()
        .filter_map(|value| value.to_str().ok());
    links.find_map(|link| {
        Some(
            regex!(r#"<([^>]+)>\s*;\s*rel="?next"#)
                .captures(link)?
                .get(1)?
                .as_str(),
        )
    })
}

/// Notes the release of a reply that holds entries, and keeps them whole.
fn note(http: &Http, reply: &Reply) {
    if let Some(release) = reply.header("x-uniprot-release") {
        http.note_release("uniprot", release);
    }
    http.keep(|recording| {
        for (name, value) in RELEASE_HEADERS
            .into_iter()
            .filter_map(|name| Some((name, reply.header(name)?)))
        {
            recording.put(Index::UNIPROT_HEADERS, &[name], value);
        }
        let body: Value = reply.json().unwrap_or_default();
        for entry in body["results"]
            .as_array()
            .map_or(std::slice::from_ref(&body), Vec::as_slice)
        {
            if let Some(accession) = entry["primaryAccession"]
                .as_str()
                .filter(|_| entry["entryType"] != "Inactive")
            {
                recording.put(Index::PROTEINS, &[accession], entry);
            }
        }
    });
}
