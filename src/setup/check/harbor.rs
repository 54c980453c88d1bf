//! Whether Harbor would take a folder for a task. It passes over one that it would not, without a word.

use super::{Finding, warning};
use crate::config::{TASK_IMAGE, TaskConfig};
use crate::error::Problem;

const RULE: &str = "not-a-task";
const CONSEQUENCE: &str = "so Harbor would not take this folder for a task";

pub fn check_image(task: &TaskConfig) -> Option<Finding> {
    let definitions = ["environment/Dockerfile", "environment/docker-compose.yaml"];
    if task.harbor.image.is_some() || definitions.iter().any(|name| task.dir.join(name).is_file()) {
        return None;
    }
    let message = format!(
        "names no image, {CONSEQUENCE}; set docker_image = \"{TASK_IMAGE}\" under [environment], or add environment/Dockerfile"
    );
    let problem = Problem::at(&task.file, task.harbor.environment.unwrap_or(1), message);
    Some(warning(RULE, problem))
}

pub fn check_file(task: &TaskConfig, name: &str) -> Option<Finding> {
    let file = task.dir.join(name);
    // A task with steps has these files in the folder of each.
    if file.is_file() || task.dir.join("steps").is_dir() {
        return None;
    }
    let problem = Problem::in_file(&file, format!("is missing, {CONSEQUENCE}; add it"));
    Some(warning(RULE, problem))
}

pub fn check_links(task: &TaskConfig) -> Vec<Finding> {
    let Ok(task_dir) = task.dir.canonicalize() else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    for folder in ["solution", "tests"] {
        for entry in walkdir::WalkDir::new(task.dir.join(folder))
            .into_iter()
            .flatten()
        {
            let is_inside = || {
                entry
                    .path()
                    .canonicalize()
                    .is_ok_and(|real| real.starts_with(&task_dir))
            };
            if entry.path_is_symlink() && !is_inside() {
                let message = format!(
                    "is a link that leads out of the task, {CONSEQUENCE}; put a copy in its place"
                );
                findings.push(warning(RULE, Problem::in_file(entry.path(), message)));
            }
        }
    }
    findings
}
