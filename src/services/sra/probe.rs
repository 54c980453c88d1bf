//! Whether SRA gives a known run.

use super::{Run, client};
use crate::http::{Fault, Http};
use crate::services::Column;
use crate::services::service::require;

pub(super) async fn probe(http: &Http) -> Result<(), Fault> {
    let runs = client::runinfo_of(http, "SRR8426358").await?;
    let has_spots = |run: &Run| run.metadata.count(Column::Spots).is_some();
    require(
        runs.values().any(has_spots),
        "a run with its count of spots",
    )
}
