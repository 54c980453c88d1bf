//! Taking what a script wrote.

use std::path::Path;

use fs_err as fs;
use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::gold::PROVENANCE;
use crate::http::Http;
use crate::table::{Table, Tables};

const LARGEST_MIB: u64 = 256;
const MOST_FILES: usize = 10_000;

/// Words to follow the script's name, if it has written more than git should hold.
pub fn excess(dir: &Path) -> Option<String> {
    let entries = WalkDir::new(dir)
        .min_depth(1)
        .into_iter()
        .flatten()
        .take(MOST_FILES + 1);
    let sizes: Vec<u64> = entries
        .map(|entry| entry.metadata().map_or(0, |found| found.len()))
        .collect();
    let is_over = sizes.len() > MOST_FILES
        || sizes
            .iter()
            .fold(0u64, |sum, size| sum.saturating_add(*size))
            > LARGEST_MIB << 20;
    is_over.then(|| {
        format!("wrote over {LARGEST_MIB} MiB or {MOST_FILES} files, which is the limit for gold")
    })
}

pub fn read(dir: &Path, http: &Http) -> Result<Tables> {
    let mut tables = Tables::new();
    for entry in WalkDir::new(dir).min_depth(1) {
        let entry = entry.map_err(std::io::Error::from)?;
        let path = entry.path().strip_prefix(dir).unwrap_or(entry.path());
        let refuse = |why: &str| {
            Error::failed(http.scrub(&format!(
                "the script wrote {}, which {why}; change the script",
                path.display()
            )))
        };
        let name = path.to_str().filter(|name| {
            *name != PROVENANCE
                && !name
                    .split('/')
                    .any(|part| part.eq_ignore_ascii_case(".git"))
        });
        let name = name.ok_or_else(|| refuse("cannot be a name in the gold"))?;
        if entry.file_type().is_dir() {
            continue;
        }
        // A link made in the sandbox would be followed outside it.
        let bytes = if entry.file_type().is_file() {
            fs::read(entry.path())?
        } else {
            return Err(refuse("is not a plain file"));
        };
        if [name.into(), String::from_utf8_lossy(&bytes)]
            .iter()
            .any(|text| http.scrub(text) != *text)
        {
            return Err(refuse("holds the API key"));
        }
        tables.insert(name.into(), Table::verbatim(name, bytes));
    }
    Ok(tables)
}
