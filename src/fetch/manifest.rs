//! The tables of the delivered folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use super::delivery::Skipped;
use super::folder::Folder;
use super::layout::{Layout, Role};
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
    let write = |file: &mut dyn Write| {
        [line(header)]
            .into_iter()
            .chain(rows.map(line))
            .try_for_each(|line| writeln!(file, "{line}"))
    };
    write_atomically_with(path, write)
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
    let header = fixed
        .iter()
        .map(|name| (*name).to_owned())
        .chain(tags.iter().map(|tag| column_name(tag, &fixed, &tags)));
    let row = |run: &&Run| {
        let mut values: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        run.description
            .attributes()
            .for_each(|(tag, value)| values.entry(tag).or_default().push(value));
        let own = run
            .metadata
            .filed_under(project.as_str())
            .chain(run.description.titles())
            .chain([run.listed_by()]);
        own.map(str::to_owned)
            .chain(tags.iter().map(|tag| {
                values
                    .get(tag)
                    .map_or(String::new(), |values| values.join("|"))
            }))
            .collect::<Vec<_>>()
    };
    write_table(
        &dir.join(metadata_path(project)),
        header,
        runs.iter().map(row),
    )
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
    census: &RunSet,
    verified: &BTreeMap<RunId, Verified>,
) -> io::Result<()> {
    let rows = census.runs.iter().filter_map(|(id, (_, project))| {
        let reads = verified.get(id)?;
        let [forward, reverse] = match reads.layout {
            Layout::Single => [Role::Single.path(id), String::new()],
            Layout::Paired => [1, 2].map(|mate| Role::Mate(mate).path(id)),
        };
        let extra = crate::text::joined(
            folder
                .files(id)
                .iter()
                .filter(|path| ![&forward, &reverse].contains(path)),
            ";",
        );
        let cells: [&dyn std::fmt::Display; 11] = [
            project,
            id,
            &reads.layout,
            &forward,
            &reverse,
            &extra,
            &reads.source,
            &reads.qualities,
            &reads.records,
            &reads.bases,
            &reads.fingerprint,
        ];
        Some(cells.map(ToString::to_string))
    });
    write_table(&folder.dir.join(MANIFEST), MANIFEST_COLUMNS, rows)
}

pub(super) fn write_skipped(dir: &Path, skipped: &[Skipped]) -> io::Result<()> {
    if skipped.is_empty() {
        return if_present(fs_err::remove_file(dir.join(SKIPPED))).map(drop);
    }
    write_table(
        &dir.join(SKIPPED),
        ["run_accession", "reason"],
        skipped
            .iter()
            .map(|skipped| [&skipped.accession, &skipped.reason]),
    )
}
