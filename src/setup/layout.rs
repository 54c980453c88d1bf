//! Finding where an existing benchmark keeps its tasks and their gold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Problem, Result};
use crate::files::visible_files;
use crate::text::some_of;

const DEEPEST_TASK_FILE: usize = 4;
/// goldref looks in these of a task's own folders with no setting.
const USUAL_PLACES: [&str; 2] = ["gold", "tests/gold"];
const OTHER_PLACES: [&str; 3] = ["expected", "tests/expected", "golden"];
const SHARED_PLACES: [&str; 4] = ["gold", "golds", "expected", "tests/gold"];

/// Relative to `root`. `None` if there is no task anywhere.
pub fn tasks_dir(root: &Path) -> Result<Option<String>> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || ["target", "node_modules"].contains(&&*name))
    };
    let entries = WalkDir::new(root.join("."))
        .min_depth(0)
        .max_depth(DEEPEST_TASK_FILE)
        .into_iter()
        .filter_entry(is_searched);
    let files = entries
        .flatten()
        .filter(|entry| entry.depth() > 1 && entry.file_name() == "task.toml");
    let holder = |path: PathBuf| {
        Some(
            path.parent()?
                .parent()?
                .strip_prefix(root.join("."))
                .ok()?
                .to_string_lossy()
                .into_owned(),
        )
    };
    let found: BTreeSet<String> = files
        .filter_map(|entry| holder(entry.into_path()))
        .map(|dir| if dir.is_empty() { ".".into() } else { dir })
        .collect();
    match found.len() {
        _ if found.contains("tasks") => Ok(Some("tasks".into())),
        0 | 1 => Ok(found.into_iter().next()),
        _ => Err(Problem::new(format!(
            "there are tasks in {}; choose with --tasks-dir",
            some_of(found)
        ))
        .into()),
    }
}

/// The `gold_dir` setting, where one is needed.
pub fn gold_dir(root: &Path, tasks_dir: &str, tasks: &[String]) -> Result<Option<String>> {
    let own = |place: &str| format!("{}/{{task}}/{place}", tasks_dir.trim_end_matches('/'));
    let is_used = |pattern: &String| {
        tasks
            .iter()
            .any(|task| !visible_files(&root.join(pattern.replace("{task}", task))).is_empty())
    };
    if USUAL_PLACES.map(own).iter().any(is_used) {
        return Ok(None);
    }
    let shared = SHARED_PLACES.map(|place| format!("{place}/{{task}}"));
    let mut used: Vec<String> = shared
        .into_iter()
        .chain(OTHER_PLACES.map(own))
        .filter(is_used)
        .collect();
    if used.len() > 1 {
        return Err(Problem::new(format!(
            "the gold may be in {}; write refresh.toml yourself, with one as `gold_dir`",
            some_of(used)
        ))
        .into());
    }
    Ok(used.pop())
}
