//! The delivered folder's reads, and its own memory of which are verified and which are half there.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::layout::{ReadSet, Role};
use super::verifier::{Scratch, Work};
use super::{Run, Store, Verified};
use crate::error::{Error, Result};
use crate::files::{if_present, pretty_json, sweep_drafts, try_lock, write_atomically};
use crate::http::RemoteFile;
use crate::services::ids::RunId;
use crate::text::size;

const STATE: &str = ".goldref-fetch";
const FORMAT: u64 = 1;
/// NCBI's rule of thumb for the toolkit's output and scratch files, in multiples of the archive.
const CONVERSION_SPACE: u64 = 10;
/// An archive becomes gzipped FASTQ of up to about this many times its size.
const FASTQ_SPACE: u64 = 2;

pub(super) struct Folder<'a> {
    pub dir: &'a Path,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    format: u64,
    verified: Verified,
    /// By path in the folder.
    files: BTreeMap<String, Stamp>,
}

/// Enough to tell that a file has not been touched since it was verified.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        Ok(Self {
            bytes: metadata.len(),
            modified: metadata.modified()?,
        })
    }
}

impl Folder<'_> {
    pub(super) fn lock(&self) -> Result<std::fs::File> {
        fs::create_dir_all(self.dir.join(STATE))?;
        ["", "metadata", &format!("{STATE}/verified")]
            .iter()
            .for_each(|folder| sweep_drafts(&self.dir.join(folder), ""));
        try_lock(&self.dir.join(STATE).join("lock"))?.ok_or_else(|| {
            Error::failed(format!(
                "another goldref is writing to {}; wait for it to end",
                self.dir.display()
            ))
        })
    }

    fn receipt_path(&self, run: &RunId) -> PathBuf {
        self.dir
            .join(STATE)
            .join("verified")
            .join(format!("{run}.json"))
    }

    fn receipt(&self, run: &RunId) -> Option<Receipt> {
        serde_json::from_slice(&fs::read(self.receipt_path(run)).ok()?)
            .ok()
            .filter(|receipt: &Receipt| receipt.format == FORMAT)
    }

    fn scratch_of(&self, run: &Run) -> Scratch {
        Scratch {
            dir: self.dir.join(STATE).join("partial").join(run.id.as_str()),
            _lock: None,
        }
    }

    /// The paths in the folder of a verified run's files.
    pub(super) fn files(&self, run: &RunId) -> Vec<String> {
        self.receipt(run)
            .map_or(Vec::new(), |receipt| receipt.files.into_keys().collect())
    }

    /// ENA's files that seem to lie here whole under their final names, as after copying the folder.
    fn unverified<'r>(&self, run: &'r Run) -> Vec<(&'r RemoteFile, PathBuf)> {
        let roles = Role::of_all(run.fastq().iter().map(RemoteFile::name)).unwrap_or_default();
        let files = run
            .fastq()
            .iter()
            .zip(roles)
            .map(|(file, role)| (file, self.dir.join(role.path(&run.id))));
        files
            .filter(|(file, path)| {
                path.symlink_metadata()
                    .is_ok_and(|found| found.is_file() && found.len() == file.bytes)
            })
            .collect()
    }

    /// The bytes of `files` that are not here yet.
    pub(super) fn lacking(&self, run: &Run, files: &[RemoteFile]) -> u64 {
        let (scratch, whole) = (self.scratch_of(run), self.unverified(run));
        let files = files
            .iter()
            .filter(|file| whole.iter().all(|(there, _)| there != file));
        files
            .map(|file| {
                file.bytes
                    .saturating_sub(scratch.part(file).metadata().map_or(0, |part| part.len()))
            })
            .fold(0, u64::saturating_add)
    }

    pub(super) fn check_space(&self, work: &Work<'_>) -> Result<()> {
        let (mut needed, mut largest_archive) = (0u64, 0);
        for (run, archive, files) in &work.to_do {
            let mut bytes = self.lacking(run, files);
            if *archive == super::verified::Archive::Ncbi {
                let whole = files.first().map_or(0, |file| file.bytes);
                (largest_archive, bytes) = (
                    largest_archive.max(whole),
                    whole.saturating_mul(FASTQ_SPACE),
                );
            }
            needed = needed.saturating_add(bytes);
        }
        let needed = needed.saturating_add(largest_archive.saturating_mul(CONVERSION_SPACE));
        let absolute = std::path::absolute(self.dir)?;
        let disk = absolute
            .ancestors()
            .find_map(|folder| rustix::fs::statvfs(folder).ok());
        // Some network file systems give no size at all.
        match disk
            .filter(|disk| disk.f_blocks > 0)
            .map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
        {
            Some(free) if free < needed => Err(Error::failed(format!(
                "the reads need about {} of disk, and {} has {} free; free some space, choose another folder, or ask for fewer runs",
                size(needed),
                self.dir.display(),
                size(free)
            ))),
            _ => Ok(()),
        }
    }
}

impl Store for Folder<'_> {
    fn keeps_reads(&self) -> bool {
        true
    }

    fn recall(&self, run: &Run) -> Vec<Verified> {
        let is_untouched = |(name, stamp): (&String, &Stamp)| {
            Stamp::of(&self.dir.join(name)).is_ok_and(|now| now == *stamp)
        };
        self.receipt(&run.id)
            .filter(|receipt| receipt.files.iter().all(is_untouched))
            .map(|receipt| receipt.verified)
            .into_iter()
            .collect()
    }

    fn scratch(&self, run: &Run) -> Result<Scratch> {
        let scratch = self.scratch_of(run);
        fs::create_dir_all(&scratch.dir)?;
        for (file, path) in self.unverified(run) {
            // As a finished download it is checked like any other. Without the link it is fetched again.
            let _ = fs::hard_link(path, scratch.part(file));
        }
        Ok(scratch)
    }

    fn accept(&self, run: &Run, verified: &Verified, reads: &ReadSet) -> Result<()> {
        fs::create_dir_all(self.dir.join("reads"))?;
        let mut files = BTreeMap::new();
        for (role, draft) in reads
            .files()
            .iter()
            .filter_map(|file| Some((file.role, file.path.as_ref()?)))
        {
            let name = role.path(&run.id);
            fs::File::open(draft)?.sync_all()?;
            fs::rename(draft, self.dir.join(&name))?;
            files.insert(name.clone(), Stamp::of(&self.dir.join(name))?);
        }
        let is_ours = |name: &str| crate::text::regex!(r"^reads/\w+\.fastq\.gz$").is_match(name);
        // The run may have had other files before, which would now pass for part of it.
        for stale in self
            .files(&run.id)
            .into_iter()
            .filter(|name| !files.contains_key(name) && is_ours(name))
        {
            if_present(fs::remove_file(self.dir.join(stale)))?;
        }
        Ok(write_atomically(
            &self.receipt_path(&run.id),
            &pretty_json(&Receipt {
                format: FORMAT,
                verified: verified.clone(),
                files,
            })?,
        )?)
    }
}
