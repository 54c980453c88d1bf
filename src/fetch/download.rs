//! Filling the delivered folder with a set of runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fs_err as fs;

use super::delivery::Entry;
use super::folder::Folder;
use super::verifier::{Outcome, Plan};
use super::{Delivery, RunSet, Status, Verifier, manifest};
use crate::error::Result;
use crate::files::if_present;
use crate::http::Http;
use crate::text::some_of;

pub struct DownloadOptions<'a> {
    pub output: &'a Path,
    pub allow_lite: bool,
    /// How the user can go on when a run is only to be had as Lite.
    pub lite_hint: &'static str,
    pub metadata_only: bool,
    pub dry_run: bool,
}

pub async fn download_runs(
    http: &Http,
    run_set: RunSet,
    options: &DownloadOptions<'_>,
) -> Result<Delivery> {
    let folder = Folder {
        dir: options.output,
    };
    let mut delivery = list_runs(&run_set, options);
    // With nothing to deliver, an earlier delivery in the folder is worth more than empty tables.
    let found_any = !run_set.runs.is_empty() || !run_set.left_out.is_empty();
    let writes = found_any && !options.dry_run;
    let _lock = if writes { Some(folder.lock()?) } else { None };

    if !options.metadata_only {
        let verifier = Verifier::new(http, &folder, options.allow_lite, options.lite_hint);
        let plan = verifier.plan(run_set.all());
        note_plan(&mut delivery, &plan, &folder);
        if let Err(shortage) = folder.check_space(&plan) {
            if !options.dry_run {
                return Err(shortage);
            }
            delivery.notes.push(shortage.to_string());
        }
        if writes {
            let outcome = verifier.run(plan).await;
            let notes = verifier.notes(&run_set, &outcome.verified);
            delivery.notes.extend(notes);
            manifest::write_manifest(&folder, &run_set, &outcome.verified)?;
            verifier.record_files(&run_set, &outcome.verified);
            note_outcome(&mut delivery, outcome);
        }
    }

    delivery
        .skipped
        .sort_by(|a, b| a.accession.cmp(&b.accession));
    complete_tables(&mut delivery, &run_set, writes)?;
    if writes {
        write_skipped(&mut delivery)?;
        note_other_files(&mut delivery);
    }
    Ok(delivery)
}

fn list_runs(run_set: &RunSet, options: &DownloadOptions<'_>) -> Delivery {
    let entries = run_set.runs.values().map(|(run, project)| Entry {
        run: run.id.clone(),
        bioproject: project.to_string(),
        status: Status::Listed,
        listed_by: run.listed_by(),
        source: None,
        files: 0,
        bytes: 0,
    });
    let mut delivery = Delivery {
        output: options.output.into(),
        dry_run: options.dry_run,
        metadata_only: options.metadata_only,
        projects: BTreeMap::new(),
        runs: entries.collect(),
        skipped: Vec::new(),
        files: 0,
        bytes: 0,
        notes: run_set.notes.clone(),
        verified: BTreeMap::new(),
        failures: BTreeMap::new(),
    };
    for (accession, error) in &run_set.without_runs {
        delivery.add_failure(accession.clone(), error.clone());
    }
    for (accession, reason) in &run_set.left_out {
        delivery.add_left_out(accession.clone(), reason.clone());
    }
    delivery
}

fn note_plan(delivery: &mut Delivery, plan: &Plan<'_>, folder: &Folder<'_>) {
    let pending: BTreeMap<_, _> = plan
        .pending
        .iter()
        .map(|pending| (&pending.run.id, pending))
        .collect();
    for entry in &mut delivery.runs {
        let Some(pending) = pending.get(&entry.run) else {
            entry.status = Status::Present;
            entry.source = plan.verified.get(&entry.run).map(|record| record.source);
            continue;
        };
        entry.status = Status::Planned;
        if !pending.files.is_empty() {
            entry.source = Some(pending.source);
        }
        entry.files = pending.files.len();
        entry.bytes = folder.bytes_to_download(pending);
        delivery.files += entry.files;
        delivery.bytes = delivery.bytes.saturating_add(entry.bytes);
    }
}

fn note_outcome(delivery: &mut Delivery, outcome: Outcome) {
    let Outcome { verified, failed } = outcome;
    delivery
        .runs
        .retain(|entry| verified.contains_key(&entry.run));
    for entry in &mut delivery.runs {
        if entry.status == Status::Planned {
            entry.status = Status::Delivered;
            entry.source = verified.get(&entry.run).map(|record| record.source);
        }
    }
    for (run, error) in failed {
        delivery.add_failure(run.to_string(), error);
    }
    delivery.verified = verified;
}

/// Counts each project's runs and, with `writes`, writes its table. The tables describe the same
/// runs as the manifest, so a run that failed is in `skipped.tsv` alone.
fn complete_tables(delivery: &mut Delivery, run_set: &RunSet, writes: bool) -> Result<()> {
    let delivered: BTreeSet<_> = delivery.runs.iter().map(|entry| &entry.run).collect();
    for project in run_set.tables.keys() {
        let mut runs: Vec<_> = run_set.runs_of(project).collect();
        runs.retain(|run| delivered.contains(&run.id));
        if !runs.is_empty() {
            delivery.projects.insert(project.to_string(), runs.len());
        }
        if !writes {
            continue;
        }
        if runs.is_empty() {
            let table = delivery.output.join(manifest::metadata_path(project));
            if_present(fs::remove_file(table))?;
        } else {
            manifest::write_metadata(&delivery.output, project, &runs)?;
        }
    }
    Ok(())
}

/// `skipped.tsv` goes with the manifest, which a fetch of metadata alone leaves as it is.
fn write_skipped(delivery: &mut Delivery) -> Result<()> {
    if delivery.metadata_only && delivery.output.join(manifest::MANIFEST).exists() {
        let note = "the manifest and skipped.tsv are still those of an earlier fetch; fetch the reads to bring them in step";
        delivery.notes.push(note.into());
    } else {
        manifest::write_skipped(&delivery.output, &delivery.skipped)?;
    }
    Ok(())
}

/// Files of an earlier fetch are not ours to delete, and must not pass for part of this one.
fn note_other_files(delivery: &mut Delivery) {
    let projects = delivery.projects.keys().map(String::as_str).collect();
    let runs = delivery.runs().collect();
    let mut others = files_not_of(&projects, &delivery.output, "metadata");
    others.extend(files_not_of(&runs, &delivery.output, "reads"));
    if !others.is_empty() {
        delivery.notes.push(format!(
            "the folder also holds files that are not part of this delivery: {}. To have them in the tables too, fetch the earlier accessions together with these",
            some_of(others)
        ));
    }
}

/// The files in `subfolder` that are named after none of `accessions`.
fn files_not_of(accessions: &BTreeSet<&str>, dir: &Path, subfolder: &str) -> BTreeSet<String> {
    let mut others = BTreeSet::new();
    let Ok(entries) = std::fs::read_dir(dir.join(subfolder)) else {
        return others;
    };
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let accession = name.split(['.', '_']).next().unwrap_or_default();
        if !name.starts_with('.') && !accessions.contains(accession) {
            others.insert(format!("{subfolder}/{name}"));
        }
    }
    others
}
