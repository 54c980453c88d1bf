use goldref::internal::{self, Error};

use super::review::Forms;
use super::{Console, Exit};

/// Report on the change of a task's gold between two revisions
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  goldref diff uniprot-fetch-features v1.0 HEAD --markdown changes.md"
)]
pub struct Arguments {
    /// The task's name
    task: String,
    /// From and to [default: from the gold before the present one, to the work tree]
    #[arg(value_name = "REV", num_args = 0..=2)]
    revisions: Vec<String>,
    /// Give the drift and its counts alone, which is quicker for large gold
    #[arg(long)]
    counts: bool,
    #[command(flatten)]
    forms: Forms,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let review = internal::diff(
            &console.settings,
            &self.forms.options(Some(&self.task)),
            &self.revisions,
            self.counts,
        )?;
        self.forms.show(console, &review, Exit::Done)
    }
}
