//! Which runs need verifying, and verifying several at once.

mod obtain;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;

use fs_err as fs;
use futures_util::{StreamExt, stream};
use tokio::sync::Mutex;

use super::layout::ReadSet;
use super::stream::Trouble;
use super::verified::{Archive, Listed, Qualities};
use super::{Run, RunSet, Verified, VerifyJob};
use crate::error::Result;
use crate::files::if_present;
use crate::http::{Http, RemoteFile};
use crate::progress::Event;
use crate::services::ids::RunId;
use crate::services::sra::Details;

/// After this many runs in a row have used up their retries, the archives are down.
const OUTAGES_BEFORE_STOPPING: usize = 12;

/// What becomes of verified runs.
pub trait Store {
    fn keeps_reads(&self) -> bool;
    /// Earlier records of the run whose reads, if kept, are still there.
    fn recall(&self, run: &Run) -> Vec<Verified>;
    fn scratch(&self, run: &Run) -> Result<Scratch>;
    fn accept(&self, run: &Run, verified: &Verified, reads: &ReadSet) -> Result<()>;
}

/// A run's own folder for unfinished files. It outlives a broken transfer, so that it can be resumed.
pub struct Scratch {
    pub(in crate::fetch) dir: PathBuf,
    pub(in crate::fetch) _lock: Option<std::fs::File>,
}

impl Scratch {
    /// Named by checksum: no name from a service becomes a path, and a changed file starts afresh.
    pub(in crate::fetch) fn part(&self, file: &RemoteFile) -> PathBuf {
        self.dir.join(format!("{}.part", file.md5))
    }
}

pub struct Verifier<'a> {
    http: &'a Http,
    store: &'a dyn Store,
    allow_lite: bool,
    /// How the user can go on when a run is only to be had as Lite.
    lite_remedy: &'static str,
    /// A conversion takes every core, and ten times its archive in disk.
    converting: Mutex<()>,
    outages: Cell<usize>,
    /// Why NCBI's archive stood in for ENA's FASTQ.
    fallbacks: RefCell<BTreeMap<RunId, String>>,
}

/// The runs that are verified already, and the others with the files that they are likely to need.
pub struct Work<'r> {
    pub done: BTreeMap<RunId, Verified>,
    pub(in crate::fetch) to_do: Vec<(&'r Run, Archive, Vec<RemoteFile>)>,
}

impl Work<'_> {
    pub(in crate::fetch) fn files(&self) -> impl Iterator<Item = &RemoteFile> {
        self.to_do.iter().flat_map(|(_, _, files)| files)
    }

    pub(in crate::fetch) fn bytes(&self) -> u64 {
        self.files()
            .fold(0, |sum, file| sum.saturating_add(file.bytes))
    }
}

impl<'a> Verifier<'a> {
    pub fn new(
        http: &'a Http,
        store: &'a dyn Store,
        allow_lite: bool,
        lite_remedy: &'static str,
    ) -> Self {
        let (converting, outages, fallbacks) = Default::default();
        Self {
            http,
            store,
            allow_lite,
            lite_remedy,
            converting,
            outages,
            fallbacks,
        }
    }

    pub fn plan<'r>(&self, runs: impl Iterator<Item = &'r Run>) -> Work<'r> {
        let mut work = Work {
            done: BTreeMap::new(),
            to_do: Vec::new(),
        };
        for run in runs {
            let details = run.details().unwrap_or_default();
            match self
                .store
                .recall(run)
                .into_iter()
                .find(|record| self.still_holds(record, run, &details))
            {
                Some(record) => drop(work.done.insert(run.id.clone(), record)),
                None if !run.fastq().is_empty() => {
                    work.to_do.push((run, Archive::Ena, run.fastq().into()))
                }
                None => work.to_do.push((
                    run,
                    Archive::Ncbi,
                    details
                        .normalized
                        .or(details.lite.filter(|_| self.allow_lite))
                        .into_iter()
                        .collect(),
                )),
            }
        }
        work
    }

    /// The work that is left, as jobs for other machines.
    pub fn tickets(&self, work: &Work<'_>) -> Vec<VerifyJob> {
        let ticket = |(run, _, files): &(&Run, Archive, Vec<RemoteFile>)| VerifyJob {
            run: Run::clone(run),
            allow_lite: self.allow_lite,
            bytes: files
                .iter()
                .fold(0, |sum, file| sum.saturating_add(file.bytes)),
        };
        work.to_do.iter().map(ticket).collect()
    }

    pub(in crate::fetch) fn fallback(&self, run: &RunId) -> Option<String> {
        self.fallbacks
            .borrow()
            .get(run)
            .map(|why| format!("taken from NCBI's archive, because at ENA {why}"))
    }

    fn still_holds(&self, record: &Verified, run: &Run, details: &Details) -> bool {
        let listed = Listed::of(run, record.listed.ncbi_md5.as_ref().map(|_| details));
        record.listed == listed && (self.allow_lite || record.qualities == Qualities::Submitted)
    }

    /// The verified runs, and why each other one failed. One bad run does not stop the rest.
    pub async fn run(
        &self,
        work: Work<'_>,
    ) -> (BTreeMap<RunId, Verified>, BTreeMap<RunId, String>) {
        if work.files().next().is_some() && self.http.is_live() {
            self.http
                .progress()
                .emit(Event::Planned(work.files().count(), work.bytes()));
        }
        let (mut verified, mut failed) = (work.done, BTreeMap::new());
        let attempts = stream::iter(work.to_do)
            .map(|(run, ..)| async move { (run.id.clone(), self.verify(run).await) });
        let mut attempts = attempts.buffer_unordered(self.http.policy().connections);
        while let Some((id, outcome)) = attempts.next().await {
            match outcome {
                Ok(record) => drop(verified.insert(id, record)),
                Err(trouble) => drop(failed.insert(id, trouble.to_string())),
            }
        }
        (verified, failed)
    }

    /// Lists, for fixtures, the files from which the same reads can be verified again.
    pub fn keep_files(&self, census: &RunSet, verified: &BTreeMap<RunId, Verified>) {
        self.http.keep(|recording| {
            for (run, record) in census
                .runs
                .values()
                .filter_map(|(run, _)| Some((run, verified.get(&run.id)?)))
            {
                // Lite is taken only after a look at ENA's files.
                if record.source == Archive::Ena || record.qualities == Qualities::Lite {
                    recording.put_reads(run.id.as_str(), run.fastq());
                }
                let Details {
                    normalized, lite, ..
                } = run.details().unwrap_or_default();
                let archive = normalized.or(lite.filter(|_| record.source == Archive::Ncbi));
                recording.put_reads(
                    run.id.as_str(),
                    archive.iter().filter(|_| record.listed.ncbi_md5.is_some()),
                );
            }
        });
    }

    /// What the user should know about the verified runs, with like remarks told once.
    pub fn remarks(&self, census: &RunSet, verified: &BTreeMap<RunId, Verified>) -> Vec<String> {
        let mut runs_by_remark: BTreeMap<String, Vec<&RunId>> = BTreeMap::new();
        for (id, (run, _)) in &census.runs {
            for remark in verified
                .get(id)
                .into_iter()
                .flat_map(|record| record.remarks(run))
                .chain(self.fallback(id))
            {
                runs_by_remark.entry(remark).or_default().push(id);
            }
        }
        runs_by_remark
            .into_iter()
            .map(|(remark, runs)| format!("{}: {remark}", crate::text::some_of(runs)))
            .collect()
    }

    async fn verify(&self, run: &Run) -> Result<Verified, Trouble> {
        if self.outages.get() >= OUTAGES_BEFORE_STOPPING {
            return Err(Trouble::Content(
                "not tried, because the archives seem to be down; try again later".into(),
            ));
        }
        let mut scratch = self
            .store
            .keeps_reads()
            .then(|| self.store.scratch(run))
            .transpose()?;
        let outcome = self
            .obtain(run, &mut scratch)
            .await
            .and_then(|(record, reads)| {
                Ok(self.store.accept(run, &record, &reads).map(|()| record)?)
            });
        self.outages.set(
            if matches!(
                outcome,
                Err(Trouble::Transfer {
                    is_outage: true,
                    ..
                })
            ) {
                self.outages.get() + 1
            } else {
                0
            },
        );
        if let (Some(scratch), Ok(_) | Err(Trouble::Content(_))) = (scratch, &outcome) {
            if_present(fs::remove_dir_all(scratch.dir))?;
        }
        outcome
    }
}
