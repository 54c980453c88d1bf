//! Everything that there is to say about one task's change of gold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::causes::{self, Cause};
use super::history::{self, Step};
use super::{Bench, Changes, ReviewOptions};
use crate::config::Settings;
use crate::drift::{Drift, Fraction, Source, Verdict};
use crate::error::{Problem, Result};
use crate::gold::{Entry, Gold};
use crate::kinds::{Answer, AnswerFolder, LoadedTask};
use crate::refresh::{Outcome, ReviewTriggers};

const CYCLES_SHOWN: usize = 24;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Waiting,
    LastRefresh,
    Diff { from: String, to: String },
}

#[derive(Debug, Serialize)]
pub struct TaskReview {
    pub task: String,
    pub kind: &'static str,
    /// `None` between two revisions that no one refresh lay between.
    pub verdict: Option<Verdict>,
    pub waiting: bool,
    /// Why the candidate can no longer be accepted.
    pub stale: Option<&'static str>,
    pub refreshed_at: Option<Timestamp>,
    pub drift: Fraction,
    pub threshold: Fraction,
    #[serde(flatten)]
    pub counts: Drift,
    #[serde(skip)]
    pub unit: &'static str,
    pub reasons: Vec<String>,
    pub source: Option<Source>,
    pub causes: Vec<Cause>,
    /// The share of the change that no cause explains.
    pub unexplained: Fraction,
    pub releases: Vec<Release>,
    #[serde(flatten)]
    pub signs: ReviewTriggers,
    /// Those that flip between pass and fail come first.
    pub models: Vec<ModelScores>,
    /// Why the stored answers could not be scored.
    pub unscored: Option<String>,
    pub history: Vec<Step>,
    pub rows: Changes,
}

#[derive(Debug, Serialize)]
pub struct Release {
    pub service: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct ModelScores {
    pub model: String,
    pub before: Outcome,
    pub after: Outcome,
    pub flips: bool,
}

impl TaskReview {
    /// The counts alone.
    pub(super) fn in_brief(plan: &LoadedTask, old: &Gold, new: &Gold) -> Self {
        let (counts, _) = plan.compare(&old.tables, &new.tables);
        Self {
            task: plan.config.name.clone(),
            kind: plan.kind.name,
            verdict: None,
            waiting: false,
            stale: None,
            refreshed_at: None,
            drift: counts.fraction(),
            threshold: plan.threshold,
            counts,
            unit: plan.kind.unit,
            reasons: Vec::new(),
            source: new.source(),
            causes: Vec::new(),
            unexplained: Fraction::ZERO,
            releases: Vec::new(),
            signs: ReviewTriggers::default(),
            models: Vec::new(),
            unscored: None,
            history: Vec::new(),
            rows: Changes::default(),
        }
    }

    /// Takes on what a refresh decided.
    pub(super) fn follow(&mut self, entry: Entry) {
        (self.verdict, self.refreshed_at, self.reasons) =
            (Some(entry.verdict), Some(entry.at), entry.reasons);
    }
}

pub(super) struct Examiner<'a> {
    bench: &'a Bench,
    /// Each model's folder of answers.
    models: BTreeMap<String, PathBuf>,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(
        bench: &'a Bench,
        settings: &Settings,
        options: &ReviewOptions,
    ) -> Result<Self> {
        let mut models = BTreeMap::new();
        if let Some(dir) = options.answers.as_ref().map(|dir| settings.dir.join(dir)) {
            let entries = std::fs::read_dir(&dir).map_err(|error| {
                Problem::in_file(
                    &dir,
                    format!("cannot be read: {error}; check the path after --answers"),
                )
            })?;
            models.extend(entries.flatten().map(|entry| {
                (
                    entry.file_name().to_string_lossy().into_owned(),
                    entry.path(),
                )
            }));
            if !models.values().any(|answers| {
                bench
                    .plans
                    .iter()
                    .any(|plan| answers.join(&plan.config.name).is_dir())
            }) {
                return Err(Problem::in_file(
                    &dir,
                    "holds no answer to these tasks; store each as MODEL/TASK/ within it",
                )
                .into());
            }
        }
        Ok(Self { bench, models })
    }

    pub(super) fn in_full(&self, plan: &LoadedTask, old: &Gold, new: &Gold) -> Result<TaskReview> {
        let (before, after) = (plan.units(&old.tables), plan.units(&new.tables));
        let mut review = TaskReview {
            rows: Changes::between(&before, &after, plan.kind.key),
            releases: releases(old, new),
            ..TaskReview::in_brief(plan, old, new)
        };
        review.history = self
            .bench
            .repository
            .as_ref()
            .map(|repository| history::steps(repository, plan, CYCLES_SHOWN))
            .transpose()?
            .unwrap_or_default();
        if !old.tables.is_empty() && old.tables != new.tables {
            (review.causes, review.unexplained) =
                causes::find(&review.rows, [&before, &after], [old, new]);
            review.signs = ReviewTriggers::read(
                plan,
                self.bench.repository.as_ref(),
                &self.bench.state,
                old,
                new,
            );
            match self.score_models(plan, old, new) {
                Ok(models) => review.models = models,
                Err(error) => review.unscored = Some(error.to_string()),
            }
        }
        Ok(review)
    }

    fn score_models(&self, plan: &LoadedTask, old: &Gold, new: &Gold) -> Result<Vec<ModelScores>> {
        let mut scores = Vec::new();
        for (model, dir) in self
            .models
            .iter()
            .map(|(model, dir)| (model, dir.join(&plan.config.name)))
            .filter(|(_, dir)| dir.is_dir())
        {
            let folder = AnswerFolder::new(&dir, &plan.config.gold_dir);
            let (before, after) = (
                Outcome::of(plan, old, Answer::Folder(&folder))?,
                Outcome::of(plan, new, Answer::Folder(&folder))?,
            );
            scores.push(ModelScores {
                model: model.clone(),
                before,
                after,
                flips: before.passed != after.passed,
            });
        }
        scores.sort_by_key(|scores| !scores.flips);
        Ok(scores)
    }
}

fn releases(old: &Gold, new: &Gold) -> Vec<Release> {
    let [before, after] = [old, new].map(|gold| {
        gold.provenance
            .as_ref()
            .map(|made| made.releases.clone())
            .unwrap_or_default()
    });
    let services: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    services
        .into_iter()
        .map(|service| Release {
            service: service.clone(),
            before: before.get(service).cloned(),
            after: after.get(service).cloned(),
        })
        .collect()
}
