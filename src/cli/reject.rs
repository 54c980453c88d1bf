use goldref::internal::{self, Error};

use super::{Console, Exit};

/// Discard the candidate that awaits review, and remember it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  goldref reject uniprot-fetch-features")]
pub struct Arguments {
    /// The task's name
    task: String,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        Ok(console.finish(
            &internal::reject(&console.settings, &self.task)?,
            Exit::Done,
        ))
    }
}
