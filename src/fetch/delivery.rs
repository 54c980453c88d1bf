//! What a fetch reports.

use std::collections::BTreeMap;

use serde::Serialize;

/// The result of a fetch, or of its dry run.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Delivery {
    pub(crate) output: String,
    pub(crate) dry_run: bool,
    pub(crate) metadata_only: bool,
    /// The number of runs in each project's table.
    pub(crate) projects: BTreeMap<String, usize>,
    pub(crate) runs: Vec<Entry>,
    pub(crate) skipped: Vec<Skipped>,
    /// What there was to download when the command began.
    pub(crate) files: usize,
    pub(crate) bytes: u64,
    pub(crate) notes: Vec<String>,
    #[serde(skip)]
    pub(crate) verified: BTreeMap<crate::services::ids::RunId, super::Verified>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub run: String,
    pub bioproject: String,
    pub status: Status,
    pub listed_by: &'static str,
    /// Where the reads came from, or are expected to.
    pub source: Option<super::verified::Archive>,
    pub files: usize,
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Only its metadata was asked for.
    Listed,
    /// A real run would download it.
    Planned,
    /// An earlier fetch had verified it.
    Present,
    Delivered,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    /// A run; or a project or experiment that gave none.
    pub accession: String,
    pub reason: String,
    /// Whether it ought to have been delivered, as one that is not public ought not.
    pub failed: bool,
}

impl Delivery {
    /// Whether a public run, or a whole accession, could not be delivered.
    pub fn has_failure(&self) -> bool {
        self.skipped.iter().any(|skipped| skipped.failed)
    }

    /// Whether any run was left out, for any reason.
    pub fn left_runs_out(&self) -> bool {
        !self.skipped.is_empty()
    }
}
