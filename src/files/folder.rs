//! Replacing the files of a folder all at once, so that it is always wholly old or wholly new.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use fs_err as fs;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use walkdir::WalkDir;

use crate::files::{if_present, sibling};

/// Bytes by path in a folder.
pub type Files = BTreeMap<String, Vec<u8>>;

const DRAFT: &str = "goldref-new";
const RETIRED: &str = "goldref-old";

/// The paths of the files below `dir`, relative to it.
pub fn files(dir: &Path) -> io::Result<Vec<String>> {
    Ok(entries(dir)?
        .into_iter()
        .filter(|(_, kind)| !kind.is_dir())
        .map(|(path, _)| path.to_string_lossy().into())
        .collect())
}

fn entries(dir: &Path) -> io::Result<Vec<(PathBuf, walkdir::FileType)>> {
    if !dir.exists() {
        return Ok(Vec::new());
    }
    let relative = |entry: walkdir::DirEntry| {
        (
            entry
                .path()
                .strip_prefix(dir)
                .unwrap_or(entry.path())
                .to_owned(),
            entry.file_type(),
        )
    };
    WalkDir::new(dir)
        .min_depth(1)
        .into_iter()
        .map(|entry| Ok(relative(entry?)))
        .collect()
}

/// Builds the new folder beside `dir`, from `files` and the entries to `keep`, and swaps the two.
pub fn replace(dir: &Path, files: &Files, keep: impl Fn(&str) -> bool) -> io::Result<()> {
    recover(dir)?;
    let dir = real(dir);
    let draft = sibling(&dir, DRAFT);
    let outcome = build(&dir, &draft, files, keep).and_then(|()| swap(&draft, &dir));
    outcome.and(recover(&dir))
}

/// Puts right a folder that a crash left half replaced.
pub fn recover(dir: &Path) -> io::Result<()> {
    let dir = real(dir);
    let retired = sibling(&dir, RETIRED);
    if retired.exists() && !dir.exists() {
        fs::rename(&retired, &dir)?;
    }
    [retired, sibling(&dir, DRAFT)]
        .iter()
        .filter(|left| left.exists())
        .try_for_each(fs::remove_dir_all)
}

/// A link to the folder must stay a link.
fn real(dir: &Path) -> PathBuf {
    let target = dir.is_symlink().then(|| dir.canonicalize().ok()).flatten();
    target.unwrap_or_else(|| dir.components().collect())
}

fn build(dir: &Path, draft: &Path, files: &Files, keep: impl Fn(&str) -> bool) -> io::Result<()> {
    fs::create_dir_all(draft)?;
    for (path, kind) in entries(dir)? {
        let (from, to, name) = (dir.join(&path), draft.join(&path), path.to_string_lossy());
        if files.contains_key(&*name) || !keep(&name) {
            continue;
        }
        if kind.is_dir() {
            fs::create_dir_all(to)?;
        } else if kind.is_symlink() {
            fs::os::unix::fs::symlink(fs::read_link(from)?, to)?;
        } else {
            fs::copy(from, to)?;
        }
    }
    for (name, bytes) in files {
        let path = draft.join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, bytes)?;
    }
    // Once all are written, the first sync does most of the work for thousands.
    entries(draft)?
        .iter()
        .filter(|(_, kind)| !kind.is_symlink())
        .try_for_each(|(path, _)| fs::File::open(draft.join(path))?.sync_all())?;
    if let Some(metadata) = if_present(fs::metadata(dir))? {
        fs::set_permissions(draft, metadata.permissions())?;
    }
    fs::File::open(draft)?.sync_all()
}

fn swap(draft: &Path, dir: &Path) -> io::Result<()> {
    if renameat_with(CWD, draft, CWD, dir, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    // There is no folder yet, or the file system (NFS, for one) cannot exchange. A crash between
    // these two steps leaves no folder for a moment, which `recover` mends.
    if_present(fs::rename(dir, sibling(dir, RETIRED)))?;
    fs::rename(draft, dir)
}
