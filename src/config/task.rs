//! A Harbor task folder. Most of its `task.toml` is Harbor's, and is left alone.

use std::path::{Path, PathBuf};

use super::{Config, Harbor, Keys, Problems};
use crate::error::Problem;
use crate::http::{AllowList, HostPattern};

pub(super) const FILE: &str = "task.toml";

const GOLD_DIR: &str = "gold";
const MOVED_GOLD_DIR: &str = "tests/gold";
pub(super) const FIXTURES_DIR: &str = "offline_fixtures";

pub struct TaskConfig {
    pub name: String,
    pub dir: PathBuf,
    pub file: PathBuf,
    pub gold_dir: PathBuf,
    pub fixtures_dir: PathBuf,
    /// Its own `allowed_hosts`, and the recipe's `hosts`.
    pub hosts: AllowList,
    pub harbor: Harbor,
    /// `[metadata.refresh]`, for the task's kind to read. A network task that has none gets an empty one.
    pub recipe: Option<Keys>,
    pub recipe_line: Option<usize>,
}

impl TaskConfig {
    pub(super) fn of_config(config: &Config, name: String, problems: &Problems) -> Option<Self> {
        let dir = config.tasks_dir.join(&name);
        if config.gold_pattern.is_none()
            && [GOLD_DIR, MOVED_GOLD_DIR]
                .iter()
                .all(|place| has_files(&dir.join(place)))
        {
            let message = "has files in both gold/ and tests/gold/; remove one, or set `gold_dir` in refresh.toml";
            problems.add(Problem::in_file(&dir, message));
        }
        Some(Self {
            gold_dir: config.gold_dir(&name),
            fixtures_dir: config.fixtures_dir(&name),
            ..Self::load(name.clone(), dir.join(FILE), dir, problems)?
        })
    }

    /// The task that `file` describes, whose folder is `dir`.
    pub fn load(name: String, file: PathBuf, dir: PathBuf, problems: &Problems) -> Option<Self> {
        let mut top = Keys::read(&file, problems)?;
        let (mut metadata, mut environment) = (top.table("metadata"), top.table("environment"));
        let mut recipe = metadata.table("refresh");
        if recipe.line().is_none() {
            // Otherwise the task would be skipped without a word.
            for table in [&top, &metadata, &environment] {
                table.refuse_near("refresh", "the recipe goes under [metadata.refresh]");
            }
            top.refuse_near("metadata", "did you mean `metadata`?");
        }
        let harbor = Harbor::read(&mut top, &mut metadata, &mut environment);
        Some(Self {
            gold_dir: dir.join(GOLD_DIR),
            fixtures_dir: dir.join(FIXTURES_DIR),
            hosts: read_hosts(&file.display().to_string(), &mut environment, &mut recipe),
            file,
            recipe_line: recipe.line(),
            recipe: (recipe.line().is_some() || harbor.is_network_task).then_some(recipe),
            harbor,
            name,
            dir,
        })
    }
}

fn has_files(dir: &Path) -> bool {
    crate::files::visible_files(dir)
        .iter()
        .any(|file| !crate::files::is_readme(file))
}

/// Where the task in `dir` keeps its gold. A `gold/` may be left behind with only a `.gitkeep`.
pub(super) fn own_gold_dir(dir: &Path) -> &'static str {
    let [first, moved] = [GOLD_DIR, MOVED_GOLD_DIR].map(|place| dir.join(place));
    if moved.is_dir() && !has_files(&first) {
        MOVED_GOLD_DIR
    } else {
        GOLD_DIR
    }
}

fn read_hosts(file: &str, environment: &mut Keys, recipe: &mut Keys) -> AllowList {
    let remedy = match (
        environment.line_of("allowed_hosts"),
        recipe.line_of("hosts"),
    ) {
        (Some(line), _) => {
            format!("to allow it, add \"{{host}}\" to `allowed_hosts` at {file}:{line}")
        }
        (None, Some(line)) => format!("to allow it, add \"{{host}}\" to `hosts` at {file}:{line}"),
        (None, None) => format!(
            "to allow it, add the line hosts = [\"{{host}}\"] under [metadata.refresh] in {file}"
        ),
    };
    let lists = [
        environment.list("allowed_hosts", HostPattern::parse),
        recipe.list("hosts", HostPattern::parse),
    ];
    environment.refuse_near("allowed_hosts", "did you mean `allowed_hosts`?");
    AllowList {
        patterns: lists.into_iter().flatten().flatten().collect(),
        remedy,
    }
}
