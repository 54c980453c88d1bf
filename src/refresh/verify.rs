//! Proving that fixtures give their gold.

use std::rc::Rc;

use serde::Serialize;

use super::record::replay;
use crate::config::{Config, Problems, Settings, TaskConfig};
use crate::error::{Error, Problem, Result};
use crate::fixtures::Store;
use crate::fixtures::pack::Pack;
use crate::gold::{Gold, GoldFiles};
use crate::http::Session;
use crate::kinds::{ListedFiles, LoadedTask};
use crate::progress::Event;
use crate::text::counted;

/// Whether each task's fixtures give its gold.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The pack that was checked, in place of the benchmark's folders.
    pub pack: Option<std::path::PathBuf>,
    /// The tasks that ask any service, in name order.
    pub tasks: Vec<TaskFixtures>,
}

/// What became of one task's fixtures.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TaskFixtures {
    /// The task's name.
    pub task: String,
    /// The finding.
    pub status: FixtureStatus,
    /// The evidence, or what else the user should know.
    pub reason: Option<String>,
}

/// How fixtures stand to their gold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FixtureStatus {
    /// They give it.
    Verified,
    /// They give something else, or lack what the recipe asks for.
    Stale,
    /// A file is not as it was recorded.
    Damaged,
    /// The task has none.
    Absent,
}

impl Verification {
    /// Whether any fixtures are stale or damaged.
    pub fn has_failure(&self) -> bool {
        self.tasks
            .iter()
            .any(|task| matches!(task.status, FixtureStatus::Stale | FixtureStatus::Damaged))
    }
}

/// Rebuilds the gold of the tasks called `only`, or of all, from their fixtures, and compares.
pub fn verify_fixtures(settings: &Settings, only: &[String]) -> Result<Verification> {
    if let Some(pack) = settings.pack() {
        return verify_pack(settings, &Pack::open(&pack)?, only);
    }
    let (tasks, session) = load_tasks_with_requests(settings, only)?;
    Settings::block_on(verify_all(settings, &tasks, &session))
}

pub(super) fn load_tasks_with_requests(
    settings: &Settings,
    only: &[String],
) -> Result<(Vec<LoadedTask>, Rc<Session>)> {
    let problems = Problems::default();
    let config = Config::load(settings, None, &problems);
    let session = settings.session(&config, &problems);
    let mut tasks = LoadedTask::read_all(&config, only, &problems);
    problems.check()?;
    tasks.retain(LoadedTask::needs_services);
    if !tasks
        .iter()
        .any(|task| Store::exists(&task.config.fixtures_dir))
    {
        return Err(
            Problem::new("there are no fixtures here; run `goldref refresh --fixtures`").into(),
        );
    }
    Ok((tasks, session))
}

pub(super) async fn verify_all(
    settings: &Settings,
    tasks: &[LoadedTask],
    session: &Rc<Session>,
) -> Result<Verification> {
    let mut findings = Vec::new();
    for task in tasks {
        settings.progress.emit(Event::Stage(task.name()));
        findings.push(verify_task(task, session, settings, &task.gold()?).await);
    }
    Ok(Verification {
        pack: None,
        tasks: findings,
    })
}

pub async fn verify_task(
    task: &LoadedTask,
    session: &Rc<Session>,
    settings: &Settings,
    gold: &Gold,
) -> TaskFixtures {
    let difference = |replayed: &GoldFiles| {
        if *replayed == gold.files {
            return None;
        }
        if gold.files.is_empty() {
            return Some("the task has no gold".into());
        }
        let drift = task.schema.drift(&gold.files, replayed);
        Some(format!(
            "they give other gold ({})",
            drift.counts(task.schema.unit)
        ))
    };
    verify_store(
        task,
        session,
        settings,
        Store::open(&task.config.fixtures_dir),
        gold,
        difference,
    )
    .await
}

/// `known` has the checksums of reads that are only listed. `difference` says how the replayed files
/// differ from the right ones, if they do.
async fn verify_store(
    task: &LoadedTask,
    session: &Rc<Session>,
    settings: &Settings,
    store: Result<Option<Store>>,
    known: &Gold,
    difference: impl Fn(&GoldFiles) -> Option<String>,
) -> TaskFixtures {
    let finding = |status, reason| TaskFixtures {
        task: task.name().into(),
        status,
        reason,
    };
    let store = match store {
        Ok(Some(store)) => store,
        Ok(None) => return finding(FixtureStatus::Absent, None),
        Err(damage) => return finding(FixtureStatus::Damaged, Some(damage.to_string())),
    };
    let gaps = match check_and_describe_gaps(&store) {
        Ok(gaps) => gaps,
        Err(damage) => return finding(FixtureStatus::Damaged, Some(damage.to_string())),
    };
    let why_stale = match replay(task, session, settings, store, known).await {
        Ok(replayed) => difference(&replayed),
        Err(error) => Some(error.to_string()),
    };
    match why_stale {
        Some(why) => finding(FixtureStatus::Stale, Some(why)),
        None => finding(FixtureStatus::Verified, gaps),
    }
}

fn check_and_describe_gaps(store: &Store) -> Result<Option<String>> {
    store.check()?;
    let mut gaps = Vec::new();
    let only_listed = store.unread_runs()?.len();
    if only_listed > 0 {
        gaps.push(format!(
            "the reads of {} are only listed by checksum",
            counted(only_listed, "run")
        ));
    }
    for what in store.lacks() {
        gaps.push(format!("they lack {what}"));
    }
    Ok((!gaps.is_empty()).then(|| gaps.join("; ")))
}

fn verify_pack(settings: &Settings, pack: &Pack, only: &[String]) -> Result<Verification> {
    let benchmark = Config::load(settings, None, &Problems::default());
    let mut tasks = Vec::new();
    for name in pack.select(only)? {
        settings.progress.emit(Event::Stage(name));
        tasks.push(verify_packed_task(settings, pack, name, &benchmark)?);
    }
    Ok(Verification {
        pack: settings.pack.clone(),
        tasks,
    })
}

/// By the recipe in the pack. The gold of the `benchmark` around, if there is any, must agree too.
fn verify_packed_task(
    settings: &Settings,
    pack: &Pack,
    name: &str,
    benchmark: &Config,
) -> Result<TaskFixtures> {
    let scratch = tempfile::tempdir()?;
    let problems = Problems::default();
    let config = Config::bare(scratch.path());
    let session = settings.session(&config, &problems);
    pack.copy_recipe(name, scratch.path())?;
    let task = TaskConfig::load(
        name.into(),
        scratch.path().join("task.toml"),
        scratch.path().into(),
        &problems,
    );
    let task = task.and_then(|task| LoadedTask::read(task, &config));
    problems.check()?;
    let Some(task) = task else {
        return Err(Error::data(format!("the pack has no recipe for {name}")).hint("pack it again"));
    };

    let local = Gold::read(&benchmark.gold_dir(name), &ListedFiles).unwrap_or_default();
    let difference = |replayed: &GoldFiles| {
        let digest = replayed.digest();
        if pack.gold_digest(name) != Some(&*digest) {
            Some("they do not give the gold that was packed for".into())
        } else if !local.files.is_empty() && local.digest() != digest {
            Some("they give other gold than this benchmark has".into())
        } else {
            None
        }
    };
    let store = pack.store(name).map(Some);
    Settings::block_on(async {
        Ok(verify_store(
            &task,
            &session,
            settings,
            store,
            &Gold::default(),
            difference,
        )
        .await)
    })
}
