//! Running a task's own script: in its image, under bubblewrap, or as it is.

mod mounts;
mod runner;
mod watch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use self::mounts::Mounts;
use self::runner::Runner;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::http::Http;

/// The script's path in a task's folder.
pub const SCRIPT: &str = "solution/solve.sh";

/// A task's script, and what it may use.
pub struct Script {
    pub task_dir: PathBuf,
    /// Shown to a script that is cut off from its network.
    pub fixtures_dir: PathBuf,
    /// Hidden from the script.
    pub gold_dir: PathBuf,
    pub image: Option<String>,
    pub has_network: bool,
    pub time_limit: Duration,
}

/// A run that ended well. What it wrote is removed when this is dropped.
pub struct FinishedRun {
    mounts: Mounts,
    pub ran_in: RanIn,
}

#[derive(Debug, Clone, Copy)]
pub struct RanIn {
    /// `docker`, `podman`, `bubblewrap` or `none`.
    pub runner: &'static str,
    pub uses_image: bool,
}

impl FinishedRun {
    pub fn output_dir(&self) -> &Path {
        &self.mounts.output
    }
}

impl Script {
    pub fn path(&self) -> PathBuf {
        self.task_dir.join(SCRIPT)
    }

    /// Whether it needs a network, and gets none.
    pub fn is_cut_off(&self, settings: &Settings) -> bool {
        self.has_network && settings.offline
    }

    /// `http` only masks the secrets in what the script prints.
    pub async fn run(&self, settings: &Settings, http: &Http) -> Result<FinishedRun> {
        let is_cut_off = self.is_cut_off(settings);
        let runner = Runner::choose(settings.sandbox, self.image.as_deref(), is_cut_off)?;
        let mounts = Mounts::new(self, is_cut_off)?;
        let command = runner.command(&mounts, self.has_network && !is_cut_off, settings);
        let Err(stop) = watch::run(command, self.time_limit, &mounts.output, http).await else {
            return Ok(FinishedRun {
                mounts,
                ran_in: runner.ran_in(),
            });
        };
        runner.stop(&mounts);

        let cause = format!("the script {} {stop}", self.path().display());
        let error = Error::script(http.scrub(&cause));
        let hints: Vec<&str> = stop.hint().into_iter().chain(runner.hint()).collect();
        if hints.is_empty() {
            return Err(error);
        }
        Err(error.hint(hints.join("; ")))
    }
}
