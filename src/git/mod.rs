//! Committing gold, and nothing else that the user has staged or edited.

mod library;
mod locks;
mod program;

use std::path::{Path, PathBuf};

use self::library::Library;
use self::locks::{Dirs, RepositoryLock};
use self::program::Program;
use crate::error::{Error, Problem, Result};

/// Paths are relative to the top of the work tree.
trait Backend {
    /// The files at or below `path` that differ from HEAD, staged or not, untracked ones included.
    fn uncommitted(&self, path: &Path) -> Result<Vec<PathBuf>>;
    /// Whether git ignores `path` and does not track it.
    fn ignores(&self, path: &Path) -> Result<bool>;
    /// `Name <address>` of the author, if git knows both author and committer.
    fn identity(&self) -> Option<String>;
    /// The id of the commit that `revision` names.
    fn resolve(&self, revision: &str) -> Option<String>;
    /// Commits `paths` as they are on disk. Gives the commit's id, or `None` if HEAD has them so.
    fn commit(
        &self,
        turn: &RepositoryLock<'_>,
        paths: &[PathBuf],
        message: &str,
    ) -> Result<Option<String>>;
    /// The message of the branch's last commit, unless it has none that HEAD lacks.
    fn unmerged_tip(&self, reference: &str) -> Result<Option<String>>;
    fn is_on_branch(&self) -> bool;
    fn is_checked_out(&self, reference: &str) -> Result<bool>;
    /// Sets `reference` to a new child of HEAD with these `edits`, and touches nothing else.
    fn commit_aside(
        &self,
        turn: &RepositoryLock<'_>,
        reference: &str,
        edits: &Edits,
        message: &str,
    ) -> Result<String>;
    /// The commits on HEAD's line of first parents that change anything at or below `paths`, oldest first.
    fn commits(&self, paths: &[PathBuf]) -> Result<Vec<Commit>>;
    /// The files below `dir` in a commit: their paths in `dir`, and the ids of their contents.
    fn files_at(&self, commit: &str, dir: &Path) -> Result<Vec<(String, String)>>;
    fn read_at(&self, commit: &str, path: &Path) -> Result<Vec<u8>>;
}

/// The bytes of each file, or `None` for one that goes.
pub type Edits = std::collections::BTreeMap<PathBuf, Option<Vec<u8>>>;

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: String,
    pub time: jiff::Timestamp,
}

impl Commit {
    fn new(id: String, seconds: i64) -> Self {
        Self {
            id,
            time: jiff::Timestamp::from_second(seconds).unwrap_or_default(),
        }
    }
}

pub struct Repository {
    top: PathBuf,
    dirs: Dirs,
    backend: Box<dyn Backend>,
}

impl Repository {
    /// The repository around `dir`, if there is one. libgit2 does the work, unless it would skip
    /// something that the user has set up for a commit of `files`, or cannot open the repository.
    pub fn find(dir: &Path, files: &[PathBuf]) -> Result<Option<Self>> {
        let dir = absolute(dir);
        let obstacle = match Library::open(&dir) {
            Ok(None) => return Ok(None),
            Ok(Some(library)) => {
                match library.obstacle(files.iter().filter_map(|file| within(&library.top, file))) {
                    None => {
                        return Ok(Some(Self {
                            top: library.top.clone(),
                            dirs: library.dirs(),
                            backend: Box::new(library),
                        }));
                    }
                    Some(obstacle) => obstacle,
                }
            }
            Err(obstacle) => obstacle,
        };
        let (program, dirs) = Program::open(&dir).map_err(|error| {
            Problem::new(format!(
                "this repository needs the git program, because {obstacle}, but {error}"
            ))
        })?;
        Ok(Some(Self {
            top: program.top.clone(),
            dirs,
            backend: Box::new(program),
        }))
    }

    /// What would make a commit fail, or put it in the wrong place.
    pub fn obstacles(&self) -> Vec<Problem> {
        let operations = [
            ("MERGE_HEAD", "merge"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisection"),
        ];
        let under_way = operations
            .into_iter()
            .find(|(marker, _)| self.dirs.own.join(marker).exists());
        let mut problems: Vec<_> = under_way
            .map(|(_, name)| {
                Problem::new(format!(
                    "git is in the middle of a {name}; finish or abort it (a refresh can also go on with --no-commit)"
                ))
            })
            .into_iter()
            .collect();
        if self.identity().is_none() {
            problems.push(Problem::new("git does not know who you are; set `git config user.name` and `git config user.email` (a refresh can also go on with --no-commit)"));
        }
        problems
    }

    /// Removes the locks that a killed goldref left, and no others.
    pub fn recover(&self) -> Result<()> {
        self.dirs.turn().map(drop)
    }

    pub fn is_detached(&self) -> bool {
        !self.backend.is_on_branch()
    }

    pub fn identity(&self) -> Option<String> {
        self.backend.identity()
    }

    pub fn resolve(&self, revision: &str) -> Option<String> {
        self.backend.resolve(revision)
    }

    /// Whether a commit here can hold `file`.
    pub fn can_track(&self, file: &Path) -> Result<bool> {
        within(&self.top, file).map_or(Ok(false), |file| Ok(!self.backend.ignores(&file)?))
    }

    /// The files in `dir` that differ from HEAD, by their paths in `dir`.
    pub fn uncommitted_in(&self, dir: &Path) -> Result<Vec<String>> {
        let Some(dir) = within(&self.top, dir) else {
            return Ok(Vec::new());
        };
        let paths = self.backend.uncommitted(&dir)?;
        Ok(paths
            .iter()
            .filter_map(|path| Some(path.strip_prefix(&dir).ok()?.to_string_lossy().into()))
            .collect())
    }

    /// Whether `file` belongs in this repository and HEAD does not have it as it is.
    pub fn is_uncommitted(&self, file: &Path) -> Result<bool> {
        let Some(file) = within(&self.top, file) else {
            return Ok(false);
        };
        Ok(self.backend.ignores(&file)? || !self.backend.uncommitted(&file)?.is_empty())
    }

    pub fn commits<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<Vec<Commit>> {
        let paths: Vec<_> = paths
            .into_iter()
            .filter_map(|path| within(&self.top, path))
            .collect();
        if paths.is_empty() {
            Ok(Vec::new())
        } else {
            self.backend.commits(&paths)
        }
    }

    pub fn files_at(&self, commit: &str, dir: &Path) -> Result<Vec<(String, String)>> {
        within(&self.top, dir).map_or(Ok(Vec::new()), |dir| self.backend.files_at(commit, &dir))
    }

    pub fn read_at(&self, commit: &str, file: &Path) -> Result<Vec<u8>> {
        self.backend
            .read_at(commit, &within(&self.top, file).unwrap_or_default())
    }

    /// Makes `branch` HEAD with `edits`. Only an earlier proposal may be replaced: one whose message ends as this one.
    pub fn propose(&self, branch: &str, edits: Edits, message: &str) -> Result<String> {
        let reference = format!("refs/heads/{branch}");
        if self.backend.is_checked_out(&reference)? {
            return Err(Problem::new(format!(
                "the branch {branch} is checked out; switch to another first"
            ))
            .into());
        }
        let tip = self
            .resolve(&reference)
            .map(|_| self.backend.unmerged_tip(&reference))
            .transpose()?
            .flatten();
        if tip.is_some_and(|tip| tip.trim().lines().last() != message.trim().lines().last()) {
            return Err(Problem::new(format!(
                "the branch {branch} has someone's own work; merge, rename or delete it first"
            ))
            .into());
        }
        let edits = edits
            .into_iter()
            .filter_map(|(file, bytes)| Some((within(&self.top, &file)?, bytes)))
            .collect();
        self.backend
            .commit_aside(&self.dirs.turn()?, &reference, &edits, message)
    }

    pub fn commit(&self, files: &[PathBuf], message: &str) -> Result<Option<String>> {
        let paths: Vec<_> = files
            .iter()
            .filter_map(|file| within(&self.top, file))
            .collect();
        self.backend.commit(&self.dirs.turn()?, &paths, message)
    }
}

/// `path` relative to `top`, unless it lies outside or in a repository of its own.
fn within(top: &Path, path: &Path) -> Option<PathBuf> {
    let path = absolute(path);
    let is_nested = path
        .ancestors()
        .take_while(|folder| *folder != top)
        .any(|folder| folder.join(".git").exists());
    path.strip_prefix(top)
        .ok()
        .filter(|_| !is_nested)
        .map(Path::to_owned)
}

/// Resolves links and `..` in as much of `path` as exists.
fn absolute(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let resolve = |start: &Path| {
        Some(
            start
                .canonicalize()
                .ok()?
                .components()
                .chain(path.strip_prefix(start).ok()?.components())
                .collect(),
        )
    };
    path.ancestors().find_map(resolve).unwrap_or(path)
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::failed(format!("git: {}", error.message()))
    }
}
