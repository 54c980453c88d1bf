//! A recipe's own answer to its task, made without a look at the gold.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{BuildContext, LoadedTask};
use crate::config::{Config, Problems, Settings, TaskConfig};
use crate::drift::Source;
use crate::error::{Problem, Result};
use crate::gold::{GoldFiles, PROVENANCE};
use crate::progress::Event;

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
    let name = &options.task;
    let problems = Problems::default();
    let config = Config::load(&settings.dir, None, &problems);
    let session = settings.session(&config, &problems);
    let found = match &options.recipe {
        Some(file) => TaskConfig::load(
            name.clone(),
            settings.dir.join(file),
            settings.dir.clone(),
            &problems,
        ),
        None => config.tasks(std::slice::from_ref(name), &problems).pop(),
    };
    let task = found.and_then(|task| LoadedTask::read(task, &config));
    problems.check()?;
    let Some(task) = task else {
        let message =
            format!("the task `{name}` has no recipe; add [metadata.refresh] to its task.toml");
        return Err(Problem::new(message).into());
    };
    let output = settings.dir.join(&options.output);
    if is_gold_folder(&output, &task) {
        let message = "is a gold folder; write the answer somewhere else";
        return Err(Problem::in_file(&output, message).into());
    }

    Settings::block_on(async {
        settings.progress.emit(Event::Stage(task.name()));
        let http = if task.recipe.is_solved_locally() {
            task.connect_to_nothing(&session)
        } else {
            task.connect(&session, settings)?
        };
        let no_gold = GoldFiles::default();
        let context = BuildContext::new(&http, &no_gold, Vec::new()).with_settings(settings);
        let files = task.recipe.solve(&context, &output).await?;
        Ok(Solution {
            task: task.name().into(),
            files,
            source: http.source(),
            notes: context.notes.take(),
        })
    })
}

fn is_gold_folder(output: &Path, task: &LoadedTask) -> bool {
    let resolved = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    output.join(PROVENANCE).exists() || resolved(output) == resolved(&task.config.gold_dir)
}
