//! The folders that a script sees.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fs_err as fs;

use super::Script;
use crate::error::Result;

pub const SOLUTION: &str = "/solution";
pub const DATA: &str = "/app/data";
const FIXTURES: &str = "/app/offline_fixtures";

pub struct Mounts {
    /// Holds `app` and `tmp`.
    pub scratch: tempfile::TempDir,
    pub output: PathBuf,
    pub read_only: Vec<Mount>,
    pub gold: Option<PathBuf>,
}

pub struct Mount {
    pub on_host: PathBuf,
    /// Where the script sees it.
    pub inside: &'static str,
}

impl Mounts {
    pub fn new(script: &Script, with_fixtures: bool) -> Result<Self> {
        let scratch = tempfile::Builder::new()
            .prefix("goldref-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let output = scratch.path().join("app/output");
        for dir in [&output, &scratch.path().join("tmp")] {
            fs::create_dir_all(dir)?;
            // An image may run as any user.
            fs::set_permissions(dir, Permissions::from_mode(0o777))?;
        }

        let mut wanted = vec![
            (script.task_dir.join("solution"), SOLUTION),
            (script.task_dir.join("data"), DATA),
        ];
        if with_fixtures {
            wanted.push((script.fixtures_dir.clone(), FIXTURES));
        }
        let mut read_only = Vec::new();
        for (dir, inside) in wanted {
            // A task need not have each of them.
            if let Ok(on_host) = dir.canonicalize() {
                read_only.push(Mount { on_host, inside });
            }
        }
        Ok(Self {
            scratch,
            output,
            read_only,
            gold: script.gold_dir.canonicalize().ok(),
        })
    }

    /// Unique on this machine, and so fit to name a container.
    pub fn name(&self) -> &OsStr {
        self.scratch.path().file_name().unwrap_or_default()
    }

    pub fn on_host(&self, inside: &str) -> Option<&Path> {
        let mount = self.read_only.iter().find(|mount| mount.inside == inside)?;
        Some(&mount.on_host)
    }
}
