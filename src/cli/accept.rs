use goldref::internal::{self, Error};

use super::questions::{can_ask, prompt};
use super::{Console, Exit, print};

/// Make the held candidate the task's gold, and commit it
///
/// On a terminal, it asks first if a refresh has replaced the candidate and `review` has not shown the new one.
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
    /// Accept only the candidate with this id, as `refresh` and `review` show it
    #[arg(long, value_name = "ID")]
    candidate: Option<String>,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let mut candidate = self.candidate;
        if candidate.is_none() && can_ask(console) {
            let offer = internal::offer(&console.settings, &self.task)?;
            if offer.is_unseen {
                print(&offer, Exit::Done);
                let typed = prompt("Accept it? [y/N] ")?.unwrap_or_default();
                if !matches!(typed.to_lowercase().as_str(), "y" | "yes") {
                    return Ok(print(&"It stays held.\n", Exit::NeedsPerson));
                }
            }
            candidate = Some(offer.candidate().into());
        }
        let decision = internal::accept(
            &console.settings,
            &self.task,
            &self.reason,
            candidate.as_deref(),
        )?;
        let exit = Exit::failed_if(decision.commit_error.is_some());
        Ok(console.finish(&decision, exit))
    }
}
