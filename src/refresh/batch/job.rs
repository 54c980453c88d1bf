//! The second step: verifying one run.

use super::{FILE, FORMAT, JobFile, ResultFile};
use crate::config::{Config, Problems, Settings};
use crate::error::{Problem, Result};
use crate::files::{pretty_json, write_atomically};
use crate::fixtures::FixtureSet;
use crate::http::{AllowList, HostPattern};
use crate::kinds::LITE_REMEDY;
use serde::Serialize;
use std::path::Path;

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

/// Downloads and fingerprints the run of one `job`, and writes the result to `output`. It needs no benchmark.
pub fn run_batch_job(settings: &Settings, job: &Path, output: &Path) -> Result<BatchResult> {
    let (problems, path) = (Problems::default(), settings.dir.join(job));
    let session = settings.session(&Config::load(&settings.dir, None, &problems), &problems);
    problems.check()?;
    let job: JobFile = FILE.read(&path)?.ok_or_else(|| {
        Problem::in_file(&path, "does not exist; `goldref batch plan` writes jobs")
    })?;
    let patterns = job
        .hosts
        .iter()
        .filter_map(|host| HostPattern::parse(host).ok())
        .collect();
    let hosts = AllowList {
        patterns,
        remedy: "to allow it, add \"{host}\" to the task's hosts and plan again".into(),
    };
    Settings::block_on(async {
        let http = if settings.offline {
            FixtureSet::new(settings.fixture_stores(&[])?).replay(&session, hosts)
        } else {
            session.live(hosts)?
        };
        let ((verified, note), run) = (
            job.ticket.verify(&http, LITE_REMEDY).await?,
            job.ticket.run().clone(),
        );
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
        write_atomically(
            &settings.dir.join(output),
            &pretty_json(&ResultFile {
                seal: result.seal(),
                ..result
            })?,
        )?;
        Ok(found)
    })
}
