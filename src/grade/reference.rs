//! The gold that an answer is held against, and whether it is fit for that.

use std::path::PathBuf;

use super::GradeOptions;
use crate::config::{Config, Problems, Settings};
use crate::drift::{Fraction, Source, Verdict};
use crate::error::{Error, Problem, Result};
use crate::git::Repository;
use crate::gold::{Gold, State};
use crate::kinds::{ListedFiles, LoadedTask, Schema, schema_of};

pub(super) struct Reference {
    pub task: String,
    pub dir: PathBuf,
    pub gold: Gold,
    pub schema: Schema,
    pub pass_mark: Fraction,
    pub source: Source,
    /// Inside a task's container there is none.
    pub plan: Option<LoadedTask>,
    pub commit: Option<String>,
    /// `None` outside a repository.
    pub is_committed: Option<bool>,
    pub last_refresh: Option<Verdict>,
}

impl Reference {
    pub(super) fn load(settings: &Settings, options: &GradeOptions) -> Result<Self> {
        let (plan, state) = find_task(settings, options)?.unzip();
        let dir = match (&options.gold, &plan) {
            (Some(dir), _) => settings.dir.join(dir),
            (None, Some(plan)) => plan.config.gold_dir.clone(),
            (None, None) => {
                return Err(Problem::new(format!(
                    "the task `{}` has no recipe; add [metadata.refresh] to its task.toml",
                    options.task
                ))
                .into());
            }
        };
        let unfit = |why: &str| Error::failed(format!("the gold in {} {why}", dir.display()));
        let gold = Gold::read(&dir, &ListedFiles)?;
        let made = gold.provenance.as_ref().ok_or_else(|| {
            unfit("is missing, or has no provenance.json; make it with `goldref refresh`")
        })?;
        if !gold.is_intact {
            return Err(unfit(
                "is damaged or was edited by hand: it does not match its provenance; restore it from git, or run `goldref refresh`",
            ));
        }
        if plan.as_ref().is_some_and(|plan| !plan.is_origin_of(made)) {
            return Err(unfit(
                "was made from another recipe or input than the task now has; run `goldref refresh`",
            ));
        }
        if plan.is_none() && made.task != options.task {
            return Err(unfit(&format!(
                "belongs to the task {}, and not to {}; check the task's name and --gold",
                made.task, options.task
            )));
        }
        let schema = schema_of(&made.recipe).ok_or_else(|| {
            unfit("is of a kind that this goldref does not know; upgrade goldref")
        })?;
        let task = plan
            .as_ref()
            .map_or(&options.task, |plan| &plan.config.name)
            .clone();
        // Git only adds a label to the score, so grading goes on where git cannot.
        let (is_committed, commit) = committed(&dir, &gold)
            .ok()
            .flatten()
            .map_or((None, None), |commit| (Some(commit.is_some()), commit));
        let last_refresh = state.and_then(|state| state.last_verdict(&task));
        Ok(Self {
            pass_mark: made.recipe.pass_mark,
            source: made.source,
            task,
            dir,
            gold,
            schema,
            plan,
            commit,
            is_committed,
            last_refresh,
        })
    }
}

fn find_task(settings: &Settings, options: &GradeOptions) -> Result<Option<(LoadedTask, State)>> {
    let problems = Problems::default();
    let config = Config::load(&settings.dir, None, &problems);
    if options.gold.is_some() && !config.has_task(&options.task) {
        return Ok(None);
    }
    let plan = config
        .tasks(std::slice::from_ref(&options.task), &problems)
        .pop()
        .and_then(|task| LoadedTask::read(task, &config));
    problems.check()?;
    Ok(plan.map(|plan| (plan, State::of(&config.root))))
}

/// Inside a repository: the commit that last changed the tables, if HEAD has them as they are.
fn committed(dir: &std::path::Path, gold: &Gold) -> Result<Option<Option<String>>> {
    let files: Vec<PathBuf> = gold.files.keys().map(|name| dir.join(name)).collect();
    let Some(repository) = Repository::find(dir, &files)? else {
        return Ok(None);
    };
    if repository
        .uncommitted_in(dir)?
        .iter()
        .any(|name| gold.files.contains_key(name))
    {
        return Ok(Some(None));
    }
    Ok(Some(
        repository.commits(&files)?.pop().map(|commit| commit.id),
    ))
}
