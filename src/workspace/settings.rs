//! What every command is told by its caller.

use std::path::PathBuf;
use std::rc::Rc;

use super::{Problems, Workspace};
use crate::error::Result;
use crate::progress::Progress;
use crate::upstream::{Identity, Mirror, Session};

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
    /// Where to report progress.
    pub progress: Progress,
}

impl Settings {
    pub(crate) fn session(&self, workspace: &Workspace, problems: &Problems) -> Rc<Session> {
        let identity = Identity::from_env().map_err(|problem| problems.add(problem)).unwrap_or_default();
        Session::new(workspace.policy, identity, self.mirror.clone(), self.progress.clone())
    }

    /// One thread drives all requests; reads are hashed and inflated on threads of their own.
    pub(crate) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
    }
}
