//! Ensembl's `lookup` and `xrefs`.

use http::{Method, StatusCode};
use serde_json::{Map, Value, json};

use super::{Answer, Asked, Result, gap, items, organisms, plain};
use crate::fixtures::FixtureSet;
use crate::services::Index;

pub fn answer(shelf: &FixtureSet, asked: &Asked) -> Result<Answer> {
    let wanted = asked.get("content-type").or(asked
        .header("accept")
        .filter(|accept| !accept.contains("*/*")));
    let wanted = wanted.or(asked
        .header("content-type")
        .filter(|_| asked.method == Method::GET));
    if let Some(other) = wanted.filter(|wanted| !wanted.contains("json")) {
        return Err(gap(format!("Ensembl's answers as {other}")));
    }
    let mut path = asked.path();
    path.last_mut()
        .into_iter()
        .for_each(|last| *last = last.trim_end_matches(".json"));
    let filters: &[&str] = if path.first() == Some(&"xrefs") {
        &["object_type", "external_db"]
    } else {
        &[]
    };
    asked.allow(
        &[
            &["content-type", "symbols", "ids", "format", "db_type"],
            filters,
        ]
        .concat(),
    )?;
    if asked.word("format", "full") != "full" || asked.word("db_type", "core") != "core" {
        return Err(gap(
            "Ensembl's answers other than in the format `full` and from the database `core`",
        ));
    }
    let json = match (path.as_slice(), asked.method == Method::POST) {
        (["lookup", "symbol", species, symbol], false) => {
            match by_symbol(shelf, species, symbol)? {
                Some(gene) => gene,
                None => return Ok(miss(format!("No valid lookup found for symbol {symbol}"))),
            }
        }
        (["lookup", "symbol", species], true) => {
            each(asked, "symbols", |symbol| by_symbol(shelf, species, symbol))?
        }
        (["lookup", "id", id], false) => of_gene(shelf, id, "lookup")?.clone(),
        (["lookup", "id"], true) => each(asked, "ids", |id| {
            Ok(Some(of_gene(shelf, id, "lookup")?.clone()))
        })?,
        (["xrefs", "symbol", species, symbol], false) => only(
            asked,
            of_symbol(shelf, species, symbol, "xrefs")?,
            ("object_type", "type"),
            "external_db",
        )?,
        (["xrefs", "id", id], false) => only(
            asked,
            of_gene(shelf, id, "xrefs")?,
            ("external_db", "dbname"),
            "object_type",
        )?,
        (["info", "data"], false) => {
            let release = shelf
                .release("ensembl")
                .and_then(|release| release.parse::<u64>().ok());
            json!({ "releases": [release.ok_or_else(|| gap("Ensembl's release"))?] })
        }
        (["info", "ping"], false) => json!({ "ping": 1 }),
        _ => return Err(asked.unknown()),
    };
    Ok(Answer::json(&json))
}

fn miss(message: String) -> Answer {
    Answer::json(&json!({ "error": message })).with_status(StatusCode::BAD_REQUEST)
}

/// A POST leaves its misses out.
fn each(asked: &Asked, name: &str, find: impl Fn(&str) -> Result<Option<Value>>) -> Result<Value> {
    asked.required(name)?;
    let found = asked
        .all(name)
        .filter_map(|key| Some(find(key).transpose()?.map(|gene| (key.to_owned(), gene))));
    Ok(found.collect::<Result<Map<_, _>>>()?.into())
}

fn of_symbol<'a>(
    shelf: &'a FixtureSet,
    species: &str,
    symbol: &str,
    what: &str,
) -> Result<&'a Value> {
    let record = shelf.get(
        Index::ENSEMBL_SYMBOLS,
        &[&organisms::species(species), &symbol.to_uppercase(), what],
    )?;
    record.ok_or_else(|| {
        gap(format!(
            "Ensembl's {what} of the symbol {symbol} in {species}"
        ))
    })
}

fn by_symbol(shelf: &FixtureSet, species: &str, symbol: &str) -> Result<Option<Value>> {
    let mut gene = of_symbol(shelf, species, symbol, "lookup")?
        .as_object()
        .cloned();
    // Ensembl gives the species back as it was spelt.
    gene.iter_mut()
        .filter_map(|gene| gene.get_mut("species"))
        .for_each(|name| *name = species.into());
    Ok(gene.map(Into::into))
}

fn of_gene<'a>(shelf: &'a FixtureSet, id: &str, what: &str) -> Result<&'a Value> {
    shelf
        .get(Index::ENSEMBL_GENES, &[&id.to_uppercase(), what])?
        .ok_or_else(|| gap(format!("Ensembl's {what} of {id}")))
}

/// The `xrefs` whose `member` is as the `parameter` asks. What the `other` filter goes by is not in them.
fn only(
    asked: &Asked,
    xrefs: &Value,
    (parameter, member): (&str, &str),
    other: &str,
) -> Result<Value> {
    if asked
        .get(other)
        .is_some_and(|value| !value.eq_ignore_ascii_case("gene"))
    {
        return Err(gap(format!("these cross-references by `{other}`")));
    }
    let wanted = asked.get(parameter).map(|pattern| super::query::Term {
        is_pattern: pattern.contains('%'),
        ..super::query::Term::new(member, &pattern.replace('%', "*"))
    });
    let is_wanted = |xref: &&Value| {
        wanted
            .as_ref()
            .is_none_or(|term| term.matches(&plain(&xref[member])))
    };
    Ok(items(xrefs).iter().filter(is_wanted).cloned().collect())
}
