//! Whether MyGene finds a known gene.

use super::{Hit, client};
use crate::http::{Fault, Http};
use crate::services::ids::Taxon;
use crate::services::service::require;

pub(super) async fn probe(http: &Http) -> Result<(), Fault> {
    let hits = client::query(http, "symbol:BRCA1", Taxon::HUMAN, &["symbol".into()]).await?;
    let is_brca1 = |hit: &Hit| hit.id == "672" && hit.values("symbol").contains("BRCA1");
    require(hits.iter().any(is_brca1), "BRCA1 as the gene 672")
}
