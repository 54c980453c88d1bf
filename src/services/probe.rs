//! One small request to each service, read by the code that reads it for gold.

use crate::http::message::unexpected;
use crate::http::{Fault, Http};
use crate::services::ids::{Accession, Symbol, Taxon};
use crate::services::uniprot::Lookup;
use crate::services::{Column, ena, ensembl, eutils, mygene, ncbi_gene, sra, uniprot};
use crate::table::list::Item;

const RUN: &str = "SRR8426358";

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    NcbiGene,
    Sra,
    Ena,
    MyGene,
    UniProt,
    Ensembl,
}

impl Service {
    pub const ALL: [Self; 6] = [
        Self::NcbiGene,
        Self::Sra,
        Self::Ena,
        Self::MyGene,
        Self::UniProt,
        Self::Ensembl,
    ];

    pub fn name(self) -> &'static str {
        ["ncbi_gene", "sra", "ena", "mygene", "uniprot", "ensembl"][self as usize]
    }

    /// Asks about a record that has been stable for years, and holds the answer against what is known of it.
    pub async fn probe(self, http: &Http) -> Result<(), Fault> {
        let (is_right, expected) = match self {
            Self::NcbiGene => {
                let genes: Vec<ncbi_gene::Gene> =
                    eutils::summaries(http, "gene", &["5699".into()]).await?;
                let is_it = |gene: &ncbi_gene::Gene| {
                    gene.is_live()
                        && gene.official_symbol() == Some("PSMB10")
                        && gene.chromosome == "16"
                };
                (
                    genes.iter().any(is_it),
                    "the gene 5699 as PSMB10, on chromosome 16",
                )
            }
            Self::Sra => {
                let runs = sra::runinfo_of(http, RUN).await?;
                (
                    runs.values()
                        .any(|run| run.metadata.count(Column::Spots).is_some()),
                    "a run with its count of spots",
                )
            }
            Self::Ena => {
                let runs = ena::report(http, &Accession::parse(RUN).map_err(unexpected)?)
                    .await?
                    .0;
                (
                    runs.values()
                        .any(|run| run.files.as_ref().is_ok_and(|files| files.len() == 2)),
                    "a run with two FASTQ files",
                )
            }
            Self::MyGene => {
                let hits =
                    mygene::query(http, "symbol:BRCA1", Taxon::HUMAN, &["symbol".into()]).await?;
                (
                    hits.iter()
                        .any(|hit| hit.id == "672" && hit.values("symbol").contains("BRCA1")),
                    "BRCA1 as the gene 672",
                )
            }
            Self::UniProt => {
                let found = uniprot::entry(http, "P30542").await?;
                (
                    matches!(found, Lookup::Active(entry) if !entry.features.is_empty()),
                    "P30542 with its features",
                )
            }
            Self::Ensembl => {
                let human = ensembl::Species::of(Taxon::HUMAN)
                    .ok_or_else(|| unexpected("human is no species"))?;
                let found =
                    ensembl::genes(http, &[Symbol::parse("BRCA2").map_err(unexpected)?], &human)
                        .await?;
                (
                    found
                        .values()
                        .any(|found| found.ids.contains("ENSG00000139618")),
                    "BRCA2 as ENSG00000139618",
                )
            }
        };
        if is_right {
            Ok(())
        } else {
            Err(unexpected(format!("it does not give {expected}"))
                .remedy("do not refresh from it, and look for a newer goldref"))
        }
    }
}
