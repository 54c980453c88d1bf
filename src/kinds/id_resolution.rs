//! `id-resolution`: each symbol's ids in NCBI Gene, Ensembl and UniProt, each by its own word.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use super::ask_again::{Before, confirmed};
use super::grading::{GradeInput, GradeResult, Sets};
use super::names::{Names, Rank};
use super::{BuildContext, Kind, Recipe, RecipeReader, no_alarms, table};
use crate::drift::Fraction;
use crate::error::{Error, Result};
use crate::services::Id;
use crate::services::ensembl::{self, Species};
use crate::services::ids::{Symbol, Taxon};
use crate::services::{ncbi_gene, uniprot};
use crate::table::{NA, Table, Tables};
use crate::text::some_of;

const FILE: &str = "mapping.tsv";
const TOO_MANY_TO_LACK: usize = 5;
const COLUMNS: &[&str] = &["query", "database", "id"];

pub(super) const KIND: Kind = Kind {
    name: "id-resolution",
    pass_mark: Fraction::percent(90),
    parse,
    is_table: |name| name == FILE,
    unit: "row",
    units: |tables| table(tables, FILE),
    key: COLUMNS,
    population: |_| None,
    alarms: no_alarms,
    grade,
};

struct Resolution {
    symbols: Vec<Symbol>,
    taxon: Taxon,
    species: Species,
}

/// What one database has for one symbol.
#[derive(Default, PartialEq)]
struct Ids {
    ids: BTreeSet<String>,
    spelling: Option<String>,
}

type Answers = BTreeMap<Symbol, Ids>;

fn parse(recipe: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
    let (taxon_line, has_species) = (
        recipe.keys.line_of("taxon"),
        recipe.keys.line_of("species").is_some(),
    );
    let taxon = recipe.taxon();
    let species = recipe
        .keys
        .get("species", |value| Species::parse(&value.text()?))
        .or_else(|| Species::of(taxon));
    if species.is_none() && !has_species {
        recipe.keys.complain(
            taxon_line,
            format!(
                "Ensembl's name for taxon {taxon} is not known to goldref; add a line such as species = \"ovis_aries\""
            ),
        );
    }
    Some(Box::new(Resolution {
        symbols: recipe.input()?,
        taxon,
        species: recipe.keep("species", species?),
    }))
}

impl Recipe for Resolution {
    fn table_names(&self) -> Vec<String> {
        vec![FILE.into()]
    }

    fn hosts(&self) -> Vec<&'static str> {
        vec![
            crate::services::eutils::HOST,
            crate::services::ensembl::HOST,
            crate::services::uniprot::HOST,
        ]
    }

    fn build<'a>(&'a self, job: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<Tables>> {
        async move {
            // Each service has its own rate, so the three are asked at once.
            let databases: [(&str, Answers); 3] = tokio::try_join!(
                self.resolve(job, "entrez", async |symbols| self
                    .ask_entrez(job, symbols)
                    .await),
                self.resolve(job, "ensembl", async |symbols| self
                    .ask_ensembl(job, symbols)
                    .await),
                self.resolve(job, "uniprot", async |symbols| self
                    .ask_uniprot(job, symbols)
                    .await),
            )?
            .into();
            let mapping = self.assemble(job, &databases)?;
            job.excuse(ncbi_gene::note_release(job.http).await);
            job.excuse(ensembl::note_release(job.http).await);
            Ok([(FILE.into(), mapping)].into())
        }
        .boxed_local()
    }
}

impl Resolution {
    async fn resolve(
        &self,
        job: &BuildContext<'_>,
        database: &'static str,
        ask: impl AsyncFn(&[Symbol]) -> Result<Answers>,
    ) -> Result<(&'static str, Answers)> {
        let before = Before::new(
            table(job.previous, FILE)
                .rows()
                .filter(|row| row.get("database") == database),
            "query",
        );
        let is_loss = |symbol: &Symbol, found: &Ids| {
            before.loses(
                symbol,
                &Table::new(&["id"], found.or_na().map(|id| [id])),
                &["id"],
            )
        };
        let answers = confirmed(job, &self.symbols, ask, is_loss).await?;
        if answers.values().all(|found| found.ids.is_empty()) {
            // A list of RNA genes rightly has nothing in UniProt. Losing everything at once is an outage.
            let had_id = |symbol: &&Symbol| {
                before
                    .of(symbol)
                    .is_some_and(|rows| rows.rows().any(|row| row.get("id") != NA))
            };
            if self.symbols.iter().filter(had_id).count() > 1 {
                return Err(Error::failed(format!(
                    "the result is empty: {database} now has none of the symbols; check `taxon`, or try again later"
                )));
            }
            job.note(format!("{database} has none of the symbols"));
        }
        Ok((database, answers))
    }

    async fn ask_entrez(&self, job: &BuildContext<'_>, symbols: &[Symbol]) -> Result<Answers> {
        let genes = ncbi_gene::search(job.http, symbols, self.taxon).await?;
        Ok(matches(symbols, &Names::of_genes(&genes)))
    }

    async fn ask_ensembl(&self, job: &BuildContext<'_>, symbols: &[Symbol]) -> Result<Answers> {
        let genes = ensembl::genes(job.http, symbols, &self.species).await?;
        let searched = genes
            .iter()
            .filter(|(_, found)| found.name.is_none() && !found.ids.is_empty());
        let searched = crate::text::some_of(searched.map(|(symbol, _)| symbol));
        if !searched.is_empty() {
            job.note(format!(
                "found in Ensembl only as a synonym or cross-reference, which can be another gene's: {searched}"
            ));
        }
        let answer = |(symbol, found): (Symbol, ensembl::Found)| {
            let spelling = found
                .name
                .filter(|name| name.eq_ignore_ascii_case(symbol.as_str()));
            (
                symbol,
                Ids {
                    ids: found.ids,
                    spelling,
                },
            )
        };
        Ok(genes.into_iter().map(answer).collect())
    }

    async fn ask_uniprot(&self, job: &BuildContext<'_>, symbols: &[Symbol]) -> Result<Answers> {
        let entries = uniprot::reviewed(job.http, symbols, self.taxon).await?;
        let mut names = Names::new();
        for entry in &entries {
            names.add(
                Rank::Official,
                entry.gene_names(),
                &entry.primary_accession,
                entry,
            );
            names.add(
                Rank::Alias,
                entry.gene_synonyms(),
                &entry.primary_accession,
                entry,
            );
        }
        Ok(matches(symbols, &names))
    }

    fn assemble(&self, job: &BuildContext<'_>, databases: &[(&str, Answers)]) -> Result<Table> {
        let (mut rows, mut missed) = (Vec::new(), Vec::new());
        for symbol in &self.symbols {
            let found: Vec<(&str, &Ids)> = databases
                .iter()
                .filter_map(|(database, answers)| Some((*database, answers.get(symbol)?)))
                .collect();
            let query = found
                .iter()
                .find_map(|(_, ids)| ids.spelling.clone())
                .unwrap_or_else(|| symbol.as_str().to_uppercase());
            missed.extend(
                found
                    .iter()
                    .all(|(_, found)| found.ids.is_empty())
                    .then_some(symbol),
            );
            for (database, ids) in found {
                rows.extend(
                    ids.or_na()
                        .map(|id| [query.clone(), database.into(), id.into()]),
                );
            }
        }
        if missed.len() == self.symbols.len() {
            return Err(Error::failed(
                "the result is empty: no database has any of the symbols; check `taxon` and the input, or try again later",
            ));
        }
        // Only UniProt can rightly lack a whole list of genes that another database knows.
        let found_in = |answers: &Answers| {
            answers
                .values()
                .filter(|found| !found.ids.is_empty())
                .count()
        };
        let silent = databases
            .iter()
            .find(|(database, answers)| *database != "uniprot" && found_in(answers) == 0);
        if let Some((database, _)) = silent.filter(|_| {
            databases
                .iter()
                .any(|(_, answers)| found_in(answers) >= TOO_MANY_TO_LACK)
        }) {
            return Err(Error::failed(format!(
                "the result is empty: {database} has none of the symbols, though another database knows them; check `taxon` and `species`, or try again later"
            )));
        }
        if !missed.is_empty() {
            job.note(format!("not found in any database: {}", some_of(missed)));
        }
        Ok(Table::new(COLUMNS, rows))
    }
}

impl Ids {
    fn or_na(&self) -> impl Iterator<Item = &str> {
        self.ids
            .iter()
            .map(String::as_str)
            .chain(self.ids.is_empty().then_some(NA))
    }
}

fn matches<T>(symbols: &[Symbol], names: &Names<'_, T>) -> Answers {
    let ids = |symbol| {
        names.find(symbol).map(|found| Ids {
            ids: found.records.into_keys().map(Into::into).collect(),
            spelling: Some(found.spelling.into()),
        })
    };
    symbols
        .iter()
        .map(|symbol| (symbol.clone(), ids(symbol).unwrap_or_default()))
        .collect()
}

/// What a database lacks is scored apart, so that an answer of nothing but `NA` earns nothing.
fn grade(marking: &GradeInput<'_>) -> Result<GradeResult> {
    let sets = match Sets::read(marking, FILE, COLUMNS) {
        Ok(sets) => sets,
        Err(fault) => return Ok(GradeResult::zero(["jaccard", "na_jaccard"], fault)),
    };
    let (found, lacking) = (
        sets.select(|row| (row[2] != NA).then_some(row)),
        sets.select(|row| (row[2] == NA).then_some(&row[..2])),
    );
    let stranger = |id: &Vec<String>| match id[0].as_str() {
        "ENTREZ" => Some(Id::new(&ncbi_gene::GeneIds, &id[1])),
        "ENSEMBL" => Some(Id::new(&ensembl::StableIds, &id[1])),
        "UNIPROT" => Some(Id::new(&uniprot::Accessions, &id[1])),
        _ => None,
    };
    let strangers = found
        .select(|row| Some(&row[1..]))
        .extra()
        .filter_map(stranger)
        .collect();
    let (jaccard, reasons) = (
        found.overlap().jaccard(),
        [
            found.explain("id", 2),
            lacking.explain("unscored NA row", 2),
        ]
        .concat(),
    );
    Ok(GradeResult {
        strangers,
        ..GradeResult::new(
            jaccard,
            [
                ("jaccard", jaccard),
                ("na_jaccard", lacking.overlap().jaccard()),
            ],
            reasons,
        )
    })
}
