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

use super::ask_again::{confirmed, loses};
use super::{BuildContext, Kind, Recipe, RecipeReader, table};
use crate::config::Value;
use crate::drift::{Fraction, differences};
use crate::error::{Error, Result};
use crate::fetch::{
    Cache, DownloadOptions, Listing, Run, RunSet, Verified, Verifier, VerifyJob, download_runs,
    metadata_path, resolve_accessions,
};
use crate::services::Metadata;
use crate::services::ids::{Accession, Project, RunId};
use crate::table::list::Item;
use crate::table::{Table, Tables};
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
pub const LITE_REMEDY: &str = "set `allow_lite = true` in the recipe to take simplified qualities, or list the run in `exclude_runs`";

pub(super) const KIND: Kind = Kind {
    name: "bioproject",
    pass_mark: Fraction::percent(100),
    parse,
    is_table: |name| name == RUNS || name == UNSCORED || is_metadata(name),
    unit: "run",
    units,
    key: &[RUN],
    population: |_| None,
    alarms,
    grade: grade::grade,
};

struct Retrieval {
    projects: Vec<Project>,
    excluded: BTreeSet<RunId>,
    allow_lite: bool,
}

fn parse(recipe: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
    let excluded = recipe
        .keys
        .list("exclude_runs", RunId::parse)
        .into_iter()
        .flatten()
        .collect();
    let allow_lite = recipe.keys.get("allow_lite", Value::flag).unwrap_or(false);
    Some(Box::new(Retrieval {
        excluded: recipe.keep("exclude_runs", excluded),
        allow_lite: recipe.keep("allow_lite", allow_lite),
        projects: recipe.input()?,
    }))
}

fn is_metadata(name: &str) -> bool {
    regex!(r"^metadata/PRJ\w+\.tsv$").is_match(name)
}

impl Recipe for Retrieval {
    fn table_names(&self) -> Vec<String> {
        self.projects
            .iter()
            .map(metadata_path)
            .chain([RUNS.into(), UNSCORED.into()])
            .collect()
    }

    fn hosts(&self) -> Vec<&'static str> {
        crate::fetch::HOSTS.into()
    }

    fn build<'a>(&'a self, job: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<Tables>> {
        async move {
            let census = self.census(job).await?;
            let verified = self.verify(job, &census).await?;
            job.vouch_for(&verified);
            Ok(tables(&census, &verified))
        }
        .boxed_local()
    }

    fn divide<'a>(
        &'a self,
        job: &'a BuildContext<'a>,
    ) -> Option<LocalBoxFuture<'a, Result<Vec<VerifyJob>>>> {
        Some(Box::pin(async move {
            let (census, cache) = (
                self.census(job).await?,
                Cache::new(&job.known, job.http.is_live()),
            );
            let verifier = Verifier::new(job.http, &cache, self.allow_lite, LITE_REMEDY);
            let work = verifier.plan(census.runs.values().map(|(run, _)| run));
            job.vouch_for(&work.done);
            Ok(verifier.tickets(&work))
        }))
    }

    fn solve<'a>(
        &'a self,
        job: &'a BuildContext<'a>,
        output: &'a Path,
    ) -> LocalBoxFuture<'a, Result<Vec<String>>> {
        async move {
            let census = self.census(job).await?;
            let order = DownloadOptions {
                output,
                allow_lite: self.allow_lite,
                lite_remedy: LITE_REMEDY,
                metadata_only: false,
                dry_run: false,
            };
            let delivery = download_runs(job.http, census, &order).await?;
            let failed = delivery.skipped.iter().filter(|skipped| skipped.failed);
            require_all(
                &failed
                    .map(|skipped| (&skipped.accession, &skipped.reason))
                    .collect(),
            )?;
            job.notes.replace(delivery.notes);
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

    async fn census(&self, job: &BuildContext<'_>) -> Result<RunSet> {
        let projects: Vec<Accession> = self.projects.iter().map(Into::into).collect();
        let ask = async |projects: &[Accession]| resolve_accessions(job.http, projects, None).await;
        let listings = confirmed(job, &projects, ask, |project, listing| {
            self.is_loss(job, project, listing)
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
        census.notes.iter().for_each(|note| job.note(note));
        if !census.left_out.is_empty() {
            job.note(format!(
                "unscored: {}",
                some_of(
                    census
                        .left_out
                        .iter()
                        .map(|(run, reason)| format!("{run} ({reason})"))
                )
            ));
        }
        let strangers: Vec<_> = self
            .excluded
            .iter()
            .filter(|run| !census.left_out.contains_key(run.as_str()))
            .collect();
        if !strangers.is_empty() {
            job.note(format!(
                "`exclude_runs` names runs that these projects do not have: {}",
                some_of(strangers)
            ));
        }
        Ok(census)
    }

    fn is_loss(&self, job: &BuildContext<'_>, project: &Accession, listing: &Listing) -> bool {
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
        let unscored = table(job.previous, UNSCORED);
        let unscored: BTreeSet<&str> = unscored.rows().map(|row| row.get(RUN)).collect();
        let is_newly_unknown = |run: &Run| !run.is_at_ncbi() && !unscored.contains(run.id.as_str());
        now.rows().len() == 0
            || loses(&table(job.previous, &metadata_path(project)), &now, &[RUN])
            || public().any(is_newly_unknown)
    }

    async fn verify(
        &self,
        job: &BuildContext<'_>,
        census: &RunSet,
    ) -> Result<BTreeMap<RunId, Verified>> {
        let cache = Cache::new(&job.known, job.http.is_live());
        let verifier = Verifier::new(job.http, &cache, self.allow_lite, LITE_REMEDY);
        let (verified, failed) = verifier
            .run(verifier.plan(census.runs.values().map(|(run, _)| run)))
            .await;
        require_all(&failed)?;
        verifier.keep_files(census, &verified);
        verifier
            .remarks(census, &verified)
            .into_iter()
            .for_each(|remark| job.note(remark));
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

fn tables(census: &RunSet, verified: &BTreeMap<RunId, Verified>) -> Tables {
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
    metadata
        .chain([
            (RUNS.into(), Table::new(RUN_COLUMNS, runs)),
            (UNSCORED.into(), Table::new(&[RUN, "reason"], unscored)),
        ])
        .collect()
}

/// A row for each run: its 15 fields and its fingerprint. A run under two projects names both.
fn units(tables: &Tables) -> Cow<'_, Table> {
    let reads = table(tables, RUNS);
    let fingerprints: BTreeMap<&str, &str> = reads
        .rows()
        .map(|row| (row.get(RUN), row.get("fingerprint")))
        .collect();
    let mut runs: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for row in tables
        .iter()
        .filter(|(name, _)| is_metadata(name))
        .flat_map(|(_, table)| table.rows())
    {
        let fields = Metadata::COLUMNS
            .iter()
            .map(|column| row.get(column))
            .chain([fingerprints.get(row.get(RUN)).copied().unwrap_or_default()]);
        runs.entry(row.get(RUN))
            .and_modify(|cells| cells[0] += &format!("|{}", row.get("bioproject")))
            .or_insert_with(|| fields.map(Into::into).collect());
    }
    Cow::Owned(Table::new(
        &[&Metadata::COLUMNS[..], &["fingerprint"]].concat(),
        runs.into_values(),
    ))
}

/// Archives do not edit reads, so other reads under the same accession need a person's eye.
fn alarms(old: &Tables, new: &Tables) -> Vec<String> {
    let (old, new) = (table(old, RUNS), table(new, RUNS));
    let kept = differences(&old, &new, &[RUN]).filter_map(|(old, new)| old.zip(new));
    let changed: Vec<_> = kept
        .filter(|(old, new)| ![new.get("fingerprint"), ""].contains(&old.get("fingerprint")))
        .map(|(old, _)| old.get(RUN))
        .collect();
    (!changed.is_empty())
        .then(|| format!("the reads of an existing run changed: {}", some_of(changed)))
        .into_iter()
        .collect()
}
