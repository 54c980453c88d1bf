//! One fingerprint over some FASTQ files.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::Summary;
use crate::error::{Error, Problem, Result};

/// The reads of some files, taken together.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Fingerprinted {
    /// A digest of the multiset of (sequence, quality), with the name of its scheme.
    pub fingerprint: String,
    /// The number of reads.
    pub records: u64,
    /// The number of bases.
    pub bases: u64,
}

/// Fingerprints plain or gzipped FASTQ files. Order, names, line ends and compression make no difference.
pub fn fingerprint(paths: &[PathBuf]) -> Result<Fingerprinted> {
    let mut seen = BTreeSet::new();
    let repeated = paths
        .iter()
        .filter(|path| path.canonicalize().is_ok_and(|real| !seen.insert(real)));
    Error::unless_empty(
        repeated
            .map(|path| {
                Problem::in_file(
                    path,
                    "is given twice, so its reads would count twice; give it once",
                )
            })
            .collect(),
    )?;
    let summarize = |path: &PathBuf| {
        Summary::of_file(path).map_err(|fault| {
            Problem::in_file(
                path,
                format!("{fault}; check that it is a whole FASTQ file"),
            )
        })
    };
    let outcomes: Vec<_> = paths.par_iter().with_max_len(1).map(summarize).collect();
    Error::unless_empty(
        outcomes
            .iter()
            .filter_map(|outcome| outcome.clone().err())
            .collect(),
    )?;
    let total = outcomes
        .into_iter()
        .flatten()
        .fold(Summary::default(), Summary::and);
    Ok(Fingerprinted {
        fingerprint: total.fingerprint.to_string(),
        records: total.records,
        bases: total.bases,
    })
}

impl Summary {
    /// The error says what is wrong with the file, and does not name it.
    pub fn of_file(path: &Path) -> Result<Self, String> {
        let file =
            std::fs::File::open(path).map_err(|error| format!("cannot be opened: {error}"))?;
        Self::of(BufReader::with_capacity(128 << 10, file)).map_err(|fault| fault.to_string())
    }
}
