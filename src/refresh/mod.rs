//! The pipeline: regenerate, compare, decide, write, commit.

mod commit;
mod outcome;
mod packing;
mod preflight;
mod record;
mod signs;
mod task;
mod verify;

use std::path::PathBuf;

pub use self::commit::conclude;
pub use self::outcome::{Refresh, TaskOutcome};
pub use self::packing::{Packed, pack_fixtures};
pub use self::preflight::{check, find_repository, take_over};
pub use self::signs::{Outcome, Signs};
pub use self::task::Done;
use self::task::Refresher;
pub use self::verify::{Standing, Verification, Verified, verify_fixtures};
use crate::error::{Problem, Result};
use crate::gold::State;
use crate::progress::Event;
use crate::recipes::Plan;
use crate::workspace::{Problems, Settings, Workspace};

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
    let problems = Problems::default();
    let workspace = Workspace::load(&settings.dir, options.tasks_dir.as_deref(), &problems);
    let session = settings.session(&workspace, &problems);
    let (plans, mut outcomes) = select(&workspace, &options.only, &problems);
    if options.fixtures && settings.offline {
        problems
            .add(Problem::new("--fixtures records what the services say; run without --offline and BIOTERM_OFFLINE"));
    }
    problems.check()?;

    let repository = find_repository(&workspace, &plans)?;
    let state = State::of(&workspace.root);
    let _lock = if options.dry_run { None } else { Some(take_over(&state, &plans)?) };
    if let Some(repository) = &repository {
        check(repository, &plans, options)?;
    }

    let refresher =
        Refresher { workspace: &workspace, repository: repository.as_ref(), session, state, settings, options };
    let mut done = Settings::block_on(async {
        let mut done = Vec::new();
        for plan in &plans {
            settings.progress.emit(Event::Stage(&plan.task.name));
            done.push(refresher.run(plan).await);
        }
        Ok(done)
    })?;

    let mut refresh = conclude(repository.as_ref(), &mut done, options);
    outcomes.extend(done.into_iter().map(|done| done.outcome));
    outcomes.sort_by(|a, b| a.task.cmp(&b.task));
    refresh.tasks = outcomes;
    Ok(refresh)
}

/// The tasks that can be refreshed, and the failures of network tasks that cannot.
fn select(workspace: &Workspace, only: &[String], problems: &Problems) -> (Vec<Plan>, Vec<TaskOutcome>) {
    let (mut plans, mut failures) = (Vec::new(), Vec::new());
    let remedy = "has no recipe; add [metadata.refresh] with a `kind`";
    for task in workspace.tasks(only, problems) {
        if task.recipe.is_some() {
            plans.extend(Plan::read(task, workspace));
        } else if task.uses_network {
            failures.push(TaskOutcome::failed(
                &task.name,
                workspace.threshold,
                format!("{} uses the network but {remedy}", task.file.display()),
            ));
        } else if !only.is_empty() {
            problems.add(Problem::in_file(&task.file, remedy));
        }
    }
    (plans, failures)
}
