use goldref::internal::{self, Error};

use super::{Console, Exit};

/// Say whether the benchmark is safe to run today; uses no network
///
/// It is not, and the exit code is 3, if any gold is held, failed, outdated or uncommitted.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  goldref status --max-age 30")]
pub struct Arguments {
    /// Also count gold that has not been confirmed for this many days
    #[arg(long, value_name = "DAYS")]
    max_age: Option<u32>,
    /// Look at this task alone, or at those that fit a glob; may be given several times
    #[arg(long, value_name = "TASK")]
    only: Vec<String>,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let status = internal::status(&console.settings, &self.only, self.max_age)?;
        Ok(console.finish(&status, Exit::needs_person_if(!status.safe)))
    }
}
