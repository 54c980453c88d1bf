//! NCBI's runinfo CSV: a row for each run.

use std::collections::BTreeMap;

use csv::StringRecord;

use super::{Access, Run};
use crate::http::Fault;
use crate::http::message::{cut_off, unexpected};
use crate::services::Metadata;
use crate::services::ids::RunId;
use crate::table::list::Item;

/// The header has been seen to be missing. It has not changed since 2016 at the latest.
pub const HEADER: &str = "Run,ReleaseDate,LoadDate,spots,bases,spots_with_mates,avgLength,size_MB,AssemblyName,download_path,\
    Experiment,LibraryName,LibraryStrategy,LibrarySelection,LibrarySource,LibraryLayout,InsertSize,InsertDev,Platform,Model,\
    SRAStudy,BioProject,Study_Pubmed_id,ProjectID,Sample,BioSample,SampleType,TaxID,ScientificName,SampleName,g1k_pop_code,\
    source,g1k_analysis_group,Subject_ID,Sex,Disease,Tumor,Affection_Status,Analyte_Type,Histological_Type,Body_Site,\
    CenterName,Submission,dbgap_study_accession,Consent,RunHash,ReadHash";

#[rustfmt::skip]
const FIELDS: [&str; 15] = [
    "BioProject", "Run", "SRAStudy", "Experiment", "Sample", "BioSample", "TaxID", "ScientificName", "LibraryStrategy",
    "LibrarySource", "LibrarySelection", "LibraryLayout", "Model", "spots", "bases",
];

/// Hands each row to `take`, as a way to its cells by their columns.
fn read(text: &str, mut take: impl FnMut(RunId, &dyn Fn(&str) -> String)) -> Result<(), Fault> {
    // XML in place of CSV, as for an experiment that is not public: the caller then asks for the XML.
    if text.trim_start().starts_with('<') {
        return Ok(());
    }
    let mut header: StringRecord = HEADER.split(',').collect();
    for record in csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(text.trim().as_bytes())
        .into_records()
    {
        let record = record.map_err(unexpected)?;
        if record.get(0) == Some("Run") {
            header = record;
            continue;
        }
        let id = RunId::parse(record.get(0).unwrap_or_default())
            .map_err(|_| unexpected(record.as_slice()))?;
        if record.len() != header.len() {
            return Err(cut_off());
        }
        take(id, &|field| {
            header
                .iter()
                .position(|name| name == field)
                .map_or("", |index| &record[index])
                .into()
        });
    }
    Ok(())
}

/// Each row with the columns of [`HEADER`].
pub(super) fn rows(text: &str) -> Result<Vec<Vec<String>>, Fault> {
    let mut rows = Vec::new();
    read(text, |_, cell| {
        rows.push(HEADER.split(',').map(cell).collect())
    })?;
    Ok(rows)
}

pub(super) fn parse(text: &str) -> Result<BTreeMap<RunId, Run>, Fault> {
    let mut runs = BTreeMap::new();
    read(text, |id, cell| {
        let cells = FIELDS.map(cell);
        let mut values = cells.each_ref().map(String::as_str);
        // Older records have the study in place of the project. The XML then gives the right one.
        if !values[0].starts_with("PRJ") {
            values[0] = "";
        }
        let access = if ["", "public"].contains(&cell("Consent").as_str()) {
            Access::Public
        } else {
            Access::Controlled
        };
        runs.insert(
            id,
            Run {
                metadata: Metadata::new(values),
                access,
                spots_with_mates: cell("spots_with_mates").parse().ok(),
                details: None,
            },
        );
    })?;
    Ok(runs)
}

/// Of a row that has the columns of [`HEADER`].
pub fn cell<'a>(row: &'a [String], column: &str) -> &'a str {
    HEADER
        .split(',')
        .zip(row)
        .find(|(name, _)| *name == column)
        .map_or("", |(_, cell)| cell)
}
