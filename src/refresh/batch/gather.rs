//! The last step: checking the results, and handing them to a refresh.

use super::{ANSWERS, FILE, PLAN, PlanFile, ResultFile};
use crate::config::Settings;
use crate::drift::Source;
use crate::error::{Error, Problem, Result};
use crate::fixtures::Store;
use crate::gold::{Checksums, RunRecord};
use crate::kinds::LoadedTask;
use crate::refresh::{Refresh, RefreshOptions};
use crate::services::ids::RunId;
use crate::text::{counted, some_of};
use std::path::{Path, PathBuf};

/// Makes the gold from the `plan` folder and each job's `RUN.json` in `results`, and goes on as a refresh does.
///
/// Of the `options`, only `dry_run` and `no_commit` count.
pub fn gather_batch(
    settings: &Settings,
    plan: &Path,
    results: &Path,
    options: &RefreshOptions,
) -> Result<Refresh> {
    let (dir, results) = (settings.dir.join(plan), settings.dir.join(results));
    let file: PlanFile = FILE
        .read(&dir.join(PLAN))?
        .ok_or_else(|| Problem::in_file(&dir, "holds no plan; `goldref batch plan` writes one"))?;
    let options = RefreshOptions {
        only: vec![file.task.clone()],
        fixtures: file.fixtures,
        tasks_dir: None,
        ..*options
    };
    crate::refresh::run(settings, &options, Some(&Batch { dir, results, file }))
}

pub struct Batch {
    dir: PathBuf,
    results: PathBuf,
    file: PlanFile,
}

/// What a refresh needs in place of the services.
pub struct Gathered {
    pub answers: Store,
    pub source: Source,
    pub known: Checksums,
    pub notes: Vec<String>,
}

impl Batch {
    pub fn gather(&self, plan: &LoadedTask, gold_digest: &str) -> Result<Gathered> {
        let (file, again) = (&self.file, "run `goldref batch plan` again");
        if (&file.recipe, &file.inputs, &*file.gold) != (&plan.record, &plan.inputs, gold_digest) {
            return Err(Error::failed(format!(
                "the gold, recipe or input has changed since the plan was made; {again}"
            )));
        }
        let answers = Store::open(&self.dir.join(ANSWERS))?
            .ok_or_else(|| Error::failed(format!("the plan lacks {ANSWERS}/; {again}")))?;
        let mut gathered = Gathered {
            answers,
            source: file.source,
            known: file.done.clone(),
            notes: Vec::new(),
        };
        let mut missing = Vec::new();
        for run in &file.jobs {
            let Some(result) = self.result(run)? else {
                missing.push(run);
                continue;
            };
            gathered.source = gathered.source.max(result.source);
            gathered
                .notes
                .extend(result.note.map(|note| format!("{run}: {note}")));
            gathered
                .known
                .insert(run.to_string(), RunRecord::of(&result.verified));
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
        let fault = match FILE.read::<ResultFile>(&path)? {
            Some(result) if result.plan != self.file.id => "is from another plan",
            Some(result) if result.run != *run => "is the result of another run",
            Some(result) if result.seal != result.seal() => "is damaged or was edited",
            result => return Ok(result),
        };
        Err(Error::failed(format!(
            "{} {fault}; delete it, and run its job again",
            path.display()
        )))
    }
}
