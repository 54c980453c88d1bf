//! Recorded scores, for a terminal and as Markdown.

use std::fmt::{self, Write};

use console::style;

use super::markdown::{Escaped, table};
use super::{Inert, moment, score, short};
use crate::grade::{Leaderboard, Mark, Standing, TaskScore};
use crate::text::{counted, joined};

const UNPLACED: &str = "Scores whose gold is in no commit here";
const EMPTY: &str = "No score is recorded in these files.";

impl fmt::Display for Leaderboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sections = Vec::new();
        for cycle in &self.cycles {
            let mut text = format!(
                "{}  gold {}, {}\n",
                style(format!("Cycle {}", cycle.cycle)).bold(),
                short(&cycle.gold_commit),
                moment(cycle.time)
            );
            let width = cycle
                .tasks
                .iter()
                .map(|task| task.chars().count())
                .max()
                .unwrap_or_default();
            for (rank, standing) in [&cycle.live, &cycle.offline]
                .into_iter()
                .flat_map(|standings| (1..).zip(standings))
            {
                writeln!(
                    text,
                    "  {rank}. {}  mean {}, over {}",
                    style(Inert(&standing.label)).bold(),
                    score(standing.mean),
                    coverage(standing, &cycle.tasks)
                )?;
                standing.tasks.iter().try_for_each(|(task, result)| {
                    writeln!(text, "       {:width$}  {}", Inert(task), cell(result))
                })?;
            }
            sections.push(text);
        }
        if !self.unplaced.is_empty() {
            let lines = self
                .unplaced_rows()
                .map(|row| format!("  {}\n", Inert(&row.join("  "))));
            sections.push(format!(
                "{}\n{}",
                style(UNPLACED).bold(),
                lines.collect::<String>()
            ));
        }
        if sections.is_empty() {
            writeln!(f, "{EMPTY}")
        } else {
            f.write_str(&sections.join("\n"))
        }
    }
}

impl Leaderboard {
    /// A table for each cycle and mode.
    pub fn to_markdown(&self) -> String {
        let mut sections = Vec::new();
        for cycle in &self.cycles {
            sections.push(format!(
                "## Cycle {}: gold `{}`, {}\n",
                cycle.cycle,
                short(&cycle.gold_commit),
                moment(cycle.time)
            ));
            let header: Vec<&str> = ["Model", "Mean", "Over"]
                .into_iter()
                .chain(cycle.tasks.iter().map(String::as_str))
                .collect();
            let row = |standing: &Standing| {
                let results = cycle
                    .tasks
                    .iter()
                    .map(|task| standing.tasks.get(task).map_or(String::new(), cell));
                let cells = [
                    standing.label.clone(),
                    score(standing.mean),
                    coverage(standing, &cycle.tasks),
                ]
                .into_iter()
                .chain(results);
                cells.map(|text| Escaped(&text).to_string()).collect()
            };
            sections.extend(
                [&cycle.live, &cycle.offline]
                    .into_iter()
                    .filter(|standings| !standings.is_empty())
                    .map(|standings| table(&header, standings.iter().map(row))),
            );
        }
        if !self.unplaced.is_empty() {
            let rows = self
                .unplaced_rows()
                .map(|row| row.iter().map(|text| Escaped(text).to_string()).collect());
            sections.push(format!(
                "## {UNPLACED}\n\n{}",
                table(&["Task", "Gold", "Model", "Score"], rows)
            ));
        }
        if sections.is_empty() {
            format!("{EMPTY}\n")
        } else {
            sections.join("\n")
        }
    }

    fn unplaced_rows(&self) -> impl Iterator<Item = [String; 4]> {
        let results = self.unplaced.iter().flat_map(|standing| {
            standing
                .tasks
                .iter()
                .map(move |(task, result)| (standing, task, result))
        });
        results.map(|(standing, task, result)| {
            [
                task.clone(),
                result.gold_digest.chars().take(19).collect(),
                standing.label.clone(),
                cell(result),
            ]
        })
    }
}

fn coverage(standing: &Standing, tasks: &[String]) -> String {
    format!(
        "{} of {}",
        standing.tasks.len(),
        counted(tasks.len(), "task")
    )
}

fn cell(result: &TaskScore) -> String {
    let passes = match (result.passes, result.trials) {
        (1, 1) => "passed".into(),
        (_, 1) => "failed".into(),
        (passes, trials) => format!("passed {passes} of {trials} trials"),
    };
    let marks = result.marks.iter().map(|mark| match mark {
        Mark::Uncommitted => "uncommitted gold",
        Mark::Sample => "sample gold",
        Mark::Held => "refresh held",
        Mark::Failed => "refresh failed",
    });
    let marks = if result.marks.is_empty() {
        String::new()
    } else {
        format!(" [{}]", joined(marks, ", "))
    };
    format!("{} {passes}{marks}", score(result.score))
}
