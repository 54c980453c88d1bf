//! A recipe's own answer to its task, made without a look at the gold.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{BuildContext, LoadedTask};
use crate::config::{Config, Problems, Settings, TaskConfig};
use crate::drift::Source;
use crate::error::{Error, Problem, Result};
use crate::gold::PROVENANCE;
use crate::progress::Event;
use crate::table::Tables;

/// What [`solve`] wrote.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Solution {
    /// The task's name.
    pub task: String,
    /// The files of the answer, relative to its folder.
    pub files: Vec<String>,
    /// Where the data came from.
    pub source: Source,
    /// What the user may want to know.
    pub notes: Vec<String>,
}

/// Which task to solve, and where to.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SolveOptions {
    /// The task's name.
    pub task: String,
    /// The folder for the answer.
    pub output: PathBuf,
    /// A file to read in place of the task's `task.toml`, where there is no benchmark. The working
    /// folder then serves as the task's.
    pub recipe: Option<PathBuf>,
}

/// Writes the answer that a task's recipe gives.
pub fn solve(settings: &Settings, options: &SolveOptions) -> Result<Solution> {
    let (
        SolveOptions {
            task,
            output,
            recipe,
        },
        problems,
    ) = (options, Problems::default());
    let config = Config::load(&settings.dir, None, &problems);
    let session = settings.session(&config, &problems);
    let found = match recipe {
        Some(file) => TaskConfig::load(
            task.clone(),
            settings.dir.join(file),
            settings.dir.clone(),
            &problems,
        ),
        None => config.tasks(std::slice::from_ref(task), &problems).pop(),
    };
    let plan = found.and_then(|task| LoadedTask::read(task, &config));
    problems.check()?;
    let plan = plan.ok_or_else(|| {
        Problem::new(format!(
            "the task `{task}` has no recipe; add [metadata.refresh] to its task.toml"
        ))
    })?;
    let output = settings.dir.join(output);
    if is_gold(&output, &plan) {
        return Err(Error::from(Problem::in_file(
            &output,
            "is a gold folder; write the answer somewhere else",
        )));
    }
    Settings::block_on(async {
        settings.progress.emit(Event::Stage(&plan.config.name));
        let http = plan.connect(&session, settings, !plan.recipe.is_solved_locally())?;
        let no_gold = Tables::new();
        let job = BuildContext::new(&http, &no_gold, Vec::new()).with(settings);
        let files = plan.recipe.solve(&job, &output).await?;
        Ok(Solution {
            task: plan.config.name.clone(),
            files,
            source: http.source(),
            notes: job.notes.take(),
        })
    })
}

fn is_gold(output: &Path, plan: &LoadedTask) -> bool {
    let resolved = |path: &Path| -> Option<PathBuf> {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    output.join(PROVENANCE).exists() || resolved(output) == resolved(&plan.config.gold_dir)
}
