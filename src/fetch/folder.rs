//! The delivered folder's reads, and its records of which are verified and which are half there.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::layout::{ReadSet, Role};
use super::verified::Archive;
use super::verifier::{CONVERSION_SPACE, FASTQ_SPACE, Pending, Plan, Scratch, free_space};
use super::{Run, Store, Verified};
use crate::error::{Error, Result};
use crate::files::{if_present, pretty_json, sweep_drafts, try_lock, write_atomically};
use crate::http::RemoteFile;
use crate::services::ids::RunId;
use crate::text::{regex, size};

const STATE: &str = ".goldref-fetch";
const FORMAT: u64 = 1;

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
        for folder in ["", "metadata", &format!("{STATE}/verified")] {
            sweep_drafts(&self.dir.join(folder), "");
        }
        try_lock(&self.dir.join(STATE).join("lock"))?.ok_or_else(|| {
            let cause = format!("another goldref is writing to {}", self.dir.display());
            Error::local(cause).hint("wait for it to end")
        })
    }

    fn receipt_path(&self, run: &RunId) -> PathBuf {
        self.dir
            .join(STATE)
            .join("verified")
            .join(format!("{run}.json"))
    }

    fn receipt(&self, run: &RunId) -> Option<Receipt> {
        let bytes = fs::read(self.receipt_path(run)).ok()?;
        let receipt: Receipt = serde_json::from_slice(&bytes).ok()?;
        (receipt.format == FORMAT).then_some(receipt)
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
        let mut found = Vec::new();
        for (file, role) in run.fastq().iter().zip(roles) {
            let path = self.dir.join(role.path(&run.id));
            let has_listed_size = path
                .symlink_metadata()
                .is_ok_and(|metadata| metadata.is_file() && metadata.len() == file.bytes);
            if has_listed_size {
                found.push((file, path));
            }
        }
        found
    }

    /// The bytes of the run's files that are not here yet.
    pub(super) fn bytes_to_download(&self, pending: &Pending<'_>) -> u64 {
        let scratch = self.scratch_of(pending.run);
        let whole_files = self.unverified(pending.run);
        let mut bytes = 0u64;
        for file in &pending.files {
            if whole_files.iter().any(|(whole, _)| *whole == file) {
                continue;
            }
            let downloaded = scratch.part(file).metadata().map_or(0, |part| part.len());
            bytes = bytes.saturating_add(file.bytes.saturating_sub(downloaded));
        }
        bytes
    }

    pub(super) fn check_space(&self, plan: &Plan<'_>) -> Result<()> {
        let needed = self.space_needed(plan);
        match free_space(self.dir)? {
            Some(free) if free < needed => Err(Error::local(format!(
                "the reads need about {} of disk, and {} has {} free",
                size(needed),
                self.dir.display(),
                size(free)
            ))
            .hint("free some space, choose another folder, or ask for fewer runs")),
            _ => Ok(()),
        }
    }

    fn space_needed(&self, plan: &Plan<'_>) -> u64 {
        let mut for_reads = 0u64;
        let mut largest_archive = 0;
        for pending in &plan.pending {
            let bytes = match pending.source {
                Archive::Ena => self.bytes_to_download(pending),
                Archive::Ncbi => {
                    largest_archive = largest_archive.max(pending.bytes());
                    pending.bytes().saturating_mul(FASTQ_SPACE)
                }
            };
            for_reads = for_reads.saturating_add(bytes);
        }
        // Archives are converted one at a time.
        let for_conversion = largest_archive.saturating_mul(CONVERSION_SPACE);
        for_reads.saturating_add(for_conversion)
    }
}

impl Store for Folder<'_> {
    fn keeps_reads(&self) -> bool {
        true
    }

    fn earlier_records(&self, run: &Run) -> Vec<Verified> {
        let is_untouched = |(name, stamp): (&String, &Stamp)| {
            Stamp::of(&self.dir.join(name)).is_ok_and(|now| now == *stamp)
        };
        match self.receipt(&run.id) {
            Some(receipt) if receipt.files.iter().all(is_untouched) => vec![receipt.verified],
            _ => Vec::new(),
        }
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

    fn save(&self, run: &Run, verified: &Verified, reads: &ReadSet) -> Result<()> {
        fs::create_dir_all(self.dir.join("reads"))?;
        let mut files = BTreeMap::new();
        for file in reads.files() {
            let Some(draft) = &file.path else {
                continue;
            };
            let name = file.role.path(&run.id);
            let path = self.dir.join(&name);
            fs::File::open(draft)?.sync_all()?;
            fs::rename(draft, &path)?;
            files.insert(name, Stamp::of(&path)?);
        }
        // The run may have had other files before, which would now pass for part of it.
        for name in self.files(&run.id) {
            let is_ours = regex!(r"^reads/\w+\.fastq\.gz$").is_match(&name);
            if is_ours && !files.contains_key(&name) {
                if_present(fs::remove_file(self.dir.join(name)))?;
            }
        }
        let receipt = Receipt {
            format: FORMAT,
            verified: verified.clone(),
            files,
        };
        write_atomically(&self.receipt_path(&run.id), &pretty_json(&receipt)?)?;
        Ok(())
    }
}
