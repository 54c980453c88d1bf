//! Harbor's reward files. It reads `reward.json` if there is one, and takes a missing file as an error.

use std::io;
use std::path::Path;

use serde_json::{Map, Value};

use super::Grade;
use crate::files::{if_present, pretty_json, write_atomically};

const TEXT: &str = "reward.txt";
const JSON: &str = "reward.json";

/// Files from before, or from the program under test, must not stand if we fail to give a score.
pub(super) fn withdraw(dir: &Path) -> io::Result<()> {
    for path in [TEXT, JSON].map(|name| dir.join(name)) {
        if_present(if path.is_dir() {
            fs_err::remove_dir_all(path)
        } else {
            fs_err::remove_file(path)
        })?;
    }
    Ok(())
}

/// Harbor takes numbers only, with no nesting.
pub(super) fn write(dir: &Path, grade: &Grade) -> io::Result<()> {
    let reward = u8::from(grade.passed);
    let components = grade
        .components
        .iter()
        .map(|(name, value)| (name.clone(), Value::from(*value)));
    let rewards: Map<_, _> = components
        .chain([
            ("reward".into(), reward.into()),
            ("score".into(), grade.score.into()),
        ])
        .collect();
    write_atomically(&dir.join(JSON), &pretty_json(&rewards)?)?;
    write_atomically(&dir.join(TEXT), format!("{reward}\n").as_bytes())
}
