//! What every command is told by its caller.

use std::path::PathBuf;
use std::rc::Rc;

use super::{Problems, Workspace};
use crate::error::Result;
use crate::progress::Progress;
use crate::upstream::{Identity, Mirror, Session};

/// What an `oracle` task's script runs in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sandbox {
    /// The first of the next three that is installed and that the task allows.
    #[default]
    Auto,
    /// The task's image, in Docker.
    Docker,
    /// The task's image, in Podman.
    Podman,
    /// The host's programs, under bubblewrap.
    Bubblewrap,
    /// Nothing: the script has all the user's rights.
    None,
}

/// Where a command works, and where its answers come from.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// A folder in the benchmark. Empty means the current one.
    pub dir: PathBuf,
    /// Answer from fixtures, and open no connection.
    pub offline: bool,
    /// A server that stands in for the services.
    pub mirror: Option<Mirror>,
    /// A pack to take fixtures from, in place of the benchmark's folders.
    pub pack: Option<PathBuf>,
    /// What scripts run in.
    pub sandbox: Sandbox,
    /// Where to report progress.
    pub progress: Progress,
}

impl Settings {
    /// For the fixtures at `path`, which is a benchmark or a pack.
    pub(crate) fn of_fixtures(path: &std::path::Path) -> Self {
        if path.is_dir() {
            Self { dir: path.into(), ..Self::default() }
        } else {
            Self { pack: Some(path.into()), ..Self::default() }
        }
    }

    pub(crate) fn pack(&self) -> Option<PathBuf> {
        self.pack.as_ref().map(|file| self.dir.join(file))
    }

    pub(crate) fn session(&self, workspace: &Workspace, problems: &Problems) -> Rc<Session> {
        let identity = Identity::from_env().map_err(|problem| problems.add(problem)).unwrap_or_default();
        Session::new(workspace.policy, identity, self.mirror.clone(), self.progress.clone())
    }

    /// One thread drives all requests; reads are hashed and inflated on threads of their own.
    pub(crate) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
    }
}
