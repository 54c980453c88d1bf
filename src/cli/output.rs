//! Printing results and errors, and the exit codes.

use super::progress::Display as ProgressDisplay;
use console::style;
use goldref::Settings;
use goldref::internal::{Error, Inert};
use serde::Serialize;
use serde_json::json;
use std::fmt::Display;
use std::io::{self, Write};

#[derive(Clone, Copy)]
pub enum Exit {
    Done,
    Failed,
    BadInput,
    NeedsPerson,
    /// That of a command which goldref ran.
    Passed(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::BadInput => 2,
            Self::NeedsPerson => 3,
            Self::Passed(code) => code,
        }
    }

    pub fn of(failed: bool, needs_person: bool) -> Self {
        match (failed, needs_person) {
            (true, _) => Self::Failed,
            (false, true) => Self::NeedsPerson,
            (false, false) => Self::Done,
        }
    }
}

/// What a subcommand works with.
pub struct Console {
    pub settings: Settings,
    pub progress: ProgressDisplay,
    pub json: bool,
}

impl Console {
    /// Prints a command's result, and ends with `exit` if that could be done.
    pub fn finish(&self, result: &(impl Serialize + Display), exit: Exit) -> Exit {
        self.progress.clear();
        if !self.json {
            return print(result, exit);
        }
        match serde_json::to_string_pretty(result) {
            Ok(document) => print(&format_args!("{document}\n"), exit),
            Err(error) => complain(&[format!("cannot write JSON: {error}")], Exit::Failed),
        }
    }

    pub fn fail(&self, error: &Error) -> Exit {
        self.progress.clear();
        let (problems, exit) = match error {
            Error::Problems(problems) => (problems.as_slice(), Exit::BadInput),
            _ => (&[][..], Exit::Failed),
        };
        let messages = if problems.is_empty() {
            vec![error.to_string()]
        } else {
            problems.iter().map(ToString::to_string).collect()
        };
        complain(&messages, exit);
        if self.json {
            print(
                &format_args!(
                    "{:#}\n",
                    json!({ "error": error.to_string(), "problems": problems })
                ),
                exit,
            )
        } else {
            exit
        }
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn print(text: &impl Display, exit: Exit) -> Exit {
    match io::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(&[format!("cannot write the result: {error}")], Exit::Failed)
        }
        _ => exit,
    }
}

pub fn complain(messages: &[String], exit: Exit) -> Exit {
    for message in messages {
        let _ = writeln!(
            io::stderr(),
            "{} {}",
            style("error:").for_stderr().red().bold(),
            Inert(message)
        );
    }
    exit
}
