//! Keeping what NCBI says about experiments, for fixtures.

use std::collections::{BTreeMap, BTreeSet};

use super::{Listing, runinfo_cell, term_of};
use crate::http::{Fault, Http};
use crate::services::ids::Accession;
use crate::services::recording::{elements, paths};
use crate::services::{Column, Index, Recording, eutils};
use crate::table::list::Item;
use crate::text::regex;

/// Keeps a page's rows, each with the columns of the usual header, and names their experiments.
pub(super) fn keep_runinfo(recording: &mut Recording, rows: Vec<Vec<String>>) -> BTreeSet<String> {
    let mut page: BTreeMap<String, BTreeMap<String, Vec<String>>> = BTreeMap::new();
    for row in rows
        .into_iter()
        .filter(|row| !runinfo_cell(row, "Experiment").is_empty())
    {
        page.entry(runinfo_cell(&row, "Experiment").into())
            .or_default()
            .insert(row[0].clone(), row);
    }
    let experiments = page.keys().cloned().collect();
    recording.runinfo.append(&mut page);
    experiments
}

/// Keeps a page's packages, and the errors that stand for withheld ones, and names their experiments.
pub(super) fn keep_packages(recording: &mut Recording, xml: &str) -> BTreeSet<String> {
    let own_accession =
        regex!(r#"(?:<EXPERIMENT\s[^>]*\baccession="|^<ERROR[^>]*>[^<]*?)([SED]RX\d+)"#);
    let keep = |element: &str| {
        let experiment = own_accession.captures(element)?[1].to_owned();
        recording.put_text(paths::experiment(&experiment), element);
        Some(experiment)
    };
    elements(xml, "EXPERIMENT_PACKAGE")
        .chain(elements(xml, "ERROR"))
        .filter_map(keep)
        .collect()
}

/// Keeps which of `experiments` each accession of one search found. Gives those accessions that
/// must be searched for alone: an experiment without runs does not say what it was found by.
pub(super) fn keep_search(
    recording: &mut Recording,
    batch: &[Accession],
    listing: &Listing,
    experiments: &BTreeSet<String>,
) -> Vec<Accession> {
    if let [accession] = batch {
        recording.put(Index::SRA_SEARCHES, &[accession.as_str()], experiments);
        return Vec::new();
    }
    let found = |accession: &Accession| -> BTreeSet<&str> {
        let all = listing.runs.values().map(|run| &run.metadata);
        all.filter(|run| run.get(accession.column()) == accession.as_str())
            .map(|run| run.get(Column::Experiment))
            .collect()
    };
    let found: Vec<_> = batch
        .iter()
        .map(|accession| (accession, found(accession)))
        .collect();
    let is_explained = experiments.iter().all(|experiment| {
        found
            .iter()
            .any(|(_, own)| own.contains(experiment.as_str()))
    });
    let (clear, unclear): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|(_, own)| is_explained || !own.is_empty());
    clear.iter().for_each(|(accession, own)| {
        recording.put(Index::SRA_SEARCHES, &[accession.as_str()], own)
    });
    unclear
        .into_iter()
        .map(|(accession, _)| accession.clone())
        .collect()
}

/// The accessions that were searched for, and that found an experiment.
fn searched(recording: &Recording) -> Vec<Accession> {
    let searches = recording.members(Index::SRA_SEARCHES, &[]);
    searches
        .filter(|(_, found)| {
            found
                .as_array()
                .is_some_and(|experiments| !experiments.is_empty())
        })
        .filter_map(|(accession, _)| Accession::parse(accession).ok())
        .collect()
}

/// Only the summaries tell NCBI's own numbers for the experiments, which id lists are made of.
pub async fn record_summaries(http: &Http) -> Result<(), Fault> {
    let mut ids = BTreeSet::new();
    for batch in http
        .keep(|recording| searched(recording))
        .chunks(super::ACCESSIONS_PER_SEARCH)
    {
        ids.extend(eutils::all_ids(http, "sra", &term_of(batch), |_| false).await?);
    }
    eutils::summaries::<serde::de::IgnoredAny>(http, "sra", &Vec::from_iter(ids))
        .await
        .map(drop)
}
