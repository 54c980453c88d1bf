//! The repository through libgit2.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use git2::{
    AttrCheckFlags, AttrValue, ErrorCode, Index, Repository, RepositoryOpenFlags, StatusOptions,
};

use super::locks::{Dirs, RepositoryLock};
use super::{Backend, Commit, Edits};
use crate::error::Result;

const COMMIT_HOOKS: [&str; 6] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
];
/// Variables and settings that bear on a commit, and that libgit2 does not honour as git does.
const VARIABLES: [&str; 3] = ["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_DIR"];
const SETTINGS: &str = r"^(core\.hookspath|core\.sharedrepository|hook\..*|author\..*|committer\..*|i18n\.commitencoding|includeif\.hasconfig.*)$";

pub(super) struct Library {
    repository: Repository,
    pub(super) top: PathBuf,
}

impl Library {
    /// The error says why only the git program can work here.
    pub(super) fn open(dir: &Path) -> Result<Option<Self>, String> {
        let refusal = |error: git2::Error| format!("libgit2 cannot open it ({})", error.message());
        let repository =
            match Repository::open_ext(dir, RepositoryOpenFlags::FROM_ENV, [] as [&OsStr; 0]) {
                Err(error)
                    if error.code() == ErrorCode::NotFound
                        && std::env::var_os("GIT_DIR").is_none() =>
                {
                    return Ok(None);
                }
                opened => opened.map_err(refusal)?,
            };
        let Some(top) = repository.workdir().map(super::absolute) else {
            return Ok(None);
        };
        repository.index().map_err(refusal)?;
        Ok(Some(Self { repository, top }))
    }

    pub(super) fn dirs(&self) -> Dirs {
        Dirs {
            own: self.repository.path().into(),
            common: self.repository.commondir().into(),
        }
    }

    /// What libgit2 would silently skip in a commit of `files`.
    pub(super) fn obstacle(&self, mut files: impl Iterator<Item = PathBuf>) -> Option<String> {
        let is_executable = |path: PathBuf| {
            path.metadata()
                .is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
        };
        if let Some(hook) = COMMIT_HOOKS
            .iter()
            .find(|hook| is_executable(self.repository.commondir().join("hooks").join(hook)))
        {
            return Some(format!("it has a {hook} hook"));
        }
        if let Some(variable) = VARIABLES
            .iter()
            .find(|variable| std::env::var_os(variable).is_some())
        {
            return Some(format!("{variable} is set"));
        }
        if files.any(|file| self.is_filtered(&file)) {
            return Some("a filter such as LFS applies to the gold or its inputs".into());
        }
        self.special_setting().unwrap_or_else(|error| {
            Some(format!(
                "libgit2 cannot read its settings ({})",
                error.message()
            ))
        })
    }

    fn special_setting(&self) -> Result<Option<String>, git2::Error> {
        let config = self.repository.config()?;
        if config.get_bool("commit.gpgsign").unwrap_or(false) {
            return Ok(Some("its commits are signed".into()));
        }
        let mut entries = config.entries(Some(SETTINGS))?;
        Ok(entries
            .next()
            .transpose()?
            .map(|entry| format!("it sets {}", String::from_utf8_lossy(entry.name_bytes()))))
    }

    fn is_filtered(&self, file: &Path) -> bool {
        ["filter", "working-tree-encoding"].into_iter().any(|name| {
            let value = self
                .repository
                .get_attr_bytes(file, name, AttrCheckFlags::FILE_THEN_INDEX);
            value.map_or(true, |value| {
                !matches!(
                    AttrValue::from_bytes(value),
                    AttrValue::Unspecified | AttrValue::False
                )
            })
        })
    }

    fn tree(&self, commit: &str) -> Result<git2::Tree<'_>> {
        Ok(self.repository.revparse_single(commit)?.peel_to_tree()?)
    }

    /// Commits `tree` on top of `parent`, and moves the reference `name` there.
    fn advance(
        &self,
        turn: &RepositoryLock<'_>,
        name: &str,
        parent: Option<&git2::Commit<'_>>,
        tree: &git2::Tree<'_>,
        message: &str,
    ) -> Result<String> {
        let repository = &self.repository;
        let (author, committer) = (
            repository.author_from_env()?,
            repository.committer_from_env()?,
        );
        let commit = repository
            .commit(
                None,
                &author,
                &committer,
                message,
                tree,
                &Vec::from_iter(parent),
            )?
            .to_string();
        let (is_head, tip) = (name == "HEAD", || repository.refname_to_id(name).ok());
        let before = if is_head {
            parent.map(git2::Commit::id)
        } else {
            tip()
        };
        let own = repository.find_reference("HEAD")?;
        let branch = own
            .symbolic_target_bytes()
            .filter(|_| is_head)
            .map(String::from_utf8_lossy);
        let (old, when) = (
            before.map_or("0".repeat(commit.len()), |id| id.to_string()),
            committer.when(),
        );
        let zone = format!(
            "{}{:02}{:02}",
            when.sign(),
            when.offset_minutes().abs() / 60,
            when.offset_minutes().abs() % 60
        );
        let log = format!(
            "{old} {commit} {committer} {} {zone}\tcommit: {}\n",
            when.seconds(),
            message.lines().next().unwrap_or_default()
        );
        let logs = Vec::from_iter([name].into_iter().chain(branch.as_deref()));
        turn.set_reference(
            branch.as_deref().unwrap_or(name),
            &commit,
            || tip() == before,
            &logs,
            &log,
        )?;
        Ok(commit)
    }

    /// Stages `paths` as they are on disk, and gives HEAD's tree with only those changed: the user's
    /// index may hold other staged work.
    fn stage(
        &self,
        index: &Path,
        paths: &[PathBuf],
        parent: Option<&git2::Commit<'_>>,
    ) -> Result<git2::Oid> {
        // A repository of its own, since it keeps the index that it is given.
        let (repository, mut staged, mut ours) = (
            Repository::open(&self.top)?,
            Index::open(index)?,
            Index::new()?,
        );
        repository.set_index(&mut staged)?;
        parent
            .map(|parent| ours.read_tree(&parent.tree()?))
            .transpose()?;
        for path in paths {
            if self.top.join(path).exists() {
                staged.add_path(path)?
            } else {
                staged.remove_path(path)?
            }
            match staged.get_path(path, 0) {
                Some(entry) => ours.add(&entry)?,
                None => ours.remove_path(path)?,
            }
        }
        staged.write()?;
        Ok(ours.write_tree_to(&self.repository)?)
    }

    fn unstage(&self, index: &Path, paths: &[PathBuf]) -> Result<()> {
        let repository = Repository::open(&self.top)?;
        repository.set_index(&mut Index::open(index)?)?;
        Ok(repository.reset_default(repository.revparse_single("HEAD").ok().as_ref(), paths)?)
    }

    fn head(&self) -> Result<Option<git2::Commit<'_>>> {
        match self.repository.head() {
            Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
            head => Ok(Some(head?.peel_to_commit()?)),
        }
    }
}

impl Backend for Library {
    fn uncommitted(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let mut options = StatusOptions::new();
        options
            .include_untracked(true)
            .recurse_untracked_dirs(true)
            .disable_pathspec_match(true)
            .pathspec(path);
        let statuses = self.repository.statuses(Some(&mut options))?;
        Ok(statuses
            .iter()
            .map(|entry| OsStr::from_bytes(entry.path_bytes()).into())
            .collect())
    }

    fn ignores(&self, path: &Path) -> Result<bool> {
        Ok(self.repository.index()?.get_path(path, 0).is_none()
            && self.repository.is_path_ignored(path)?)
    }

    fn unmerged_tip(&self, reference: &str) -> Result<Option<String>> {
        let tip = self
            .repository
            .find_reference(reference)?
            .peel_to_commit()?;
        let base = self
            .head()?
            .and_then(|head| self.repository.merge_base(head.id(), tip.id()).ok());
        Ok((base != Some(tip.id())).then(|| String::from_utf8_lossy(tip.message_bytes()).into()))
    }

    fn is_on_branch(&self) -> bool {
        !self.repository.head_detached().unwrap_or_default()
    }

    fn is_checked_out(&self, reference: &str) -> Result<bool> {
        let common = self.repository.commondir();
        let linked = std::fs::read_dir(common.join("worktrees"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut heads = linked
            .chain([common.into()])
            .filter_map(|dir| Repository::open(dir).ok());
        Ok(heads.any(|tree| {
            tree.head()
                .is_ok_and(|head| head.name_bytes() == reference.as_bytes())
        }))
    }

    fn commit_aside(
        &self,
        turn: &RepositoryLock<'_>,
        reference: &str,
        edits: &Edits,
        message: &str,
    ) -> Result<String> {
        let (repository, parent, mut index) = (&self.repository, self.head()?, Index::new()?);
        parent
            .as_ref()
            .map(|parent| index.read_tree(&parent.tree()?))
            .transpose()?;
        for (path, bytes) in edits {
            let Some(bytes) = bytes else {
                index.remove_path(path)?;
                continue;
            };
            // With the path, so that `.gitattributes` applies as in any commit.
            let mut blob = repository.blob_writer(Some(path))?;
            std::io::Write::write_all(&mut blob, bytes)?;
            let (time, path) = (
                git2::IndexTime::new(0, 0),
                path.as_os_str().as_bytes().into(),
            );
            #[rustfmt::skip]
            index.add(&git2::IndexEntry {
                id: blob.commit()?, path, mode: 0o100644,
                ctime: time, mtime: time, dev: 0, ino: 0, uid: 0, gid: 0, file_size: 0, flags: 0, flags_extended: 0,
            })?;
        }
        let tree = repository.find_tree(index.write_tree_to(repository)?)?;
        self.advance(turn, reference, parent.as_ref(), &tree, message)
    }

    fn commits(&self, paths: &[PathBuf]) -> Result<Vec<Commit>> {
        let line: Vec<_> =
            std::iter::successors(self.head()?, |commit| commit.parent(0).ok()).collect();
        let (mut commits, mut before) = (Vec::new(), vec![None; paths.len()]);
        for commit in line.iter().rev() {
            let tree = commit.tree()?;
            let now: Vec<_> = paths
                .iter()
                .map(|path| tree.get_path(path).ok().map(|entry| entry.id()))
                .collect();
            commits.extend(
                (now != before)
                    .then(|| Commit::new(commit.id().to_string(), commit.time().seconds())),
            );
            before = now;
        }
        Ok(commits)
    }

    fn files_at(&self, commit: &str, dir: &Path) -> Result<Vec<(String, String)>> {
        let Ok(Ok(tree)) = self
            .tree(commit)?
            .get_path(dir)
            .map(|entry| self.repository.find_tree(entry.id()))
        else {
            return Ok(Vec::new());
        };
        let mut files = Vec::new();
        tree.walk(git2::TreeWalkMode::PreOrder, |folder, entry| {
            let is_file = entry.kind() == Some(git2::ObjectType::Blob);
            files.extend(is_file.then(|| {
                (
                    format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes())),
                    entry.id().to_string(),
                )
            }));
            git2::TreeWalkResult::Ok
        })?;
        Ok(files)
    }

    fn read_at(&self, commit: &str, path: &Path) -> Result<Vec<u8>> {
        Ok(self
            .repository
            .find_blob(self.tree(commit)?.get_path(path)?.id())?
            .content()
            .into())
    }

    fn identity(&self) -> Option<String> {
        self.repository
            .committer_from_env()
            .and_then(|_| self.repository.author_from_env())
            .ok()
            .map(|author| author.to_string())
    }

    fn resolve(&self, revision: &str) -> Option<String> {
        Some(
            self.repository
                .revparse_single(revision)
                .ok()?
                .peel_to_commit()
                .ok()?
                .id()
                .to_string(),
        )
    }

    fn commit(
        &self,
        turn: &RepositoryLock<'_>,
        paths: &[PathBuf],
        message: &str,
    ) -> Result<Option<String>> {
        let parent = self.head()?;
        // The index goes first: were we stopped after the commit, it would show the gold as reverted.
        let tree = self
            .repository
            .find_tree(turn.change_index(|index| self.stage(index, paths, parent.as_ref()))?)?;
        let is_new = parent
            .as_ref()
            .is_none_or(|parent| parent.tree_id() != tree.id());
        let made = is_new
            .then(|| self.advance(turn, "HEAD", parent.as_ref(), &tree, message))
            .transpose();
        // Left staged, the gold would ride along with the user's next commit.
        made.inspect_err(|_| _ = turn.change_index(|index| self.unstage(index, paths)))
    }
}
