//! What NCBI's databases have in common: searches, summaries, links, and errors inside a success.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::http::message::{reported, unexpected};
use crate::http::{Fault, Http, Reply, Request};
use crate::services::Index;
use crate::text::{joined, some_of};

pub const HOST: &str = "eutils.ncbi.nlm.nih.gov";
/// ESummary refuses more in JSON.
const SUMMARIES_PER_REQUEST: usize = 500;
const IDS_PER_PAGE: usize = 5_000;
/// ESearch is not known to page beyond this.
const MOST_IDS: usize = 10_000;

/// A form POST: a long list does not fit a URL, and the key stays out of proxies' logs.
pub fn request(utility: &str, parameters: &[(&str, &str)]) -> Request {
    Request::to(HOST, &["entrez", "eutils", &format!("{utility}.fcgi")])
        .posted()
        .with(parameters)
}

#[derive(Debug, Deserialize)]
pub struct Search {
    #[serde(deserialize_with = "number_in_string")]
    pub count: usize,
    #[serde(default)]
    pub idlist: Vec<String>,
    pub webenv: Option<String>,
    pub querykey: Option<String>,
    #[serde(default)]
    errorlist: NotFound,
    #[serde(default)]
    warninglist: NotFound,
}

/// These lists come with an ordinary miss too, so they do not mean failure.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct NotFound {
    #[serde(alias = "quotedphrasesnotfound")]
    phrasesnotfound: Vec<String>,
    fieldsnotfound: Vec<String>,
    phrasesignored: Vec<String>,
}

impl Search {
    /// Whether NCBI left `phrase` out of the search, for want of it in the index.
    pub fn dropped(&self, phrase: &str) -> bool {
        let mut dropped = self
            .errorlist
            .phrasesnotfound
            .iter()
            .chain(&self.warninglist.phrasesnotfound);
        dropped.any(|term| {
            term.split('[')
                .next()
                .unwrap_or_default()
                .trim_matches('"')
                .eq_ignore_ascii_case(phrase)
        })
    }
}

fn number_in_string<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    String::deserialize(deserializer)?
        .parse()
        .map_err(serde::de::Error::custom)
}

/// Errors come as JSON whatever format was asked for, and often under status 200.
pub fn check(reply: &Reply) -> Result<(), Fault> {
    match reply.complaint() {
        Some(complaint) if complaint.contains("API key invalid") => {
            Err(Fault::permanent("NCBI does not accept the API key")
                .remedy("correct NCBI_API_KEY, or unset it"))
        }
        Some(complaint) if reply.status.is_success() => Err(reported(&complaint)),
        _ => Ok(()),
    }
}

/// The member `name` of a JSON reply that reports no error anywhere.
pub fn member<T: DeserializeOwned>(reply: &Reply, name: &str) -> Result<T, Fault> {
    check(reply)?;
    let member = reply
        .json::<Map<String, Value>>()?
        .remove(name)
        .ok_or_else(|| unexpected(format!("it has no `{name}`")))?;
    serde_json::from_value(member).map_err(unexpected)
}

pub async fn search(
    http: &Http,
    database: &str,
    term: &str,
    options: &[(&str, &str)],
) -> Result<Search, Fault> {
    let request = request(
        "esearch",
        &[("db", database), ("term", term), ("retmode", "json")],
    )
    .with(options);
    let read = |reply: &Reply| {
        let search: Search = member(reply, "esearchresult")?;
        if let Some(word) = search.warninglist.phrasesignored.first() {
            return Err(Fault::permanent(format!(
                "NCBI ignored `{word}` in the search, so it cannot say what has that name"
            )));
        }
        match search.errorlist.fieldsnotfound.as_slice() {
            [] => Ok(search),
            fields => Err(reported(&format!(
                "unknown search field {}",
                fields.join(", ")
            ))),
        }
    };
    http.call(&request, read).await
}

/// Every id that `term` finds; none if the first page shows to `is_void` that it was not understood.
pub async fn all_ids(
    http: &Http,
    database: &str,
    term: &str,
    is_void: impl Fn(&Search) -> bool,
) -> Result<Vec<String>, Fault> {
    let fault =
        |make: fn(String) -> Fault, cause: String| Err(make(cause).during(request("esearch", &[])));
    http.retry_query(async || {
        let mut ids = Vec::new();
        loop {
            let paging = [("retstart", &*ids.len().to_string()), ("retmax", &IDS_PER_PAGE.to_string())];
            let page = search(http, database, term, &paging).await?;
            if is_void(&page) {
                return Ok(Vec::new());
            }
            if page.count > MOST_IDS {
                return fault(Fault::permanent, format!("the search found {} records, over the limit of {MOST_IDS}; check the input for a very common word", page.count));
            }
            let before = ids.len();
            ids.extend(page.idlist);
            ids.sort_unstable();
            ids.dedup();
            if ids.len() == page.count {
                return Ok(ids);
            }
            if ids.len() == before || ids.len() > page.count {
                return fault(Fault::lost_place, format!("the search gave {} of its {} ids", ids.len(), page.count));
            }
        }
    })
    .await
}

/// The summary of each of `ids`, which are distinct and come from NCBI itself. So one that has no
/// summary is a fault of the service, and not a miss.
pub async fn summaries<T: DeserializeOwned>(
    http: &Http,
    database: &str,
    ids: &[String],
) -> Result<Vec<T>, Fault> {
    let mut summaries = Vec::new();
    for batch in ids.chunks(SUMMARIES_PER_REQUEST) {
        let request = request(
            "esummary",
            &[
                ("db", database),
                ("id", &joined(batch, ",")),
                ("retmode", "json"),
            ],
        );
        let read = |reply: &Reply| {
            let result: Map<String, Value> = member(reply, "result")?;
            let lacking: Vec<_> = batch
                .iter()
                .filter(|id| {
                    result
                        .get(*id)
                        .is_none_or(|summary| summary.get("error").is_some())
                })
                .collect();
            if !lacking.is_empty() {
                return Err(Fault::transient(format!(
                    "NCBI gave no summary for {database} {}",
                    some_of(lacking)
                )));
            }
            let index = Index::of_summaries(database);
            http.keep(|recording| {
                batch
                    .iter()
                    .for_each(|id| recording.put(index, &[id], &result[id]))
            });
            batch
                .iter()
                .map(|id| T::deserialize(&result[id]).map_err(unexpected))
                .collect::<Result<Vec<_>, _>>()
        };
        summaries.extend(http.call(&request, read).await?);
    }
    Ok(summaries)
}

/// The ids that the link `name` leads to from `id`, within one database.
pub async fn links(
    http: &Http,
    database: &str,
    name: &str,
    id: &str,
) -> Result<Vec<String>, Fault> {
    #[derive(Deserialize)]
    struct LinkSet {
        #[serde(default)]
        linksetdbs: Vec<Links>,
        #[serde(rename = "ERROR")]
        error: Option<String>,
    }
    #[derive(Deserialize)]
    struct Links {
        #[serde(default)]
        links: Vec<String>,
    }
    let request = request(
        "elink",
        &[
            ("dbfrom", database),
            ("db", database),
            ("linkname", name),
            ("id", id),
            ("retmode", "json"),
        ],
    );
    let read = |reply: &Reply| match member::<Vec<LinkSet>>(reply, "linksets")?.pop() {
        Some(LinkSet {
            error: Some(error), ..
        }) => Err(reported(&error)),
        Some(set) => Ok(set
            .linksetdbs
            .into_iter()
            .flat_map(|links| links.links)
            .collect()),
        None => Err(unexpected("it has no link set")),
    };
    http.call(&request, read).await
}

/// The database's build, an opaque text. `dbinfo` is a list in newer answers and an object in older.
pub async fn build(http: &Http, database: &str) -> Result<String, Fault> {
    let read = |reply: &Reply| {
        let info: Value = member(reply, "einforesult")?;
        let info = info["dbinfo"].get(0).unwrap_or(&info["dbinfo"]);
        let build = info["dbbuild"]
            .as_str()
            .ok_or_else(|| unexpected("it names no build"))?;
        http.keep(|recording| recording.put(Index::EINFO, &[database], info));
        Ok(build.to_owned())
    };
    http.call(
        &request("einfo", &[("db", database), ("retmode", "json")]),
        read,
    )
    .await
}
