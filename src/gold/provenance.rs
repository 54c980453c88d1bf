//! `provenance.json`: what a gold was made from. With it, a gold folder is enough to grade with.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{damaged, parse_versioned};
use crate::drift::{Drift, Share, Source, Verdict};
use crate::error::Result;
use crate::files::{digest, pretty_json};

const FORMAT: u64 = 1;
/// A digest of the rest of the file, which tells our own uncommitted writing from a hand edit.
const SEAL: &str = "seal";

/// By run: the archive's checksums, and what the files that have them were found to hold.
pub type Checksums = BTreeMap<String, Value>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Provenance {
    pub format: u64,
    pub task: String,
    pub recipe: RecipeRecord,
    /// By path in the task: a digest of what the file lists, however it is laid out.
    pub inputs: BTreeMap<String, String>,
    /// By path in the gold folder: a digest of the table.
    pub gold: BTreeMap<String, String>,
    pub source: Source,
    pub releases: BTreeMap<String, String>,
    pub made_at: Timestamp,
    /// How these tables came to replace the ones before.
    pub change: Change,
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub checksums: Checksums,
}

/// The part of a recipe that decides what the gold is and how it is graded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecipeRecord {
    pub kind: String,
    pub pass_mark: Share,
    #[serde(flatten)]
    pub settings: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Change {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub drift: Drift,
}

/// The last time that a person accepted this task's gold.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    pub by: String,
    pub at: Timestamp,
    pub reason: String,
}

impl Provenance {
    pub fn new(task: &str, recipe: RecipeRecord, inputs: BTreeMap<String, String>, source: Source) -> Self {
        Self {
            format: FORMAT,
            task: task.into(),
            recipe,
            inputs,
            gold: BTreeMap::new(),
            source,
            releases: BTreeMap::new(),
            made_at: super::now(),
            change: Change { verdict: Verdict::Created, drift: Drift::default() },
            approval: None,
            checksums: Checksums::new(),
        }
    }

    /// Also tells whether the seal holds.
    pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<(Self, bool)> {
        let mut json = parse_versioned(path, bytes, FORMAT)?;
        let seal = json.as_object_mut().and_then(|members| members.remove(SEAL));
        let is_sealed = seal.is_some_and(|seal| seal == digest(json.to_string()));
        Ok((serde_json::from_value(json).map_err(|error| damaged(path, error))?, is_sealed))
    }

    pub(super) fn render(&self) -> std::io::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Sealed<'a> {
            #[serde(flatten)]
            provenance: &'a Provenance,
            seal: String,
        }
        pretty_json(&Sealed { provenance: self, seal: digest(serde_json::to_value(self)?.to_string()) })
    }
}
