use std::io::{self, Write};
use std::path::{Path, PathBuf};

use goldref::internal::{self, Error, Inert};
use goldref::{Decision, Review, ReviewOptions, TaskReview};

use super::questions::{can_ask, prompt};
use super::{Console, Exit, print};

/// Show each held candidate and its likely cause; with none held, the last refresh
///
/// On a terminal, and unless a report is written, it asks for each task whether to accept, reject or skip.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  goldref review --html review.html --answers stored-answers")]
pub struct Arguments {
    /// Show this task alone
    task: Option<String>,
    #[command(flatten)]
    report: ReportArguments,
}

/// What `review` and `diff` put in their report, and where it goes.
#[derive(clap::Args)]
pub struct ReportArguments {
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the report as Markdown that fits a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Score stored answers, as DIR/MODEL/TASK/, before and after
    #[arg(long, value_name = "DIR")]
    answers: Option<PathBuf>,
    /// Show every row, and not only the first few
    #[arg(long)]
    all: bool,
}

impl ReportArguments {
    pub(super) fn options(&self, task: Option<&str>) -> ReviewOptions {
        let mut options = ReviewOptions::default();
        options.task = task.map(Into::into);
        options.answers = self.answers.clone();
        options
    }

    /// Writes the files that were asked for, and prints the review.
    pub(super) fn show(
        &self,
        console: &Console,
        review: &Review,
        exit: Exit,
    ) -> Result<Exit, Error> {
        if let Some(file) = &self.html {
            write_report(file, &review.to_html())?;
        }
        if let Some(file) = &self.markdown {
            write_report(file, &review.to_markdown())?;
        }
        if self.all && !console.json {
            return Ok(print(&format_args!("{review:#}"), exit));
        }
        Ok(console.finish(review, exit))
    }
}

fn write_report(file: &Path, report: &str) -> io::Result<()> {
    if let Some(folder) = file.parent() {
        fs_err::create_dir_all(folder)?;
    }
    fs_err::write(file, report)?;
    let _ = writeln!(io::stderr(), "Wrote {}", Inert(&file.to_string_lossy()));
    Ok(())
}

/// What a person wants done with a held candidate.
enum Choice {
    Accept { reason: String },
    Reject,
    Skip,
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let review = self.review(console, self.task.as_deref())?;
        let held = review.waiting();
        if !held.is_empty() && self.is_interactive(console) {
            return self.decide_each(console, &held);
        }
        let exit = Exit::needs_person_if(!held.is_empty());
        self.report.show(console, &review, exit)
    }

    fn review(&self, console: &Console, task: Option<&str>) -> Result<Review, Error> {
        internal::review(&console.settings, &self.report.options(task))
    }

    fn is_interactive(&self, console: &Console) -> bool {
        let wants_report = self.report.html.is_some() || self.report.markdown.is_some();
        !wants_report && can_ask(console)
    }

    fn decide_each(&self, console: &Console, held: &[&str]) -> Result<Exit, Error> {
        let mut has_failed_commit = false;
        let mut is_any_still_held = false;
        for task in held {
            let review = self.review(console, Some(task))?;
            self.report.show(console, &review, Exit::Done)?;
            let choice = ask(task)?;
            let shown = review.tasks().first().and_then(TaskReview::candidate);
            match carry_out(console, task, shown, choice) {
                Some(decision) => has_failed_commit |= decision.commit_error.is_some(),
                None => is_any_still_held = true,
            }
        }
        Ok(Exit::of(has_failed_commit, is_any_still_held))
    }
}

/// Prints the outcome. `None` means that the candidate stays held.
fn carry_out(
    console: &Console,
    task: &str,
    shown: Option<&str>,
    choice: Choice,
) -> Option<Decision> {
    let decided = match choice {
        Choice::Accept { reason } => internal::accept(&console.settings, task, &reason, shown),
        Choice::Reject => internal::reject(&console.settings, task),
        Choice::Skip => return None,
    };
    match decided {
        Ok(decision) => {
            console.finish(&decision, Exit::Done);
            Some(decision)
        }
        Err(refusal) => {
            console.fail(&refusal);
            None
        }
    }
}

/// Asks until it is told. The end of input means skip.
fn ask(task: &str) -> io::Result<Choice> {
    let question = format!("\n{}: [a]ccept, [r]eject or [s]kip? ", Inert(task));
    while let Some(typed) = prompt(&question)? {
        match typed.to_lowercase().as_str() {
            "a" | "accept" => {
                let Some(reason) = prompt("Why is the change right? ")? else {
                    break;
                };
                if !reason.is_empty() {
                    return Ok(Choice::Accept { reason });
                }
            }
            "r" | "reject" => return Ok(Choice::Reject),
            "s" | "skip" => break,
            _ => {}
        }
    }
    Ok(Choice::Skip)
}
