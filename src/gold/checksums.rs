//! What the provenance keeps of each verified run.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// By run: the archive's checksums, and what the files that have them were found to hold.
pub type Checksums = BTreeMap<String, RunRecord>;

/// JSON that `fetch` gives a meaning to. It is held as text with its keys in order, since a tree
/// takes far more memory and a project may have 50,000 runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunRecord(Arc<str>);

impl RunRecord {
    pub fn of(record: &impl Serialize) -> Self {
        Self(serde_json::json!(record).to_string().into())
    }

    pub fn get<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.0)
    }
}

/// The digest of a run's pairs is left out. Earlier gold has none, and finding one is no change upstream.
pub fn same_checksums(old: &Checksums, new: &Checksums) -> bool {
    let without_pairs = |record: &RunRecord| {
        let mut members: serde_json::Map<String, Value> = record.get().ok()?;
        members.remove("pairs");
        Some(members)
    };
    let is_same = |(old, new): (&RunRecord, &RunRecord)| {
        old == new || without_pairs(old) == without_pairs(new)
    };
    old.keys().eq(new.keys()) && old.values().zip(new.values()).all(is_same)
}

impl Serialize for RunRecord {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get::<Value>()
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RunRecord {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|record| Self(record.to_string().into()))
    }
}
