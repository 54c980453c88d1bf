//! One task's refresh in three steps, of which the second is a job for each run.
//!
//! The plan keeps what the services said, as fixtures. Gathering replays that, so the gold is that of
//! the moment of the plan, however long the jobs took.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Refresh, RefreshOptions, check, find_repository, select};
use crate::drift::Source;
use crate::error::{Error, Problem, Result};
use crate::files::{digest, pretty_json, write_atomically};
use crate::fixtures::{self, Files, SUMS, Shelf, Store};
use crate::gold::{Checksums, RecipeRecord, State, folder, read_versioned};
use crate::progress::Event;
use crate::recipes::{Job, LITE_REMEDY, Plan};
use crate::retrieve::{Ticket, Verified};
use crate::text::{counted, some_of};
use crate::upstream::ids::RunId;
use crate::upstream::{AllowList, HostPattern, finish_recording};
use crate::workspace::{Problems, Settings, Workspace};

const FORMAT: u64 = 1;
const PLAN: &str = "plan.json";
const ANSWERS: &str = "answers";

#[derive(Serialize, Deserialize)]
struct PlanFile {
    format: u64,
    id: String,
    task: String,
    recipe: RecipeRecord,
    inputs: BTreeMap<String, String>,
    /// The digest of the gold that it was planned against.
    gold: String,
    source: Source,
    fixtures: bool,
    /// The runs that need no job.
    done: Checksums,
    jobs: Vec<RunId>,
}

#[derive(Serialize, Deserialize)]
struct JobFile {
    format: u64,
    plan: String,
    hosts: Vec<String>,
    #[serde(flatten)]
    ticket: Ticket,
}

#[derive(Serialize, Deserialize)]
struct ResultFile {
    format: u64,
    plan: String,
    run: RunId,
    source: Source,
    verified: Verified,
    note: Option<String>,
    /// A digest of the rest, since these few bytes become gold unseen.
    seal: String,
}

impl ResultFile {
    fn seal(&self) -> String {
        digest(serde_json::json!([self.plan, self.run, self.source, self.verified]).to_string())
    }
}

/// What [`plan_batch`] wrote.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct BatchPlan {
    /// The task's name.
    pub task: String,
    /// The file for each new or changed run.
    pub jobs: Vec<PathBuf>,
    /// What those are likely to download.
    pub bytes: u64,
    /// The number of runs that need no job.
    pub verified: usize,
    /// What the user may want to know.
    pub notes: Vec<String>,
}

/// What [`run_batch_job`] found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct BatchResult {
    /// The run's accession.
    pub run: String,
    /// Of its reads.
    pub fingerprint: String,
    /// The number of its reads.
    pub records: u64,
}

/// Lists the runs of a `bioproject` task, and writes to `dir` a job for each that is new or changed.
///
/// With `fixtures`, gathering records fixtures also for a task that has none.
pub fn plan_batch(settings: &Settings, task: &str, dir: &Path, fixtures: bool) -> Result<BatchPlan> {
    let (problems, dir) = (Problems::default(), settings.dir.join(dir));
    let workspace = Workspace::load(&settings.dir, None, &problems);
    let (session, plans) = (settings.session(&workspace, &problems), select(&workspace, &[task.into()], &problems));
    if !matches!(read::<PlanFile>(&dir.join(PLAN)), Ok(Some(_)))
        && (dir.is_file() || dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()))
    {
        problems.add(Problem::in_file(&dir, "holds something other than a plan; give a new folder"));
    }
    problems.check()?;
    let (plan, options) = (&plans[0], RefreshOptions { no_commit: true, ..RefreshOptions::default() });
    find_repository(&workspace, &plans)?.map(|repository| check(&repository, &plans, &options)).transpose()?;
    let (gold, waiting) = (plan.gold()?, State::of(&workspace.root).candidate(&plan.task.name));
    Settings::block_on(async {
        settings.progress.emit(Event::Stage(&plan.task.name));
        let http = plan.connect(&session, settings, true)?;
        http.record();
        let job = Job::new(
            &http,
            &gold.tables,
            gold.known_runs().into_iter().chain(waiting.and_then(|gold| gold.known_runs())).collect(),
        );
        let tickets = plan.divide(&job).await?;
        let is_whole = http.is_live() && (fixtures || Store::exists(&plan.task.fixtures_dir));
        let recording = if is_whole { finish_recording(&http, false).await?.0 } else { http.keep(std::mem::take) };
        let answers = fixtures::render(&http, &recording, Files::new())?;
        let (recipe, inputs, gold) = (plan.record.clone(), plan.inputs.clone(), gold.digest());
        let id = digest(serde_json::json!([task, recipe, inputs, gold, digest(&answers[SUMS])]).to_string());
        let jobs = tickets.iter().map(|ticket| ticket.run().clone()).collect();
        let (task, source, done) = (plan.task.name.clone(), http.source(), job.checksums.take());
        let file = PlanFile { format: FORMAT, id, task, recipe, inputs, gold, source, fixtures, done, jobs };
        let written = write_plan(&dir, plan, file, tickets, answers)?;
        Ok(BatchPlan { notes: job.notes.take(), ..written })
    })
}

fn write_plan(dir: &Path, plan: &Plan, file: PlanFile, tickets: Vec<Ticket>, answers: Files) -> Result<BatchPlan> {
    let mut files: Files = answers.into_iter().map(|(name, bytes)| (format!("{ANSWERS}/{name}"), bytes)).collect();
    let (mut jobs, mut bytes) = (Vec::new(), 0u64);
    for ticket in tickets {
        let (name, hosts) =
            (format!("jobs/{}.json", ticket.run()), plan.task.hosts.patterns.iter().map(ToString::to_string));
        bytes = bytes.saturating_add(ticket.bytes);
        jobs.push(dir.join(&name));
        files.insert(
            name,
            pretty_json(&JobFile { format: FORMAT, plan: file.id.clone(), hosts: hosts.collect(), ticket })?,
        );
    }
    files.insert(PLAN.into(), pretty_json(&file)?);
    folder::replace(dir, &files, |name| !crate::text::regex!(r"^answers(/|$)|^jobs/[SED]RR\d+\.json$").is_match(name))?;
    Ok(BatchPlan { task: file.task, jobs, bytes, verified: file.done.len(), notes: Vec::new() })
}

/// Downloads and fingerprints the run of one `job`, and writes the result to `output`. It needs no benchmark.
pub fn run_batch_job(settings: &Settings, job: &Path, output: &Path) -> Result<BatchResult> {
    let (problems, path) = (Problems::default(), settings.dir.join(job));
    let session = settings.session(&Workspace::load(&settings.dir, None, &problems), &problems);
    problems.check()?;
    let job: JobFile =
        read(&path)?.ok_or_else(|| Problem::in_file(&path, "does not exist; `goldref batch plan` writes jobs"))?;
    let patterns = job.hosts.iter().filter_map(|host| HostPattern::parse(host).ok()).collect();
    let hosts = AllowList { patterns, remedy: "to allow it, add \"{host}\" to the task's hosts and plan again".into() };
    Settings::block_on(async {
        let http = if settings.offline {
            Shelf::new(Shelf::stores(settings, &[])?).replay(&session, hosts)
        } else {
            session.live(hosts)?
        };
        let ((verified, note), run) = (job.ticket.verify(&http, LITE_REMEDY).await?, job.ticket.run().clone());
        let found = BatchResult {
            run: run.to_string(),
            fingerprint: verified.fingerprint.to_string(),
            records: verified.records,
        };
        let result = ResultFile {
            format: FORMAT,
            plan: job.plan,
            run,
            source: http.source(),
            verified,
            note,
            seal: String::new(),
        };
        write_atomically(&settings.dir.join(output), &pretty_json(&ResultFile { seal: result.seal(), ..result })?)?;
        Ok(found)
    })
}

/// Makes the gold from the `plan` folder and each job's `RUN.json` in `results`, and goes on as [`super::refresh`] does.
///
/// Of the `options`, only `dry_run` and `no_commit` count.
pub fn gather_batch(settings: &Settings, plan: &Path, results: &Path, options: &RefreshOptions) -> Result<Refresh> {
    let (dir, results) = (settings.dir.join(plan), settings.dir.join(results));
    let file: PlanFile = read(&dir.join(PLAN))?
        .ok_or_else(|| Problem::in_file(&dir, "holds no plan; `goldref batch plan` writes one"))?;
    let options =
        RefreshOptions { only: vec![file.task.clone()], fixtures: file.fixtures, tasks_dir: None, ..*options };
    super::run(settings, &options, Some(&Batch { dir, results, file }))
}

pub(super) struct Batch {
    dir: PathBuf,
    results: PathBuf,
    file: PlanFile,
}

/// What a refresh needs in place of the services.
pub(super) struct Gathered {
    pub answers: Store,
    pub source: Source,
    pub known: Checksums,
    pub notes: Vec<String>,
}

impl Batch {
    pub fn gather(&self, plan: &Plan, gold_digest: &str) -> Result<Gathered> {
        let (file, again) = (&self.file, "run `goldref batch plan` again");
        if (&file.recipe, &file.inputs, &*file.gold) != (&plan.record, &plan.inputs, gold_digest) {
            return Err(Error::failed(format!(
                "the gold, recipe or input has changed since the plan was made; {again}"
            )));
        }
        let answers = Store::open(&self.dir.join(ANSWERS))?
            .ok_or_else(|| Error::failed(format!("the plan lacks {ANSWERS}/; {again}")))?;
        let mut gathered = Gathered { answers, source: file.source, known: file.done.clone(), notes: Vec::new() };
        let mut missing = Vec::new();
        for run in &file.jobs {
            let Some(result) = self.result(run)? else {
                missing.push(run);
                continue;
            };
            gathered.source = gathered.source.max(result.source);
            gathered.notes.extend(result.note.map(|note| format!("{run}: {note}")));
            gathered.known.insert(run.to_string(), serde_json::json!(result.verified));
        }
        if !missing.is_empty() {
            let (count, place) = (counted(missing.len(), "run"), self.results.display());
            return Err(Error::failed(format!(
                "{place} has no result for {count} ({}); run those jobs again",
                some_of(missing)
            )));
        }
        Ok(gathered)
    }

    fn result(&self, run: &RunId) -> Result<Option<ResultFile>> {
        let path = self.results.join(format!("{run}.json"));
        let fault = match read::<ResultFile>(&path)? {
            Some(result) if result.plan != self.file.id => "is from another plan",
            Some(result) if result.run != *run => "is the result of another run",
            Some(result) if result.seal != result.seal() => "is damaged or was edited",
            result => return Ok(result),
        };
        Err(Error::failed(format!("{} {fault}; delete it, and run its job again", path.display())))
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let unreadable = |cause: String| {
        Error::failed(format!("{}; run the step that writes it again", cause.trim_end_matches("; restore it from git")))
    };
    let json = read_versioned(path, FORMAT).map_err(|error| unreadable(error.to_string()))?;
    json.map(|json| {
        serde_json::from_value(json).map_err(|error| unreadable(format!("{} is damaged: {error}", path.display())))
    })
    .transpose()
}
