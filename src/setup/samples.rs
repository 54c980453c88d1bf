//! The files that `init` can write. The sample tasks are the project's own.

use std::path::{Path, PathBuf};

use rust_embed::Embed;

use crate::error::{Problem, Result};
use crate::kinds::kind_names;
use crate::text::suggestion;

#[derive(Embed)]
#[folder = "tasks"]
#[exclude = "*.gz"]
struct Tasks;

#[derive(Embed)]
#[folder = "offline_fixtures"]
struct Fixtures;

#[derive(Embed)]
#[folder = "templates/tasks"]
struct Templates;

/// Each helper's name, its path in a benchmark, and its text.
const HELPERS: [(&str, &str, &str); 3] = [
    (
        "github",
        ".github/workflows/goldref.yml",
        include_str!("../../contrib/goldref.yml"),
    ),
    (
        "iptables",
        "scripts/allow-hosts.sh",
        include_str!("../../contrib/allow-hosts.sh"),
    ),
    (
        "snakemake",
        "workflow/Snakefile",
        include_str!("../../contrib/Snakefile"),
    ),
];

pub type NewFiles = Vec<(PathBuf, Vec<u8>)>;

fn below<E: Embed>(folder: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
    E::iter().filter_map(move |path| {
        Some((
            path.strip_prefix(folder)?.strip_prefix('/')?.to_owned(),
            E::get(&path)?.data.into(),
        ))
    })
}

fn task_files(name: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
    below::<Tasks>(name).chain(below::<Templates>(name))
}

/// The name of the sample task of `kind`.
pub fn of_kind(kind: &str) -> Result<String> {
    let line = format!(
        "\nkind = \"{}\"",
        kind.trim().to_lowercase().replace('_', "-")
    );
    let names = Tasks::iter()
        .chain(Templates::iter())
        .filter_map(|path| Some(path.strip_suffix("/task.toml")?.to_owned()));
    let is_of_kind = |name: &String| {
        task_files(name).any(|(path, bytes)| {
            path == "task.toml" && String::from_utf8_lossy(&bytes).contains(&line)
        })
    };
    let unknown = || {
        format!(
            "there is no kind `{kind}`; {}",
            suggestion(kind, &kind_names())
        )
    };
    Ok(names
        .into_iter()
        .find(is_of_kind)
        .ok_or_else(|| Problem::new(unknown()))?)
}

/// The task `sample` under another `name`.
pub fn task(sample: &str, name: &str, dir: &Path, fixtures_dir: &Path) -> NewFiles {
    let renamed = |(path, bytes): (String, Vec<u8>)| {
        (
            dir.join(path),
            String::from_utf8_lossy(&bytes).replace(sample, name).into(),
        )
    };
    task_files(sample)
        .map(renamed)
        .chain(below::<Fixtures>(sample).map(|(path, bytes)| (fixtures_dir.join(path), bytes)))
        .collect()
}

pub fn helper(name: &str) -> Result<(&'static str, &'static str)> {
    let unknown = || {
        Problem::new(format!(
            "there is no helper `{name}`; {}",
            suggestion(name, &HELPERS.map(|(name, ..)| name))
        ))
    };
    let (_, path, text) = HELPERS
        .into_iter()
        .find(|(known, ..)| known.eq_ignore_ascii_case(name))
        .ok_or_else(unknown)?;
    Ok((path, text))
}
