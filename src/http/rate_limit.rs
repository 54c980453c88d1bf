//! Keeping to each service's rate, with no burst.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{File, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::http::{Fault, Identity, Mirror};
use crate::services::{ensembl, eutils, mygene, uniprot};

/// Requests that leave evenly do not arrive evenly, so the gaps are this much wider than the limit.
const MARGIN: f64 = 1.06;
/// A turn is held for one gap. Whoever holds it this long has been suspended, and is not sending.
const LONGEST_WAIT_FOR_TURN: Duration = Duration::from_secs(10);

pub struct RateLimit {
    ncbi_per_second: f64,
    limiters: RefCell<HashMap<String, Rc<DefaultDirectRateLimiter>>>,
    /// Holds the time of the last request to NCBI by any process with this key. It is in `/tmp`,
    /// not the cache folder or `TMPDIR`, since those differ between users and jobs of one machine.
    ncbi_turns: PathBuf,
}

impl RateLimit {
    pub fn new(identity: &Identity, mirror: Option<&Mirror>) -> Self {
        let name = format!(
            "goldref-ncbi-{}.pace",
            identity.pseudonym(mirror.map_or("", Mirror::as_str))
        );
        Self {
            ncbi_per_second: if identity.has_key() { 10.0 } else { 3.0 },
            limiters: RefCell::default(),
            ncbi_turns: Path::new("/tmp").join(name),
        }
    }

    fn gap(&self, host: &str) -> Duration {
        let per_second = match host {
            eutils::HOST => self.ncbi_per_second,
            ensembl::HOST => 15.0,
            // Neither states a limit.
            mygene::HOST | uniprot::HOST => 10.0,
            // ENA's limit, for its reports and its files.
            _ => 50.0,
        };
        Duration::from_secs_f64(MARGIN / per_second)
    }

    /// Returns when a request to `host` may leave.
    pub async fn wait(&self, host: &str) -> Result<(), Fault> {
        let gap = self.gap(host);
        let new_limiter = || {
            Rc::new(RateLimiter::direct(
                Quota::with_period(gap).expect("a gap is not zero"),
            ))
        };
        let limiter = self
            .limiters
            .borrow_mut()
            .entry(host.to_owned())
            .or_insert_with(new_limiter)
            .clone();
        limiter.until_ready().await;
        if host != eutils::HOST {
            return Ok(());
        }
        take_turn(&self.ncbi_turns, gap).await.map_err(|error| {
            Fault::permanent(format!(
                "cannot share NCBI's rate limit through {}: {error}",
                self.ncbi_turns.display()
            ))
            .remedy("remove that file, or make its folder writable")
        })
    }
}

async fn take_turn(path: &Path, gap: Duration) -> io::Result<()> {
    let file = open_shared(path)?;
    if let Ok(locked) = tokio::time::timeout(LONGEST_WAIT_FOR_TURN, lock(&file)).await {
        locked?;
    }
    let mut stamp = [0; 8];
    file.read_at(&mut stamp, 0)?;
    let since_last = now().saturating_sub(Duration::from_micros(u64::from_le_bytes(stamp)));
    tokio::time::sleep(gap.saturating_sub(since_last)).await;
    file.write_all_at(&(now().as_micros() as u64).to_le_bytes(), 0)
}

fn open_shared(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options
        .read(true)
        .write(true)
        .custom_flags(rustix::fs::OFlags::NOFOLLOW.bits().cast_signed());
    match options.clone().create_new(true).open(path) {
        Ok(file) => file
            .set_permissions(Permissions::from_mode(0o666))
            .map(|()| file),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => options.open(path),
        Err(error) => Err(error),
    }
}

async fn lock(file: &File) -> io::Result<()> {
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(5)).await,
            locked => return Ok(locked?),
        }
    }
}

fn now() -> Duration {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
}
