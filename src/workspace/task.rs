//! A Harbor task folder. Most of its `task.toml` is Harbor's, and is left alone.

use std::path::PathBuf;

use super::{Keys, Problems, Value, Workspace};
use crate::upstream::{AllowList, HostPattern};

pub(super) const FILE: &str = "task.toml";

pub(super) const GOLD_DIR: &str = "gold";
pub(super) const FIXTURES_DIR: &str = "offline_fixtures";

pub struct Task {
    pub name: String,
    pub dir: PathBuf,
    pub file: PathBuf,
    pub gold_dir: PathBuf,
    pub fixtures_dir: PathBuf,
    /// Its own `allowed_hosts`, and the recipe's `hosts`.
    pub hosts: AllowList,
    pub uses_network: bool,
    /// `[metadata.refresh]`, for the task's kind to read.
    pub recipe: Option<Keys>,
}

impl Task {
    pub(super) fn of_workspace(workspace: &Workspace, name: String, problems: &Problems) -> Option<Self> {
        let dir = workspace.tasks_dir.join(&name);
        Some(Self {
            gold_dir: workspace.gold_dir(&name),
            fixtures_dir: workspace.fixtures_dir(&name),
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
        let uses_network = [&mut top, &mut metadata, &mut environment].into_iter().any(says_network);
        Some(Self {
            gold_dir: dir.join(GOLD_DIR),
            fixtures_dir: dir.join(FIXTURES_DIR),
            hosts: read_hosts(&file.display().to_string(), &mut environment, &mut recipe),
            file,
            uses_network,
            recipe: recipe.line().is_some().then_some(recipe),
            name,
            dir,
        })
    }
}

fn says_network(table: &mut Keys) -> bool {
    let mut says = |key, word: &str| {
        table.get(key, |value: &Value| Ok(value.text().is_ok_and(|text| text.eq_ignore_ascii_case(word))))
    };
    says("network", "restricted") == Some(true) || says("network_mode", "allowlist") == Some(true)
}

fn read_hosts(file: &str, environment: &mut Keys, recipe: &mut Keys) -> AllowList {
    let remedy = match (environment.line_of("allowed_hosts"), recipe.line_of("hosts")) {
        (Some(line), _) => format!("to allow it, add \"{{host}}\" to `allowed_hosts` at {file}:{line}"),
        (None, Some(line)) => format!("to allow it, add \"{{host}}\" to `hosts` at {file}:{line}"),
        (None, None) => format!("to allow it, add the line hosts = [\"{{host}}\"] under [metadata.refresh] in {file}"),
    };
    let lists = [environment.list("allowed_hosts", HostPattern::parse), recipe.list("hosts", HostPattern::parse)];
    environment.refuse_near("allowed_hosts", "did you mean `allowed_hosts`?");
    AllowList { patterns: lists.into_iter().flatten().flatten().collect(), remedy }
}
