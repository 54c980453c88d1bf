//! ENA's file reports: the runs under an accession, and their FASTQ files.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::http::message::{cut_off, reported, unexpected};
use crate::http::{Fault, Http, Md5, RemoteFile, Reply, Request};
use crate::services::ids::{Accession, RunId};
use crate::services::recording::paths;
use crate::services::{Description, Metadata};
use crate::table::list::Item;
use crate::text::{joined, regex};

pub const HOST: &str = "www.ebi.ac.uk";

/// ENA's names for the 15 columns. Its "study" is the BioProject, and its "sample" the BioSample.
#[rustfmt::skip]
const FIELDS: [&str; 15] = [
    "study_accession", "run_accession", "secondary_study_accession", "experiment_accession", "secondary_sample_accession",
    "sample_accession", "tax_id", "scientific_name", "library_strategy", "library_source", "library_selection",
    "library_layout", "instrument_model", "read_count", "base_count",
];
pub const RUN: &str = "run_accession";
const FILE_FIELDS: [&str; 3] = ["fastq_ftp", "fastq_md5", "fastq_bytes"];

#[derive(Debug, Clone)]
pub struct Run {
    pub metadata: Metadata,
    /// Joined by a tab.
    titles: Box<str>,
    /// By name; or why the listing cannot be used.
    pub files: Result<Vec<RemoteFile>, Box<str>>,
}

impl Run {
    pub fn description(&self) -> Description {
        Description::all([self.titles.split('\t')].into_iter())
            .pop()
            .unwrap_or_default()
    }
}

fn request(endpoint: &str, accession: &Accession) -> Request {
    Request::to(HOST, &["ena", "portal", "api", endpoint]).with(&[
        ("accession", accession.as_str()),
        ("result", "read_run"),
        ("format", "tsv"),
    ])
}

/// A report has no pages and no end mark, so it is held against ENA's own count.
pub async fn runs(http: &Http, accession: &Accession) -> Result<BTreeMap<RunId, Run>, Fault> {
    http.retry_query(async || {
        let (runs, rows) = report(http, accession).await?;
        let count = http
            .call(&request("filereportcount", accession), read_count)
            .await?;
        if count != rows && count != runs.len() {
            return Err(Fault::lost_place(format!(
                "the report has {rows} of the {count} runs that ENA counts"
            ))
            .during(request("filereport", accession)));
        }
        Ok(runs)
    })
    .await
}

/// Also gives the number of rows.
pub async fn report(
    http: &Http,
    accession: &Accession,
) -> Result<(BTreeMap<RunId, Run>, usize), Fault> {
    let fields = [&FIELDS[..], &FILE_FIELDS, &Description::COLUMNS]
        .concat()
        .join(",");
    let read = |reply: &Reply| {
        let (report, text) = (read_report(reply)?, reply.text()?);
        http.keep(|recording| {
            recording.put_text(paths::report(accession.as_str()), &settled(&[text]))
        });
        Ok(report)
    };
    http.call(
        &request("filereport", accession).with(&[("fields", &fields), ("limit", "0")]),
        read,
    )
    .await
}

/// The rows of the first report in the order of their runs, with the columns of all in the order of
/// their names. Where two reports have a column, the first counts.
fn settled(reports: &[&str]) -> String {
    let mut columns = BTreeSet::new();
    let mut runs: BTreeMap<&str, HashMap<&str, &str>> = BTreeMap::new();
    for (place, report) in reports.iter().enumerate() {
        let mut lines = report.lines().filter(|line| !line.is_empty());
        let header: Vec<&str> = lines.next().unwrap_or(RUN).split('\t').collect();
        columns.extend(header.iter().copied().filter(|name| *name != RUN));
        for mut cells in lines.map(|line| {
            header
                .iter()
                .copied()
                .zip(line.split('\t'))
                .collect::<HashMap<_, _>>()
        }) {
            let run = cells.get(RUN).copied().unwrap_or_default();
            if place == 0 || runs.contains_key(run) {
                cells.extend(runs.remove(run).unwrap_or_default());
                runs.insert(run, cells);
            }
        }
    }
    let columns = || [RUN].into_iter().chain(columns.iter().copied());
    let rows = runs
        .values()
        .map(|cells| joined(columns().map(|name| cells.get(name).unwrap_or(&"")), "\t"));
    joined([joined(columns(), "\t")].into_iter().chain(rows), "\n")
}

/// Adds to each recorded report the columns that goldref itself has no use for.
pub async fn record_all_fields(http: &Http) -> Result<(), Fault> {
    let recorded: Vec<Accession> = http.keep(|recording| {
        let names = recording
            .texts
            .keys()
            .filter_map(|path| path.strip_prefix(paths::REPORTS)?.strip_suffix(".tsv"));
        names
            .filter_map(|name| Accession::parse(name).ok())
            .collect()
    });
    for accession in recorded {
        let path = paths::report(accession.as_str());
        let narrow = http.keep(|recording| recording.texts[&path].clone());
        let read = |reply: &Reply| {
            let (runs, _) = read_report(reply)?;
            let has = |row: &str| {
                RunId::parse(row.split('\t').next().unwrap_or_default())
                    .is_ok_and(|run| runs.contains_key(&run))
            };
            if narrow.lines().skip(1).all(has) {
                Ok(settled(&[&narrow, reply.text()?]) + "\n")
            } else {
                Err(cut_off())
            }
        };
        let whole = http
            .call(
                &request("filereport", &accession).with(&[("fields", "all"), ("limit", "0")]),
                read,
            )
            .await?;
        http.keep(|recording| recording.texts.insert(path, whole));
    }
    Ok(())
}

fn checked_text(reply: &Reply) -> Result<&str, Fault> {
    let text = reply.text()?;
    reply
        .complaint()
        .map_or(Ok(text), |complaint| Err(reported(&complaint)))
}

/// A table with the one column `count`; formerly the bare number.
fn read_count(reply: &Reply) -> Result<usize, Fault> {
    let text = checked_text(reply)?;
    // The count is held against the report's rows, so an answer that was only cut off still shows.
    if ["", "count"].contains(&text.trim()) {
        return Ok(0);
    }
    regex!(r"^\s*(?:count\s+)?(\d+)\s*$")
        .captures(text)
        .and_then(|found| found[1].parse().ok())
        .ok_or_else(|| unexpected(text))
}

/// The runs, and the number of rows. Columns come in any order, and some that were not asked for.
fn read_report(reply: &Reply) -> Result<(BTreeMap<RunId, Run>, usize), Fault> {
    let mut lines = checked_text(reply)?.lines().filter(|line| !line.is_empty());
    let Some(header) = lines.next() else {
        return Ok((BTreeMap::new(), 0));
    };
    let columns: HashMap<&str, usize> = header.split('\t').zip(0..).collect();
    let require = |field: &str| {
        if columns.contains_key(field) {
            Ok(())
        } else {
            Err(unexpected(format!(
                "there is no column {field} in `{header}`"
            )))
        }
    };
    require(RUN)?;
    let (mut runs, mut rows) = (BTreeMap::new(), 0);
    for line in lines {
        FILE_FIELDS.into_iter().try_for_each(require)?;
        let cells: Vec<&str> = line.split('\t').collect();
        if cells.len() != header.split('\t').count() {
            return Err(cut_off());
        }
        let cell = |field: &str| columns.get(field).map_or("", |index| cells[*index]);
        let run = Run {
            metadata: Metadata::new(FIELDS.map(cell)),
            titles: Description::COLUMNS.map(cell).join("\t").into(),
            files: files(FILE_FIELDS.map(cell)).map_err(Into::into),
        };
        runs.insert(RunId::parse(cell(RUN)).map_err(unexpected)?, run);
        rows += 1;
    }
    Ok((runs, rows))
}

fn files(lists: [&str; 3]) -> Result<Vec<RemoteFile>, &'static str> {
    let [links, md5s, sizes] = lists.map(|list| {
        list.split(';')
            .filter(|item| !item.is_empty())
            .collect::<Vec<_>>()
    });
    let file = |index: usize| {
        // The link has no scheme, and its folders cannot be worked out from the accession.
        let link = links[index]
            .split_once("://")
            .map_or(links[index], |(_, rest)| rest);
        Some(RemoteFile {
            url: format!("https://{link}").into(),
            md5: Md5::parse(md5s[index])?,
            bytes: sizes[index].parse().ok()?,
        })
    };
    let in_step = md5s.len() == links.len() && sizes.len() == links.len();
    let files: Option<Vec<_>> = in_step
        .then(|| (0..links.len()).map(file).collect())
        .flatten();
    let mut files = files.ok_or("its files are listed without a size and an md5 for each")?;
    files.shrink_to_fit();
    files.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(files)
}
