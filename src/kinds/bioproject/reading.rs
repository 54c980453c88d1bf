//! A `bioproject` answer, and the gold, read into one form.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, Read};

use rayon::prelude::*;

use super::{RUN, RUNS, UNSCORED};
use crate::fetch::MANIFEST;
use crate::gold::GoldFiles;
use crate::kinds::grading::{Answer, AnswerFolder};
use crate::reads::{Fingerprint, Summary, gzip};
use crate::services::{Column, Metadata};
use crate::table::NA;
use crate::text::counted;

const MANIFEST_COLUMNS: [&str; 5] = [
    "bioproject",
    RUN,
    "library_layout",
    "forward_path",
    "reverse_path",
];
/// An answer may have this many more tables than the gold, so that a flood of them cannot hold up the grader.
const SPARE_TABLES: usize = 1_000;

/// A run as the gold has it.
pub(super) struct Expected {
    /// The first of each is the gold's own. The others are accepted too.
    pub projects: Vec<String>,
    pub layouts: Vec<String>,
    pub reads: Summary,
}

pub(super) struct MetadataTable {
    pub name: String,
    /// For each of the 15 columns, whether the table has it.
    pub has: Vec<bool>,
    pub rows: Vec<Vec<String>>,
}

/// A row of the manifest.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Claim {
    pub project: String,
    pub run: String,
    pub layout: String,
    /// Forward, and reverse if there is one.
    pub paths: Vec<String>,
}

pub(super) struct Delivered {
    pub tables: Vec<MetadataTable>,
    /// Tables that cannot be read, each with the reason.
    pub unreadable: Vec<String>,
    pub manifest: Result<Vec<Claim>, String>,
    /// For each run that the gold has too: what each file holds, or why the run does not count.
    pub reads: BTreeMap<String, Result<Vec<Summary>, String>>,
}

pub(super) fn expected(gold: &GoldFiles, tables: &[MetadataTable]) -> BTreeMap<String, Expected> {
    let mut runs = BTreeMap::new();
    for row in gold.table(RUNS).rows() {
        let reads = Summary {
            fingerprint: Fingerprint::try_from(row.get("fingerprint").to_owned())
                .unwrap_or_default(),
            records: row.get("records").parse().unwrap_or_default(),
            bases: row.get("bases").parse().unwrap_or_default(),
            names: 0,
            has_real_qualities: row.get("qualities") != "lite",
        };
        runs.insert(
            row.get(RUN).to_owned(),
            Expected {
                projects: vec![row.get("bioproject").into()],
                layouts: vec![row.get("library_layout").into()],
                reads,
            },
        );
    }
    for row in tables.iter().flat_map(|table| &table.rows) {
        if let Some(run) = runs.get_mut(&row[Column::Run as usize]) {
            run.projects.push(row[Column::Bioproject as usize].clone());
            run.layouts.push(row[Column::Layout as usize].clone());
        }
    }
    runs
}

/// The metadata tables without the runs in `ignored`, and what is wrong with those that cannot be read.
pub(super) fn metadata(
    side: Answer<'_>,
    most: usize,
    ignored: &BTreeSet<String>,
) -> (Vec<MetadataTable>, Vec<String>) {
    let (mut tables, mut unreadable) = (Vec::new(), Vec::new());
    let names: Vec<String> = side
        .names_in("metadata")
        .into_iter()
        .filter(|name| name.to_lowercase().ends_with(".tsv"))
        .collect();
    if names.len() > most {
        return (
            tables,
            vec![format!(
                "metadata/ holds {} tables, which is over the limit",
                names.len()
            )],
        );
    }
    for name in names {
        match side.table(&name, &Metadata::COLUMNS, &[RUN]) {
            Ok(mut table) => {
                table.rows.iter_mut().for_each(|row| {
                    row[..=Column::Run as usize]
                        .iter_mut()
                        .for_each(|id| id.make_ascii_uppercase())
                });
                table
                    .rows
                    .retain(|row| !ignored.contains(&row[Column::Run as usize]));
                tables.push(MetadataTable {
                    name,
                    has: table.has,
                    rows: table.rows,
                });
            }
            Err(fault) => unreadable.push(fault),
        }
    }
    (tables, unreadable)
}

impl Delivered {
    pub(super) fn read(
        answer: Answer<'_>,
        gold: &GoldFiles,
        expected: &BTreeMap<String, Expected>,
    ) -> Self {
        let unscored: BTreeSet<String> = gold
            .table(UNSCORED)
            .rows()
            .map(|row| row.get(RUN).to_owned())
            .collect();
        let (tables, unreadable) = metadata(answer, gold.len() + SPARE_TABLES, &unscored);
        let name = if matches!(answer, Answer::Gold(_)) {
            RUNS
        } else {
            MANIFEST
        };
        let manifest = answer.table(name, &MANIFEST_COLUMNS, &[RUN]).map(|table| {
            let claim = |row: Vec<String>| {
                let paths = row[3..]
                    .iter()
                    .filter(|path| *path != NA)
                    .cloned()
                    .collect();
                Claim {
                    project: row[0].to_uppercase(),
                    run: row[1].to_uppercase(),
                    layout: row[2].to_uppercase(),
                    paths,
                }
            };
            table
                .rows
                .into_iter()
                .map(claim)
                .filter(|claim| !unscored.contains(&claim.run))
                .collect::<Vec<_>>()
        });
        let reads = match answer {
            Answer::Folder(folder) => {
                read_runs(folder, manifest.as_deref().unwrap_or_default(), expected)
            }
            Answer::Gold(tables) => self::expected(tables, &[])
                .into_iter()
                .map(|(id, run)| (id, Ok(vec![run.reads])))
                .collect(),
        };
        Self {
            tables,
            unreadable,
            manifest,
            reads,
        }
    }

    pub(super) fn claims(&self) -> &[Claim] {
        self.manifest.as_deref().unwrap_or_default()
    }
}

/// A run with two sets of files does not count, so that guessing twice cannot pay.
fn read_runs(
    folder: &AnswerFolder,
    claims: &[Claim],
    expected: &BTreeMap<String, Expected>,
) -> BTreeMap<String, Result<Vec<Summary>, String>> {
    let mut offers: BTreeMap<&str, BTreeSet<&[String]>> = BTreeMap::new();
    for claim in claims {
        offers.entry(&claim.run).or_default().insert(&claim.paths);
    }
    let read = |(id, offers): (&str, BTreeSet<&[String]>)| {
        let run = expected.get(id)?;
        let files = match Vec::from_iter(offers)[..] {
            [[]] => Err("the manifest names no file".into()),
            [paths] => {
                let files: Vec<_> = paths
                    .par_iter()
                    .map(|path| {
                        summarize(folder, path, run).map_err(|fault| {
                            format!("{}: {fault}", crate::text::excerpt(path, 100))
                        })
                    })
                    .collect();
                files.into_iter().collect()
            }
            _ => Err("the manifest lists it more than once, with different files".into()),
        };
        Some((id.to_owned(), files))
    };
    Vec::from_iter(offers)
        .into_par_iter()
        .with_max_len(1)
        .filter_map(read)
        .collect()
}

/// Stops far beyond the size that the run can have, since a small gzip file can unfold without end.
fn summarize(folder: &AnswerFolder, path: &str, run: &Expected) -> Result<Summary, String> {
    let limit = (run.reads.bases.saturating_mul(8))
        .saturating_add(run.reads.records.saturating_mul(2_000))
        .saturating_add(64 << 20);
    let file = BufReader::with_capacity(128 << 10, folder.open(path)?.take(limit));
    let mut text = gzip::inflated(file)
        .map_err(|error| format!("cannot be read: {error}"))?
        .take(limit);
    let summary = Summary::of_plain(&mut text, None);
    if text.limit() == 0 {
        Err("holds far more than the whole run".into())
    } else {
        summary.map_err(|fault| fault.to_string())
    }
}

pub(super) fn total(files: &[Summary]) -> Summary {
    files.iter().copied().fold(Summary::default(), Summary::and)
}

/// What the counts alone tell of how `found` differs from the run.
pub(super) fn miscount(found: Summary, run: Summary) -> Option<String> {
    Some(if found.records * 2 == run.records {
        format!(
            "is truncated, or lacks one mate: it has {} of {} reads",
            found.records, run.records
        )
    } else if found.records < run.records {
        format!(
            "is truncated: it has {} of {} reads",
            found.records, run.records
        )
    } else if found.records > run.records {
        format!(
            "has {}, such as technical reads, orphans or repeats",
            counted(found.records - run.records, "extra read")
        )
    } else if found.bases < run.bases {
        format!(
            "has been trimmed: it has {} of {} bases",
            found.bases, run.bases
        )
    } else if found.bases > run.bases {
        format!(
            "has {}, such as technical ones",
            counted(found.bases - run.bases, "extra base")
        )
    } else {
        return None;
    })
}
