//! Which of the recorded genes a MyGene query finds.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::fixtures::FixtureSet;
use crate::services::emulator::query::{Query, Term};
use crate::services::emulator::search::{
    Catalogue, Found, filter, met, search, too_wide, unless_elsewhere,
};
use crate::services::emulator::{Asked, Refusal, Result, gap, organisms, strings};
use crate::services::{Index, mygene};

/// These are matched as whole values. Others are split into words in ways that we cannot repeat.
#[rustfmt::skip]
const NAMING_FIELDS: [&str; 11] = [
    "_id", "entrezgene", "retired", "symbol", "alias", "ensembl.gene", "uniprot.Swiss-Prot", "uniprot.TrEMBL",
    "HGNC", "MIM", "MGI",
];
const SORTING_FIELDS: [&str; 2] = ["type_of_gene", "taxid"];

pub(super) struct Genes<'a> {
    shelf: &'a FixtureSet,
    /// Empty means all.
    taxa: Vec<String>,
}

impl<'a> Genes<'a> {
    pub fn of(shelf: &'a FixtureSet, species: &[String]) -> Result<Self> {
        let taxon = |name: &String| {
            organisms::taxon(name).ok_or_else(|| gap(format!("the species {name}")))
        };
        Ok(Self {
            shelf,
            taxa: species
                .iter()
                .filter(|name| *name != "all")
                .map(taxon)
                .collect::<Result<_>>()?,
        })
    }

    pub fn record(&self, id: &str) -> Result<&'a Map<String, Value>> {
        let record = self
            .shelf
            .get(Index::MYGENE_GENES, &[id])?
            .and_then(Value::as_object);
        record.ok_or_else(|| gap(format!("the gene {id} of MyGene")))
    }

    pub fn query(&self, text: &str, asked: &Asked) -> Result<Vec<String>> {
        // The very words of a recorded query need not be ones that we can read.
        if let [taxon] = self.taxa.as_slice()
            && let Some(ids) = self.shelf.get(Index::MYGENE_QUERIES, &[taxon, text])?
        {
            return Ok(strings(ids).map(Into::into).collect());
        }
        self.run(&Query::lucene(text)?, asked)
    }

    /// One scope with no gene is no gap where another has one.
    pub fn with_any(&self, terms: Vec<Query>, asked: &Asked) -> Result<Vec<String>> {
        let (mut ids, mut refusal) = (BTreeSet::new(), None);
        for term in &terms {
            match self.run(term, asked) {
                Err(lack @ Refusal::Gap(_)) => refusal = refusal.or(Some(lack)),
                found => ids.extend(found?),
            }
        }
        refusal
            .filter(|_| ids.is_empty())
            .map_or(Ok(Vec::from_iter(ids)), Err)
    }

    fn run(&self, query: &Query, asked: &Asked) -> Result<Vec<String>> {
        match self.within_recorded(query)? {
            Some(ids) => Ok(ids),
            None => search(self, query, asked),
        }
    }

    /// The answer to a query that has every condition of a recorded one, and perhaps more.
    fn within_recorded(&self, query: &Query) -> Result<Option<Vec<String>>> {
        let query = query.normal();
        let stated = query
            .conditions()
            .iter()
            .find_map(|condition| match condition {
                Query::Term(term) if term.field == "taxid" && self.taxa.is_empty() => {
                    Some(&term.value)
                }
                _ => None,
            });
        let Some(taxon) = stated.or(self.taxa.first().filter(|_| self.taxa.len() == 1)) else {
            return Ok(None);
        };
        for (recorded, ids) in self.recorded(taxon)? {
            if recorded
                .conditions()
                .iter()
                .all(|condition| query.conditions().contains(condition))
            {
                let further = query
                    .conditions()
                    .iter()
                    .filter(|condition| !recorded.conditions().contains(condition));
                return filter(
                    self,
                    &Query::And(further.cloned().collect()),
                    strings(ids).map(Into::into),
                )
                .map(Some);
            }
        }
        Ok(None)
    }

    fn recorded(&self, taxon: &str) -> Result<Vec<(Query, &'a Value)>> {
        let queries = self
            .shelf
            .keys(Index::MYGENE_QUERIES, &[taxon])?
            .into_iter()
            .map(|text| {
                let ids = self.shelf.get(Index::MYGENE_QUERIES, &[taxon, text])?;
                Ok(Query::lucene(text)
                    .ok()
                    .map(|query| query.normal())
                    .zip(ids))
            });
        queries.filter_map(Result::transpose).collect()
    }

    /// A pattern that no recorded query has could find any number of other genes.
    fn is_recorded_pattern(&self, term: &Term) -> Result<bool> {
        let wanted = Query::Term(term.clone()).normal();
        let taxa = self
            .shelf
            .keys(Index::MYGENE_QUERIES, &[])?
            .into_iter()
            .map(|taxon| self.recorded(taxon));
        Ok(taxa
            .collect::<Result<Vec<_>>>()?
            .iter()
            .flatten()
            .any(|(query, _)| query.conditions().contains(&wanted)))
    }
}

/// The fields that `term` looks in, as the records spell them.
fn fields_of(term: &Term) -> Vec<&'static str> {
    let known = NAMING_FIELDS.into_iter().chain(SORTING_FIELDS);
    match term.field.as_str() {
        "" => vec!["_id", "symbol", "alias", "ensembl.gene"],
        "ensemblgene" => vec!["ensembl.gene"],
        "uniprot" => vec!["uniprot.Swiss-Prot", "uniprot.TrEMBL"],
        field => known
            .filter(|known| known.eq_ignore_ascii_case(field))
            .collect(),
    }
}

impl Catalogue for Genes<'_> {
    fn find(&self, term: &Term, _: &[&Term]) -> Result<Found> {
        let names_genes = fields_of(term)
            .iter()
            .any(|field| NAMING_FIELDS.contains(field));
        if !names_genes || (term.is_pattern && !self.is_recorded_pattern(term)?) {
            return Err(too_wide(term));
        }
        let is_id = ["_id", "entrezgene"].contains(&term.field.as_str()) && !term.is_pattern;
        let all = self
            .shelf
            .keys(Index::MYGENE_GENES, &[])?
            .into_iter()
            .filter(|id| !is_id || term.matches(id));
        let taxa = self
            .taxa
            .iter()
            .map(|taxon| Query::Term(Term::new("taxid", taxon)));
        let in_taxa = (!self.taxa.is_empty()).then(|| Query::Or(taxa.collect()));
        let query = Query::And(
            in_taxa
                .into_iter()
                .chain([Query::Term(term.clone())])
                .collect(),
        );
        match met(self, &query, all)? {
            found if is_id && !found.ids.is_empty() => Ok(found),
            found => found.some_of(format!("{term} at MyGene")),
        }
    }

    fn holds(&self, term: &Term, id: &str) -> Result<bool> {
        let gene = self.record(id)?;
        if term.field == "_exists_" {
            let has = |name: &String| name.eq_ignore_ascii_case(&term.value);
            return Ok(gene.keys().any(has) || !mygene::values(gene, &term.value).is_empty());
        }
        let fields = fields_of(term);
        if fields.is_empty() || term.value.contains(['[', '{', '>', '<', '/', '~', '^']) {
            return Err(gap(format!("{term} at MyGene")));
        }
        let is_found = fields
            .iter()
            .flat_map(|field| mygene::values(gene, field))
            .any(|value| term.matches(&value));
        if term.field.is_empty() {
            unless_elsewhere(is_found, term)
        } else {
            Ok(is_found)
        }
    }
}
