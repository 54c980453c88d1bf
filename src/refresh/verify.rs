//! Proving that fixtures give their gold.

use std::rc::Rc;

use serde::Serialize;

use super::record::replay;
use crate::config::{Config, Problems, Settings, TaskConfig};
use crate::error::{Error, Problem, Result};
use crate::fixtures::Store;
use crate::fixtures::pack::Pack;
use crate::gold::{Contents, Gold};
use crate::http::Session;
use crate::kinds::LoadedTask;
use crate::progress::Event;
use crate::text::{counted, joined};

/// Whether each task's fixtures give its gold.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The pack that was checked, in place of the benchmark's folders.
    pub pack: Option<std::path::PathBuf>,
    /// The tasks that ask any service, in name order.
    pub tasks: Vec<Verified>,
}

/// What became of one task's fixtures.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// The task's name.
    pub task: String,
    /// The finding.
    pub status: Standing,
    /// The evidence, or what else the user should know.
    pub reason: Option<String>,
}

/// How fixtures stand to their gold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Standing {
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
            .any(|task| matches!(task.status, Standing::Stale | Standing::Damaged))
    }
}

/// Rebuilds the gold of the tasks called `only`, or of all, from their fixtures, and compares.
pub fn verify_fixtures(settings: &Settings, only: &[String]) -> Result<Verification> {
    if let Some(pack) = settings.pack() {
        return verify_pack(settings, &Pack::open(&pack)?, only);
    }
    let (plans, session) = open(settings, only)?;
    Settings::block_on(verify_all(settings, &plans, &session))
}

/// The tasks that ask any service.
pub(super) fn open(settings: &Settings, only: &[String]) -> Result<(Vec<LoadedTask>, Rc<Session>)> {
    let problems = Problems::default();
    let config = Config::load(&settings.dir, None, &problems);
    let session = settings.session(&config, &problems);
    let plans = config
        .tasks(only, &problems)
        .into_iter()
        .filter_map(|task| LoadedTask::read(task, &config));
    let plans: Vec<LoadedTask> = plans.filter(LoadedTask::needs_services).collect();
    problems.check()?;
    if !plans
        .iter()
        .any(|plan| Store::exists(&plan.config.fixtures_dir))
    {
        return Err(
            Problem::new("there are no fixtures here; run `goldref refresh --fixtures`").into(),
        );
    }
    Ok((plans, session))
}

pub(super) async fn verify_all(
    settings: &Settings,
    plans: &[LoadedTask],
    session: &Rc<Session>,
) -> Result<Verification> {
    let mut tasks = Vec::new();
    for plan in plans {
        settings.progress.emit(Event::Stage(&plan.config.name));
        tasks.push(verify_task(plan, session, &plan.gold()?).await);
    }
    Ok(Verification { pack: None, tasks })
}

pub async fn verify_task(plan: &LoadedTask, session: &Rc<Session>, gold: &Gold) -> Verified {
    let differ = |made: &Gold| match plan.compare(&gold.tables, &made.tables).0 {
        _ if gold.tables.is_empty() => "the task has no gold".into(),
        drift => format!("they give other gold ({})", drift.counts(plan.kind.unit)),
    };
    judge(
        plan,
        session,
        Store::open(&plan.config.fixtures_dir),
        gold,
        |made| (made.tables != gold.tables).then(|| differ(made)),
    )
    .await
}

async fn judge(
    plan: &LoadedTask,
    session: &Rc<Session>,
    store: Result<Option<Store>>,
    known: &Gold,
    difference: impl Fn(&Gold) -> Option<String>,
) -> Verified {
    let checked = |store: Store| {
        Ok::<_, Error>((
            store.check().and_then(|()| store.unread_runs())?.len(),
            store,
        ))
    };
    let (status, reason) = match store.and_then(|store| store.map(checked).transpose()) {
        Err(damage) => (Standing::Damaged, Some(damage.to_string())),
        Ok(None) => (Standing::Absent, None),
        Ok(Some((unread, store))) => {
            let listed = (unread > 0).then(|| {
                format!(
                    "the reads of {} are only listed by checksum",
                    counted(unread, "run")
                )
            });
            let remarks = joined(
                listed
                    .into_iter()
                    .chain(store.lacks().iter().map(|what| format!("they lack {what}"))),
                "; ",
            );
            let made = replay(plan, session, store, known)
                .await
                .map(|tables| Gold {
                    tables,
                    ..Gold::default()
                });
            match made.map_or_else(|error| Some(error.to_string()), |made| difference(&made)) {
                Some(why) => (Standing::Stale, Some(why)),
                None => (
                    Standing::Verified,
                    Some(remarks).filter(|remarks| !remarks.is_empty()),
                ),
            }
        }
    };
    Verified {
        task: plan.config.name.clone(),
        status,
        reason,
    }
}

fn verify_pack(settings: &Settings, pack: &Pack, only: &[String]) -> Result<Verification> {
    let mut tasks = Vec::new();
    let benchmark = Config::load(&settings.dir, None, &Problems::default());
    for name in pack.select(only)? {
        settings.progress.emit(Event::Stage(name));
        let (scratch, problems) = (tempfile::tempdir()?, Problems::default());
        let config = Config::bare(scratch.path());
        let session = settings.session(&config, &problems);
        pack.copy_recipe(name, scratch.path())?;
        let task = TaskConfig::load(
            name.into(),
            scratch.path().join("task.toml"),
            scratch.path().into(),
            &problems,
        );
        let plan = task.and_then(|task| LoadedTask::read(task, &config));
        problems.check()?;
        let plan = plan.ok_or_else(|| {
            Error::failed(format!("the pack has no recipe for {name}; pack it again"))
        })?;
        let local = Gold::read(&benchmark.gold_dir(name), &Contents::LISTED)
            .ok()
            .filter(|gold| !gold.tables.is_empty());
        let difference = |made: &Gold| match made.digest() {
            digest if Some(&*digest) != pack.gold_digest(name) => {
                Some("they do not give the gold that was packed for".into())
            }
            digest => local
                .as_ref()
                .filter(|gold| gold.digest() != digest)
                .map(|_| "they give other gold than this benchmark has".into()),
        };
        let store = pack.store(name).map(Some);
        tasks.push(Settings::block_on(async {
            Ok(judge(&plan, &session, store, &Gold::default(), difference).await)
        })?);
    }
    Ok(Verification {
        pack: settings.pack.clone(),
        tasks,
    })
}
