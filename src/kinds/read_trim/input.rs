//! Where a `read-trim` task's reads are: in its folder, in the cache, or still at the archives.

use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::Serialize;

use super::record::is_input_of;
use crate::config::{Config, Problems, Settings, TaskConfig};
use crate::drift::Source;
use crate::error::{Error, Problem, Result};
use crate::fetch::{
    Cache, DownloadOptions, RunSet, Verifier, cache_dir, download_runs, resolve_accessions,
};
use crate::files::{Draft, if_present, write_atomically};
use crate::gold::RecipeRecord;
use crate::kinds::{BuildContext, LoadedTask, RecipeReader};
use crate::services::ids::RunId;
use crate::table::list::Item;

const LITE_HINT: &str = "choose another run, since trimming goes by the qualities";
const STAGED: [&str; 2] = ["forward.fastqsanger.gz", "reverse.fastqsanger.gz"];

pub(super) enum Input {
    Files([PathBuf; 2]),
    Run { run: RunId, task_dir: PathBuf },
}

impl Input {
    pub(super) fn parse(recipe: &mut RecipeReader<'_>) -> Option<Self> {
        let [has_run, has_forward, has_reverse] =
            ["run", "forward", "reverse"].map(|key| recipe.keys.line_of(key).is_some());
        let run = recipe.keys.get("run", |value| {
            RunId::parse(&value.text()?).map_err(|fault| format!("is wrong: {fault}"))
        });
        let files = ["forward", "reverse"].map(|key| recipe.input_file(key));
        match (has_run, has_forward, has_reverse, files) {
            (true, false, false, _) => {
                let run = run?;
                recipe.record("run", &run);
                Some(Self::Run {
                    run,
                    task_dir: recipe.task.dir.clone(),
                })
            }
            (false, true, true, [forward, reverse]) => Some(Self::Files([forward?, reverse?])),
            _ => {
                recipe.keys.complain(
                    None,
                    "a read-trim recipe needs either `run`, an accession, or both `forward` and `reverse`, two files",
                );
                None
            }
        }
    }

    /// The reads that lie in the task's folder.
    pub(super) fn at_hand(&self) -> Option<[PathBuf; 2]> {
        match self {
            Self::Files(paths) => Some(paths.clone()),
            Self::Run { task_dir, .. } => Some(staged(task_dir)).filter(are_there),
        }
    }

    /// Whether the fixtures only list the run's reads, with the checksums that the gold was made from.
    pub(super) async fn is_vouched_for(&self, context: &BuildContext<'_>) -> Result<bool> {
        let (Self::Run { run, .. }, false) = (self, context.http.is_live()) else {
            return Ok(false);
        };
        let (census, cache) = (
            census_of(context, run).await?,
            Cache::new(&context.known, false),
        );
        let verifier = Verifier::new(context.http, &cache, false, LITE_HINT);
        let known = verifier.plan(census.runs.values().map(|(run, _)| run)).done;
        context.record_checksums(&known);
        Ok(known.contains_key(run))
    }

    /// The reads as they are now. A run is verified against the archives, and downloaded unless the cache has it.
    pub(super) async fn obtain(&self, context: &BuildContext<'_>) -> Result<[PathBuf; 2]> {
        match self {
            Self::Files(paths) => Ok(paths.clone()),
            Self::Run { run, .. } => download(context, run).await,
        }
    }
}

fn are_there(paths: &[PathBuf; 2]) -> bool {
    paths.iter().all(|path| path.is_file())
}

fn staged(task_dir: &Path) -> [PathBuf; 2] {
    STAGED.map(|name| task_dir.join("data").join(name))
}

/// Made-up reads must not take the place of the real ones.
fn cache_of(run: &str, is_live: bool) -> PathBuf {
    cache_dir()
        .join(if is_live { "inputs" } else { "recorded-inputs" })
        .join(run)
}

fn mates_in(dir: &Path, run: &str) -> [PathBuf; 2] {
    [1, 2].map(|mate| dir.join(format!("reads/{run}_{mate}.fastq.gz")))
}

async fn census_of(context: &BuildContext<'_>, run: &RunId) -> Result<RunSet> {
    Ok(RunSet::new(
        resolve_accessions(context.http, &[run.into()], None).await?,
        |_| None,
    ))
}

async fn download(context: &BuildContext<'_>, run: &RunId) -> Result<[PathBuf; 2]> {
    let dir = cache_of(run.as_str(), context.http.is_live());
    fs::create_dir_all(&dir)?;
    // Solutions of several trials may start together, and all but one can then use the cache.
    let turn = fs::File::create(dir.with_extension("lock"))?;
    turn.file().lock()?;
    let census = census_of(context, run).await?;
    let order = DownloadOptions {
        output: &dir,
        allow_lite: false,
        lite_remedy: LITE_HINT,
        metadata_only: false,
        dry_run: false,
    };
    let delivery = download_runs(context.http, census, &order).await?;
    if let Some(skipped) = delivery.skipped.first() {
        return Err(Error::failed(format!(
            "{}: {}",
            skipped.accession, skipped.reason
        )));
    }
    context.record_checksums(&delivery.verified);
    delivery
        .notes
        .into_iter()
        .for_each(|note| context.note(note));
    Some(mates_in(&dir, run.as_str()))
        .filter(are_there)
        .ok_or_else(|| Error::failed(format!("{run} has single reads; choose a paired run")))
}

/// Every place on this machine that may have the reads which `recipe` names.
pub(super) fn places(recipe: &RecipeRecord, task: Option<&TaskConfig>) -> Vec<[PathBuf; 2]> {
    let setting = |key| recipe.settings.get(key).and_then(serde_json::Value::as_str);
    let files = task
        .zip(setting("forward").zip(setting("reverse")))
        .map(|(task, names)| <[&str; 2]>::from(names).map(|name| task.dir.join(name)));
    let of_run = setting("run").into_iter().flat_map(|run| {
        let in_task = task
            .into_iter()
            .flat_map(move |task| [staged(&task.dir), mates_in(&task.fixtures_dir, run)]);
        in_task.chain([true, false].map(|is_live| mates_in(&cache_of(run, is_live), run)))
    });
    files.into_iter().chain(of_run).filter(are_there).collect()
}

/// What [`stage`] put in place.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Staged {
    /// The task's name.
    pub task: String,
    /// None, if the task's recipe fetches no input.
    pub files: Vec<String>,
    /// Where the gold, and so the reads, came from.
    pub source: Option<Source>,
}

/// Puts the reads that a task's recipe fetches into its `data/`, if they are those of its gold.
pub fn stage(settings: &Settings, task: &str) -> Result<Staged> {
    let problems = Problems::default();
    let config = Config::load(&settings.dir, None, &problems);
    let session = settings.session(&config, &problems);
    let plan = config
        .tasks(&[task.into()], &problems)
        .pop()
        .and_then(|task| LoadedTask::read(task, &config));
    problems.check()?;
    let run = |plan: &LoadedTask| RunId::parse(plan.record.settings.get("run")?.as_str()?).ok();
    let Some((run, plan)) = plan.and_then(|plan| Some((run(&plan)?, plan))) else {
        return Ok(Staged {
            task: task.into(),
            files: Vec::new(),
            source: None,
        });
    };
    let (gold, targets) = (plan.gold()?, staged(&plan.config.dir));
    if !gold.is_intact
        || !gold
            .provenance
            .as_ref()
            .is_some_and(|made| plan.is_origin_of(made))
    {
        return Err(Error::from(Problem::in_file(
            &plan.config.gold_dir,
            "holds no gold of this recipe to check the reads against; run `goldref refresh` first",
        )));
    }
    let fetch = async {
        let http = plan.connect(&session, settings)?;
        let paths = download(&BuildContext::new(&http, &gold.files, Vec::new()), &run).await?;
        let other = || {
            Error::failed(format!(
                "the reads of {run} are not those that the gold was made from; refresh first, and with --offline only if you stage with it"
            ))
        };
        Some(paths)
            .filter(|paths| is_input_of(&gold.files, paths))
            .ok_or_else(other)
    };
    let known = places(&plan.record, Some(&plan.config))
        .into_iter()
        .find(|paths| is_input_of(&gold.files, paths));
    let sources = known.map_or_else(|| Settings::block_on(fetch), Ok)?;
    ignore_in_git(&plan.config.dir.join("data"))?;
    sources
        .iter()
        .zip(&targets)
        .filter(|(source, target)| source != target)
        .try_for_each(|(source, target)| copy(source, target))?;
    Ok(Staged {
        task: plan.config.name,
        files: targets.map(|path| path.display().to_string()).into(),
        source: gold.source(),
    })
}

fn copy(source: &Path, target: &Path) -> std::io::Result<()> {
    let mut draft = Draft::new(target)?;
    std::io::copy(&mut fs::File::open(source)?, &mut draft)?;
    draft.flush().and_then(|()| draft.finish())
}

/// A new `.gitignore` also ignores itself, so that staging leaves the work tree clean.
fn ignore_in_git(data: &Path) -> std::io::Result<()> {
    let path = data.join(".gitignore");
    let text = if_present(fs::read_to_string(&path))?.unwrap_or_else(|| ".gitignore\n".into());
    let lacking: String = STAGED
        .iter()
        .filter(|name| !text.lines().any(|line| line == **name || line == "*"))
        .map(|name| format!("{name}\n"))
        .collect();
    if lacking.is_empty() {
        Ok(())
    } else {
        write_atomically(&path, format!("{}\n{lacking}", text.trim_end()).as_bytes())
    }
}
