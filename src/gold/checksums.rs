//! What the provenance keeps of each verified run.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// By run: the archive's checksums, and what the files that have them were found to hold.
pub type Checksums = BTreeMap<String, RunRecord>;

/// JSON that `retrieve` gives a meaning to. It is held as text with its keys in order, since a tree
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
