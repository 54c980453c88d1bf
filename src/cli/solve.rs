use std::path::PathBuf;

use goldref::Error;

use super::{Console, Exit};

/// Write the answer that a task's own recipe gives, without reading its gold
#[derive(clap::Args)]
#[command(after_help = "Example:\n  goldref solve entrez-gene-lookup -o answer")]
pub struct Arguments {
    /// The task's name
    task: String,
    /// The folder for the answer
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        Ok(console.finish(&goldref::solve(&console.settings, &self.task, &self.output)?, Exit::Done))
    }
}
