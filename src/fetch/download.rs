//! Filling the delivered folder from a census.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::delivery::{Entry, Skipped};
use super::folder::Folder;
use super::verifier::Work;
use super::{Delivery, RunSet, Status, Verified, Verifier, manifest};
use crate::error::Result;
use crate::http::Http;
use crate::services::ids::RunId;
use crate::text::some_of;

pub struct DownloadOptions<'a> {
    pub output: &'a Path,
    pub allow_lite: bool,
    /// How the user can go on when a run is only to be had as Lite.
    pub lite_remedy: &'static str,
    pub metadata_only: bool,
    pub dry_run: bool,
}

pub async fn download_runs(
    http: &Http,
    census: RunSet,
    order: &DownloadOptions<'_>,
) -> Result<Delivery> {
    let folder = Folder { dir: order.output };
    let mut delivery = begin(&census, order);
    // With nothing to deliver, an earlier delivery in the folder is worth more than empty tables.
    let found_any = !census.runs.is_empty() || !census.left_out.is_empty();
    let writes = found_any && !order.dry_run;
    let _lock = writes.then(|| folder.lock()).transpose()?;
    if !order.metadata_only {
        let verifier = Verifier::new(http, &folder, order.allow_lite, order.lite_remedy);
        let work = verifier.plan(census.runs.values().map(|(run, _)| run));
        note_plan(&mut delivery, &work, &folder);
        match folder.check_space(&work) {
            Err(shortage) if order.dry_run => delivery.notes.push(shortage.to_string()),
            enough => enough?,
        }
        if writes {
            let (verified, failed) = verifier.run(work).await;
            delivery.notes.extend(verifier.remarks(&census, &verified));
            note_outcome(&mut delivery, &verified, failed);
            manifest::write_manifest(&folder, &census, &verified)?;
            verifier.keep_files(&census, &verified);
            delivery.verified = verified;
        }
    }
    finish(&census, &folder, writes, delivery)
}

fn begin(census: &RunSet, order: &DownloadOptions<'_>) -> Delivery {
    let entry = |(run, project): &(super::Run, _)| Entry {
        run: run.id.to_string(),
        bioproject: ToString::to_string(project),
        status: Status::Listed,
        listed_by: run.listed_by(),
        source: None,
        files: 0,
        bytes: 0,
    };
    let skipped = |failed| {
        move |(accession, reason): (&String, &String)| Skipped {
            accession: accession.clone(),
            reason: reason.clone(),
            failed,
        }
    };
    Delivery {
        output: order.output.display().to_string(),
        dry_run: order.dry_run,
        metadata_only: order.metadata_only,
        projects: BTreeMap::new(),
        runs: census.runs.values().map(entry).collect(),
        skipped: census
            .barren
            .iter()
            .map(skipped(true))
            .chain(census.left_out.iter().map(skipped(false)))
            .collect(),
        files: 0,
        bytes: 0,
        notes: census.notes.clone(),
        verified: BTreeMap::new(),
    }
}

fn note_plan(delivery: &mut Delivery, work: &Work<'_>, folder: &Folder<'_>) {
    let done: BTreeMap<&str, _> = work
        .done
        .iter()
        .map(|(id, record)| (id.as_str(), record.source))
        .collect();
    let to_do: BTreeMap<&str, _> = work
        .to_do
        .iter()
        .map(|(run, archive, files)| (run.id.as_str(), (run, archive, files)))
        .collect();
    for entry in &mut delivery.runs {
        (entry.status, entry.source) = (Status::Present, done.get(entry.run.as_str()).copied());
        if let Some((run, archive, files)) = to_do.get(entry.run.as_str()) {
            (entry.status, entry.source) =
                (Status::Planned, (!files.is_empty()).then_some(**archive));
            (entry.files, entry.bytes) = (files.len(), folder.lacking(run, files));
        }
        (delivery.files, delivery.bytes) = (
            delivery.files + entry.files,
            delivery.bytes.saturating_add(entry.bytes),
        );
    }
}

fn note_outcome(
    delivery: &mut Delivery,
    verified: &BTreeMap<RunId, Verified>,
    failed: BTreeMap<RunId, String>,
) {
    let sources: BTreeMap<&str, _> = verified
        .iter()
        .map(|(id, record)| (id.as_str(), record.source))
        .collect();
    delivery
        .runs
        .retain(|entry| sources.contains_key(entry.run.as_str()));
    for entry in delivery
        .runs
        .iter_mut()
        .filter(|entry| entry.status == Status::Planned)
    {
        (entry.status, entry.source) =
            (Status::Delivered, sources.get(entry.run.as_str()).copied());
    }
    delivery
        .skipped
        .extend(failed.into_iter().map(|(id, reason)| Skipped {
            accession: id.to_string(),
            reason,
            failed: true,
        }));
}

/// The tables describe the same runs as the manifest, so a run that failed is in `skipped.tsv` alone.
fn finish(
    census: &RunSet,
    folder: &Folder<'_>,
    writes: bool,
    mut delivery: Delivery,
) -> Result<Delivery> {
    let delivered: BTreeSet<&str> = delivery
        .runs
        .iter()
        .map(|entry| entry.run.as_str())
        .collect();
    for project in census.tables.keys() {
        let runs: Vec<_> = census
            .runs_of(project)
            .filter(|run| delivered.contains(run.id.as_str()))
            .collect();
        if !runs.is_empty() {
            delivery.projects.insert(project.to_string(), runs.len());
        }
        if writes && runs.is_empty() {
            crate::files::if_present(fs_err::remove_file(
                folder.dir.join(manifest::metadata_path(project)),
            ))?;
        } else if writes {
            manifest::write_metadata(folder.dir, project, &runs)?;
        }
    }
    delivery
        .skipped
        .sort_by(|a, b| a.accession.cmp(&b.accession));
    if writes {
        if delivery.metadata_only && folder.dir.join(manifest::MANIFEST).exists() {
            delivery.notes.push("the manifest and skipped.tsv are still those of an earlier fetch; fetch the reads to bring them in step".into());
        } else {
            manifest::write_skipped(folder.dir, &delivery.skipped)?;
        }
        let mut strays = strays(folder.dir, "metadata", |stem| {
            delivery.projects.contains_key(stem)
        });
        strays.extend(self::strays(folder.dir, "reads", |stem| {
            delivered.contains(stem)
        }));
        if !strays.is_empty() {
            delivery
                .notes
                .push(format!("the folder also holds files that are not part of this delivery: {}. To have them in the tables too, fetch the earlier accessions together with these", some_of(strays)));
        }
    }
    Ok(delivery)
}

/// Files of an earlier fetch are not ours to delete, and must not pass for part of this one.
fn strays(dir: &Path, subfolder: &str, belongs: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let names = std::fs::read_dir(dir.join(subfolder))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let strays = names.filter(|name| {
        !name.starts_with('.') && !belongs(name.split(['.', '_']).next().unwrap_or_default())
    });
    strays.map(|name| format!("{subfolder}/{name}")).collect()
}
