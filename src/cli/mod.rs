//! The arguments that all commands share, and the choice of command.

mod accept;
mod batch;
mod check;
mod diff;
mod doctor;
mod fetch;
mod fingerprint;
mod fixtures;
mod grade;
mod init;
mod leaderboard;
mod log;
mod manual;
mod output;
mod progress;
mod propose;
mod refresh;
mod reject;
mod review;
mod solve;
mod stage;
mod trim;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::FalseyValueParser;
use clap::{Args, Parser, Subcommand};
use goldref::{Mirror, Sandbox, Settings};

use self::output::{Console, Exit, complain, print};
use self::progress::Display as ProgressDisplay;

const AFTER_HELP: &str = "\
Environment:
  NCBI_API_KEY  Raises NCBI's rate from 3 to 10 requests a second. Never printed or stored
  NCBI_EMAIL    A contact address, which NCBI asks for
  GOLDREF_PACK  A pack to take fixtures from whenever they are needed

Exit codes:
  0  Done, nothing to look at
  1  Something could not be done (outage, bad download, disk)
  2  Bad arguments, configuration or input file; nothing was changed
  3  Done, and a person should look";

/// Keeps a bioinformatics benchmark's expected answers ("gold") true while public databases change
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
struct Global {
    /// Work as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    dir: Option<PathBuf>,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    json: bool,
    /// Answer from fixtures, and open no connection
    #[arg(long, global = true, env = "BIOTERM_OFFLINE", hide_env_values = true, value_parser = FalseyValueParser::new())]
    offline: bool,
    /// Send a request for https://HOST/PATH to URL/HOST/PATH
    #[arg(
        long,
        value_name = "URL",
        global = true,
        env = "GOLDREF_MIRROR",
        hide_env_values = true
    )]
    mirror: Option<String>,
    /// Take fixtures from this pack, and work offline
    #[arg(long, value_name = "FILE", global = true)]
    pack: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "For a task whose gold comes from its solve.sh")]
struct Isolation {
    /// Run the script in this [default: the first that is installed]
    #[arg(long, value_parser = ["docker", "podman", "bubblewrap"], ignore_case = true, env = "GOLDREF_SANDBOX")]
    sandbox: Option<String>,
    /// Run the script with no sandbox, and all your rights
    #[arg(long)]
    no_isolation: bool,
}

impl Isolation {
    fn applied_to(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        settings.sandbox = match self.sandbox.as_deref().map(str::to_lowercase).as_deref() {
            _ if self.no_isolation => Sandbox::None,
            Some("docker") => Sandbox::Docker,
            Some("podman") => Sandbox::Podman,
            Some(_) => Sandbox::Bubblewrap,
            None => Sandbox::Auto,
        };
        settings
    }
}

#[derive(Subcommand)]
enum Command {
    Init(init::Arguments),
    Check(check::Arguments),
    Doctor(doctor::Arguments),
    Refresh(refresh::Arguments),
    Review(review::Arguments),
    Accept(accept::Arguments),
    Reject(reject::Arguments),
    Propose(propose::Arguments),
    Diff(diff::Arguments),
    Log(log::Arguments),
    Fetch(fetch::Arguments),
    Fingerprint(fingerprint::Arguments),
    Trim(trim::Arguments),
    Grade(grade::Arguments),
    Solve(solve::Arguments),
    Stage(stage::Arguments),
    Leaderboard(leaderboard::Arguments),
    Fixtures(fixtures::Arguments),
    Batch(batch::Arguments),
    Completions(manual::Completions),
    Man(manual::Man),
}

fn open(global: Global) -> Result<Console, String> {
    if let Some(dir) = &global.dir {
        std::env::set_current_dir(dir).map_err(|error| {
            format!(
                "cannot work in {}: {error}; check the path after -C",
                dir.display()
            )
        })?;
    }
    let progress = ProgressDisplay::new();
    let mut settings = Settings::default();
    settings.offline = global.offline || global.pack.is_some();
    settings.pack = global.pack.or(std::env::var_os("GOLDREF_PACK")
        .filter(|file| !file.is_empty())
        .map(Into::into));
    settings.mirror = global
        .mirror
        .filter(|url| !url.is_empty())
        .map(|url| url.parse::<Mirror>())
        .transpose()?;
    settings.progress = progress.listener();
    Ok(Console {
        settings,
        progress,
        json: global.json,
    })
}

pub fn run() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    let exit = match open(global) {
        Err(message) => complain(&[message], Exit::BadInput),
        Ok(console) => match command {
            Command::Refresh(arguments) => arguments.run(&console),
            Command::Review(arguments) => arguments.run(&console),
            Command::Accept(arguments) => arguments.run(&console),
            Command::Reject(arguments) => arguments.run(&console),
            Command::Diff(arguments) => arguments.run(&console),
            Command::Log(arguments) => arguments.run(&console),
            Command::Fetch(arguments) => arguments.run(&console),
            Command::Fingerprint(arguments) => arguments.run(&console),
            Command::Grade(arguments) => arguments.run(&console),
            Command::Leaderboard(arguments) => arguments.run(&console),
            Command::Trim(arguments) => arguments.run(&console),
            Command::Stage(arguments) => arguments.run(&console),
            Command::Fixtures(arguments) => arguments.run(&console),
            Command::Init(arguments) => arguments.run(&console),
            Command::Check(arguments) => arguments.run(&console),
            Command::Propose(arguments) => arguments.run(&console),
            Command::Batch(arguments) => arguments.run(&console),
            Command::Completions(arguments) => arguments.run(&console),
            Command::Man(arguments) => arguments.run(&console),
            Command::Doctor(arguments) => arguments.run(&console),
            Command::Solve(arguments) => arguments.run(&console),
        }
        .unwrap_or_else(|error| console.fail(&error)),
    };
    ExitCode::from(exit.code())
}
