//! Where a refresh remembers the runs that it has verified, so that one which fails late does not
//! download them all again. The reads themselves are not kept.

use std::path::PathBuf;

use fs_err as fs;

use super::layout::ReadSet;
use super::verifier::Scratch;
use super::{Run, Store, Verified};
use crate::error::{Error, Result};
use crate::files::{pretty_json, try_lock, write_atomically};
use crate::gold::Checksums;

pub struct Cache<'a> {
    dir: PathBuf,
    /// Reads that fixtures hold are always read: it is cheap, and shows that they are whole.
    remembers: bool,
    /// From the gold and from a waiting candidate.
    known: &'a [Checksums],
}

pub fn cache_dir() -> PathBuf {
    let configured = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|dir| dir.is_absolute());
    configured
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        .unwrap_or_else(std::env::temp_dir)
        .join("goldref")
}

impl<'a> Cache<'a> {
    pub fn new(known: &'a [Checksums], remembers: bool) -> Self {
        Self {
            dir: cache_dir(),
            remembers,
            known,
        }
    }

    fn record(&self, run: &Run) -> PathBuf {
        self.dir.join("runs-v1").join(format!("{}.json", run.id))
    }
}

impl Store for Cache<'_> {
    fn keeps_reads(&self) -> bool {
        false
    }

    fn recall(&self, run: &Run) -> Vec<Verified> {
        let in_gold = self
            .known
            .iter()
            .filter_map(|checksums| checksums.get(run.id.as_str())?.get().ok());
        let remembered = self
            .remembers
            .then(|| serde_json::from_slice(&fs::read(self.record(run)).ok()?).ok());
        in_gold.chain(remembered.flatten()).collect()
    }

    fn scratch(&self, run: &Run) -> Result<Scratch> {
        let dir = self.dir.join("partial").join(run.id.as_str());
        fs::create_dir_all(&dir)?;
        let lock = try_lock(&dir.with_extension("lock"))?.ok_or_else(|| {
            Error::failed("another goldref is downloading this run; wait for it to end")
        })?;
        Ok(Scratch {
            dir,
            _lock: Some(lock),
        })
    }

    /// A cache that cannot be written costs time, and nothing else.
    fn accept(&self, run: &Run, verified: &Verified, _: &ReadSet) -> Result<()> {
        if self.remembers {
            let _ = write_atomically(&self.record(run), &pretty_json(verified)?);
        }
        Ok(())
    }
}
