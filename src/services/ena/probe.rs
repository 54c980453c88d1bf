//! Whether ENA gives a known run.

use super::{Run, client};
use crate::http::fault::unexpected;
use crate::http::{Fault, Http};
use crate::services::ids::Accession;
use crate::services::service::require;
use crate::table::list::Item;

pub(super) async fn probe(http: &Http) -> Result<(), Fault> {
    let accession = Accession::parse("SRR8426358").map_err(unexpected)?;
    let report = client::report(http, &accession).await?;
    let has_two_files = |run: &Run| run.files.as_ref().is_ok_and(|files| files.len() == 2);
    require(
        report.runs.values().any(has_two_files),
        "a run with two FASTQ files",
    )
}
