//! Starting a benchmark, or adding to one. Nothing is ever overwritten.

use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use fs_err::os::unix::fs::OpenOptionsExt;
use serde::Serialize;

use super::layout;
use super::samples::{self, NewFiles};
use crate::config::{self, Config, Problems, Settings};
use crate::error::{Problem, Result};
use crate::text::{counted, regex};

const FIRST_KIND: &str = "entrez-gene";

/// What to add.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct InitOptions {
    /// The kind of a sample task. A new benchmark gets one in any case.
    pub kind: Option<String>,
    /// That task's name, in place of the sample's own.
    pub task: Option<String>,
    /// The folder of tasks, in place of the one that is found.
    pub tasks_dir: Option<String>,
    /// Any of `github`, `iptables` and `snakemake`.
    pub helpers: Vec<String>,
}

/// What [`init`] did.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Initialized {
    /// The new files, and the new folders of a task.
    pub created: Vec<PathBuf>,
    /// The files that were there already.
    pub kept: Vec<PathBuf>,
    /// The name of the task that was added.
    pub task: Option<String>,
    /// What was found.
    pub notes: Vec<String>,
}

/// Writes `refresh.toml` unless there is one, and adds a sample task and helpers as asked.
pub fn init(settings: &Settings, options: &InitOptions) -> Result<Initialized> {
    let (problems, mut done) = (Problems::default(), Initialized::default());
    let mut config = Config::load(&settings.dir, None, &problems);
    if std::path::absolute(config.root.join("."))?
        .ancestors()
        .any(|dir| dir.join("task.toml").exists())
    {
        problems.add(Problem::new(
            "this is a task's folder; run `goldref init` at the top of the benchmark",
        ));
    }
    problems.check()?;
    let (mut files, file) = (NewFiles::new(), config.root.join(config::FILE));
    if file.exists() {
        done.kept.push(file);
    } else {
        files.push((
            file.clone(),
            configure(&mut config, options, &mut done.notes)?.into(),
        ));
        done.created.push(file);
    }
    let is_new = config.task_names().unwrap_or_default().is_empty() && options.helpers.is_empty();
    if let Some(kind) = options
        .kind
        .as_deref()
        .or((is_new || options.task.is_some()).then_some(FIRST_KIND))
    {
        files.extend(new_task(&config, kind, options.task.as_deref(), &mut done)?);
    }
    for name in &options.helpers {
        let (path, text) =
            samples::helper(name).map(|(path, text)| (config.root.join(path), text))?;
        if is_taken(&path) {
            done.kept.push(path);
        } else if !done.created.contains(&path) {
            done.created.push(path.clone());
            files.push((path, text.into()));
        }
    }
    files
        .iter()
        .try_for_each(|(path, bytes)| create(path, bytes))?;
    Ok(done)
}

fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Gives the text of `refresh.toml`, and sets `workspace` as that does.
fn configure(
    config: &mut Config,
    options: &InitOptions,
    notes: &mut Vec<String>,
) -> Result<String> {
    let found = options
        .tasks_dir
        .clone()
        .map_or_else(|| layout::tasks_dir(&config.root), |dir| Ok(Some(dir)))?;
    let tasks_dir = found.unwrap_or_else(|| "tasks".into());
    config.tasks_dir = config.root.join(&tasks_dir);
    let tasks = config.task_names().unwrap_or_default();
    if tasks.is_empty() {
        // Outside the task, whose folder a harness may hand to the program under test.
        (config.gold_pattern, config.fixtures_pattern) = (
            Some("gold/{task}".into()),
            Some("offline_fixtures/{task}".into()),
        );
    } else {
        config.gold_pattern = layout::gold_dir(&config.root, &tasks_dir, &tasks)?;
        let place = config
            .gold_pattern
            .as_deref()
            .unwrap_or("each task's own gold/ or tests/gold/");
        notes.push(format!(
            "Found {} in {tasks_dir}. Their gold is kept in {place}.",
            counted(tasks.len(), "task")
        ));
    }
    let line = |key: &str, value: Option<&String>, default: &str| match value {
        Some(value) => format!("{key} = {}\n", serde_json::json!(value)),
        None => format!("# With no {key}, it is {default} in each task's folder.\n"),
    };
    Ok(line("tasks_dir", Some(&tasks_dir), "")
        + &line(
            "gold_dir",
            config.gold_pattern.as_ref(),
            "gold/ or tests/gold/",
        )
        + &line(
            "fixtures_dir",
            config.fixtures_pattern.as_ref(),
            "offline_fixtures/",
        )
        + "\n[drift]\nthreshold = 0.15 # a larger change waits for a person\n")
}

fn new_task(
    config: &Config,
    kind: &str,
    name: Option<&str>,
    done: &mut Initialized,
) -> Result<NewFiles> {
    let sample = samples::of_kind(kind)?;
    let name = name.unwrap_or(&sample);
    if !regex!(r"^[A-Za-z0-9][\w.-]{0,99}$").is_match(name) {
        return Err(Problem::new(format!(
            "`{name}` cannot name a task; use letters, digits and hyphens"
        ))
        .into());
    }
    let folders = [config.tasks_dir.join(name), config.fixtures_dir(name)];
    if let Some(taken) = folders
        .iter()
        .chain([&config.gold_dir(name)])
        .find(|dir| is_taken(dir))
    {
        return Err(Problem::in_file(
            taken,
            "exists already; give the new task another name with --task",
        )
        .into());
    }
    let files = samples::task(&sample, name, &folders[0], &folders[1]);
    done.created.extend(
        folders
            .into_iter()
            .filter(|dir| files.iter().any(|(path, _)| path.starts_with(dir))),
    );
    done.task = Some(name.into());
    Ok(files)
}

fn create(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mode = if bytes.starts_with(b"#!") {
        0o777
    } else {
        0o666
    };
    fs::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)?
        .write_all(bytes)
}
