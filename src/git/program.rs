//! The repository through the `git` program, which runs hooks, signs and applies filters.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::locks::{Dirs, RepositoryLock};
use super::{Backend, Commit, Edits};
use crate::error::{Error, Result};
use crate::text::excerpt;

#[derive(Default)]
pub(super) struct Program {
    pub(super) top: PathBuf,
    /// An index and a work tree to use in place of the real ones.
    index: Option<PathBuf>,
    tree: Option<PathBuf>,
    /// The file whose lock is our turn. As git's stdin, it keeps the turn if git outlives us.
    turn: Option<std::fs::File>,
}

impl Program {
    pub(super) fn open(dir: &Path) -> Result<(Self, Dirs)> {
        let here = Self {
            top: dir.into(),
            ..Self::default()
        };
        let ask = |what| {
            Ok::<_, Error>(dir.join(OsStr::from_bytes(
                here.run(&["rev-parse", what], &[])?.trim_ascii_end(),
            )))
        };
        let dirs = Dirs {
            own: ask("--git-dir")?,
            common: ask("--git-common-dir")?,
        };
        Ok((
            Self {
                top: super::absolute(&ask("--show-toplevel")?),
                ..Self::default()
            },
            dirs,
        ))
    }

    fn on(&self, index: &Path, turn: &RepositoryLock<'_>) -> Result<Self> {
        Ok(Self {
            top: self.top.clone(),
            index: Some(index.into()),
            tree: None,
            turn: Some(turn.file.try_clone()?),
        })
    }

    fn output(&self, arguments: &[&str], paths: &[PathBuf]) -> Result<Output> {
        let mut git = Command::new("git");
        git.current_dir(&self.top)
            .args(arguments)
            .stdin(Stdio::null())
            .env("GIT_OPTIONAL_LOCKS", "0");
        git.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)))
            .envs(self.tree.iter().map(|tree| ("GIT_WORK_TREE", tree)));
        // Marked one by one, since hooks would inherit `--literal-pathspecs`.
        let marked = paths
            .iter()
            .map(|path| [OsStr::new(":(literal)"), path.as_os_str()].join(OsStr::new("")));
        if let Some(turn) = self.turn.as_ref().filter(|_| !paths.is_empty()) {
            // Fixtures can have more files than a command line has room for.
            let mut list = turn.try_clone()?;
            list.set_len(0)?;
            list.rewind()?;
            list.write_all(Vec::from_iter(marked).join(OsStr::new("\0")).as_bytes())?;
            list.rewind()?;
            git.args(["--pathspec-from-file=-", "--pathspec-file-nul"])
                .stdin(list);
        } else if !paths.is_empty() {
            git.arg("--").args(marked);
        }
        // A hook has no use for the key, and what it prints ends up in our messages.
        git.env_remove("NCBI_API_KEY")
            .output()
            .map_err(|error| Error::failed(format!("git cannot be started: {error}; install git")))
    }

    fn run(&self, arguments: &[&str], paths: &[PathBuf]) -> Result<Vec<u8>> {
        let output = self.output(arguments, paths)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = excerpt(
            &String::from_utf8_lossy(&[output.stderr, output.stdout].concat()),
            600,
        );
        let said = if said.is_empty() {
            "it said nothing, so a hook may have refused".into()
        } else {
            said
        };
        Err(Error::failed(format!(
            "`git {}` failed: {said}",
            arguments[0]
        )))
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, &[])?)
            .trim()
            .into())
    }

    fn succeeds(&self, arguments: &[&str], paths: &[PathBuf]) -> Result<bool> {
        Ok(self.output(arguments, paths)?.status.success())
    }
}

impl Backend for Program {
    fn uncommitted(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let listing = self.run(
            &[
                "status",
                "--porcelain",
                "-z",
                "--untracked-files=all",
                "--no-renames",
            ],
            &[path.into()],
        )?;
        Ok(listing
            .split(|byte| *byte == 0)
            .filter_map(|entry| entry.get(3..))
            .map(|path| OsStr::from_bytes(path).into())
            .collect())
    }

    fn ignores(&self, path: &Path) -> Result<bool> {
        self.succeeds(
            &["check-ignore", "--quiet", "--", &path.to_string_lossy()],
            &[],
        )
    }

    fn unmerged_tip(&self, reference: &str) -> Result<Option<String>> {
        let is_merged = self.succeeds(&["merge-base", "--is-ancestor", reference, "HEAD"], &[])?;
        (!is_merged)
            .then(|| {
                self.line(&[
                    "log",
                    "-1",
                    "--no-show-signature",
                    "--format=%B",
                    reference,
                    "--",
                ])
            })
            .transpose()
    }

    fn is_on_branch(&self) -> bool {
        self.succeeds(&["symbolic-ref", "--quiet", "HEAD"], &[])
            .unwrap_or(true)
    }

    fn is_checked_out(&self, reference: &str) -> Result<bool> {
        Ok(self
            .line(&["worktree", "list", "--porcelain"])?
            .lines()
            .any(|line| line.strip_prefix("branch ") == Some(reference)))
    }

    fn commit_aside(
        &self,
        turn: &RepositoryLock<'_>,
        reference: &str,
        edits: &Edits,
        message: &str,
    ) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let aside = Self {
            tree: Some(scratch.path().join("tree")),
            ..self.on(&scratch.path().join("index"), turn)?
        };
        for (path, bytes) in edits.iter().filter_map(|(path, bytes)| {
            Some((scratch.path().join("tree").join(path), bytes.as_ref()?))
        }) {
            path.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::write(path, bytes)?;
        }
        aside.run(&["read-tree", "HEAD"], &[])?;
        // `add` refuses a path that is neither on disk nor in the index.
        let tracked = aside.run(&["ls-files", "-z"], &[])?;
        let tracked: HashSet<&[u8]> = tracked.split(|byte| *byte == 0).collect();
        let paths = edits.iter().filter(|(path, bytes)| {
            bytes.is_some() || tracked.contains(path.as_os_str().as_bytes())
        });
        aside.run(
            &["add", "--force"],
            &Vec::from_iter(paths.map(|(path, _)| path.clone())),
        )?;
        let is_signed = self
            .line(&["config", "--type=bool", "commit.gpgSign"])
            .is_ok_and(|value| value == "true");
        let signing = if is_signed { "-S" } else { "--no-gpg-sign" };
        let commit = self.line(&[
            "commit-tree",
            signing,
            "-p",
            "HEAD",
            "-m",
            message,
            &aside.line(&["write-tree"])?,
        ])?;
        self.run(
            &[
                "update-ref",
                "--create-reflog",
                "-m",
                "goldref propose",
                reference,
                &commit,
            ],
            &[],
        )
        .map(|_| commit)
    }

    fn commits(&self, paths: &[PathBuf]) -> Result<Vec<Commit>> {
        if !self.succeeds(&["rev-parse", "--verify", "--quiet", "HEAD"], &[])? {
            return Ok(Vec::new());
        }
        let listing = self.run(
            &[
                "rev-list",
                "--first-parent",
                "--reverse",
                "--timestamp",
                "HEAD",
            ],
            paths,
        )?;
        let commit = |line: &str| {
            line.split_once(' ')
                .map(|(seconds, id)| Commit::new(id.into(), seconds.parse().unwrap_or_default()))
        };
        Ok(String::from_utf8_lossy(&listing)
            .lines()
            .filter_map(commit)
            .collect())
    }

    fn files_at(&self, commit: &str, dir: &Path) -> Result<Vec<(String, String)>> {
        let listing = self.run(&["ls-tree", "-r", "-z", commit], &[dir.into()])?;
        let file = |entry: &str| {
            let (object, path) = entry.split_once('\t')?;
            Some((
                Path::new(path)
                    .strip_prefix(dir)
                    .ok()?
                    .to_string_lossy()
                    .into(),
                object.split_once(" blob ")?.1.into(),
            ))
        };
        Ok(String::from_utf8_lossy(&listing)
            .split('\0')
            .filter_map(file)
            .collect())
    }

    fn read_at(&self, commit: &str, path: &Path) -> Result<Vec<u8>> {
        self.run(
            &[
                "cat-file",
                "--filters",
                &format!("{commit}:{}", path.display()),
            ],
            &[],
        )
    }

    fn identity(&self) -> Option<String> {
        let author = self
            .run(&["var", "GIT_COMMITTER_IDENT"], &[])
            .and_then(|_| self.run(&["var", "GIT_AUTHOR_IDENT"], &[]))
            .ok()?;
        String::from_utf8_lossy(&author)
            .split_inclusive('>')
            .next()
            .map(Into::into)
    }

    fn resolve(&self, revision: &str) -> Option<String> {
        let id = self
            .run(
                &[
                    "rev-parse",
                    "--verify",
                    "--quiet",
                    "--end-of-options",
                    &format!("{revision}^{{commit}}"),
                ],
                &[],
            )
            .ok()?;
        Some(String::from_utf8_lossy(&id).trim().into())
    }

    /// Git works on a copy of the index throughout, so that it never holds the real one's lock.
    fn commit(
        &self,
        turn: &RepositoryLock<'_>,
        paths: &[PathBuf],
        message: &str,
    ) -> Result<Option<String>> {
        let present: Vec<_> = paths
            .iter()
            .filter(|path| self.top.join(path).exists())
            .cloned()
            .collect();
        // The index goes first: were we stopped after the commit, it would show the gold as reverted.
        if !present.is_empty() {
            turn.change_index(|index| self.on(index, turn)?.run(&["add", "--force"], &present))?;
        }
        let staged = self.run(
            &["diff", "--cached", "--name-only", "--no-renames", "-z"],
            &[],
        )?;
        let staged: HashSet<&[u8]> = staged.split(|byte| *byte == 0).collect();
        let has_file = |path: &PathBuf| {
            self.succeeds(
                &["cat-file", "-e", &format!("HEAD:{}", path.display())],
                &[],
            )
            .unwrap_or(true)
        };
        let is_changed = |path: &&PathBuf| {
            if self.top.join(path).exists() {
                staged.contains(path.as_os_str().as_bytes())
            } else {
                has_file(path)
            }
        };
        let changed: Vec<PathBuf> = paths.iter().filter(is_changed).cloned().collect();
        let commit = || {
            self.on(&turn.draft_index()?, turn)?.run(
                &["commit", "--quiet", "--only", "--message", message],
                &changed,
            )
        };
        let made = (!changed.is_empty()).then(commit).transpose();
        // After a refusal, gold that is left staged would ride along with the user's next commit.
        let synced =
            turn.change_index(|index| self.on(index, turn)?.run(&["reset", "--quiet"], paths));
        made?
            .map(|_| synced.and_then(|_| self.line(&["rev-parse", "HEAD"])))
            .transpose()
    }
}
