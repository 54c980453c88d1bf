//! Asking both archives which runs an accession stands for. Either may lag or have gaps in its index.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::run_set::{Ncbi, Run};
use crate::error::{Error, Result};
use crate::http::{Fault, Http};
use crate::services::ids::{Accession, Project, RunId};
use crate::services::sra::{self, Access, Depth};
use crate::services::{Column, ena};
use crate::text::some_of;

const REPORTS_AT_ONCE: usize = 4;
/// The projects below one umbrella.
const LARGEST_FAMILY: usize = 10_000;

/// Which archives to ask.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Archives {
    /// Both: ENA's FASTQ where it passes every check, and NCBI's archive otherwise.
    #[default]
    Both,
    /// ENA alone, with its own metadata and counts.
    Ena,
    /// NCBI alone. Every run is then converted with the SRA toolkit.
    Ncbi,
}

/// The runs of one accession.
#[derive(Debug, Default, PartialEq)]
pub struct Listing {
    pub runs: BTreeMap<RunId, Run>,
    /// Experiments that are not public, and whose runs no archive names.
    pub withheld: BTreeSet<String>,
    pub notes: Vec<String>,
}

type EnaRuns = BTreeMap<RunId, ena::Run>;

struct Survey<'a> {
    http: &'a Http,
    archives: Archives,
    /// Whether the user can choose to go on without an archive that is down.
    has_choice: bool,
}

pub async fn resolve_accessions(
    http: &Http,
    accessions: &[Accession],
    archives: Option<Archives>,
) -> Result<BTreeMap<Accession, Listing>> {
    let survey = Survey {
        http,
        archives: archives.unwrap_or_default(),
        has_choice: archives == Some(Archives::Both),
    };
    let mut listings = BTreeMap::new();
    let mut others = Vec::new();
    for accession in accessions {
        match accession.project() {
            Some(project) => {
                drop(listings.insert(accession.clone(), survey.project(project).await?))
            }
            None => others.push(accession.clone()),
        }
    }
    for batch in others.chunks(sra::ACCESSIONS_PER_SEARCH) {
        listings.extend(batch.iter().cloned().zip(survey.others(batch).await?));
    }
    Ok(listings)
}

impl Survey<'_> {
    async fn project(&self, project: Project) -> Result<Listing> {
        let (mut ncbi, mut ena) = (sra::Listing::default(), EnaRuns::new());
        let (mut family, mut waiting) = (BTreeSet::from([project.to_string()]), vec![project]);
        while let Some(member) = waiting.pop() {
            let accession = Accession::from(&member);
            // ENA's report comes in one piece, which is let go before NCBI's pages add up.
            let mut at_ena = self.ask_ena(&accession).await?;
            let at_ncbi = self.ask_ncbi(std::slice::from_ref(&accession)).await?;
            if self.archives != Archives::Ena && may_be_umbrella(&member, &at_ncbi, &at_ena) {
                let children = sra::children(self.http, &member)
                    .await
                    .map_err(|fault| self.down(fault, "NCBI", "ena"))?;
                waiting.extend(
                    children
                        .into_iter()
                        .filter(|child| family.insert(child.to_string())),
                );
            }
            if family.len() > LARGEST_FAMILY {
                return Err(Error::failed(format!(
                    "{member} has over {LARGEST_FAMILY} projects below it, which is the limit; list some of those"
                )));
            }
            ncbi.extend(at_ncbi);
            ena.append(&mut at_ena);
        }
        let found = ncbi.runs.len();
        ncbi.runs.retain(|id, run| {
            family.contains(run.metadata.get(Column::Bioproject)) || ena.contains_key(id)
        });
        let strangers = found - ncbi.runs.len();
        let mut listing = self.unite(ncbi, ena).await?;
        if family.len() > 1 {
            listing.notes.push(format!(
                "is an umbrella over {}",
                crate::text::counted(family.len() - 1, "project")
            ));
        }
        if strangers > 0 {
            listing.notes.push(format!(
                "NCBI's search also found {} of other projects, left out",
                crate::text::counted(strangers, "run")
            ));
        }
        Ok(listing)
    }

    /// NCBI answers with whole experiments, and a run that is asked for alone must not bring its siblings.
    async fn others(&self, accessions: &[Accession]) -> Result<Vec<Listing>> {
        let ncbi = self.ask_ncbi(accessions).await?;
        let reports: Vec<EnaRuns> = stream::iter(accessions)
            .map(|accession| self.ask_ena(accession))
            .buffered(REPORTS_AT_ONCE)
            .try_collect()
            .await?;
        let mut listings = Vec::new();
        for (accession, mut ena) in accessions.iter().zip(reports) {
            ena.retain(|id, _| {
                accession.column() != Column::Run || id.as_str() == accession.as_str()
            });
            let own = ncbi.runs.iter().filter(|(id, run)| {
                run.metadata.get(accession.column()) == accession.as_str() || ena.contains_key(id)
            });
            let withheld = ncbi
                .withheld
                .iter()
                .filter(|experiment| accessions.len() == 1 || *experiment == accession.as_str());
            let own = sra::Listing {
                runs: own.map(|(id, run)| (id.clone(), run.clone())).collect(),
                withheld: withheld.cloned().collect(),
                ..sra::Listing::default()
            };
            listings.push(self.unite(own, ena).await?);
        }
        Ok(listings)
    }

    /// The union of the two lists, with NCBI's values wherever it has the run at all.
    async fn unite(&self, mut ncbi: sra::Listing, mut ena: EnaRuns) -> Result<Listing> {
        let missed: Vec<Accession> = ena
            .keys()
            .filter(|id| !ncbi.runs.contains_key(id))
            .map(Into::into)
            .collect();
        let mut by_accession = self.ask_ncbi(&missed).await?;
        by_accession
            .runs
            .retain(|id, _| ena.contains_key(id) && !ncbi.runs.contains_key(id));
        let mut listing = Listing::default();
        if !by_accession.runs.is_empty() {
            listing.notes.push(format!(
                "only ENA lists {}; NCBI's values were found by run accession",
                some_of(by_accession.runs.keys())
            ));
        }
        listing.withheld.clone_from(&ncbi.withheld);
        ncbi.withheld.append(&mut by_accession.withheld);
        for (standing, runs) in [(Ncbi::Lists, ncbi.runs), (Ncbi::Knows, by_accession.runs)] {
            for (id, run) in runs {
                listing.runs.insert(
                    id.clone(),
                    Run::of_ncbi(id.clone(), run, standing, ena.remove(&id)),
                );
            }
        }
        for (id, run) in ena {
            let experiment = run.metadata.get(Column::Experiment);
            let access = if ncbi.withheld.contains(experiment) {
                Access::Withdrawn
            } else {
                Access::Public
            };
            listing
                .runs
                .insert(id.clone(), Run::of_ena(id, run, access));
        }
        for run in listing.runs.values() {
            listing
                .withheld
                .remove(run.metadata.get(Column::Experiment));
        }
        if self.archives == Archives::Both {
            note_one_sided(&mut listing);
        }
        Ok(listing)
    }

    async fn ask_ncbi(&self, accessions: &[Accession]) -> Result<sra::Listing> {
        if self.archives == Archives::Ena {
            return Ok(sra::Listing::default());
        }
        sra::runs(self.http, accessions, Depth::Details)
            .await
            .map_err(|fault| self.down(fault, "NCBI", "ena"))
    }

    async fn ask_ena(&self, accession: &Accession) -> Result<EnaRuns> {
        if self.archives == Archives::Ncbi {
            return Ok(EnaRuns::new());
        }
        ena::runs(self.http, accession)
            .await
            .map_err(|fault| self.down(fault, "ENA", "ncbi"))
    }

    fn down(&self, fault: Fault, archive: &str, other: &str) -> Error {
        if self.has_choice {
            Error::failed(format!(
                "{fault}. To go on without {archive}, use --source {other}"
            ))
        } else {
            fault.into()
        }
    }
}

/// An umbrella holds no data itself, and ENA reports the runs of the projects below it.
fn may_be_umbrella(project: &Project, ncbi: &sra::Listing, ena: &EnaRuns) -> bool {
    let is_own = |project_of_run: &str| project_of_run == project.as_str();
    let of_ncbi = || {
        ncbi.runs
            .values()
            .map(|run| run.metadata.get(Column::Bioproject))
    };
    let of_ena = ena
        .values()
        .map(|run| run.metadata.get(Column::Bioproject))
        .filter(|project| !project.is_empty());
    !of_ncbi().any(is_own) || !of_ncbi().chain(of_ena).all(is_own)
}

fn note_one_sided(listing: &mut Listing) {
    let public = || {
        listing
            .runs
            .values()
            .filter(|run| run.withheld_because().is_none())
    };
    let only_ncbi: Vec<_> = public()
        .filter(|run| run.ena_files.is_none())
        .map(|run| &run.id)
        .collect();
    let only_ena: Vec<_> = public()
        .filter(|run| run.ncbi == Ncbi::Lacks)
        .map(|run| &run.id)
        .collect();
    if !only_ncbi.is_empty() {
        listing
            .notes
            .push(format!("only NCBI lists {}", some_of(only_ncbi)));
    }
    if !only_ena.is_empty() {
        listing.notes.push(format!(
            "only ENA lists {}; NCBI has nothing even by run accession",
            some_of(only_ena)
        ));
    }
}
