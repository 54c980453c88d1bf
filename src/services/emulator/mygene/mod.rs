//! MyGene's `/query` and `/gene`.

mod fields;
mod genes;

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::fields::Fields;
use self::genes::Genes;
use super::query::{Query, Term};
use super::{Answer, Asked, Result, gap, page, seal, unseal};
use crate::fixtures::FixtureSet;
use crate::services::Index;

const QUERY_FIELDS: [&str; 4] = ["symbol", "name", "taxid", "entrezgene"];
const DEFAULT_SIZE: usize = 10;
const LARGEST_PAGE: usize = 1_000;
const ID_SCOPES: [&str; 4] = ["_id", "entrezgene", "ensembl.gene", "retired"];
/// The real ones move with every build, and were not recorded. All hits rank alike.
const SCORE: f64 = 1.0;
const VERSION: u64 = 1;
const END_OF_SCROLL: &str = "No more results to return.";

#[rustfmt::skip]
const PARAMETERS: [&str; 14] = [
    "q", "ids", "scopes", "species", "fields", "filter", "size", "limit", "from", "skip",
    "fetch_all", "scroll_id", "dotfield", "entrezonly",
];

/// Where a scroll stands.
#[derive(Serialize, Deserialize)]
struct Scroll {
    query: String,
    species: Vec<String>,
    fields: Fields,
    next: usize,
}

pub fn answer(shelf: &FixtureSet, asked: &Asked) -> Result<Answer> {
    asked.allow(&PARAMETERS)?;
    let json = match (asked.path().as_slice(), asked.method == Method::POST) {
        (["v3", "query"], false) => match asked.get("scroll_id") {
            Some(handle) => scroll(shelf, asked, unseal(handle, "scroll_id")?)?,
            None => query(shelf, asked)?,
        },
        (["v3", "query"], true) => {
            let scopes = Some(asked.list("scopes"))
                .filter(|scopes| !scopes.is_empty())
                .unwrap_or(ID_SCOPES.into());
            batch(
                shelf,
                asked,
                "q",
                &scopes,
                &Fields::of(asked, &QUERY_FIELDS)?,
                ("_score", SCORE.into()),
            )?
        }
        (["v3", "gene"], true) => batch(
            shelf,
            asked,
            "ids",
            &ID_SCOPES,
            &Fields::of(asked, &["all"])?,
            ("_version", VERSION.into()),
        )?,
        (["v3", "gene", id], false) => gene(shelf, asked, id)?,
        (["v3", "metadata"] | ["metadata"], false) => shelf
            .get(Index::MYGENE_METADATA, &[])?
            .ok_or_else(|| gap("MyGene's metadata"))?
            .clone(),
        _ => return Err(asked.unknown()),
    };
    Ok(Answer::json(&json))
}

fn species(asked: &Asked) -> Vec<String> {
    asked
        .all("species")
        .flat_map(|list| list.split(','))
        .map(|name| name.trim_matches([' ', '"']).into())
        .collect()
}

fn query(shelf: &FixtureSet, asked: &Asked) -> Result<Value> {
    let mut text = asked.required("q")?.to_owned();
    if asked.flag("entrezonly") {
        text = format!("({text}) AND _exists_:entrezgene");
    }
    let whole = Scroll {
        query: text,
        species: species(asked),
        fields: Fields::of(asked, &QUERY_FIELDS)?,
        next: 0,
    };
    if asked.flag("fetch_all") {
        return scroll(shelf, asked, whole);
    }
    let start = asked.number("from", asked.number("skip", 0)?)?;
    let size = asked.number("size", asked.number("limit", DEFAULT_SIZE)?)?;
    if size > LARGEST_PAGE {
        return Err(super::malformed(format!(
            "`size` is over MyGene's limit of {LARGEST_PAGE}"
        )));
    }
    hits(
        shelf,
        asked,
        &Scroll {
            next: start,
            ..whole
        },
        size,
    )
}

fn hits(shelf: &FixtureSet, asked: &Asked, at: &Scroll, size: usize) -> Result<Value> {
    let genes = Genes::of(shelf, &at.species)?;
    let ids = genes.query(&at.query, asked)?;
    let hit = |id: &String| {
        Ok(with(
            at.fields.select(genes.record(id)?),
            ("_score", SCORE.into()),
        ))
    };
    let hits: Vec<Value> = page(&ids, at.next, size)
        .iter()
        .map(hit)
        .collect::<Result<_>>()?;
    Ok(
        json!({ "took": 0, "total": ids.len(), "max_score": (!ids.is_empty()).then_some(SCORE), "hits": hits }),
    )
}

fn scroll(shelf: &FixtureSet, asked: &Asked, at: Scroll) -> Result<Value> {
    let mut answer = hits(shelf, asked, &at, LARGEST_PAGE)?;
    if at.next > 0 && answer["hits"][0].is_null() {
        return Ok(json!({ "success": false, "error": END_OF_SCROLL }));
    }
    answer["_scroll_id"] = seal(&Scroll {
        next: at.next.saturating_add(LARGEST_PAGE),
        ..at
    })
    .into();
    Ok(answer)
}

fn in_scopes(
    genes: &Genes<'_>,
    asked: &Asked,
    scopes: &[&str],
    value: &str,
) -> Result<Vec<String>> {
    let terms = scopes
        .iter()
        .map(|scope| Query::Term(Term::new(scope, value)));
    genes.with_any(terms.collect(), asked)
}

fn gene(shelf: &FixtureSet, asked: &Asked, id: &str) -> Result<Value> {
    let (genes, fields) = (Genes::of(shelf, &[])?, Fields::of(asked, &["all"])?);
    let record = |id: &String| {
        Ok(with(
            fields.select(genes.record(id)?),
            ("_version", VERSION.into()),
        ))
    };
    let mut found: Vec<Value> = in_scopes(&genes, asked, &ID_SCOPES, id)?
        .iter()
        .map(record)
        .collect::<Result<_>>()?;
    Ok(if found.len() == 1 {
        found.remove(0)
    } else {
        found.into()
    })
}

/// A row for each gene that each value of the parameter `name` finds.
fn batch(
    shelf: &FixtureSet,
    asked: &Asked,
    name: &str,
    scopes: &[&str],
    fields: &Fields,
    mark: (&str, Value),
) -> Result<Value> {
    asked.required(name)?;
    let (genes, mut rows) = (Genes::of(shelf, &species(asked))?, Vec::new());
    for value in asked.list(name) {
        let ids = in_scopes(&genes, asked, scopes, value)?;
        rows.extend(
            ids.is_empty()
                .then(|| json!({ "query": value, "notfound": true })),
        );
        for id in ids {
            rows.push(with(
                with(fields.select(genes.record(&id)?), mark.clone()),
                ("query", value.into()),
            ));
        }
    }
    Ok(rows.into())
}

fn with(mut gene: Value, (name, value): (&str, Value)) -> Value {
    gene[name] = value;
    gene
}
