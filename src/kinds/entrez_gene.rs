//! `entrez-gene`: the live NCBI gene, or genes, that each symbol means.

use std::collections::BTreeMap;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use super::ask_again::{Before, confirmed};
use super::grading::{GradeInput, GradeResult, Sets};
use super::names::{Match, Names, Rank};
use super::{BuildContext, Kind, Recipe, RecipeReader, no_alarms, table};
use crate::drift::Fraction;
use crate::error::{Error, Result};
use crate::services::Id;
use crate::services::ids::{Symbol, Taxon};
use crate::services::ncbi_gene::{self, Gene};
use crate::table::{NA, Table, Tables, or_na};
use crate::text::some_of;

const FILE: &str = "genes.tsv";
const COLUMNS: &[&str] = &[
    "query",
    "gene_id",
    "symbol",
    "description",
    "chromosome",
    "map_location",
    "status",
];
const NOT_FOUND: &str = "not_found";

pub(super) const KIND: Kind = Kind {
    name: "entrez-gene",
    pass_mark: Fraction::percent(90),
    parse,
    is_table: |name| name == FILE,
    unit: "row",
    units: |tables| table(tables, FILE),
    key: &["query", "gene_id"],
    population: |_| None,
    alarms: no_alarms,
    grade,
};

struct Lookup {
    symbols: Vec<Symbol>,
    taxon: Taxon,
}

fn parse(recipe: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
    Some(Box::new(Lookup {
        taxon: recipe.taxon(),
        symbols: recipe.input()?,
    }))
}

impl Recipe for Lookup {
    fn table_names(&self) -> Vec<String> {
        vec![FILE.into()]
    }

    fn hosts(&self) -> Vec<&'static str> {
        vec![crate::services::eutils::HOST]
    }

    fn build<'a>(&'a self, job: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<Tables>> {
        async move {
            let before = Before::new(table(job.previous, FILE).rows(), "query");
            let is_loss = |symbol: &Symbol, rows: &Table| before.loses(symbol, rows, &["gene_id"]);
            let answers = confirmed(job, &self.symbols, async |symbols| self.ask(job, symbols).await, is_loss).await?;
            let rows: Vec<_> = answers.values().flat_map(Table::rows).collect();
            let missed: Vec<_> = rows.iter().filter(|row| row.get("status") == NOT_FOUND).map(|row| row.get("query")).collect();
            if missed.len() == rows.len() {
                let taxon = self.taxon;
                return Err(Error::failed(format!("the result is empty: NCBI Gene has none of the symbols in taxon {taxon}; check `taxon` and the input, or try again later")));
            }
            if !missed.is_empty() {
                job.note(format!("not found in NCBI Gene: {}", some_of(missed)));
            }
            job.excuse(ncbi_gene::note_release(job.http).await);
            Ok([(FILE.into(), Table::of_rows(&rows))].into())
        }
        .boxed_local()
    }
}

impl Lookup {
    async fn ask(
        &self,
        job: &BuildContext<'_>,
        symbols: &[Symbol],
    ) -> Result<BTreeMap<Symbol, Table>> {
        let genes = ncbi_gene::search(job.http, symbols, self.taxon).await?;
        let names = Names::of_genes(&genes);
        Ok(symbols
            .iter()
            .map(|symbol| (symbol.clone(), rows(symbol, names.find(symbol))))
            .collect())
    }
}

fn rows(symbol: &Symbol, found: Option<Match<'_, Gene>>) -> Table {
    let Some(found) = found else {
        return Table::new(
            COLUMNS,
            [[
                &symbol.as_str().to_uppercase(),
                NA,
                NA,
                NA,
                NA,
                NA,
                NOT_FOUND,
            ]],
        );
    };
    let status = match found.rank {
        _ if found.records.len() > 1 => "ambiguous",
        Rank::Official | Rank::Preferred => "exact",
        Rank::Alias | Rank::Former => "alias",
    };
    let row = |gene: &&'_ Gene| {
        [
            found.spelling,
            &gene.id,
            &gene.symbol,
            &gene.description,
            &gene.chromosome,
            &gene.map_location,
            status,
        ]
        .map(|value| or_na(value).to_owned())
    };
    Table::new(COLUMNS, found.records.values().map(row))
}

/// The symbol and description are not scored, so that a renamed gene costs nothing.
fn grade(marking: &GradeInput<'_>) -> Result<GradeResult> {
    let sets = match Sets::read(
        marking,
        FILE,
        &["query", "gene_id", "chromosome", "map_location"],
    ) {
        Ok(sets) => sets,
        Err(fault) => return Ok(GradeResult::zero(["jaccard"], fault)),
    };
    let (jaccard, ids) = (
        sets.overlap().jaccard(),
        sets.select(|row| (row[1] != NA).then_some(&row[1..2])),
    );
    let strangers = ids
        .extra()
        .map(|id| Id::new(&ncbi_gene::GeneIds, &id[0]))
        .collect();
    Ok(GradeResult {
        strangers,
        ..GradeResult::new(jaccard, [("jaccard", jaccard)], sets.explain("row", 1))
    })
}
