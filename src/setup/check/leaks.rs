//! Ways in which the gold or the pass mark could reach whoever is to solve a task.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Finding, error};
use crate::config::TaskConfig;
use crate::drift::Fraction;
use crate::error::Problem;
use crate::files::{digest_of_file, visible_files};
use crate::kinds::LoadedTask;
use crate::text::{self, regex};

/// The program under test gets the first, and an image that is built from the second.
const EXPOSED: [&str; 2] = ["data", "environment"];

pub fn of_task(task: &TaskConfig) -> Vec<Finding> {
    let reads = visible_files(&task.dir.join("solution"))
        .into_iter()
        .filter(|file| file.extension().is_none_or(|ending| ending != "md"));
    let reads = reads.flat_map(|file| {
        naming_gold(
            &file,
            &|_| false,
            "the solution reads the gold; make it work the answer out",
        )
    });
    let is_setup = |file: &PathBuf| {
        regex!(r"(?i)(docker|container)file|\.ya?ml$")
            .is_match(&file.file_name().unwrap_or_default().to_string_lossy())
    };
    let setup = visible_files(&task.dir.join("environment"))
        .into_iter()
        .filter(is_setup);
    let mounts = setup.flat_map(|file| {
        naming_gold(
            &file,
            &|line| mounts_gold(line, &file, task),
            "this gives the gold to the program under test; keep it in tests/gold/, which only the verifier gets",
        )
    });
    let exposed = mounts
        .chain(within_reach(task))
        .map(|problem| error("gold-exposed", problem));
    reads
        .map(|problem| error("solution-reads-gold", problem))
        .chain(exposed)
        .collect()
}

/// The lines that have a path to a gold folder, outside comments, or of which `is_leak`.
fn naming_gold(file: &Path, is_leak: &dyn Fn(&str) -> bool, message: &str) -> Vec<Problem> {
    let path = regex!(
        r#"(^|[^\w.-])gold/|/gold($|[^\w.-])|\bGOLD_DIR\b|(/|join\(.*|Path\()\s*["']gold["']|^\s*(COPY|ADD)\s.*\bgold(\s|$)"#
    );
    let text = text::read(file).unwrap_or_default();
    let code = text
        .lines()
        .map(|line| regex!(r".*goldref: allow.*|(^|\s)#.*").replace(line, ""));
    (1..)
        .zip(code)
        .filter(|(_, line)| path.is_match(line) || is_leak(line))
        .map(|(line, _)| Problem::at(file, line, message))
        .collect()
}

/// Whether `line` of a compose `file` mounts a folder that the gold is in.
fn mounts_gold(line: &str, file: &Path, task: &TaskConfig) -> bool {
    let source = regex!(r#"^\s*(?:-|source:)\s*["']?(\.[^:"'\s]*)"#)
        .captures(line)
        .and_then(|found| file.with_file_name(&found[1]).canonicalize().ok());
    source
        .zip(task.gold_dir.canonicalize().ok())
        .is_some_and(|(source, gold)| gold.starts_with(source))
}

/// Gold that lies in an exposed folder, is linked from there, or has a copy there.
fn within_reach(task: &TaskConfig) -> Vec<Problem> {
    let Ok(gold_dir) = task.gold_dir.canonicalize() else {
        return Vec::new();
    };
    let size = |file: &Path| file.metadata().map_or(0, |found| found.len());
    let mut by_size: HashMap<u64, Vec<PathBuf>> = HashMap::new();
    visible_files(&gold_dir)
        .into_iter()
        .filter(|file| size(file) > 0)
        .for_each(|file| by_size.entry(size(&file)).or_default().push(file));
    let entries = EXPOSED
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(task.dir.join(folder)))
        .flatten();
    let problem = |entry: walkdir::DirEntry| {
        let (path, real) = (entry.path(), entry.path().canonicalize().ok()?);
        let is_copy = |gold: &PathBuf| {
            path.is_file() && digest_of_file(gold).ok() == digest_of_file(path).ok()
        };
        let what = if real == gold_dir || (entry.path_is_symlink() && gold_dir.starts_with(&real)) {
            "leads to the gold"
        } else if by_size
            .get(&size(path))
            .is_some_and(|same| same.iter().any(is_copy))
        {
            "is the same as a file of the gold"
        } else {
            return None;
        };
        Some(Problem::in_file(
            path,
            format!("{what}, and the program under test can read it; move it out of this folder"),
        ))
    };
    entries.filter_map(problem).collect()
}

/// A prompt that names the mark invites answers that just reach it.
pub fn of_pass_mark(plan: &LoadedTask) -> Vec<Finding> {
    let (file, mark) = (
        plan.config.dir.join("instruction.md"),
        plan.record.pass_mark,
    );
    if plan.schema.grader.is_none() && mark == Fraction::percent(100) {
        return Vec::new();
    }
    let is_mark = |number: regex_lite::Captures<'_>| {
        let value: f64 = number[1].parse().unwrap_or_default();
        let value = if number.get(2).is_some() {
            value / 100.0
        } else {
            value
        };
        (number.get(2).is_some() || number[1].contains('.')) && (value - mark.as_f64()).abs() < 1e-9
    };
    // A version such as 1.0.2 is taken whole, and is no number.
    let numbers = regex!(r"(?i)(?:^|[^\w.])(\.?\d+(?:\.\d+)*)(\s*(?:%|per ?cent))?");
    let text = text::read(&file).unwrap_or_default();
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| numbers.captures_iter(line).any(is_mark));
    lines
        .map(|(line, _)| {
            error(
                "pass-mark",
                Problem::at(
                    &file,
                    line,
                    format!("shows the pass mark, {mark}; take it out of the prompt"),
                ),
            )
        })
        .collect()
}
