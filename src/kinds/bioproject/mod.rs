//! `bioproject`: the metadata of every public run in some projects, and a fingerprint of its reads.

mod checks;
mod grade;
mod reading;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use super::ask_again::{ask_until_sure, loses};
use super::schema::{IdColumn, Role, Schema, Subject, TableSchema, Units, names, roles};
use super::{BuildContext, Kind, Recipe, RecipeReader};
use crate::config::Value;
use crate::drift::{Fraction, differences};
use crate::error::{Error, Result};
use crate::fetch::{
    Cache, DownloadOptions, Listing, Run, RunSet, Verified, Verifier, VerifyJob, download_runs,
    metadata_path, resolve_accessions,
};
use crate::gold::{GoldFiles, RecipeRecord, Storage};
use crate::services::ids::{Accession, Project, RunId};
use crate::services::{Metadata, sra};
use crate::table::Table;
use crate::table::list::Item;
use crate::text::{counted, joined, regex, some_of};

const RUNS: &str = "runs.tsv";
const RUN_COLUMNS: &[&str] = &[
    "bioproject",
    RUN,
    "library_layout",
    "records",
    "bases",
    "fingerprint",
    "qualities",
];
const UNSCORED: &str = "unscored.tsv";
const RUN: &str = "run_accession";
pub const LITE_HINT: &str = "set `allow_lite = true` in the recipe to take simplified qualities, or list the run in `exclude_runs`";

pub(super) struct BioProject;

impl Kind for BioProject {
    fn name(&self) -> &'static str {
        "bioproject"
    }

    fn default_pass_mark(&self) -> Fraction {
        Fraction::ONE
    }

    fn read_recipe(&self, reader: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
        let excluded = reader
            .keys
            .list("exclude_runs", RunId::parse)
            .unwrap_or_default();
        let excluded = BTreeSet::from_iter(excluded);
        let allow_lite = reader.keys.get("allow_lite", Value::flag).unwrap_or(false);
        reader.record("exclude_runs", &excluded);
        reader.record("allow_lite", &allow_lite);
        let projects = reader.input_list()?;
        Some(Box::new(Retrieval {
            projects,
            excluded,
            allow_lite,
        }))
    }

    fn schema(&self, _: &RecipeRecord) -> Schema {
        Schema {
            tables: vec![
                TableSchema::new("metadata/PRJ*.tsv", &[RUN]),
                TableSchema::new(RUNS, &[RUN]),
                TableSchema::new(UNSCORED, &[RUN]),
            ],
            storage: Storage::Tables,
            unit: "run",
            units: Box::new(RunUnits),
            key: names(&[RUN]),
            subjects: vec![Subject::listed("bioproject", "project")],
            scored: names(&unit_columns()),
            ids: vec![
                IdColumn::new(RUN, &sra::Runs),
                IdColumn::new("experiment_accession", &sra::Records),
                IdColumn::new("study_accession", &sra::Records),
                IdColumn::new("sample_accession", &sra::Records),
                IdColumn::new("bioproject", &sra::BioProjects),
                IdColumn::new("biosample", &sra::BioSamples),
            ],
            roles: roles(&[
                (Role::Run, RUN),
                (Role::ReadFingerprint, "fingerprint"),
                (Role::Telling, "bioproject"),
                (Role::Telling, "organism_name"),
                (Role::Telling, "library_layout"),
                (Role::Telling, "run_total_spots"),
            ]),
            grader: Some(Box::new(grade::grade)),
        }
    }
}

struct Retrieval {
    projects: Vec<Project>,
    excluded: BTreeSet<RunId>,
    allow_lite: bool,
}

fn is_metadata(name: &str) -> bool {
    regex!(r"^metadata/PRJ\w+\.tsv$").is_match(name)
}

impl Recipe for Retrieval {
    fn hosts(&self) -> Vec<&'static str> {
        crate::fetch::HOSTS.into()
    }

    fn build<'a>(&'a self, context: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<GoldFiles>> {
        async move {
            let census = self.census(context).await?;
            let verified = self.verify(context, &census).await?;
            context.record_checksums(&verified);
            Ok(tables(&census, &verified))
        }
        .boxed_local()
    }

    fn verify_jobs<'a>(
        &'a self,
        context: &'a BuildContext<'a>,
    ) -> Option<LocalBoxFuture<'a, Result<Vec<VerifyJob>>>> {
        Some(Box::pin(async move {
            let (census, cache) = (
                self.census(context).await?,
                Cache::new(&context.known, context.http.is_live()),
            );
            let verifier = Verifier::new(context.http, &cache, self.allow_lite, LITE_HINT);
            let work = verifier.plan(census.runs.values().map(|(run, _)| run));
            context.record_checksums(&work.done);
            Ok(verifier.tickets(&work))
        }))
    }

    fn solve<'a>(
        &'a self,
        context: &'a BuildContext<'a>,
        output: &'a Path,
    ) -> LocalBoxFuture<'a, Result<Vec<String>>> {
        async move {
            let census = self.census(context).await?;
            let order = DownloadOptions {
                output,
                allow_lite: self.allow_lite,
                lite_remedy: LITE_HINT,
                metadata_only: false,
                dry_run: false,
            };
            let delivery = download_runs(context.http, census, &order).await?;
            let failed = delivery.skipped.iter().filter(|skipped| skipped.failed);
            require_all(
                &failed
                    .map(|skipped| (&skipped.accession, &skipped.reason))
                    .collect(),
            )?;
            context.notes.replace(delivery.notes);
            Ok(["metadata/", "reads/", crate::fetch::MANIFEST]
                .map(Into::into)
                .into())
        }
        .boxed_local()
    }
}

impl Retrieval {
    fn exclusion(&self, run: &Run) -> Option<&'static str> {
        if self.excluded.contains(&run.id) {
            Some("excluded by the recipe")
        } else {
            (!run.is_at_ncbi()).then_some("unknown to NCBI")
        }
    }

    async fn census(&self, context: &BuildContext<'_>) -> Result<RunSet> {
        let projects: Vec<Accession> = self.projects.iter().map(Into::into).collect();
        let ask =
            async |projects: &[Accession]| resolve_accessions(context.http, projects, None).await;
        let listings = ask_until_sure(context, &projects, ask, |project, listing| {
            self.is_loss(context, project, listing)
        })
        .await?;
        let census = RunSet::new(listings, |run| self.exclusion(run));
        if !census.barren.is_empty() {
            return Err(Error::failed(joined(
                census
                    .barren
                    .iter()
                    .map(|(accession, why)| format!("{accession} {why}")),
                ". ",
            )));
        }
        census.notes.iter().for_each(|note| context.note(note));
        if !census.left_out.is_empty() {
            context.note(format!(
                "unscored: {}",
                some_of(
                    census
                        .left_out
                        .iter()
                        .map(|(run, reason)| format!("{run} ({reason})"))
                )
            ));
        }
        let extra_ids: Vec<_> = self
            .excluded
            .iter()
            .filter(|run| !census.left_out.contains_key(run.as_str()))
            .collect();
        if !extra_ids.is_empty() {
            context.note(format!(
                "`exclude_runs` names runs that these projects do not have: {}",
                some_of(extra_ids)
            ));
        }
        Ok(census)
    }

    fn is_loss(&self, context: &BuildContext<'_>, project: &Accession, listing: &Listing) -> bool {
        let public = || {
            listing
                .runs
                .values()
                .filter(|run| run.withheld_because().is_none())
        };
        let now = Table::new(
            &Metadata::COLUMNS,
            public()
                .filter(|run| run.is_at_ncbi())
                .map(|run| run.metadata.filed_under(project.as_str())),
        );
        let unscored = context.previous.table(UNSCORED);
        let unscored: BTreeSet<&str> = unscored.rows().map(|row| row.get(RUN)).collect();
        let is_newly_unknown = |run: &Run| !run.is_at_ncbi() && !unscored.contains(run.id.as_str());
        now.rows().len() == 0
            || loses(
                &context.previous.table(&metadata_path(project)),
                &now,
                &[RUN],
            )
            || public().any(is_newly_unknown)
    }

    async fn verify(
        &self,
        context: &BuildContext<'_>,
        census: &RunSet,
    ) -> Result<BTreeMap<RunId, Verified>> {
        let cache = Cache::new(&context.known, context.http.is_live());
        let verifier = Verifier::new(context.http, &cache, self.allow_lite, LITE_HINT);
        let (verified, failed) = verifier
            .run(verifier.plan(census.runs.values().map(|(run, _)| run)))
            .await;
        require_all(&failed)?;
        verifier.keep_files(census, &verified);
        verifier
            .remarks(census, &verified)
            .into_iter()
            .for_each(|remark| context.note(remark));
        Ok(verified)
    }
}

fn require_all(failed: &BTreeMap<impl Display, impl Display>) -> Result<()> {
    if failed.is_empty() {
        return Ok(());
    }
    let causes = joined(
        failed
            .iter()
            .take(3)
            .map(|(run, cause)| format!("{run}: {cause}")),
        ". ",
    );
    Err(Error::failed(format!(
        "{} could not be verified ({}). {causes}",
        counted(failed.len(), "run"),
        some_of(failed.keys())
    )))
}

fn tables(census: &RunSet, verified: &BTreeMap<RunId, Verified>) -> GoldFiles {
    let runs = census.runs.iter().filter_map(|(id, (_, project))| {
        let reads = verified.get(id)?;
        let cells: [&dyn Display; 7] = [
            project,
            id,
            &reads.layout,
            &reads.records,
            &reads.bases,
            &reads.fingerprint,
            &reads.qualities,
        ];
        Some(cells.map(ToString::to_string))
    });
    let unscored = census.left_out.iter().map(|(run, reason)| [run, reason]);
    let metadata = census.tables.keys().map(|project| {
        let rows = census
            .runs_of(project)
            .map(|run| run.metadata.filed_under(project.as_str()));
        (metadata_path(project), Table::new(&Metadata::COLUMNS, rows))
    });
    GoldFiles::of_tables(metadata.chain([
        (RUNS.into(), Table::new(RUN_COLUMNS, runs)),
        (UNSCORED.into(), Table::new(&[RUN, "reason"], unscored)),
    ]))
}

struct RunUnits;

impl Units for RunUnits {
    fn tables<'a>(&self, old: &'a GoldFiles, new: &'a GoldFiles) -> [Cow<'a, Table>; 2] {
        [Cow::Owned(run_units(old)), Cow::Owned(run_units(new))]
    }

    /// Archives do not edit reads, so other reads under the same accession need a person's eye.
    fn reasons_to_hold(&self, old: &GoldFiles, new: &GoldFiles) -> Vec<String> {
        let old = old.table(RUNS);
        let new = new.table(RUNS);
        let mut changed = Vec::new();
        for pair in differences(&old, &new, &[RUN]) {
            let (Some(old), Some(new)) = pair else {
                continue;
            };
            let fingerprint = old.get("fingerprint");
            if !fingerprint.is_empty() && fingerprint != new.get("fingerprint") {
                changed.push(old.get(RUN));
            }
        }
        if changed.is_empty() {
            return Vec::new();
        }
        vec![format!(
            "the reads of an existing run changed: {}",
            some_of(changed)
        )]
    }
}

fn unit_columns() -> Vec<&'static str> {
    [&Metadata::COLUMNS[..], &["fingerprint"]].concat()
}

/// A row for each run: its 15 fields and its fingerprint. A run under two projects names both.
fn run_units(files: &GoldFiles) -> Table {
    let reads = files.table(RUNS);
    let fingerprints: BTreeMap<&str, &str> = reads
        .rows()
        .map(|row| (row.get(RUN), row.get("fingerprint")))
        .collect();
    let metadata: Vec<_> = files
        .keys()
        .filter(|name| is_metadata(name))
        .map(|name| files.table(name))
        .collect();
    let mut runs: BTreeMap<&str, Vec<Cow<'_, str>>> = BTreeMap::new();
    for row in metadata.iter().flat_map(|table| table.rows()) {
        let run = row.get(RUN);
        if let Some(cells) = runs.get_mut(run) {
            cells[0] = format!("{}|{}", cells[0], row.get("bioproject")).into();
            continue;
        }
        let mut cells: Vec<Cow<'_, str>> = Metadata::COLUMNS
            .iter()
            .map(|column| row.get(column).into())
            .collect();
        cells.push(fingerprints.get(run).copied().unwrap_or_default().into());
        runs.insert(run, cells);
    }
    Table::new(&unit_columns(), runs.into_values())
}
