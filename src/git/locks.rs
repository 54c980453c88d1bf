//! Git's lock files, taken so that one which a killed goldref left can be told from anyone else's.
//!
//! Git, and libgit2, make a lock as a plain file that does not say whose it is. Ours is a link that
//! does, and that keeps git out all the same. While we hold it, a draft is changed and then renamed.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use fs_err as fs;

use crate::error::{Error, Result};
use crate::files::{if_present, write_durably};

const OURS: &str = "left by goldref, whose next run removes it";

/// The repository's folder for this work tree, and the one that all its work trees share.
pub(super) struct Dirs {
    pub own: PathBuf,
    pub common: PathBuf,
}

/// One goldref at a time changes a repository. The system ends a turn however its holder ends.
pub(super) struct RepositoryLock<'a> {
    dirs: &'a Dirs,
    pub file: std::fs::File,
}

struct Lock(PathBuf);

impl Dirs {
    /// Waits for the turn, and clears away what an earlier holder left.
    pub fn turn(&self) -> Result<RepositoryLock<'_>> {
        let file = fs::OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.common.join("goldref-turn"))?;
        // Whoever shares the repository shares this file. The folder's own rights guard it.
        let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        file.file().lock()?;
        let branches = walkdir::WalkDir::new(self.common.join("refs/heads"))
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        for path in branches.chain(["index.lock", "HEAD.lock"].map(|name| self.own.join(name))) {
            if path
                .read_link()
                .is_ok_and(|target| target == Path::new(OURS))
            {
                fs::remove_file(path)?;
            }
        }
        Ok(RepositoryLock {
            dirs: self,
            file: file.into_file(),
        })
    }
}

impl Lock {
    fn take(file: &Path) -> Result<Self> {
        let path = PathBuf::from(format!("{}.lock", file.display()));
        path.parent().map(fs::create_dir_all).transpose()?;
        // Some file systems have no links.
        let taken = fs::os::unix::fs::symlink(OURS, &path)
            .or_else(|_| fs::File::create_new(&path).map(drop));
        match taken {
            Ok(()) => Ok(Self(path)),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(Error::failed(format!(
                "another program has locked {}; wait for it to end, or delete that file if it has crashed",
                path.display()
            ))),
            Err(error) => Err(error.into()),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl RepositoryLock<'_> {
    /// A copy of the index that is ours alone.
    pub fn draft_index(&self) -> Result<PathBuf> {
        let (index, draft) = (
            self.dirs.own.join("index"),
            self.dirs.own.join("goldref-index"),
        );
        [&draft, &draft.with_extension("lock")]
            .into_iter()
            .try_for_each(|left| if_present(fs::remove_file(left)).map(drop))?;
        if let Some(found) = if_present(fs::metadata(&index))? {
            fs::copy(&index, &draft)?;
            // By this time git tells which of its entries it must not trust.
            fs::File::open(&draft)?.set_modified(found.modified()?)?;
        }
        Ok(draft)
    }

    pub fn change_index<T>(&self, change: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let index = self.dirs.own.join("index");
        let (_lock, draft) = (Lock::take(&index)?, self.draft_index()?);
        let outcome = change(&draft)?;
        if_present(fs::rename(draft, index))?;
        Ok(outcome)
    }

    /// Points the reference `name` at `new`, if it `is_unmoved` once it is locked. Each of `logs` gets the line `log`.
    pub fn set_reference(
        &self,
        name: &str,
        new: &str,
        is_unmoved: impl Fn() -> bool,
        logs: &[&str],
        log: &str,
    ) -> Result<()> {
        let home = |name: &str| {
            if name == "HEAD" {
                &self.dirs.own
            } else {
                &self.dirs.common
            }
        };
        let (file, draft) = (home(name).join(name), home(name).join("goldref-reference"));
        let _lock = Lock::take(&file)?;
        if !is_unmoved() {
            return Err(Error::failed(format!("{name} was moved meanwhile")));
        }
        write_durably(&draft, |draft| writeln!(draft, "{new}"))?;
        for path in logs.iter().map(|name| home(name).join("logs").join(name)) {
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::OpenOptions::new()
                .create(true)
                .append(true)
                .open(path)?
                .write_all(log.as_bytes())?;
        }
        Ok(fs::rename(draft, file)?)
    }
}
