//! Whether NCBI Gene gives a known gene.

use super::Gene;
use super::client::DATABASE;
use crate::http::{Fault, Http};
use crate::services::eutils;
use crate::services::service::require;

pub(super) async fn probe(http: &Http) -> Result<(), Fault> {
    let genes: Vec<Gene> = eutils::summaries(http, DATABASE, &["5699".into()]).await?;
    let is_psmb10 = |gene: &Gene| {
        gene.is_live() && gene.official_symbol() == Some("PSMB10") && gene.chromosome == "16"
    };
    require(
        genes.iter().any(is_psmb10),
        "the gene 5699 as PSMB10, on chromosome 16",
    )
}
