//! A benchmark's `refresh.toml` and its tasks, as checked types.

mod harbor;
mod keys;
mod settings;
mod task;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::harbor::Harbor;
pub use self::keys::{Keys, Problems, Value};
pub use self::settings::{Sandbox, Settings};
pub use self::task::TaskConfig;
use crate::drift::Fraction;
use crate::error::Problem;
use crate::http::Policy;
use crate::text::{closest, some_of};

pub const FILE: &str = "refresh.toml";
const DEFAULT_TASKS_DIR: &str = "tasks";

pub struct Config {
    /// The folder that holds `refresh.toml`, or would.
    pub root: PathBuf,
    pub threshold: Fraction,
    pub review_when: ReviewWhen,
    pub policy: Policy,
    pub tasks_dir: PathBuf,
    /// The settings, with `{task}` in them.
    pub gold_pattern: Option<String>,
    pub fixtures_pattern: Option<String>,
}

/// Signs that hold a task, and are otherwise only noted.
#[derive(Debug, Clone, Copy)]
pub struct ReviewWhen {
    pub slow_drift: bool,
    pub old_gold_fails: bool,
}

impl Config {
    /// A setting with a mistake in it keeps its default, so that the other files can be checked too.
    pub fn load(dir: &Path, tasks_dir: Option<&Path>, problems: &Problems) -> Self {
        let root = find_root(dir);
        let file = root.join(FILE);
        let keys = if file.exists() {
            Keys::read(&file, problems)
        } else {
            None
        };
        Self::read(
            root,
            keys.unwrap_or_else(|| Keys::empty(&file, problems)),
            tasks_dir.map(|given| dir.join(given)),
        )
    }

    /// With every setting at its default, whatever lies above `root`.
    pub fn bare(root: &Path) -> Self {
        Self::read(
            root.into(),
            Keys::empty(&root.join(FILE), &Problems::default()),
            None,
        )
    }

    fn read(root: PathBuf, mut keys: Keys, tasks_dir: Option<PathBuf>) -> Self {
        let configured = keys.get("tasks_dir", Value::text);
        let mut drift = keys.table("drift");
        let config = Self {
            threshold: drift
                .get("threshold", Value::fraction)
                .unwrap_or(Fraction::percent(15)),
            review_when: read_review_when(&mut drift),
            policy: read_policy(keys.table("network")),
            tasks_dir: tasks_dir
                .unwrap_or_else(|| root.join(configured.as_deref().unwrap_or(DEFAULT_TASKS_DIR))),
            gold_pattern: keys.get("gold_dir", folder_pattern),
            fixtures_pattern: keys.get("fixtures_dir", folder_pattern),
            root,
        };
        drift.refuse_unknown();
        keys.refuse_unknown();
        config
    }

    /// The tasks called `only`, or all, in name order.
    pub fn tasks(&self, only: &[String], problems: &Problems) -> Vec<TaskConfig> {
        self.select(only, problems)
            .into_iter()
            .filter_map(|name| TaskConfig::of_config(self, name, problems))
            .collect()
    }

    /// The names of [`Self::tasks`].
    pub fn select(&self, only: &[String], problems: &Problems) -> Vec<String> {
        let mut names = match self.task_names() {
            Ok(names) => names,
            Err(error) => {
                let message = format!(
                    "cannot be read as the folder of tasks: {error}; run goldref in the benchmark, or let `goldref init` find the tasks"
                );
                problems.add(Problem::in_file(&self.tasks_dir, message));
                return Vec::new();
            }
        };
        // A shell completes a task to `tasks/name/`.
        let only: Vec<&str> = only
            .iter()
            .map(|name| {
                name.trim_end_matches('/')
                    .rsplit('/')
                    .next()
                    .unwrap_or(name)
            })
            .collect();
        for name in only
            .iter()
            .filter(|name| !names.iter().any(|known| known == *name))
        {
            let hint = match closest(name, names.iter().map(String::as_str)) {
                Some(known) => format!("did you mean `{known}`? It holds {}", some_of(&names)),
                None if names.is_empty() => "it holds no task".into(),
                None => format!("it holds {}", some_of(&names)),
            };
            problems.add(Problem::new(format!(
                "there is no task `{name}` in {}; {hint}",
                self.tasks_dir.display()
            )));
        }
        names.retain(|name| only.is_empty() || only.contains(&name.as_str()));
        names
    }

    pub fn has_task(&self, name: &str) -> bool {
        self.tasks_dir.join(name).join(task::FILE).exists()
    }

    pub fn gold_dir(&self, task: &str) -> PathBuf {
        self.folder(
            task,
            self.gold_pattern.as_deref(),
            task::own_gold_dir(&self.tasks_dir.join(task)),
        )
    }

    pub fn fixtures_dir(&self, task: &str) -> PathBuf {
        self.folder(task, self.fixtures_pattern.as_deref(), task::FIXTURES_DIR)
    }

    fn folder(&self, task: &str, pattern: Option<&str>, default: &str) -> PathBuf {
        pattern.map_or_else(
            || self.tasks_dir.join(task).join(default),
            |pattern| self.root.join(pattern.replace("{task}", task)),
        )
    }

    pub fn task_names(&self) -> std::io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in std::fs::read_dir(&self.tasks_dir)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !name.starts_with('.') && entry.path().join(task::FILE).exists() {
                names.push(name);
            }
        }
        names.sort();
        Ok(names)
    }
}

/// `dir`, or the nearest folder above it in the same repository that has a `refresh.toml`.
fn find_root(dir: &Path) -> PathBuf {
    let depth = std::fs::canonicalize(dir.join(".")).map_or(1, |real| real.components().count());
    for folder in
        std::iter::successors(Some(dir.to_owned()), |folder| Some(folder.join(".."))).take(depth)
    {
        if folder.join(FILE).exists() {
            return folder;
        }
        if folder.join(".git").exists() || folder.join(DEFAULT_TASKS_DIR).is_dir() {
            break;
        }
    }
    dir.to_owned()
}

fn read_review_when(keys: &mut Keys) -> ReviewWhen {
    let signs = ["slow_drift", "old_gold_fails"];
    let known = |word: &str| {
        let sign = signs
            .into_iter()
            .find(|sign| *sign == word.replace('-', "_"));
        sign.ok_or_else(|| {
            format!(
                "`review_when` cannot hold `{word}`; {}",
                crate::text::suggestion(word, &signs)
            )
        })
    };
    let listed = keys.list("review_when", known).unwrap_or_default();
    let [slow_drift, old_gold_fails] = signs.map(|sign| listed.contains(&sign));
    ReviewWhen {
        slow_drift,
        old_gold_fails,
    }
}

fn read_policy(mut keys: Keys) -> Policy {
    let default = Policy::default();
    let seconds = |range| move |value: &Value| value.number(range).map(Duration::from_secs_f64);
    let policy = Policy {
        retries: keys
            .get("retries", |value| value.whole(0..=100))
            .map_or(default.retries, |retries| retries as usize),
        retry_delay: keys
            .get("retry_delay_secs", seconds(0.0..=3600.0))
            .unwrap_or(default.retry_delay),
        timeout: keys
            .get("timeout_secs", seconds(0.01..=3600.0))
            .unwrap_or(default.timeout),
        connections: keys
            .get("connections", |value| value.whole(1..=64))
            .map_or(default.connections, |count| count as usize),
        ..default
    };
    keys.refuse_unknown();
    policy
}

/// Without `{task}`, every task would write over the others.
fn folder_pattern(value: &Value) -> Result<String, String> {
    let pattern = value.text()?;
    if pattern.contains("{task}") {
        Ok(pattern)
    } else {
        Err(format!(
            "must hold {{task}}, as in \"{}/{{task}}\"",
            pattern.trim_end_matches('/')
        ))
    }
}
