use goldref::internal::{self, Error};

use super::{Console, Exit};

/// Make the held candidate the task's gold, and commit it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  goldref accept uniprot-fetch-features --reason \"UniProt renamed a feature type\""
)]
pub struct Arguments {
    /// The task's name
    task: String,
    /// Why the change is right; it goes into the provenance and the commit
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let decision = internal::accept(&console.settings, &self.task, &self.reason)?;
        let exit = Exit::failed_if(decision.commit_error.is_some());
        Ok(console.finish(&decision, exit))
    }
}
