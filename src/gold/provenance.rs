//! `provenance.json`: what a gold was made from. With it, a gold folder is enough to grade with.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Checksums, PROVENANCE};
use crate::drift::{Drift, Fraction, Source, Verdict};
use crate::error::Result;
use crate::files::Versioned;
use crate::files::{digest, pretty_json};
use crate::git::Repository;

const FORMAT: u64 = 1;
pub(super) const FILE: Versioned = Versioned {
    format: FORMAT,
    hint: "restore it from git",
};
/// A digest of the rest of the file, which tells our own uncommitted writing from a hand edit.
const SEAL: &str = "seal";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    pub pass_mark: Fraction,
    #[serde(flatten)]
    pub settings: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub drift: Drift,
}

/// The last time that a person accepted this task's gold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub by: String,
    pub at: Timestamp,
    pub reason: String,
}

impl Provenance {
    pub fn new(
        task: &str,
        recipe: RecipeRecord,
        inputs: BTreeMap<String, String>,
        source: Source,
    ) -> Self {
        Self {
            format: FORMAT,
            task: task.into(),
            recipe,
            inputs,
            gold: BTreeMap::new(),
            source,
            releases: BTreeMap::new(),
            made_at: super::now(),
            change: Change {
                verdict: Verdict::Created,
                drift: Drift::default(),
            },
            approval: None,
            checksums: Checksums::new(),
        }
    }

    /// The one in the gold folder `dir`, if that has one which can be read.
    pub fn in_dir(dir: &Path) -> Option<Self> {
        let path = dir.join(PROVENANCE);
        let bytes = std::fs::read(&path).ok()?;
        let (provenance, _) = Self::parse(&path, &bytes).ok()?;
        Some(provenance)
    }

    /// The one that `commit` has in `dir`, if it has one which can be read.
    pub fn at(repository: &Repository, commit: &str, dir: &Path) -> Option<Self> {
        let path = dir.join(PROVENANCE);
        let bytes = repository.read_at(commit, &path).ok()?;
        let (provenance, _) = Self::parse(&path, &bytes).ok()?;
        Some(provenance)
    }

    /// The approval of these very files. Otherwise `approval` is that of earlier gold.
    pub fn own_approval(&self) -> Option<&Approval> {
        let was_held = self.change.verdict == Verdict::Review;
        self.approval.as_ref().filter(|_| was_held)
    }

    /// Also tells whether the seal holds.
    pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<(Self, bool)> {
        let mut members: Members = FILE.parse(path, bytes)?;
        let is_sealed = match members.rest.remove(SEAL) {
            Some(stated) => members.seal().is_ok_and(|due| stated == due),
            None => false,
        };
        let mut provenance: Self = serde_json::from_value(members.rest.into())
            .map_err(|error| FILE.damaged(path, error))?;
        provenance.checksums = members.checksums;
        Ok((provenance, is_sealed))
    }

    pub(super) fn render(&self) -> std::io::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Sealed<'a> {
            #[serde(flatten)]
            provenance: &'a Provenance,
            seal: String,
        }
        // The checksums stay text, since a tree of them would take far more memory.
        let mut without_checksums = self.clone();
        let checksums = std::mem::take(&mut without_checksums.checksums);
        let rest = serde_json::from_value(serde_json::to_value(without_checksums)?)?;
        let seal = Members { checksums, rest }.seal()?;
        pretty_json(&Sealed {
            provenance: self,
            seal,
        })
    }
}

impl RecipeRecord {
    /// The texts in the list under `key`.
    pub fn list(&self, key: &str) -> Vec<&str> {
        let items = self.settings.get(key).and_then(Value::as_array);
        items
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }
}

/// All that the file holds, also what this version does not know.
#[derive(Deserialize)]
struct Members {
    #[serde(default)]
    checksums: Checksums,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Members {
    /// The digest of the members as JSON with no spaces, and with the keys of each object in order.
    fn seal(&self) -> serde_json::Result<String> {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Member<'a> {
            Checksums(&'a Checksums),
            Other(&'a Value),
        }
        let mut members = BTreeMap::new();
        for (name, value) in &self.rest {
            members.insert(name.as_str(), Member::Other(value));
        }
        if !self.checksums.is_empty() {
            members.insert("checksums", Member::Checksums(&self.checksums));
        }
        serde_json::to_vec(&members).map(digest)
    }
}
