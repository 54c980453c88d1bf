//! Completions, man pages and the command reference, all made from the arguments' own definitions.

use std::path::PathBuf;

use clap::{Arg, Args, Command, CommandFactory};
use goldref::internal::Error;
use serde::Serialize;

use super::{Cli, Console, Exit};

/// Print a script that completes goldref's commands in a shell
#[derive(Args)]
#[command(
    after_help = "Example:\n  goldref completions bash > ~/.local/share/bash-completion/completions/goldref"
)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

/// Print the man page, or write one for each command
#[derive(Args)]
#[command(after_help = "Example:\n  goldref man -o ~/.local/share/man/man1")]
pub struct Man {
    /// Write goldref.1 and a page for each command to DIR
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print the reference of all commands as Markdown
    #[arg(long, conflicts_with = "output")]
    markdown: bool,
}

#[derive(Serialize)]
struct Document {
    text: String,
}

impl std::fmt::Display for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

fn show(console: &Console, bytes: &[u8]) -> Result<Exit, Error> {
    Ok(console.finish(
        &Document {
            text: String::from_utf8_lossy(bytes).into(),
        },
        Exit::Done,
    ))
}

impl Completions {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "goldref", &mut script);
        show(console, &script)
    }
}

impl Man {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let (program, mut text) = (Cli::command().disable_help_subcommand(true), Vec::new());
        if let Some(dir) = &self.output {
            fs_err::create_dir_all(dir)?;
            clap_mangen::generate_to(program, dir)?;
            text = format!("Wrote the man pages to {}.\n", dir.display()).into();
        } else if self.markdown {
            text = reference(program).into();
        } else {
            clap_mangen::Man::new(program).render(&mut text)?;
        }
        show(console, &text)
    }
}

fn reference(mut program: Command) -> String {
    program.build();
    let options = table(program.get_arguments());
    let notes = program
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let commands: String = program
        .get_subcommands()
        .map(|command| section(command, "goldref"))
        .collect();
    format!(
        "# Commands\n\n<!-- Made by `goldref man --markdown`. -->\n\nOn every command:\n{options}\n```text\n{notes}\n```\n{commands}"
    )
}

fn section(command: &Command, parent: &str) -> String {
    let name = format!("{parent} {}", command.get_name());
    if command.has_subcommands() {
        return command
            .get_subcommands()
            .map(|step| section(step, &name))
            .collect();
    }
    let about = command
        .get_about()
        .map(ToString::to_string)
        .unwrap_or_default();
    let example = command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let example: String = example
        .lines()
        .skip(1)
        .map(|line| format!("{}\n", line.trim()))
        .collect();
    let is_own = |argument: &&Arg| !argument.is_global_set() || argument.get_id() == "only";
    format!(
        "\n## {name}\n\n{about}.\n\n```sh\n{example}```\n{}",
        table(command.get_arguments().filter(is_own))
    )
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let short = argument
            .get_short()
            .filter(|_| argument.get_long().is_some())
            .map(|short| format!("-{short}, "));
        let mut help = argument
            .get_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        if argument.get_action().takes_values() {
            let choices = Vec::from_iter(
                argument
                    .get_possible_values()
                    .iter()
                    .map(|value| value.get_name().to_owned()),
            );
            help.extend((!choices.is_empty()).then(|| format!(": {}", choices.join(", "))));
            help.extend(
                argument
                    .get_default_values()
                    .iter()
                    .map(|value| format!(" [default: {}]", value.display())),
            );
        }
        help.extend(
            argument
                .get_env()
                .map(|name| format!(" (also `{}`)", name.display())),
        );
        format!(
            "| `{}{argument}` | {} |\n",
            short.unwrap_or_default(),
            help.replace('|', "\\|")
        )
    };
    let rows: String = arguments
        .filter(|argument| !argument.is_hide_set() && argument.get_id() != "help")
        .map(row)
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| Argument | Meaning |\n|---|---|\n{rows}")
    }
}
