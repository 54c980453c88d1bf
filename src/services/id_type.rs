//! Whether a service knows an identifier.

use std::fmt;

use crate::services::ids::{Accession, Protein, RunId};
use crate::services::sra::Depth;
use crate::services::uniprot::Lookup;
use crate::http::{Fault, Http};
use crate::services::{ensembl, ncbi_gene, mygene, sra, uniprot};
use crate::table::list::Item;
use crate::text::regex;

/// An identifier as an answer gave it, which may be any text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Id {
    Gene(String),
    MyGene(String),
    Ensembl(String),
    Protein(String),
    Run(String),
}

impl Id {
    pub fn service(&self) -> &'static str {
        match self {
            Self::Gene(_) => "ncbi_gene",
            Self::MyGene(_) => "mygene",
            Self::Ensembl(_) => "ensembl",
            Self::Protein(_) => "uniprot",
            Self::Run(_) => "sra",
        }
    }

    /// A record that has been replaced, discontinued or deleted does not exist. Text that cannot be
    /// an identifier is never sent.
    pub async fn exists(&self, http: &Http) -> Result<bool, Fault> {
        let is_plain = |id: &str| regex!(r"^\w[\w.:-]{0,60}$").is_match(id);
        match self {
            Self::Gene(id) if regex!(r"^[1-9]\d{0,11}$").is_match(id) => ncbi_gene::is_live(http, id).await,
            Self::MyGene(id) if is_plain(id) => mygene::exists(http, id).await,
            Self::Ensembl(id) if is_plain(id) => ensembl::exists(http, id).await,
            Self::Protein(id) => match Protein::parse(id) {
                Ok(accession) => Ok(matches!(uniprot::entry(http, accession.as_str()).await?, Lookup::Active(_))),
                Err(_) => Ok(false),
            },
            Self::Run(id) => match RunId::parse(id) {
                Ok(run) => Ok(sra::runs(http, &[Accession::from(&run)], Depth::Columns).await?.runs.contains_key(&run)),
                Err(_) => Ok(false),
            },
            _ => Ok(false),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Gene(id) | Self::MyGene(id) | Self::Ensembl(id) | Self::Protein(id) | Self::Run(id)) = self;
        f.write_str(&crate::text::excerpt(id, 64))
    }
}
