use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use goldref::internal::{self, Error, ExecOptions, Inert, ServeOptions, Served, WrapperOptions};

use super::{Console, Exit};

/// Verify, pack and serve recorded answers, for labs with no network
#[derive(Args)]
#[command(
    after_help = "Example:\n  goldref fixtures exec -- curl -s https://rest.uniprot.org/uniprotkb/P05067.gff"
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Take this task's fixtures alone; may be given several times
    #[arg(long, value_name = "TASK", global = true)]
    only: Vec<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Rebuild each gold from its fixtures, and compare
    #[command(after_help = "Example:\n  goldref fixtures verify --pack fixtures.tar")]
    Verify,
    /// Write the fixtures to one file, with the reads that are too large for git
    #[command(after_help = "Example:\n  goldref fixtures pack fixtures.tar")]
    Pack {
        /// The tar file to write
        file: PathBuf,
    },
    /// Answer on 127.0.0.1, as an HTTPS proxy and as a mirror
    #[command(after_help = "Example:\n  goldref fixtures serve --port 8080 --ca ca.pem")]
    Serve {
        /// The port [default: a free one]
        #[arg(long)]
        port: Option<u16>,
        /// Write the certificate that clients must trust here [default: a temporary file]
        #[arg(long, value_name = "FILE")]
        ca: Option<PathBuf>,
        #[command(flatten)]
        log: Log,
    },
    /// Run a command with its requests answered from the fixtures, and end with its exit code
    #[command(after_help = "Example:\n  goldref fixtures exec -- python3 solve.py")]
    Exec {
        #[command(flatten)]
        log: Log,
        #[arg(long, hide = true)]
        wrapped: Option<PathBuf>,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Write curl, wget and EDirect wrappers that use the fixtures when BIOTERM_OFFLINE=1
    #[command(
        after_help = "Example:\n  goldref fixtures wrappers /opt/goldref/bin --pack /opt/fixtures.tar --also python3"
    )]
    Wrappers {
        /// The folder to write them to
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Wrap this program too; may be given several times
        #[arg(long, value_name = "PROGRAM")]
        also: Vec<String>,
    },
}

#[derive(Args)]
struct Log {
    /// Add a line of JSON to FILE for each request that is not answered in full
    #[arg(
        long,
        value_name = "FILE",
        env = "GOLDREF_MISSES",
        hide_env_values = true
    )]
    misses: Option<PathBuf>,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let (settings, only) = (&console.settings, self.only);
        match self.action {
            Action::Verify => {
                let verification = internal::verify_fixtures(settings, &only)?;
                Ok(console.finish(&verification, Exit::of(verification.has_failure(), false)))
            }
            Action::Pack { file } => {
                let packed = internal::pack_fixtures(settings, &only, &file)?;
                Ok(console.finish(&packed, Exit::of(packed.file.is_none(), false)))
            }
            Action::Serve { port, ca, log } => {
                let mut options = ServeOptions::default();
                (options.only, options.port, options.ca, options.misses) =
                    (only, port.unwrap_or(0), ca, log.misses);
                let served = internal::serve(settings, &options, |listening| {
                    _ = console.finish(listening, Exit::Done)
                })?;
                tell(console, &served, &served, &[]);
                Ok(Exit::Done)
            }
            Action::Exec {
                log,
                wrapped,
                command,
            } => {
                let mut options = ExecOptions::default();
                (
                    options.only,
                    options.command,
                    options.misses,
                    options.wrapped,
                ) = (only, command, log.misses, wrapped);
                let executed = internal::exec(settings, &options)?;
                if options.wrapped.is_none() || executed.served.missed > 0 {
                    tell(console, &executed, &executed.served, &executed.notes);
                }
                Ok(Exit::Passed(executed.exit_code))
            }
            Action::Wrappers { folder, also } => {
                let mut options = WrapperOptions::default();
                (options.only, options.dir, options.also, options.goldref) =
                    (only, folder, also, std::env::current_exe()?);
                Ok(console.finish(&internal::wrappers(settings, &options)?, Exit::Done))
            }
        }
    }
}

/// On stderr, since stdout is the command's own, or has told how to reach the server.
fn tell(console: &Console, result: &impl serde::Serialize, served: &Served, notes: &[String]) {
    let notes: String = notes
        .iter()
        .map(|note| format!("    note: {}\n", Inert(note)))
        .collect();
    let text = if console.json {
        format!("{}\n", serde_json::json!(result))
    } else {
        format!("{served}{notes}")
    };
    let _ = std::io::stderr().write_all(text.as_bytes());
}
