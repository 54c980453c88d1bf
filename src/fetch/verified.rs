//! The record of a verified run. While the archives list the same, it stands in for a download.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Run;
use super::layout::{Layout, ReadSet, Role};
use crate::http::{Md5, RemoteFile};
use crate::reads::{Fingerprint, PairDigest};
use crate::services::Column;
use crate::services::sra::Details;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verified {
    pub(super) listed: Listed,
    pub source: Archive,
    /// Of the files, whatever is declared.
    pub layout: Layout,
    pub qualities: Qualities,
    /// Of the forward and reverse files, as are the bases and the fingerprint.
    pub records: u64,
    pub bases: u64,
    pub fingerprint: Fingerprint,
    /// Of a paired run whose reads are not kept. Records of the first release have none, and stay valid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pairs: Option<PairDigest>,
}

/// What the archives said when the run was verified.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Listed {
    counted_by: Archive,
    spots: Option<u64>,
    bases: Option<u64>,
    /// By file name.
    ena_md5: BTreeMap<String, Md5>,
    /// Of the Normalized and the Lite archive, if ENA's files alone did not settle the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ncbi_md5: Option<[Option<Md5>; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Archive {
    Ena,
    Ncbi,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Qualities {
    Submitted,
    /// Simplified by SRA Lite, or so it seems and no full archive says otherwise.
    Lite,
}

impl Listed {
    pub(super) fn of(run: &Run, details: Option<&Details>) -> Self {
        let md5_of = |file: &Option<RemoteFile>| file.as_ref().map(|file| file.md5.clone());
        Self {
            counted_by: if run.is_counted_by_ncbi() {
                Archive::Ncbi
            } else {
                Archive::Ena
            },
            spots: run.metadata.count(Column::Spots),
            bases: run.metadata.count(Column::Bases),
            ena_md5: run
                .fastq()
                .iter()
                .map(|file| (file.name().into(), file.md5.clone()))
                .collect(),
            ncbi_md5: details.map(|details| [md5_of(&details.normalized), md5_of(&details.lite)]),
        }
    }
}

impl Verified {
    pub(super) fn new(
        listed: Listed,
        source: Archive,
        qualities: Qualities,
        reads: &ReadSet,
    ) -> Self {
        let total = reads.total_of(Role::is_fingerprinted);
        Self {
            listed,
            source,
            layout: reads.layout(),
            qualities,
            records: total.records,
            bases: total.bases,
            fingerprint: total.fingerprint,
            pairs: None,
        }
    }

    /// What the user should be told about these reads of `run`.
    pub fn notes(&self, run: &Run) -> Vec<String> {
        let mut notes = Vec::new();
        let declared = run.metadata.get(Column::Layout);
        if declared != self.layout.to_string() && !declared.is_empty() {
            notes.push(format!(
                "declared {declared}, but the reads are {}",
                self.layout
            ));
        }
        if let Some(listed) = self.listed.bases
            && self.bases < listed
        {
            let amount = if self.bases < listed / 2 {
                "most"
            } else {
                "some"
            };
            notes.push(format!(
                "{amount} of the bases are orphans, third reads or taken for technical reads, and not in the fingerprint"
            ));
        }
        if self.qualities == Qualities::Lite {
            notes.push("the qualities are SRA Lite's simplified ones".into());
        }
        notes
    }
}

impl fmt::Display for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ena => "ena",
            Self::Ncbi => "ncbi",
        })
    }
}

impl fmt::Display for Qualities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Submitted => "submitted",
            Self::Lite => "lite",
        })
    }
}
