use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use goldref::internal::{self, Error, Inert};
use goldref::{Review, ReviewOptions};

use super::{Console, Exit, print};

/// Show what awaits review and its likely cause; with nothing waiting, the last refresh
///
/// On a terminal, and unless a report is written, it asks for each task whether to accept, reject or skip.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  goldref review --html review.html --answers stored-answers")]
pub struct Arguments {
    /// Show this task alone
    task: Option<String>,
    #[command(flatten)]
    forms: Forms,
}

/// The forms of a report.
#[derive(clap::Args)]
pub struct Forms {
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

impl Forms {
    pub(super) fn options(&self, task: Option<&str>) -> ReviewOptions {
        let mut options = ReviewOptions::default();
        (options.task, options.answers) = (task.map(Into::into), self.answers.clone());
        options
    }

    pub(super) fn show(
        &self,
        console: &Console,
        review: &Review,
        exit: Exit,
    ) -> Result<Exit, Error> {
        let reports = self.html.iter().map(|file| (file, review.to_html())).chain(
            self.markdown
                .iter()
                .map(|file| (file, review.to_markdown())),
        );
        for (file, report) in reports {
            file.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::write(file, report)?;
            let _ = writeln!(io::stderr(), "Wrote {}", Inert(&file.to_string_lossy()));
        }
        Ok(if self.all && !console.json {
            print(&format_args!("{review:#}"), exit)
        } else {
            console.finish(review, exit)
        })
    }
}

impl Arguments {
    pub(super) fn run(self, console: &Console) -> Result<Exit, Error> {
        let review =
            internal::review(&console.settings, &self.forms.options(self.task.as_deref()))?;
        let wants_report =
            console.json || self.forms.html.is_some() || self.forms.markdown.is_some();
        if review.waiting().is_empty()
            || wants_report
            || !io::stdin().is_terminal()
            || !io::stdout().is_terminal()
        {
            return self.forms.show(
                console,
                &review,
                Exit::of(false, !review.waiting().is_empty()),
            );
        }
        let (mut failed, mut skipped) = (false, false);
        for task in review.waiting() {
            self.forms.show(
                console,
                &internal::review(&console.settings, &self.forms.options(Some(task)))?,
                Exit::Done,
            )?;
            match ask(console, task)? {
                Some(Ok(decision)) => {
                    failed |= decision.commit_error.is_some();
                    console.finish(&decision, Exit::Done);
                }
                Some(Err(refusal)) => {
                    skipped = true;
                    console.fail(&refusal);
                }
                None => skipped = true,
            }
        }
        Ok(Exit::of(failed, skipped))
    }
}

/// `None` is a skip, which is also what the end of input means.
fn ask(console: &Console, task: &str) -> io::Result<Option<Result<goldref::Decision, Error>>> {
    loop {
        match prompt(&format!(
            "\n{}: [a]ccept, [r]eject or [s]kip? ",
            Inert(task)
        ))?
        .map(|answer| answer.to_lowercase())
        .as_deref()
        {
            Some("a" | "accept") => match prompt("Why is the change right? ")? {
                Some(reason) if reason.is_empty() => {}
                reason => {
                    return Ok(
                        reason.map(|reason| internal::accept(&console.settings, task, &reason))
                    );
                }
            },
            Some("r" | "reject") => return Ok(Some(internal::reject(&console.settings, task))),
            Some("s" | "skip") | None => return Ok(None),
            Some(_) => {}
        }
    }
}

fn prompt(question: &str) -> io::Result<Option<String>> {
    write!(io::stdout(), "{question}").and_then(|()| io::stdout().flush())?;
    Ok(io::stdin()
        .lines()
        .next()
        .transpose()?
        .map(|line| line.trim().to_owned()))
}
