//! The tables of the delivered folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use super::delivery::Skipped;
use super::folder::Folder;
use super::{Run, RunSet, Verified};
use crate::files::{if_present, write_atomically_with};
use crate::services::ids::{Project, RunId};
use crate::services::{Description, Metadata};
use crate::table::line;
use crate::table::list::plain_name;

pub const MANIFEST: &str = "run_manifest.tsv";
pub const SKIPPED: &str = "skipped.tsv";
const LISTED_BY: &str = "listed_by";

#[rustfmt::skip]
const MANIFEST_COLUMNS: [&str; 11] = [
    "bioproject", "run_accession", "library_layout", "forward_path", "reverse_path", "extra_paths", "source", "qualities",
    "records", "bases", "fingerprint",
];

fn write_table<R>(
    path: &Path,
    header: impl IntoIterator<Item: AsRef<str>>,
    rows: impl Iterator<Item = R>,
) -> io::Result<()>
where
    R: IntoIterator<Item: AsRef<str>>,
{
    write_atomically_with(path, |file: &mut dyn Write| {
        writeln!(file, "{}", line(header))?;
        for row in rows {
            writeln!(file, "{}", line(row))?;
        }
        Ok(())
    })
}

pub fn metadata_path(project: impl std::fmt::Display) -> String {
    format!("metadata/{project}.tsv")
}

/// The 15 columns, then the titles, then a column for each attribute that any of the samples has.
pub(super) fn write_metadata(dir: &Path, project: &Project, runs: &[&Run]) -> io::Result<()> {
    let tags: BTreeSet<&str> = runs
        .iter()
        .flat_map(|run| run.description.attributes())
        .map(|(tag, _)| tag)
        .collect();
    let fixed = [&Metadata::COLUMNS[..], &Description::COLUMNS, &[LISTED_BY]].concat();
    let mut header: Vec<String> = fixed.iter().map(ToString::to_string).collect();
    header.extend(tags.iter().map(|tag| column_name(tag, &fixed, &tags)));
    let rows = runs.iter().map(|run| metadata_row(run, project, &tags));
    write_table(&dir.join(metadata_path(project)), header, rows)
}

fn metadata_row(run: &Run, project: &Project, tags: &BTreeSet<&str>) -> Vec<String> {
    let fields = run.metadata.filed_under(project.as_str());
    let mut row: Vec<String> = fields.map(String::from).collect();
    row.extend(run.description.titles().map(String::from));
    row.push(run.listed_by().into());

    let mut attributes: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (tag, value) in run.description.attributes() {
        attributes.entry(tag).or_default().push(value);
    }
    for tag in tags {
        let values = attributes.remove(tag).unwrap_or_default();
        row.push(values.join("|"));
    }
    row
}

/// An attribute keeps its own name, unless a reader could take that for one of our columns.
fn column_name(tag: &str, fixed: &[&str], tags: &BTreeSet<&str>) -> String {
    if !tag.is_empty() && fixed.iter().all(|name| plain_name(name) != plain_name(tag)) {
        return tag.into();
    }
    let mut name = format!("attribute_{tag}");
    while tags.contains(name.as_str()) {
        name.push('_');
    }
    name
}

pub(super) fn write_manifest(
    folder: &Folder<'_>,
    run_set: &RunSet,
    verified: &BTreeMap<RunId, Verified>,
) -> io::Result<()> {
    let rows = run_set.runs.iter().filter_map(|(id, (_, project))| {
        let reads = verified.get(id)?;
        Some(manifest_row(folder, project, id, reads))
    });
    write_table(&folder.dir.join(MANIFEST), MANIFEST_COLUMNS, rows)
}

fn manifest_row(
    folder: &Folder<'_>,
    project: &Project,
    run: &RunId,
    reads: &Verified,
) -> [String; 11] {
    let paths = reads.layout.paths(run);
    let forward = paths.first().cloned().unwrap_or_default();
    let reverse = paths.get(1).cloned().unwrap_or_default();
    let mut extra_paths = folder.files(run);
    extra_paths.retain(|path| !paths.contains(path));
    [
        project.to_string(),
        run.to_string(),
        reads.layout.to_string(),
        forward,
        reverse,
        extra_paths.join(";"),
        reads.source.to_string(),
        reads.qualities.to_string(),
        reads.records.to_string(),
        reads.bases.to_string(),
        reads.fingerprint.to_string(),
    ]
}

pub(super) fn write_skipped(dir: &Path, skipped: &[Skipped]) -> io::Result<()> {
    let path = dir.join(SKIPPED);
    if skipped.is_empty() {
        if_present(fs_err::remove_file(path))?;
        return Ok(());
    }
    let rows = skipped
        .iter()
        .map(|entry| [&entry.accession, &entry.reason]);
    write_table(&path, ["run_accession", "reason"], rows)
}
