//! The first step: listing the runs.

use super::{ANSWERS, FILE, FORMAT, JobFile, PLAN, PlanFile};
use crate::config::{Config, Problems, Settings};
use crate::error::{Problem, Result};
use crate::fetch::VerifyJob;
use crate::files::{digest, folder, pretty_json};
use crate::fixtures::{self, Files, SUMS, Store};
use crate::gold::State;
use crate::kinds::{BuildContext, LoadedTask};
use crate::progress::Event;
use crate::refresh::{RefreshOptions, check, find_repository, select};
use crate::services::finish_recording;
use serde::Serialize;
use std::path::{Path, PathBuf};

/// What [`plan_batch`] wrote.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct BatchPlan {
    /// The task's name.
    pub task: String,
    /// The file for each new or changed run.
    pub jobs: Vec<PathBuf>,
    /// What those are likely to download.
    pub bytes: u64,
    /// The number of runs that need no job.
    pub verified: usize,
    /// What the user may want to know.
    pub notes: Vec<String>,
}

/// Lists the runs of a `bioproject` task, and writes to `dir` a job for each that is new or changed.
///
/// With `fixtures`, gathering records fixtures also for a task that has none.
pub fn plan_batch(
    settings: &Settings,
    task: &str,
    dir: &Path,
    fixtures: bool,
) -> Result<BatchPlan> {
    let (problems, dir) = (Problems::default(), settings.dir.join(dir));
    let config = Config::load(&settings.dir, None, &problems);
    let (session, plans) = (
        settings.session(&config, &problems),
        select(&config, &[task.into()], &problems),
    );
    if !matches!(FILE.read::<PlanFile>(&dir.join(PLAN)), Ok(Some(_)))
        && (dir.is_file()
            || dir
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_some()))
    {
        problems.add(Problem::in_file(
            &dir,
            "holds something other than a plan; give a new folder",
        ));
    }
    problems.check()?;
    let (plan, options) = (
        &plans[0],
        RefreshOptions {
            no_commit: true,
            ..RefreshOptions::default()
        },
    );
    find_repository(&config, &plans)?
        .map(|repository| check(&repository, &plans, &options))
        .transpose()?;
    let (gold, waiting) = (
        plan.gold()?,
        State::of(&config.root).candidate(&plan.config.name),
    );
    Settings::block_on(async {
        settings.progress.emit(Event::Stage(&plan.config.name));
        let http = plan.connect(&session, settings, true)?;
        http.record();
        let job = BuildContext::new(&http, &gold.tables, gold.known_runs(waiting.as_ref()));
        let tickets = plan.divide(&job).await?;
        let is_whole = http.is_live() && (fixtures || Store::exists(&plan.config.fixtures_dir));
        let recording = if is_whole {
            finish_recording(&http, false).await?.0
        } else {
            http.keep(std::mem::take)
        };
        let answers = fixtures::render(&http, &recording, Files::new())?;
        let (recipe, inputs, gold) = (plan.record.clone(), plan.inputs.clone(), gold.digest());
        let id = digest(
            serde_json::json!([task, recipe, inputs, gold, digest(&answers[SUMS])]).to_string(),
        );
        let jobs = tickets.iter().map(|ticket| ticket.run().clone()).collect();
        let (task, source, done) = (
            plan.config.name.clone(),
            http.source(),
            job.checksums.take(),
        );
        let file = PlanFile {
            format: FORMAT,
            id,
            task,
            recipe,
            inputs,
            gold,
            source,
            fixtures,
            done,
            jobs,
        };
        let written = write_plan(&dir, plan, file, tickets, answers)?;
        Ok(BatchPlan {
            notes: job.notes.take(),
            ..written
        })
    })
}

fn write_plan(
    dir: &Path,
    plan: &LoadedTask,
    file: PlanFile,
    tickets: Vec<VerifyJob>,
    answers: Files,
) -> Result<BatchPlan> {
    let mut files: Files = answers
        .into_iter()
        .map(|(name, bytes)| (format!("{ANSWERS}/{name}"), bytes))
        .collect();
    let (mut jobs, mut bytes) = (Vec::new(), 0u64);
    for ticket in tickets {
        let (name, hosts) = (
            format!("jobs/{}.json", ticket.run()),
            plan.config.hosts.patterns.iter().map(ToString::to_string),
        );
        bytes = bytes.saturating_add(ticket.bytes);
        jobs.push(dir.join(&name));
        files.insert(
            name,
            pretty_json(&JobFile {
                format: FORMAT,
                plan: file.id.clone(),
                hosts: hosts.collect(),
                ticket,
            })?,
        );
    }
    files.insert(PLAN.into(), pretty_json(&file)?);
    folder::replace(dir, &files, |name| {
        !crate::text::regex!(r"^answers(/|$)|^jobs/[SED]RR\d+\.json$").is_match(name)
    })?;
    Ok(BatchPlan {
        task: file.task,
        jobs,
        bytes,
        verified: file.done.len(),
        notes: Vec::new(),
    })
}
