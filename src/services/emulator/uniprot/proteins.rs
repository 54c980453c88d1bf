//! Which of the recorded entries a UniProt query finds.

use serde_json::Value;

use crate::fixtures::FixtureSet;
use crate::services::Index;
use crate::services::emulator::query::{Query, Term};
use crate::services::emulator::search::{Catalogue, Found, met, too_wide, unless_elsewhere};
use crate::services::emulator::{Result, gap, items, organisms, plain, strings};
use crate::services::ids::Protein;
use crate::table::list::Item;

pub(super) const ALL_NAMES: [&str; 4] = ["geneName", "synonyms", "orderedLocusNames", "orfNames"];

enum Field {
    Accession,
    Gene,
    /// UniProt also matches parts of names with these, so it finds more than was recorded.
    LooseGene,
    Taxon(String),
    Reviewed(bool),
    Active,
}

fn field(term: &Term) -> Result<Field> {
    Ok(match (term.field.as_str(), organisms::taxon(&term.value)) {
        ("accession" | "accession_id", _) => Field::Accession,
        ("", _) if Protein::parse(&term.value).is_ok() => Field::Accession,
        ("gene_exact", _) => Field::Gene,
        ("organism_id" | "taxonomy_id" | "organism_name" | "model_organism", Some(taxon)) => {
            Field::Taxon(taxon)
        }
        ("gene" | "", _) => Field::LooseGene,
        ("active", _) if term.matches("true") => Field::Active,
        ("reviewed", _) if term.matches("true") || term.matches("false") => {
            Field::Reviewed(term.matches("true"))
        }
        _ => return Err(gap(format!("{term} at UniProt"))),
    })
}

/// A whole entry always has its sequence, and lacks a member only where it has nothing to put there.
/// The sample's entries are not whole.
pub(super) fn member<'a>(entry: &'a Value, name: &str) -> Result<&'a Value> {
    match entry.get(name).or(entry.get("sequence")) {
        Some(_) => Ok(&entry[name]),
        None => Err(gap(format!(
            "`{name}` of the entry {}",
            plain(&entry["primaryAccession"])
        ))),
    }
}

pub(super) fn is_reviewed(entry: &Value) -> bool {
    plain(&entry["entryType"]).contains("Swiss-Prot")
}

/// The names of one of an entry's genes, from those of its `members`.
pub(super) fn gene_names(gene: &Value, members: &[&str]) -> Vec<String> {
    let names = members
        .iter()
        .map(|member| &gene[member])
        .flat_map(|names| {
            names
                .as_array()
                .map_or(std::slice::from_ref(names), Vec::as_slice)
        });
    names
        .filter_map(|name| name["value"].as_str())
        .map(Into::into)
        .collect()
}

pub(super) struct Proteins<'a>(pub &'a FixtureSet);

impl<'a> Proteins<'a> {
    pub fn entry(&self, accession: &str) -> Result<&'a Value> {
        self.0
            .get(Index::PROTEINS, &[accession])?
            .ok_or_else(|| gap(format!("the entry {accession} of UniProt")))
    }

    /// The accession of a recorded entry, which `accession` may have been merged into.
    pub fn current(&self, accession: &str) -> Result<String> {
        let accession = accession.to_uppercase();
        let current = self
            .0
            .get(Index::MERGED_PROTEINS, &[&accession])?
            .map_or(accession, plain);
        self.entry(&current).map(|_| current)
    }

    fn by_gene(&self, term: &Term, context: &[&Term]) -> Result<Found> {
        let (context, symbol): (Vec<Field>, _) = (
            context.iter().filter_map(|term| field(term).ok()).collect(),
            &term.value,
        );
        let taxon = context.iter().find_map(|field| {
            if let Field::Taxon(taxon) = field {
                Some(taxon)
            } else {
                None
            }
        });
        let recorded = taxon.map(|taxon| {
            self.0
                .get(Index::PROTEIN_SYMBOLS, &[taxon, &symbol.to_uppercase()])
        });
        let Some(found) = recorded
            .transpose()?
            .flatten()
            .map(|accessions| Found::whole(strings(accessions)))
        else {
            let organisms = taxon.map_or("every organism".into(), |taxon| {
                format!("the taxon {taxon}")
            });
            let met = met(
                self,
                &Query::Term(term.clone()),
                self.0.keys(Index::PROTEINS, &[])?,
            )?;
            return met.some_of(format!(
                "a search of UniProt for the gene {symbol} in {organisms}"
            ));
        };
        let is_reviewed_only = context
            .iter()
            .any(|field| matches!(field, Field::Reviewed(true)));
        let absent = taxon.map(|taxon| {
            self.0
                .get(Index::ABSENT_PROTEINS, &[taxon, &symbol.to_uppercase()])
        });
        let is_absent = absent
            .transpose()?
            .flatten()
            .is_some_and(|among| among == "all" || is_reviewed_only);
        Ok(match field(term)? {
            _ if is_absent && !term.field.is_empty() => found,
            _ if !is_reviewed_only => {
                found.lacking(format!("UniProt's unreviewed entries for {symbol}"))
            }
            Field::LooseGene => found.lacking(format!(
                "UniProt's loose matches for {symbol}, unlike `gene_exact`"
            )),
            _ => found,
        })
    }
}

impl Catalogue for Proteins<'_> {
    fn find(&self, term: &Term, context: &[&Term]) -> Result<Found> {
        match field(term)? {
            Field::Accession if !term.is_pattern => Ok(Found::whole([self.current(&term.value)?])),
            Field::Gene | Field::LooseGene if !term.is_pattern => self.by_gene(term, context),
            _ => Err(too_wide(term)),
        }
    }

    fn holds(&self, term: &Term, accession: &str) -> Result<bool> {
        let entry = self.entry(accession)?;
        let is_named = || {
            let mut names = items(member(entry, "genes")?)
                .iter()
                .flat_map(|gene| gene_names(gene, &ALL_NAMES));
            Result::Ok(names.any(|name| term.matches(&name)))
        };
        Ok(match field(term)? {
            Field::Accession => {
                term.matches(accession)
                    || self
                        .current(&term.value)
                        .is_ok_and(|current| current == accession)
            }
            Field::Gene => is_named()?,
            Field::LooseGene => unless_elsewhere(is_named()?, term)?,
            Field::Taxon(taxon) if term.field == "organism_id" => {
                plain(&member(entry, "organism")?["taxonId"]) == taxon
            }
            Field::Taxon(taxon) => {
                organisms::is_within(&plain(&member(entry, "organism")?["taxonId"]), &taxon)?
            }
            Field::Active => true,
            Field::Reviewed(wanted) => is_reviewed(entry) == wanted,
        })
    }
}
