//! `mygene-query`: every gene that a MyGene.info query finds, with some of its fields.

use std::collections::BTreeMap;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use super::ask_again::{confirmed, loses};
use super::grading::{GradeInput, GradeResult, Sets};
use super::{BuildContext, Kind, Recipe, RecipeReader, no_alarms, table};
use crate::config::Value;
use crate::drift::Fraction;
use crate::error::{Error, Result};
use crate::services::Id;
use crate::services::ids::Taxon;
use crate::services::mygene::{self, Hit};
use crate::table::{Table, Tables, is_missing, or_na};
use crate::text::{joined, regex};

const FILE: &str = "genes.tsv";
const ID: &str = "gene_id";

pub(super) const KIND: Kind = Kind {
    name: "mygene-query",
    pass_mark: Fraction::percent(85),
    parse,
    is_table: |name| name == FILE,
    unit: "gene",
    units: |tables| table(tables, FILE),
    key: &[ID],
    population: |_| None,
    alarms: no_alarms,
    grade,
};

struct Query {
    query: String,
    taxon: Taxon,
    fields: Vec<String>,
}

fn parse(recipe: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
    let taxon = recipe.taxon();
    let query = recipe
        .keys
        .require("query", "\"go:0000307\"")
        .get("query", Value::text);
    let listed = recipe
        .keys
        .require("fields", "[\"symbol\", \"name\"]")
        .list("fields", field)?;
    let fields = listed
        .iter()
        .enumerate()
        .filter(|(index, field)| !listed[..*index].contains(field))
        .map(|(_, field)| field.clone())
        .collect();
    Some(Box::new(Query {
        query: recipe.keep("query", query?),
        taxon,
        fields: recipe.keep("fields", fields),
    }))
}

fn field(name: &str) -> Result<String, String> {
    match name {
        "_score" | "_version" => Err(format!(
            "`{name}` moves without any change in the data; leave it out of `fields`"
        )),
        "_id" | ID => Err(format!(
            "`{name}` is always the first column; leave it out of `fields`"
        )),
        _ if name != "all" && regex!(r"^\w[\w-]*(\.\w[\w-]*)*$").is_match(name) => Ok(name.into()),
        _ => Err(format!(
            "`{name}` is not one MyGene field; name each, as in \"symbol\" or \"ensembl.gene\""
        )),
    }
}

impl Recipe for Query {
    fn table_names(&self) -> Vec<String> {
        vec![FILE.into()]
    }

    fn hosts(&self) -> Vec<&'static str> {
        vec![crate::services::mygene::HOST]
    }

    fn build<'a>(&'a self, job: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<Tables>> {
        async move {
            let before = table(job.previous, FILE);
            let is_loss = |_: &String, genes: &Table| genes.rows().len() == 0 || loses(&before, genes, &[ID]);
            let answers = confirmed(job, std::slice::from_ref(&self.query), async |_| self.ask(job).await, is_loss).await?;
            let Some(genes) = answers.into_values().find(|genes| genes.rows().len() > 0) else {
                let (query, taxon) = (&self.query, self.taxon);
                return Err(Error::failed(format!("the result is empty: MyGene finds no gene for `{query}` in taxon {taxon}; check `query`, or try again later")));
            };
            // MyGene leaves out a field that it does not know, without a word.
            for field in self.fields.iter().filter(|field| genes.rows().all(|row| is_missing(row.get(field)))) {
                job.note(format!("no gene has a value for `{field}`; check the field's spelling"));
            }
            job.excuse(mygene::note_release(job.http).await);
            Ok([(FILE.into(), genes)].into())
        }
        .boxed_local()
    }
}

impl Query {
    async fn ask(&self, job: &BuildContext<'_>) -> Result<BTreeMap<String, Table>> {
        let hits = mygene::query(job.http, &self.query, self.taxon, &self.fields).await?;
        let columns: Vec<&str> = [ID]
            .into_iter()
            .chain(self.fields.iter().map(String::as_str))
            .collect();
        Ok([(
            self.query.clone(),
            Table::new(&columns, hits.iter().map(|hit| self.row(hit))),
        )]
        .into())
    }

    fn row(&self, hit: &Hit) -> Vec<String> {
        let cell = |field: &String| or_na(&joined(hit.values(field), "|")).to_owned();
        [hit.id.clone()]
            .into_iter()
            .chain(self.fields.iter().map(cell))
            .collect()
    }
}

fn grade(marking: &GradeInput<'_>) -> Result<GradeResult> {
    let genes = match Sets::read(marking, FILE, &[ID]) {
        Ok(genes) => genes,
        Err(fault) => return Ok(GradeResult::zero(["jaccard"], fault)),
    };
    let jaccard = genes.overlap().jaccard();
    let strangers = genes
        .extra()
        .map(|id| Id::new(&mygene::GeneIds, &id[0]))
        .collect();
    Ok(GradeResult {
        strangers,
        ..GradeResult::new(jaccard, [("jaccard", jaccard)], genes.explain("gene", 1))
    })
}
