//! ENA's file reports, and the files of reads at any archive.

use std::collections::BTreeMap;

use http::StatusCode;
use http::header::{ACCEPT_RANGES, CONTENT_RANGE};
use serde_json::json;

use super::{Answer, Asked, Result, gap, page};
use crate::error::Error;
use crate::fixtures::FixtureSet;
use crate::services::ena::RUN;
use crate::services::recording::paths;
use crate::text::{joined, regex};

/// Cells by column.
type Row = BTreeMap<String, String>;

#[rustfmt::skip]
const DEFAULT_FIELDS: [&str; 12] = [
    "fastq_ftp", "fastq_bytes", "fastq_md5", "submitted_ftp", "submitted_bytes", "submitted_md5",
    "sra_ftp", "sra_bytes", "sra_md5", "bam_ftp", "bam_bytes", "bam_md5",
];

pub fn report(shelf: &FixtureSet, asked: &Asked) -> Result<Answer> {
    let [
        "ena",
        "portal",
        "api",
        endpoint @ ("filereport" | "filereportcount"),
    ] = asked.path()[..]
    else {
        return Err(asked.unknown());
    };
    asked.allow(&[
        "accession",
        "result",
        "fields",
        "format",
        "limit",
        "offset",
        "download",
    ])?;
    if asked.required("result")? != "read_run" {
        return Err(gap("ENA's results other than read_run"));
    }
    let rows = runs(shelf, asked, &asked.required("accession")?.to_uppercase())?;
    let format = asked.word("format", "tsv");
    if endpoint == "filereportcount" {
        let count = rows.len().to_string();
        return Ok(if format == "json" {
            Answer::json(&json!({ "count": count }))
        } else {
            Answer::text(format!("count\n{count}\n"))
        });
    }
    let limit = Some(asked.number("limit", 0)?)
        .filter(|limit| *limit > 0)
        .unwrap_or(usize::MAX);
    let (fields, rows) = (
        fields(asked, &rows)?,
        page(&rows, asked.number("offset", 0)?, limit),
    );
    match format.as_str() {
        "json" => {
            let object = |row: &Row| {
                json!(BTreeMap::from_iter(
                    fields.iter().map(|field| (field, &row[field]))
                ))
            };
            Ok(Answer::json(&rows.iter().map(object).collect()))
        }
        "tsv" => {
            let lines = rows
                .iter()
                .map(|row| joined(fields.iter().map(|field| &row[field]), "\t"));
            Ok(Answer::text(
                joined([fields.join("\t")].into_iter().chain(lines), "\n") + "\n",
            ))
        }
        other => Err(gap(format!("ENA's reports as {other}"))),
    }
}

/// ENA puts the run first, asked for or not.
fn fields(asked: &Asked, rows: &[Row]) -> Result<Vec<String>> {
    let is_held = |field: &&str| rows.iter().all(|row| row.contains_key(*field));
    let wanted = match asked.list("fields") {
        none if none.is_empty() => DEFAULT_FIELDS.into_iter().filter(is_held).collect(),
        all if all == ["all"] => rows
            .iter()
            .take(1)
            .flat_map(Row::keys)
            .map(String::as_str)
            .filter(is_held)
            .collect(),
        fields => fields,
    };
    if let Some(lacking) = wanted.iter().find(|field| !is_held(field)) {
        return Err(gap(format!("ENA's field {lacking}")));
    }
    Ok([RUN]
        .into_iter()
        .chain(wanted.into_iter().filter(|field| *field != RUN))
        .map(Into::into)
        .collect())
}

fn runs(shelf: &FixtureSet, asked: &Asked, accession: &str) -> Result<Vec<Row>> {
    if let Some(report) = shelf.text(&paths::report(accession))? {
        return Ok(rows(&report, |_| true));
    }
    let mut found = BTreeMap::new();
    let is_under = |row: &Row| {
        row.iter()
            .any(|(name, cell)| name.ends_with("_accession") && cell == accession)
    };
    for path in shelf.paths(paths::REPORTS) {
        let rows = rows(&shelf.text(path)?.unwrap_or_default(), |line| {
            line.contains(accession)
        });
        found.extend(
            rows.into_iter()
                .filter(is_under)
                .map(|row| (row.get(RUN).cloned(), row)),
        );
    }
    // A sample can have runs in other projects, and a run that was recorded alone has siblings.
    if found.is_empty() || !regex!(r"^[SED]RR\d+$").is_match(accession) {
        asked.narrow(format!("ENA's report on {accession}"), found.is_empty())?;
    }
    Ok(found.into_values().collect())
}

fn rows(report: &str, is_wanted: impl Fn(&&str) -> bool) -> Vec<Row> {
    let mut lines = report.lines();
    let header = lines.next().unwrap_or_default();
    let row = |line: &str| {
        header
            .split('\t')
            .map(Into::into)
            .zip(line.split('\t').map(Into::into))
            .collect()
    };
    lines.filter(is_wanted).map(row).collect()
}

pub fn file(shelf: &FixtureSet, asked: &Asked) -> Result<Answer> {
    let address = asked.address();
    let content = shelf.reads(&address)?.ok_or_else(|| gap(&address))?;
    let content = content.ok_or_else(|| {
        gap(format!(
            "{address}, which is too large for git and is only in a pack"
        ))
    })?;
    let length = content.length().map_err(Error::from)?;
    let whole = Answer {
        body: content.clone(),
        ..Answer::new("application/octet-stream", [])
    }
    .with(ACCEPT_RANGES, "bytes");
    Ok(
        match asked
            .header("range")
            .and_then(|range| byte_range(range, length))
        {
            None => whole,
            Some((start, _)) if start >= length => Answer::text([])
                .with_status(StatusCode::RANGE_NOT_SATISFIABLE)
                .with(CONTENT_RANGE, format!("bytes */{length}")),
            Some((start, end)) => Answer {
                body: content.part(start, end + 1 - start),
                ..whole
            }
            .with_status(StatusCode::PARTIAL_CONTENT)
            .with(CONTENT_RANGE, format!("bytes {start}-{end}/{length}")),
        },
    )
}

/// The first and last byte. HTTP lets a server ignore a range, as we do any but a single valid one.
fn byte_range(header: &str, length: u64) -> Option<(u64, u64)> {
    let last = length.saturating_sub(1);
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some((length.saturating_sub(count.parse().ok()?), last)),
        (start, "") => Some((start.parse().ok()?, last)),
        (start, end) => {
            let (start, end): (u64, u64) = (start.parse().ok()?, end.parse().ok()?);
            (start <= end).then_some((start, end.min(last)))
        }
    }
}
