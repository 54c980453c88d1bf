//! NCBI's Sequence Read Archive: the runs under an accession, and their archive files.

mod ids;
pub use self::ids::{BioProjects, BioSamples, Records, Runs};

mod packages;
mod record;
mod runinfo;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::record::record_summaries;
pub use self::runinfo::{HEADER as RUNINFO_HEADER, cell as runinfo_cell};
use crate::http::message::{reported, unexpected, xml_error};
use crate::http::{Fault, Http, RemoteFile, Reply};
use crate::services::ids::{Accession, Project, RunId};
use crate::services::{Column, Description, Index, MOST_PAGES, Metadata, eutils};
use crate::text::joined;

/// An experiment is 7 to 20 kB of XML.
const EXPERIMENTS_PER_PAGE: usize = 400;
pub const ACCESSIONS_PER_SEARCH: usize = 200;
pub const CHILDREN_LINK: &str = "bioproject_bioproject_u2d";

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub metadata: Metadata,
    pub access: Access,
    /// Spots with two biological reads. Only runinfo gives it.
    pub spots_with_mates: Option<u64>,
    /// Only the XML gives these.
    pub details: Option<Box<Details>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Public,
    Controlled,
    Withdrawn,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    #[serde(skip)]
    pub description: Description,
    /// The archive that is labelled as having the submitted qualities.
    pub normalized: Option<RemoteFile>,
    pub lite: Option<RemoteFile>,
    /// One for each read of a spot, technical reads included. Empty if NCBI does not say.
    pub slots: Vec<Slot>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub reads: u64,
    pub mean_length: f64,
}

#[derive(Debug, Default)]
pub struct Listing {
    pub runs: BTreeMap<RunId, Run>,
    /// Experiments that the search finds, and that NCBI says are not public.
    pub withheld: BTreeSet<String>,
    /// While recording: every experiment found, with runs or without.
    pub recorded: BTreeSet<String>,
}

impl Listing {
    pub fn extend(&mut self, other: Self) {
        self.runs.extend(other.runs);
        self.withheld.extend(other.withheld);
        self.recorded.extend(other.recorded);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Runinfo, and the XML only where that falls short.
    Columns,
    Details,
}

/// What a search for `accessions` finds. That is whole experiments, and at times unrelated ones, so
/// the caller goes by each run's own metadata.
pub async fn runs(http: &Http, accessions: &[Accession], depth: Depth) -> Result<Listing, Fault> {
    let ask = async |batch: &[Accession]| {
        let term = term_of(batch);
        let found = http
            .retry_query(async || search_and_fetch(http, &term, depth).await)
            .await?;
        let unclear =
            http.keep(|recording| record::keep_search(recording, batch, &found, &found.recorded));
        Ok::<_, Fault>((found, unclear))
    };
    let mut listing = Listing::default();
    for batch in accessions.chunks(ACCESSIONS_PER_SEARCH) {
        let (found, unclear) = ask(batch).await?;
        for accession in unclear {
            ask(&[accession]).await?;
        }
        listing.extend(found);
    }
    Ok(listing)
}

fn term_of(accessions: &[Accession]) -> String {
    let term = |accession: &Accession| match accession.column() {
        Column::Bioproject => format!("{accession}[BioProject]"),
        Column::Biosample => format!("{accession}[BioSample]"),
        _ => format!("{accession}[Accession]"),
    };
    joined(accessions.iter().map(term), " OR ")
}

async fn search_and_fetch(http: &Http, term: &str, depth: Depth) -> Result<Listing, Fault> {
    let search = eutils::search(http, "sra", term, &[("usehistory", "y"), ("retmax", "0")]).await?;
    let blame = |fault: Fault| fault.during(eutils::request("esearch", &[]));
    if search.count > EXPERIMENTS_PER_PAGE * MOST_PAGES {
        return Err(blame(
            Fault::permanent(format!(
                "the search found {} experiments, which is over the limit",
                search.count
            ))
            .remedy("ask for smaller projects"),
        ));
    }
    let (mut listing, mut experiments) = (Listing::default(), BTreeSet::new());
    for start in (0..search.count).step_by(EXPERIMENTS_PER_PAGE) {
        let (Some(webenv), Some(key)) = (&search.webenv, &search.querykey) else {
            return Err(blame(
                unexpected("it has no history handle").restarts_query(),
            ));
        };
        let size = EXPERIMENTS_PER_PAGE.min(search.count - start);
        let page = fetch_page(http, [webenv, key], start, size, depth).await?;
        let on_page = experiments_of(&page.runs);
        if on_page
            .into_iter()
            .any(|experiment| !experiments.insert(experiment.to_owned()))
        {
            return Err(Fault::lost_place(
                "two pages hold the same experiment, so another is missing",
            )
            .during(eutils::request("efetch", &[])));
        }
        listing.extend(page);
    }
    Ok(listing)
}

/// The search counts experiments, and runinfo has no row for one that has no run or is not public.
/// So a short page proves nothing, until the XML accounts for every experiment.
async fn fetch_page(
    http: &Http,
    [webenv, key]: [&str; 2],
    start: usize,
    size: usize,
    depth: Depth,
) -> Result<Listing, Fault> {
    let page = [
        ("db", "sra"),
        ("WebEnv", webenv),
        ("query_key", key),
        ("retstart", &start.to_string()),
        ("retmax", &size.to_string()),
    ];
    let request = eutils::request("efetch", &page);
    let as_runinfo = request
        .clone()
        .with(&[("rettype", "runinfo"), ("retmode", "text")]);
    let read = |reply: &Reply| {
        let text = history_text(reply)?;
        let rows = if http.is_recording() {
            runinfo::rows(text)?
        } else {
            Vec::new()
        };
        Ok((
            runinfo::parse(text)?,
            text.ends_with('\n'),
            http.keep(|recording| record::keep_runinfo(recording, rows)),
        ))
    };
    let (mut runs, is_ended, recorded) = http.call(&as_runinfo, read).await?;
    let is_whole = is_ended
        && experiments_of(&runs).len() == size
        && !runs.values().any(|run| run.metadata.has_gaps());
    if depth == Depth::Columns && is_whole {
        return Ok(Listing {
            runs,
            recorded,
            ..Listing::default()
        });
    }
    let read = |reply: &Reply| {
        let xml = history_text(reply)?;
        let listing = packages::parse(xml, size)?;
        Ok(Listing {
            recorded: http.keep(|recording| record::keep_packages(recording, xml)),
            ..listing
        })
    };
    let mut listing = http
        .call(&request.with(&[("retmode", "xml")]), read)
        .await?;
    for (id, full) in &mut listing.runs {
        if let Some(mut brief) = runs.remove(id) {
            brief.metadata.fill_from(&full.metadata);
            let access = if brief.access == Access::Public {
                full.access
            } else {
                brief.access
            };
            *full = Run {
                access,
                details: full.details.take(),
                ..brief
            };
        }
    }
    for run in runs.values_mut().filter(|run| {
        listing
            .withheld
            .contains(run.metadata.get(Column::Experiment))
    }) {
        run.access = Access::Withdrawn;
    }
    listing.runs.extend(runs);
    Ok(listing)
}

pub async fn runinfo_of(http: &Http, run: &str) -> Result<BTreeMap<RunId, Run>, Fault> {
    let request = eutils::request(
        "efetch",
        &[
            ("db", "sra"),
            ("id", run),
            ("rettype", "runinfo"),
            ("retmode", "text"),
        ],
    );
    http.call(&request, |reply| runinfo::parse(history_text(reply)?))
        .await
}

fn experiments_of(runs: &BTreeMap<RunId, Run>) -> BTreeSet<&str> {
    runs.values()
        .map(|run| run.metadata.get(Column::Experiment))
        .filter(|experiment| !experiment.is_empty())
        .collect()
}

/// An `ERROR` here, under status 200 or 400, most often means an expired history: search again.
fn history_text(reply: &Reply) -> Result<&str, Fault> {
    match xml_error(&reply.body) {
        Some(said) if !packages::is_about_access(&said) => {
            return Err(reported(&said).restarts_query());
        }
        // The status that goes with a withheld experiment has not been recorded.
        Some(_) if reply.status == http::StatusCode::BAD_REQUEST => {
            return str::from_utf8(&reply.body).map_err(unexpected);
        }
        _ => {}
    }
    eutils::check(reply)?;
    reply.text()
}

/// The projects directly below an umbrella; none for any other project.
pub async fn children(http: &Http, project: &Project) -> Result<Vec<Project>, Fault> {
    #[derive(Deserialize)]
    struct Summary {
        project_acc: Project,
    }
    let term = format!("{project}[Project Accession]");
    let mut ids = BTreeSet::new();
    let own = eutils::all_ids(http, "bioproject", &term, |search| {
        search.dropped(project.as_str())
    })
    .await?;
    http.keep(|recording| recording.put(Index::PROJECT_IDS, &[project.as_str()], &own));
    for id in own {
        let below =
            BTreeSet::from_iter(eutils::links(http, "bioproject", CHILDREN_LINK, &id).await?);
        http.keep(|recording| recording.put(Index::PROJECT_CHILDREN, &[&id], &below));
        ids.extend(below);
    }
    let summaries: Vec<Summary> =
        eutils::summaries(http, "bioproject", &Vec::from_iter(ids)).await?;
    Ok(summaries
        .into_iter()
        .map(|summary| summary.project_acc)
        .collect())
}
