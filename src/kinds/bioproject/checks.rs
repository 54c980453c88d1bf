//! Five judgements of a `bioproject` answer's files, each with its evidence.

use std::collections::{BTreeMap, BTreeSet};

use super::reading::{Claim, Delivered, Expected, MetadataTable, miscount, total};
use crate::kinds::grading::{AnswerFolder, Check};
use crate::services::{Column, Metadata};
use crate::table::NA;
use crate::text::{counted, excerpt, some_of};

type Runs = BTreeMap<String, Expected>;

const METADATA: (&str, &str) = (
    "metadata_complete",
    "Every project has metadata, with all 15 fields for each run",
);
const RUN_SET: (&str, &str) = (
    "run_set_complete",
    "Every run is listed once, with its project and layout",
);
const READS: (&str, &str) = (
    "reads_complete",
    "Every run's FASTQ is readable, with the expected counts and no technical reads",
);
const LAYOUTS: (&str, &str) = (
    "layouts_consistent",
    "SINGLE runs have one file, and PAIRED runs two with mates in step",
);
const FOLDER: (&str, &str) = (
    "folder_consistent",
    "Each project has one table, paths resolve, and tables and manifest agree",
);

pub(super) fn all(
    folder: &AnswerFolder,
    delivered: &Delivered,
    gold: &[MetadataTable],
    runs: &Runs,
) -> Vec<Check> {
    let (projects, run_count) = (counted(gold.len(), "project"), counted(runs.len(), "run"));
    let with_manifest = |faults: Vec<String>| {
        delivered
            .manifest
            .as_ref()
            .err()
            .map_or(faults, |fault| vec![fault.clone()])
    };
    let reads = runs.values().map(|run| run.reads.records).sum::<u64>();
    let paired = delivered
        .claims()
        .iter()
        .filter(|claim| claim.paths.len() == 2)
        .count();
    let paths = delivered
        .claims()
        .iter()
        .map(|claim| claim.paths.len())
        .sum::<usize>();
    vec![
        Check::new(
            METADATA,
            metadata(delivered, gold),
            format!("{projects}, {run_count}"),
        ),
        Check::new(
            RUN_SET,
            with_manifest(run_set(delivered.claims(), runs)),
            run_count,
        ),
        Check::new(
            READS,
            with_manifest(read_counts(delivered, runs)),
            counted(reads, "read"),
        ),
        Check::new(
            LAYOUTS,
            with_manifest(layouts(delivered, runs)),
            format!(
                "{paired} paired, {} single",
                delivered.claims().len() - paired
            ),
        ),
        Check::new(
            FOLDER,
            with_manifest(consistency(folder, delivered, gold)),
            format!(
                "{}, {}",
                counted(gold.len(), "table"),
                counted(paths, "path")
            ),
        ),
    ]
}

fn run_of(row: &[String]) -> &str {
    &row[Column::Run as usize]
}

/// A field that NCBI itself leaves empty may be empty.
fn metadata(delivered: &Delivered, gold: &[MetadataTable]) -> Vec<String> {
    let mut faults = delivered.unreadable.clone();
    for expected in gold {
        let Some(table) = delivered
            .tables
            .iter()
            .find(|table| table.name == expected.name)
        else {
            faults.extend(
                delivered
                    .unreadable
                    .iter()
                    .all(|fault| !fault.starts_with(&expected.name))
                    .then(|| format!("{} is missing", expected.name)),
            );
            continue;
        };
        let columns = || Metadata::COLUMNS.iter().enumerate();
        faults.extend(
            columns()
                .filter(|(index, _)| !table.has[*index])
                .map(|(_, column)| format!("{} has no column {column}", table.name)),
        );
        let rows: BTreeMap<&str, &Vec<String>> =
            table.rows.iter().map(|row| (run_of(row), row)).collect();
        for wanted in &expected.rows {
            let Some(row) = rows.get(run_of(wanted)) else {
                faults.push(format!("{} has no row for {}", table.name, run_of(wanted)));
                continue;
            };
            let blank = columns().filter(|(index, _)| {
                table.has[*index] && row[*index] == NA && wanted[*index] != NA
            });
            faults.extend(blank.map(|(_, column)| format!("{} has no {column}", run_of(row))));
        }
    }
    faults
}

fn run_set(claims: &[Claim], runs: &Runs) -> Vec<String> {
    let (mut seen, mut faults) = (BTreeSet::new(), Vec::new());
    for Claim {
        run: id,
        project,
        layout,
        ..
    } in claims
    {
        let fault = match runs.get(id) {
            _ if !seen.insert(id) => "is listed more than once".into(),
            None => "is not a run of these projects".into(),
            Some(run) if !run.projects.contains(project) => {
                format!(
                    "is under {}, and belongs to {}",
                    excerpt(project, 60),
                    run.projects[0]
                )
            }
            Some(run) if !run.layouts.contains(layout) => {
                format!(
                    "is given as {}, and is {}",
                    excerpt(layout, 60),
                    run.layouts[0]
                )
            }
            Some(_) => continue,
        };
        faults.push(format!("{} {fault}", excerpt(id, 60)));
    }
    runs.keys()
        .filter(|id| !seen.contains(id))
        .map(|id| format!("{id} is missing"))
        .chain(faults)
        .collect()
}

fn read_counts(delivered: &Delivered, runs: &Runs) -> Vec<String> {
    let fault = |(id, run): (&String, &Expected)| match delivered.reads.get(id) {
        None => Some(format!("{id} has no files")),
        Some(Err(fault)) => Some(format!("{id}: {fault}")),
        Some(Ok(files)) => miscount(total(files), run.reads).map(|fault| format!("{id} {fault}")),
    };
    runs.iter().filter_map(fault).collect()
}

/// Where the declared layout is not what the run holds, the manifest may give it beside the files that the run has.
fn layouts(delivered: &Delivered, runs: &Runs) -> Vec<String> {
    let fault = |claim: &Claim| {
        let accepted = runs
            .get(&claim.run)
            .filter(|run| run.layouts.contains(&claim.layout));
        let layout = accepted.map_or(&claim.layout, |run| &run.layouts[0]);
        let fault = match (
            layout.as_str(),
            claim.paths.len(),
            delivered.reads.get(&claim.run).map(Result::as_deref),
        ) {
            ("PAIRED", 2, _) if claim.paths[0] == claim.paths[1] => {
                "has the same file for both mates".into()
            }
            ("PAIRED", 2, Some(Err(_))) => "has mates that cannot be compared".into(),
            ("PAIRED", 2, Some(Ok([one, two]))) if one.records != two.records => {
                format!(
                    "has {} forward and {} reverse reads",
                    one.records, two.records
                )
            }
            ("PAIRED", 2, Some(Ok([one, two]))) if one.names != two.names => {
                "has mates whose names do not match in order".into()
            }
            ("PAIRED", 2, _) | ("SINGLE", 1, _) => return None,
            (layout, files, _) => format!(
                "is {} and has {}",
                excerpt(layout, 60),
                counted(files, "file")
            ),
        };
        Some(format!("{} {fault}", excerpt(&claim.run, 60)))
    };
    let nothing = delivered
        .claims()
        .is_empty()
        .then(|| "the manifest lists no run".into());
    delivered
        .claims()
        .iter()
        .filter_map(fault)
        .chain(nothing)
        .collect()
}

fn consistency(
    folder: &AnswerFolder,
    delivered: &Delivered,
    gold: &[MetadataTable],
) -> Vec<String> {
    let names = |tables: &[MetadataTable]| {
        tables
            .iter()
            .map(|table| table.name.clone())
            .collect::<BTreeSet<_>>()
    };
    let (given, wanted) = (names(&delivered.tables), names(gold));
    let mut faults: Vec<String> = wanted
        .difference(&given)
        .map(|name| format!("{name} is missing or unreadable"))
        .collect();
    faults.extend(
        given
            .difference(&wanted)
            .map(|name| format!("{name} is not the table of an input project")),
    );
    for table in delivered
        .tables
        .iter()
        .filter(|table| wanted.contains(&table.name))
    {
        let strays = table.rows.iter().filter(|row| {
            crate::fetch::metadata_path(&row[Column::Bioproject as usize]) != table.name
        });
        faults.extend(strays.take(1).map(|row| {
            format!(
                "{} has {} under another project",
                table.name,
                excerpt(run_of(row), 60)
            )
        }));
    }
    let paths: BTreeSet<&String> = delivered
        .claims()
        .iter()
        .flat_map(|claim| &claim.paths)
        .collect();
    faults.extend(paths.into_iter().filter_map(|path| {
        folder
            .open(path)
            .err()
            .map(|fault| format!("{} {fault}", excerpt(path, 100)))
    }));
    let described: BTreeSet<&str> = delivered
        .tables
        .iter()
        .flat_map(|table| &table.rows)
        .map(|row| run_of(row))
        .collect();
    let listed: BTreeSet<&str> = delivered
        .claims()
        .iter()
        .map(|claim| claim.run.as_str())
        .collect();
    for (only, place) in [
        (&described - &listed, "metadata"),
        (&listed - &described, "manifest"),
    ] {
        faults.extend((!only.is_empty()).then(|| {
            format!(
                "only the {place} has {}",
                some_of(only.iter().map(|run| excerpt(run, 60)))
            )
        }));
    }
    faults
}
