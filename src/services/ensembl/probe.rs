//! Whether Ensembl finds a known gene.

use super::{Species, client};
use crate::http::fault::unexpected;
use crate::http::{Fault, Http};
use crate::services::ids::Symbol;
use crate::services::service::require;
use crate::table::list::Item;

pub(super) async fn probe(http: &Http) -> Result<(), Fault> {
    let human = Species::parse("homo_sapiens").map_err(unexpected)?;
    let symbol = Symbol::parse("BRCA2").map_err(unexpected)?;
    let genes = client::genes(http, &[symbol], &human).await?;
    let is_found = genes
        .values()
        .any(|found| found.ids.contains("ENSG00000139618"));
    require(is_found, "BRCA2 as ENSG00000139618")
}
