//! Recorded scores by cycle. Scores against different gold are never averaged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::Mode;
use super::records::{self, Record};
use crate::config::{Config, Problems, Settings};
use crate::drift::{Source, Verdict};
use crate::error::Result;
use crate::gold::history::Cycle;
use crate::kinds::GoldHistory;

/// Recorded scores, grouped by cycle and mode.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Leaderboard {
    /// Newest first. Cycles with no score are left out.
    pub(crate) cycles: Vec<CycleScores>,
    /// Scores whose gold is in no commit here. Each stands alone.
    pub(crate) unplaced: Vec<Standing>,
}

#[derive(Debug, Serialize)]
pub struct CycleScores {
    /// Counted from 1.
    pub cycle: usize,
    pub gold_commit: String,
    pub time: Timestamp,
    /// The tasks that had gold.
    pub tasks: Vec<String>,
    pub live: Vec<Standing>,
    pub offline: Vec<Standing>,
}

#[derive(Debug, Serialize)]
pub struct Standing {
    pub model: String,
    /// The model's name, with `(offline)` where that applies.
    pub label: String,
    pub mode: Mode,
    /// Over the tasks that it has a score for.
    pub mean: f64,
    pub tasks: BTreeMap<String, TaskScore>,
}

#[derive(Debug, Serialize)]
pub struct TaskScore {
    /// The mean over the trials.
    pub score: f64,
    pub trials: usize,
    pub passes: usize,
    pub gold_digest: String,
    pub marks: BTreeSet<Mark>,
}

/// A reason to take a score with care.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Uncommitted,
    Sample,
    /// The task's last refresh was held for review.
    Held,
    /// The task's last refresh failed.
    Failed,
}

/// The trials of one model on one gold, by task and digest, then by mode and model.
type Trials<'a> = BTreeMap<(&'a str, &'a str), BTreeMap<(Mode, &'a str), Vec<&'a Record>>>;

/// Groups the scores in `files` by the cycles of the benchmark's git history. A score belongs to
/// every cycle in which its task had the gold that it was graded with.
pub fn leaderboard(settings: &Settings, files: &[PathBuf]) -> Result<Leaderboard> {
    let problems = Problems::default();
    let config = Config::load(&settings.dir, None, &problems);
    let files: BTreeMap<PathBuf, PathBuf> = files
        .iter()
        .map(|file| settings.dir.join(file))
        .map(|file| (file.canonicalize().unwrap_or_else(|_| file.clone()), file))
        .collect();
    let records: Vec<Record> = files
        .values()
        .flat_map(|file| {
            records::read(file)
                .map_err(|found| problems.add_all(found))
                .unwrap_or_default()
        })
        .collect();
    problems.check()?;

    let mut trials = Trials::new();
    for record in &records {
        trials
            .entry((&record.task, &record.gold_digest))
            .or_default()
            .entry((record.mode, &record.model))
            .or_default()
            .push(record);
    }
    let past = GoldHistory::of(&config, records.iter().map(|record| record.task.as_str()))?;
    let cycles = past
        .as_ref()
        .map(GoldHistory::cycles)
        .transpose()?
        .unwrap_or_default();
    let scored = (1..)
        .zip(&cycles)
        .map(|(number, cycle)| scores_of(number, cycle, &trials));
    let mut board = Leaderboard {
        cycles: scored
            .filter(|cycle| !cycle.live.is_empty() || !cycle.offline.is_empty())
            .collect(),
        unplaced: Vec::new(),
    };
    board.cycles.reverse();

    trials.retain(|(task, digest), _| {
        !cycles
            .iter()
            .any(|cycle| cycle.gold.get(*task).is_some_and(|gold| gold == digest))
    });
    for ((task, _), models) in &trials {
        for ((mode, model), records) in models {
            let mut score = TaskScore::of(records);
            score.marks.extend(
                (past.is_some()
                    || records
                        .iter()
                        .any(|record| record.gold_committed == Some(false)))
                .then_some(Mark::Uncommitted),
            );
            board.unplaced.push(Standing::new(
                model,
                *mode,
                [((*task).into(), score)].into(),
            ));
        }
    }
    Ok(board)
}

fn scores_of(number: usize, cycle: &Cycle, trials: &Trials<'_>) -> CycleScores {
    let mut models: BTreeMap<(Mode, &str), BTreeMap<String, TaskScore>> = BTreeMap::new();
    for (task, digest) in &cycle.gold {
        for (model, records) in trials
            .get(&(task.as_str(), digest.as_str()))
            .into_iter()
            .flatten()
        {
            models
                .entry(*model)
                .or_default()
                .insert(task.clone(), TaskScore::of(records));
        }
    }
    let mut standings: Vec<Standing> = models
        .into_iter()
        .map(|((mode, model), tasks)| Standing::new(model, mode, tasks))
        .collect();
    // A model that skipped the hard tasks must not lead on its mean.
    standings.sort_by(|a, b| {
        b.tasks
            .len()
            .cmp(&a.tasks.len())
            .then(b.mean.total_cmp(&a.mean))
    });
    let (live, offline) = standings
        .into_iter()
        .partition(|standing| standing.mode == Mode::Live);
    CycleScores {
        cycle: number,
        gold_commit: cycle.commit.id.clone(),
        time: cycle.commit.time,
        tasks: cycle.gold.keys().cloned().collect(),
        live,
        offline,
    }
}

impl Standing {
    fn new(model: &str, mode: Mode, tasks: BTreeMap<String, TaskScore>) -> Self {
        let label = if mode == Mode::Offline {
            format!("{model} (offline)")
        } else {
            model.into()
        };
        Self {
            model: model.into(),
            label,
            mode,
            mean: tasks.values().map(|task| task.score).sum::<f64>() / tasks.len() as f64,
            tasks,
        }
    }
}

impl TaskScore {
    /// There is at least one record.
    fn of(records: &[&Record]) -> Self {
        let marks = records.iter().flat_map(|record| {
            let marks = [
                (record.gold_source == Source::Sample, Mark::Sample),
                (record.last_refresh == Some(Verdict::Review), Mark::Held),
                (record.last_refresh == Some(Verdict::Failed), Mark::Failed),
            ];
            marks
                .into_iter()
                .filter_map(|(applies, mark)| applies.then_some(mark))
        });
        Self {
            score: records.iter().map(|record| record.score).sum::<f64>() / records.len() as f64,
            trials: records.len(),
            passes: records.iter().filter(|record| record.passed).count(),
            gold_digest: records[0].gold_digest.clone(),
            marks: marks.collect(),
        }
    }
}
