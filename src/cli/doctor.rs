use goldref::internal::{self, Error};

use super::{Console, Exit};

/// Try each service with one small request, try the API key, and look for the optional programs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  goldref doctor")]
pub struct Arguments {}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let diagnosis = internal::doctor(&console.settings)?;
        Ok(console.finish(&diagnosis, Exit::failed_if(diagnosis.has_failure())))
    }
}
