//! The pipeline: regenerate, compare, decide, write, commit.

mod batch;
mod commit;
mod outcome;
mod packing;
mod pending_commit;
mod preflight;
mod record;
mod scripts;
mod task;
mod triggers;
mod verify;

use std::path::PathBuf;

use self::batch::Batch;
pub use self::batch::{BatchPlan, BatchResult, gather_batch, plan_batch, run_batch_job};
pub use self::commit::{conclude, subject};
pub use self::outcome::{Refresh, TaskOutcome};
pub use self::packing::{Packed, pack_fixtures};
pub use self::pending_commit::PendingCommit;
pub use self::preflight::{check, find_repository, take_over};
use self::task::Refresher;
pub use self::triggers::{Outcome, ReviewTriggers};
pub use self::verify::{Standing, Verification, verify_fixtures, verify_task};
use crate::config::{Config, Problems, Settings};
use crate::error::{Problem, Result};
use crate::gold::State;
use crate::kinds::LoadedTask;
use crate::progress::Event;

/// Which tasks to refresh, and how far to go.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RefreshOptions {
    /// The names of the tasks. Empty means all.
    pub only: Vec<String>,
    /// The folder of tasks, in place of the configured one.
    pub tasks_dir: Option<PathBuf>,
    /// Ask the services and decide, but write nothing.
    pub dry_run: bool,
    /// Write the gold, but make no commit.
    pub no_commit: bool,
    /// Record fixtures, also for a task that has none or whose gold is unchanged.
    pub fixtures: bool,
}

/// Rebuilds each task's gold, commits small changes and holds large ones.
///
/// A task that fails does not stop the others, and is no error: its verdict says so.
pub fn refresh(settings: &Settings, options: &RefreshOptions) -> Result<Refresh> {
    run(settings, options, None)
}

fn run(settings: &Settings, options: &RefreshOptions, batch: Option<&Batch>) -> Result<Refresh> {
    let problems = Problems::default();
    let config = Config::load(&settings.dir, options.tasks_dir.as_deref(), &problems);
    let session = settings.session(&config, &problems);
    let plans = select(&config, &options.only, &problems);
    if options.fixtures && settings.offline {
        problems.add(Problem::new(
            "--fixtures records what the services say; run without --offline and BIOTERM_OFFLINE",
        ));
    }
    problems.check()?;

    let repository = find_repository(&config, &plans)?;
    let state = State::of(&config.root);
    let _lock = if options.dry_run {
        None
    } else {
        Some(take_over(&state, &plans)?)
    };
    if let Some(repository) = &repository {
        check(repository, &plans, options)?;
    }

    let refresher = Refresher {
        config: &config,
        repository: repository.as_ref(),
        session,
        state,
        settings,
        options,
        batch,
    };
    let mut done = Settings::block_on(async {
        let mut done = Vec::new();
        for plan in &plans {
            settings.progress.emit(Event::Stage(&plan.config.name));
            done.push(refresher.run(plan).await);
        }
        Ok(done)
    })?;

    let mut refresh = conclude(repository.as_ref(), &mut done, options);
    refresh.tasks = done.into_iter().map(|done| done.outcome).collect();
    Ok(refresh)
}

fn select(config: &Config, only: &[String], problems: &Problems) -> Vec<LoadedTask> {
    let tasks = config.tasks(only, problems);
    for task in tasks
        .iter()
        .filter(|task| task.recipe.is_none() && !only.is_empty())
    {
        problems.add(Problem::in_file(
            &task.file,
            "has no recipe and is no network task; add [metadata.refresh] with a `kind`",
        ));
    }
    tasks
        .into_iter()
        .filter_map(|task| LoadedTask::read(task, config))
        .collect()
}
