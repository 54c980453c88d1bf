use goldref::internal::{self, Error};

use super::{Console, Exit};

/// Discard the held candidate, and remember it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  goldref reject uniprot-fetch-features")]
pub struct Arguments {
    /// The task's name
    task: String,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let decision = internal::reject(&console.settings, &self.task)?;
        Ok(console.finish(&decision, Exit::Done))
    }
}
