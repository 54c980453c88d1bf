//! Every mistake in a benchmark that shows without a network.

mod gold;
mod leaks;
mod network;

use serde::Serialize;

use crate::config::{Config, Problems, Settings};
use crate::error::{Error, Problem, Result};
use crate::kinds::LoadedTask;
use crate::progress::Event;

/// What [`check`] found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// The number of tasks.
    pub tasks: usize,
    /// In the order of files and lines.
    pub findings: Vec<Finding>,
}

/// One thing to mend, or to know about.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Where it is, what it is, and the remedy.
    #[serde(flatten)]
    pub problem: Problem,
    /// How much it matters.
    pub severity: Severity,
    /// Its sort, in a word that does not change between releases.
    pub rule: &'static str,
}

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// A mistake.
    Error,
    /// It may be as intended.
    Warning,
}

impl Checked {
    /// Whether any finding is more than a warning.
    pub fn has_error(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.severity == Severity::Error)
    }
}

fn error(rule: &'static str, problem: Problem) -> Finding {
    Finding {
        problem,
        severity: Severity::Error,
        rule,
    }
}

fn warning(rule: &'static str, problem: Problem) -> Finding {
    Finding {
        problem,
        severity: Severity::Warning,
        rule,
    }
}

/// Checks the tasks called `only`, or all. A file that cannot be read is one finding among the others.
pub fn check(settings: &Settings, only: &[String]) -> Result<Checked> {
    let (problems, arguments) = (Problems::default(), Problems::default());
    let config = Config::load(&settings.dir, None, &problems);
    let session = settings.session(&config, &Problems::default());
    let names = config.select(only, &arguments);
    if let Err(Error::Problems(wrong)) = arguments.check() {
        problems.add_all(wrong);
        problems.check()?;
    }
    let mut findings = Vec::new();
    for task in config.tasks(only, &problems) {
        settings.progress.emit(Event::Stage(&task.name));
        findings.extend(
            network::of_task(&task)
                .into_iter()
                .chain(leaks::of_task(&task)),
        );
        if let Some(plan) = LoadedTask::read(task, &config) {
            let script = plan.config.dir.join(crate::sandbox::SCRIPT);
            if plan.runs_script() && !script.is_file() {
                problems.add(Problem::in_file(
                    &script,
                    "is missing; add it, or give [metadata.refresh] a `kind`",
                ));
            }
            findings.extend(
                network::of_recipe(&plan)
                    .into_iter()
                    .chain(leaks::of_pass_mark(&plan)),
            );
            findings.extend(Settings::block_on(async {
                Ok(gold::of(&plan, &session).await)
            })?);
        }
    }
    if let Err(Error::Problems(problems)) = problems.check() {
        findings.extend(
            problems
                .into_iter()
                .map(|problem| error("settings", problem)),
        );
    }
    findings.sort();
    Ok(Checked {
        tasks: names.len(),
        findings,
    })
}
