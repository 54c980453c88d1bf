//! UniProt's entries, searches and id mapping.

mod columns;
mod features;
mod mapping;
mod proteins;

use std::io::Write;

use http::StatusCode;
use http::header::{LINK, LOCATION};
use serde_json::{Value, json};

use self::columns::Columns;
use self::proteins::Proteins;
use super::query::Query;
use super::search::search;
use super::{Answer, Asked, Result, gap, malformed, page, plain};
use crate::error::Error;
use crate::fixtures::FixtureSet;
use crate::services::Index;
use crate::services::uniprot::RELEASE_HEADERS;

const DEFAULT_SIZE: usize = 25;
const LARGEST_PAGE: usize = 500;

#[rustfmt::skip]
const PARAMETERS: [&str; 12] =
    ["query", "accessions", "fields", "format", "size", "cursor", "compressed", "download", "from", "to", "ids", "taxId"];

pub fn answer(shelf: &FixtureSet, asked: &Asked) -> Result<Answer> {
    let is_our_order = asked.word("sort", "") == "accession asc" && asked.get("query").is_some();
    asked.allow(&[&PARAMETERS[..], if is_our_order { &["sort"] } else { &[] }].concat())?;
    let proteins = Proteins(shelf);
    let found = |query| search(&proteins, &Query::lucene(query)?, asked);
    let mut answer = match asked.path()[..] {
        ["uniprotkb", "search"] => listed(
            &proteins,
            asked,
            &found(asked.required("query")?)?,
            Some(DEFAULT_SIZE),
        )?,
        ["uniprotkb", "stream"] => {
            listed(&proteins, asked, &found(asked.required("query")?)?, None)?
        }
        ["uniprotkb", "accessions"] => {
            asked.required("accessions")?;
            let current = asked
                .list("accessions")
                .into_iter()
                .map(|accession| proteins.current(accession));
            let mut accessions: Vec<String> = current.collect::<Result<_>>()?;
            let mut seen = std::collections::BTreeSet::new();
            accessions.retain(|accession| seen.insert(accession.clone()));
            listed(&proteins, asked, &accessions, Some(accessions.len()))?
        }
        ["uniprotkb", name] => one(&proteins, asked, name)?,
        ["idmapping", ref rest @ ..] => mapping::answer(&proteins, asked, rest)?,
        _ => return Err(asked.unknown()),
    };
    for name in RELEASE_HEADERS {
        if let Some(value) = shelf.get(Index::UNIPROT_HEADERS, &[name])? {
            answer = answer.with(name, plain(value));
        }
    }
    if asked.flag("compressed") {
        Ok(compressed(answer).map_err(Error::from)?)
    } else {
        Ok(answer)
    }
}

fn compressed(answer: Answer) -> std::io::Result<Answer> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&answer.body.read()?)?;
    Ok(Answer {
        body: gzip.finish()?.into(),
        ..answer
    })
}

fn format(asked: &Asked) -> String {
    let accept = asked
        .header("accept")
        .and_then(|accept| accept.split_once("format="));
    asked.word("format", accept.map_or("json", |(_, format)| format))
}

fn one(proteins: &Proteins<'_>, asked: &Asked, name: &str) -> Result<Answer> {
    let (accession, format) = name
        .split_once('.')
        .map_or((name, format(asked)), |(name, ending)| {
            (name, ending.into())
        });
    let (accession, current) = (accession.to_uppercase(), proteins.current(accession)?);
    if current != accession {
        let reason = json!({ "inactiveReasonType": "MERGED", "mergeDemergeTo": [current] });
        let entry = json!({ "entryType": "Inactive", "primaryAccession": accession, "inactiveReason": reason });
        let fields = asked
            .get("fields")
            .map(|_| format!("&fields={}", asked.list("fields").join(",")))
            .unwrap_or_default();
        let target = format!(
            "{}/uniprotkb/{current}.{format}?from={accession}{fields}",
            asked.base
        );
        return Ok(Answer::json(&entry)
            .with_status(StatusCode::SEE_OTHER)
            .with(LOCATION, target));
    }
    let entry = proteins.entry(&current)?;
    if format == "json" {
        Ok(Answer::json(&Columns::of(asked)?.select(entry)?))
    } else {
        rendered(asked, &format, &[entry])
    }
}

fn listed(
    proteins: &Proteins<'_>,
    asked: &Asked,
    accessions: &[String],
    default_size: Option<usize>,
) -> Result<Answer> {
    paged(asked, accessions, default_size, |accessions| {
        let entries = accessions
            .iter()
            .map(|accession| proteins.entry(accession))
            .collect::<Result<Vec<_>>>()?;
        rendered(asked, &format(asked), &entries)
    })
}

/// A stream has no `default_size`, and no pages.
fn paged<T>(
    asked: &Asked,
    all: &[T],
    default_size: Option<usize>,
    render: impl Fn(&[T]) -> Result<Answer>,
) -> Result<Answer> {
    let Some(default_size) = default_size else {
        return render(all);
    };
    if asked.number("size", 0)? > LARGEST_PAGE {
        return Err(malformed(format!(
            "`size` is over UniProt's limit of {LARGEST_PAGE}"
        )));
    }
    let (start, size) = (
        asked.number("cursor", 0)?,
        asked.number("size", default_size)?,
    );
    let answer = render(page(all, start, size))?.with("x-total-results", all.len());
    Ok(match start.saturating_add(size) {
        next if size > 0 && next < all.len() => answer.with(
            LINK,
            format!("<{}>; rel=\"next\"", asked.link_with("cursor", next)),
        ),
        _ => answer,
    })
}

fn rendered(asked: &Asked, format: &str, entries: &[&Value]) -> Result<Answer> {
    let columns = Columns::of(asked)?;
    let lines = |line: &dyn Fn(&Value) -> Result<String>| {
        entries
            .iter()
            .map(|entry| line(entry))
            .collect::<Result<String>>()
    };
    let text = match format {
        "json" => {
            let results = entries
                .iter()
                .map(|entry| columns.select(entry))
                .collect::<Result<Vec<_>>>()?;
            return Ok(Answer::json(&json!({ "results": results })));
        }
        "tsv" => columns.header()? + &lines(&|entry| columns.row(entry))?,
        "gff" => {
            "##gff-version 3\n".to_owned()
                + &lines(&|entry| {
                    proteins::member(entry, "features").map(|_| features::gff(entry))
                })?
        }
        "list" => lines(&|entry| Ok(plain(&entry["primaryAccession"]) + "\n"))?,
        other => return Err(gap(format!("UniProt's entries as {other}"))),
    };
    Ok(as_text(format, text))
}

fn as_text(format: &str, text: String) -> Answer {
    Answer::new(&format!("text/plain;format={format}"), text)
}
