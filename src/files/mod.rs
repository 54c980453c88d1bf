//! Writing files so that a crash leaves the old or the new one, and naming their content.

pub mod folder;
mod versioned;

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::JoinHandle;

use fs_err as fs;
use serde::Serialize;
use sha2::{Digest, Sha256};

pub use self::versioned::Versioned;

pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_atomically_with(path, |file| file.write_all(bytes))
}

pub fn write_atomically_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let draft = sibling(path, &format!("{}.draft", std::process::id()));
    let written = write_durably(&draft, write).and_then(|()| fs::rename(&draft, path));
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written
}

/// Writes a file, with the folders above it, and waits until it is on the disk.
pub fn write_durably(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = io::BufWriter::new(fs::File::create(path)?);
    write(&mut file)?;
    file.into_inner()?.sync_all()
}

/// An output that gets its name only when it is finished. A pipe or device is written as it is.
pub struct Draft {
    file: fs::File,
    /// The final name, while the file has another.
    target: Option<PathBuf>,
}

impl Draft {
    pub fn new(path: &Path) -> io::Result<Self> {
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(Self {
                file: fs::OpenOptions::new().write(true).open(path)?,
                target: None,
            });
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        target.parent().map(fs::create_dir_all).transpose()?;
        sweep_drafts(
            &target.with_file_name(""),
            &format!("{}.", target.file_name().unwrap_or_default().display()),
        );
        Ok(Self {
            file: fs::File::create(sibling(&target, &format!("{}.draft", std::process::id())))?,
            target: Some(target),
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.target
            .as_ref()
            .map(|target| fs::rename(self.file.path(), target))
            .transpose()?;
        self.target = None;
        Ok(())
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.target.is_some() {
            let _ = fs::remove_file(self.file.path());
        }
    }
}

/// A large file that goes to the disk as it grows, so that the sync at its end has little to wait for.
pub struct EagerFile {
    file: fs::File,
    unsynced: usize,
    wake: mpsc::SyncSender<()>,
    syncer: JoinHandle<io::Result<()>>,
}

impl EagerFile {
    const STEP: usize = 8 << 20;

    pub fn new(file: fs::File) -> io::Result<Self> {
        let ((wake, woken), twin) = (mpsc::sync_channel(1), file.try_clone()?);
        let sync = move |()| twin.sync_data().map(|()| forget_pages(twin.file()));
        let syncer = std::thread::Builder::new().spawn(move || woken.iter().try_for_each(sync))?;
        Ok(Self {
            file,
            unsynced: 0,
            wake,
            syncer,
        })
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.unsynced += bytes.len();
        if self.unsynced >= Self::STEP && self.wake.try_send(()).is_ok() {
            self.unsynced = 0;
        }
        Ok(())
    }

    /// The system reports a failed write-back only once, so the syncer's error must not be lost.
    pub fn finish(self) -> io::Result<()> {
        drop(self.wake);
        self.syncer
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        self.file.sync_data()
    }
}

/// A download can be larger than memory. Writing it into the same few pages again and again is faster
/// than filling new ones, and pushes nothing else out of the system's cache.
fn forget_pages(file: &std::fs::File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}

/// Removes the drafts in `dir` of processes that have ended. `of` is the start of the names that they were to get.
pub fn sweep_drafts(dir: &Path, of: &str) {
    let is_left = |name: &str| {
        let process = name
            .strip_prefix('.')?
            .strip_prefix(of)?
            .strip_suffix(".draft")?
            .rsplit('.')
            .next()?;
        Some(
            rustix::process::test_kill_process(rustix::process::Pid::from_raw(
                process.parse::<u32>().ok()?.try_into().ok()?,
            )?) == Err(rustix::io::Errno::SRCH),
        )
    };
    for entry in std::fs::read_dir(dir.join("."))
        .into_iter()
        .flatten()
        .flatten()
    {
        if is_left(&entry.file_name().to_string_lossy()) == Some(true) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// A hidden name beside `path`, and so on the same file system.
pub fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name}.{suffix}"))
}

/// Turns "no such file" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Takes the lock that `path` stands for, or gives `None` if another process has it. The system
/// releases it when its holder ends in any way, so there is never a stale lock to remove.
pub fn try_lock(path: &Path) -> io::Result<Option<std::fs::File>> {
    let file = fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?
        .into_file();
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(std::fs::TryLockError::WouldBlock) => Ok(None),
        Err(std::fs::TryLockError::Error(error)) => Err(io::Error::other(format!(
            "cannot lock {}: {error}",
            path.display()
        ))),
    }
}

pub fn pretty_json(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A digest as stored: it names its scheme.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", sha256(bytes))
}

pub fn digest_of_file(path: &Path) -> io::Result<String> {
    Ok(format!("sha256:{}", sha256_of(std::fs::File::open(path)?)?))
}

pub fn sha256_of(source: impl io::Read) -> io::Result<String> {
    let (mut source, mut hasher) = (
        io::BufReader::with_capacity(256 << 10, source),
        Sha256::new(),
    );
    while let length @ 1.. = source.fill_buf()?.len() {
        hasher.update(source.buffer());
        source.consume(length);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// The files below `dir` in name order, without hidden ones and Python's caches.
pub fn visible_files(dir: &Path) -> Vec<PathBuf> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name().as_encoded_bytes().starts_with(b".")
                || entry.file_name() == "__pycache__")
    };
    let entries = walkdir::WalkDir::new(dir)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
        .flatten();
    entries
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.is_file())
        .collect()
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|dir| dir.join(name))
        .find(|path| path.is_file())
}

/// Whether `file` is there for people to read.
pub fn is_readme(file: &Path) -> bool {
    let name = file
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_uppercase();
    name.starts_with("README") || name.ends_with(".MD")
}
