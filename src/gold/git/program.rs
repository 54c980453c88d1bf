//! The repository through the `git` program, which runs hooks, signs and applies filters.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::{Backend, Commit, Edits};
use crate::error::{Error, Result};
use crate::text::excerpt;

pub(super) struct Program {
    pub(super) top: PathBuf,
    /// A folder with an `index` and a work `tree` to use in place of the real ones.
    aside: Option<PathBuf>,
}

impl Program {
    /// Also gives the repository's own folder.
    pub(super) fn open(dir: &Path) -> Result<(Self, PathBuf)> {
        let here = Self { top: dir.into(), aside: None };
        let ask = |what| {
            Ok::<_, Error>(PathBuf::from(OsStr::from_bytes(here.run(&["rev-parse", what], &[])?.trim_ascii_end())))
        };
        Ok((Self { top: super::absolute(&ask("--show-toplevel")?), aside: None }, ask("--absolute-git-dir")?))
    }

    fn output(&self, arguments: &[&str], paths: &[PathBuf]) -> Result<Output> {
        let mut git = Command::new("git");
        git.current_dir(&self.top).args(arguments).stdin(Stdio::null()).env("GIT_OPTIONAL_LOCKS", "0");
        if let Some(aside) = &self.aside {
            git.env("GIT_INDEX_FILE", aside.join("index")).env("GIT_WORK_TREE", aside.join("tree"));
        }
        // Marked one by one, since hooks would inherit `--literal-pathspecs`.
        let marked = paths.iter().map(|path| [OsStr::new(":(literal)"), path.as_os_str()].join(OsStr::new("")));
        if ["add", "commit", "reset"].contains(&arguments[0]) {
            // Fixtures can have more files than a command line has room for.
            let mut list = tempfile::tempfile()?;
            list.write_all(Vec::from_iter(marked).join(OsStr::new("\0")).as_bytes())?;
            list.rewind()?;
            git.args(["--pathspec-from-file=-", "--pathspec-file-nul"]).stdin(list);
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
        let said = excerpt(&String::from_utf8_lossy(&[output.stderr, output.stdout].concat()), 600);
        let said = if said.is_empty() { "it said nothing, so a hook may have refused".into() } else { said };
        Err(Error::failed(format!("`git {}` failed: {said}", arguments[0])))
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, &[])?).trim().into())
    }

    fn succeeds(&self, arguments: &[&str], paths: &[PathBuf]) -> Result<bool> {
        Ok(self.output(arguments, paths)?.status.success())
    }
}

impl Backend for Program {
    fn uncommitted(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let listing =
            self.run(&["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"], &[path.into()])?;
        Ok(listing
            .split(|byte| *byte == 0)
            .filter_map(|entry| entry.get(3..))
            .map(|path| OsStr::from_bytes(path).into())
            .collect())
    }

    fn ignores(&self, path: &Path) -> Result<bool> {
        self.succeeds(&["check-ignore", "--quiet", "--", &path.to_string_lossy()], &[])
    }

    fn unmerged_tip(&self, reference: &str) -> Result<Option<String>> {
        let is_merged = self.succeeds(&["merge-base", "--is-ancestor", reference, "HEAD"], &[])?;
        (!is_merged)
            .then(|| self.line(&["log", "-1", "--no-show-signature", "--format=%B", reference, "--"]))
            .transpose()
    }

    fn is_checked_out(&self, reference: &str) -> Result<bool> {
        Ok(self
            .line(&["worktree", "list", "--porcelain"])?
            .lines()
            .any(|line| line.strip_prefix("branch ") == Some(reference)))
    }

    fn commit_aside(&self, reference: &str, edits: &Edits, message: &str) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let aside = Self { top: self.top.clone(), aside: Some(scratch.path().into()) };
        for (path, bytes) in
            edits.iter().filter_map(|(path, bytes)| Some((scratch.path().join("tree").join(path), bytes.as_ref()?)))
        {
            path.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::write(path, bytes)?;
        }
        aside.run(&["read-tree", "HEAD"], &[])?;
        // `add` refuses a path that is neither on disk nor in the index.
        let tracked = aside.run(&["ls-files", "-z"], &[])?;
        let tracked: HashSet<&[u8]> = tracked.split(|byte| *byte == 0).collect();
        let paths =
            edits.iter().filter(|(path, bytes)| bytes.is_some() || tracked.contains(path.as_os_str().as_bytes()));
        aside.run(&["add", "--force"], &Vec::from_iter(paths.map(|(path, _)| path.clone())))?;
        let is_signed = self.line(&["config", "--type=bool", "commit.gpgSign"]).is_ok_and(|value| value == "true");
        let signing = if is_signed { "-S" } else { "--no-gpg-sign" };
        let commit =
            self.line(&["commit-tree", signing, "-p", "HEAD", "-m", message, &aside.line(&["write-tree"])?])?;
        self.run(&["update-ref", "--create-reflog", "-m", "goldref propose", reference, &commit], &[]).map(|_| commit)
    }

    fn commits(&self, paths: &[PathBuf]) -> Result<Vec<Commit>> {
        if !self.succeeds(&["rev-parse", "--verify", "--quiet", "HEAD"], &[])? {
            return Ok(Vec::new());
        }
        let listing = self.run(&["rev-list", "--first-parent", "--reverse", "--timestamp", "HEAD"], paths)?;
        let commit = |line: &str| {
            line.split_once(' ').map(|(seconds, id)| Commit::new(id.into(), seconds.parse().unwrap_or_default()))
        };
        Ok(String::from_utf8_lossy(&listing).lines().filter_map(commit).collect())
    }

    fn files_at(&self, commit: &str, dir: &Path) -> Result<Vec<(String, String)>> {
        let listing = self.run(&["ls-tree", "-r", "-z", commit], &[dir.into()])?;
        let file = |entry: &str| {
            let (object, path) = entry.split_once('\t')?;
            Some((
                Path::new(path).strip_prefix(dir).ok()?.to_string_lossy().into(),
                object.split_once(" blob ")?.1.into(),
            ))
        };
        Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(file).collect())
    }

    fn read_at(&self, commit: &str, path: &Path) -> Result<Vec<u8>> {
        self.run(&["cat-file", "--filters", &format!("{commit}:{}", path.display())], &[])
    }

    fn identity(&self) -> Option<String> {
        let author = self
            .run(&["var", "GIT_COMMITTER_IDENT"], &[])
            .and_then(|_| self.run(&["var", "GIT_AUTHOR_IDENT"], &[]))
            .ok()?;
        String::from_utf8_lossy(&author).split_inclusive('>').next().map(Into::into)
    }

    fn resolve(&self, revision: &str) -> Option<String> {
        let id = self
            .run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")], &[])
            .ok()?;
        Some(String::from_utf8_lossy(&id).trim().into())
    }

    fn commit(&self, paths: &[PathBuf], message: &str) -> Result<Option<String>> {
        let present: Vec<_> = paths.iter().filter(|path| self.top.join(path).exists()).cloned().collect();
        (!present.is_empty()).then(|| self.run(&["add", "--force"], &present)).transpose()?;
        let staged = self.run(&["diff", "--cached", "--name-only", "--no-renames", "-z"], &[])?;
        let staged: HashSet<&[u8]> = staged.split(|byte| *byte == 0).collect();
        if present.len() == paths.len() && !paths.iter().any(|path| staged.contains(path.as_os_str().as_bytes())) {
            return Ok(None);
        }
        if let Err(refusal) = self.run(&["commit", "--quiet", "--only", "--message", message], paths) {
            // Left staged, the gold would ride along with the user's next commit.
            let _ = self.run(&["reset", "--quiet"], paths);
            return Err(refusal);
        }
        self.line(&["rev-parse", "HEAD"]).map(Some)
    }
}
