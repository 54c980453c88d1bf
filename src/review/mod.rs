//! A change of gold as a person needs to see it, and what the person decides.

mod causes;
mod changes;
mod decide;
mod examine;
mod history;
mod propose;

use std::path::PathBuf;

use serde::Serialize;

pub use self::changes::{Changes, RowChange};
pub use self::decide::{Decision, accept, reject};
use self::examine::Examiner;
pub use self::examine::{Subject, TaskReview};
pub use self::history::{Log, diff, log};
pub use self::propose::{Proposal, propose};
use crate::config::{Config, Problems, Settings};
use crate::drift::Verdict;
use crate::error::{Error, Problem, Result};
use crate::git::Repository;
use crate::gold::{Entry, Gold, State};
use crate::kinds::LoadedTask;
use crate::refresh::find_repository;

/// What to show.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReviewOptions {
    /// One task, in place of all.
    pub task: Option<String>,
    /// Stored answers, as `MODEL/TASK/`, to score before and after.
    pub answers: Option<PathBuf>,
}

/// Changes of gold, task by task.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    #[serde(rename = "showing")]
    pub(crate) subject: Subject,
    pub(crate) tasks: Vec<TaskReview>,
    /// While some tasks wait: the last verdict of each other one.
    pub(crate) others: Vec<TaskReview>,
}

impl Review {
    /// The tasks that await a decision.
    pub fn waiting(&self) -> Vec<&str> {
        self.tasks
            .iter()
            .filter(|task| task.waiting)
            .map(|task| task.task.as_str())
            .collect()
    }
}

/// A benchmark with the recipes of some of its tasks.
struct Bench {
    config: Config,
    plans: Vec<LoadedTask>,
    state: State,
    repository: Option<Repository>,
}

impl Bench {
    fn open(settings: &Settings, task: Option<&str>) -> Result<Self> {
        let problems = Problems::default();
        let config = Config::load(&settings.dir, None, &problems);
        let tasks = config.tasks(&Vec::from_iter(task.map(Into::into)), &problems);
        let plans: Vec<LoadedTask> = tasks
            .into_iter()
            .filter_map(|task| LoadedTask::read(task, &config))
            .collect();
        problems.check()?;
        if let (Some(task), []) = (task, plans.as_slice()) {
            return Err(Problem::new(format!(
                "the task `{task}` has no recipe, and so no gold that goldref keeps"
            ))
            .into());
        }
        Ok(Self {
            repository: find_repository(&config, &plans)?,
            state: State::of(&config.root),
            config,
            plans,
        })
    }

    fn gold(&self, plan: &LoadedTask) -> Result<Gold> {
        plan.gold()
    }

    fn candidate(&self, plan: &LoadedTask) -> Result<Gold> {
        let name = &plan.config.name;
        let damaged = || {
            Error::from(Problem::new(format!(
                "the candidate of {name} is damaged or was edited; run `goldref refresh --only {name}`"
            )))
        };
        self.state.candidate(name).ok_or_else(damaged)
    }
}

/// Shows what awaits review or, with nothing waiting, the last refresh.
pub fn review(settings: &Settings, options: &ReviewOptions) -> Result<Review> {
    let bench = Bench::open(settings, options.task.as_deref())?;
    let examiner = Examiner::new(&bench, settings, options)?;
    let (mut waiting, mut others) = (Vec::new(), Vec::new());
    for plan in &bench.plans {
        match bench.state.pending(&plan.config.name)? {
            Some(held) => waiting.push(examine_held(&bench, &examiner, plan, held)?),
            None => others.extend(
                bench
                    .state
                    .last(&plan.config.name)?
                    .map(|last| (plan, last)),
            ),
        }
    }
    let in_full = waiting.is_empty();
    let others = others
        .into_iter()
        .map(|(plan, last)| examine_last(&bench, &examiner, plan, last, in_full))
        .collect::<Result<_>>()?;
    Ok(if in_full {
        Review {
            subject: Subject::LastRefresh,
            tasks: others,
            others: waiting,
        }
    } else {
        Review {
            subject: Subject::Waiting,
            tasks: waiting,
            others,
        }
    })
}

fn examine_held(
    bench: &Bench,
    examiner: &Examiner<'_>,
    plan: &LoadedTask,
    held: Entry,
) -> Result<TaskReview> {
    let (gold, candidate) = (bench.gold(plan)?, bench.candidate(plan)?);
    if decide::is_written(&held, &gold, &candidate) {
        let name = &plan.config.name;
        let reasons = vec![format!(
            "the candidate is the gold now; `goldref accept {name}` or a refresh commits it, if that is still to do"
        )];
        return Ok(TaskReview {
            verdict: Some(Verdict::Accepted),
            reasons,
            ..TaskReview::in_brief(plan, &gold, &gold)
        });
    }
    let mut review = TaskReview {
        waiting: true,
        stale: decide::staleness(plan, &held, &gold, &candidate),
        ..examiner.in_full(plan, &gold, &candidate)?
    };
    review.follow(held);
    // A folder that cannot be written must not keep a person from looking.
    let _ = bench.state.attend(&plan.config.name, |attention| {
        attention.shown = Some(candidate.digest())
    });
    Ok(review)
}

fn examine_last(
    bench: &Bench,
    examiner: &Examiner<'_>,
    plan: &LoadedTask,
    mut last: Entry,
    in_full: bool,
) -> Result<TaskReview> {
    let gold = bench.gold(plan)?;
    let is_current = gold.digest() == last.gold;
    let wrote = is_current && matches!(last.verdict, Verdict::Created | Verdict::Accepted);
    let before = wrote
        .then(|| bench.state.replaced(&plan.config.name, &plan.contents()))
        .transpose()?;
    last.reasons.extend((!is_current).then(|| {
        format!(
            "the gold has changed since; `goldref log {}` has its history",
            plan.config.name
        )
    }));
    let mut review = match &before {
        Some(before) if in_full => examiner.in_full(plan, before, &gold)?,
        before => TaskReview::in_brief(plan, before.as_ref().unwrap_or(&gold), &gold),
    };
    review.follow(last);
    Ok(review)
}
