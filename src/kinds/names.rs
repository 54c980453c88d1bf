//! Which records a gene symbol means. Searches find too much, so the names are matched here.

use std::collections::{BTreeMap, HashMap};

use crate::services::ids::Symbol;
use crate::services::ncbi_gene::{Gene, Genes};

/// How a record comes to carry a name. Only the best rank that a symbol has counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// Given by a nomenclature committee.
    Official,
    /// The database's own choice, where that is not the official symbol.
    Preferred,
    Alias,
    /// The name of a record that this one replaced.
    Former,
}

pub(super) struct Names<'a, T>(HashMap<String, Vec<Name<'a, T>>>);

struct Name<'a, T> {
    rank: Rank,
    spelling: &'a str,
    id: &'a str,
    record: &'a T,
}

pub(super) struct Match<'a, T> {
    pub rank: Rank,
    /// The symbol in the database's letter case, so that the case of the input makes no difference.
    pub spelling: &'a str,
    pub records: BTreeMap<&'a str, &'a T>,
}

impl<'a, T> Names<'a, T> {
    pub(super) fn new() -> Self {
        Self(HashMap::new())
    }

    pub(super) fn add(
        &mut self,
        rank: Rank,
        spellings: impl Iterator<Item = &'a str>,
        id: &'a str,
        record: &'a T,
    ) {
        for spelling in spellings {
            self.0
                .entry(spelling.to_uppercase())
                .or_default()
                .push(Name {
                    rank,
                    spelling,
                    id,
                    record,
                });
        }
    }

    pub(super) fn find(&self, symbol: &Symbol) -> Option<Match<'a, T>> {
        let names = self.0.get(&symbol.as_str().to_uppercase())?;
        let rank = names.iter().map(|name| name.rank).min()?;
        let mut best: Vec<_> = names.iter().filter(|name| name.rank == rank).collect();
        let spelling = best
            .iter()
            .map(|name| name.spelling)
            .min_by_key(|spelling| (*spelling != symbol.as_str(), *spelling))?;
        // In the fly, `Dl` and `dl` are the symbols of two genes.
        if rank < Rank::Alias && spelling == symbol.as_str() {
            best.retain(|name| name.spelling == spelling);
        }
        Some(Match {
            rank,
            spelling,
            records: best.iter().map(|name| (name.id, name.record)).collect(),
        })
    }
}

impl<'a> Names<'a, Gene> {
    /// Live genes only. A replaced record lends its names to its successor.
    pub(super) fn of_genes(genes: &'a Genes) -> Self {
        let mut names = Self::new();
        for gene in genes.iter() {
            let Some(current) = genes.current(gene) else {
                continue;
            };
            let mut add = |rank, spellings: Vec<&'a str>| {
                names.add(
                    if gene.is_live() { rank } else { Rank::Former },
                    spellings.into_iter(),
                    &current.id,
                    current,
                );
            };
            add(Rank::Official, gene.official_symbol().into_iter().collect());
            add(Rank::Preferred, vec![&gene.symbol]);
            add(Rank::Alias, gene.aliases().collect());
        }
        names
    }
}
