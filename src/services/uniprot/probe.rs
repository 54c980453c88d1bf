//! Whether UniProt gives a known entry.

use super::{Lookup, client};
use crate::http::{Fault, Http};
use crate::services::service::require;

pub(super) async fn probe(http: &Http) -> Result<(), Fault> {
    let lookup = client::entry(http, "P30542").await?;
    let has_features = matches!(lookup, Lookup::Active(entry) if !entry.features.is_empty());
    require(has_features, "P30542 with its features")
}
