//! A review for a terminal. The alternate form, `{:#}`, has every row.

use std::fmt::{self, Write};

use console::{Alignment, measure_text_width, pad_str, style};

use super::rows::{self, Cell, Group, Piece};
use crate::report::Inert;
use crate::review::{Review, Showing, TaskReview};

const ROWS_SHOWN: usize = 5;
/// A longer cell pushes its own row out, and not the whole column.
const WIDEST_COLUMN: usize = 44;

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.showing != Showing::Held {
            writeln!(
                f,
                "{}{}",
                self.title(),
                if self.tasks.is_empty() { "." } else { ":\n" }
            )?;
        }
        let most = if f.alternate() {
            usize::MAX
        } else {
            ROWS_SHOWN
        };
        for (index, task) in self.tasks.iter().enumerate() {
            f.write_str(if index > 0 { "\n" } else { "" })?;
            self.write_task(f, task, most)?;
        }
        if !self.others.is_empty() {
            let others = self
                .others
                .iter()
                .map(|task| format!("{} {}", task.task, task.standing()));
            writeln!(
                f,
                "\n{} {}.",
                style("Other tasks:").dim(),
                Inert(&crate::text::joined(others, ", "))
            )?;
        }
        Ok(())
    }
}

impl Review {
    fn write_task(
        &self,
        f: &mut fmt::Formatter<'_>,
        task: &TaskReview,
        most: usize,
    ) -> fmt::Result {
        let standing = if task.is_held {
            style(task.standing()).yellow().bold()
        } else {
            style(task.standing())
        };
        writeln!(f, "{}: {standing}", style(Inert(&task.task)).bold())?;
        [task.measure()]
            .iter()
            .chain(&task.remarks())
            .try_for_each(|line| writeln!(f, "  {}", Inert(line)))?;
        for section in task.sections() {
            writeln!(f, "  {}", style(section.title).bold())?;
            section
                .lines
                .iter()
                .try_for_each(|line| writeln!(f, "    {}", Inert(line)))?;
        }
        let groups = rows::groups(task, most);
        groups.iter().try_for_each(|group| write_group(f, group))?;
        if rows::is_partial(&groups) {
            writeln!(
                f,
                "  `{}` shows every row, and --html FILE writes a page.",
                Inert(&self.command_for_all(task))
            )?;
        }
        if !task.commands().is_empty() {
            writeln!(f, "  {}", style("Next").bold())?;
        }
        task.commands()
            .iter()
            .try_for_each(|command| writeln!(f, "    {}", Inert(command)))
    }
}

fn write_group(f: &mut fmt::Formatter<'_>, group: &Group) -> fmt::Result {
    writeln!(f, "  {}", style(group.heading()).bold())?;
    let header: Vec<String> = group
        .columns
        .iter()
        .map(|name| style(Inert(name)).dim().to_string())
        .collect();
    let rows: Vec<Vec<String>> = group
        .rows
        .iter()
        .map(|row| row.iter().map(shown).collect())
        .collect();
    let width = |place: usize| {
        rows.iter()
            .chain([&header])
            .map(|row| measure_text_width(&row[place]))
            .max()
            .unwrap_or_default()
            .min(WIDEST_COLUMN)
    };
    let widths: Vec<usize> = (0..header.len()).map(width).collect();
    for (sign, row) in [(' ', &header)]
        .into_iter()
        .chain(rows.iter().map(|row| (group.sign, row)))
    {
        let mut line = format!("    {sign}");
        row.iter().zip(&widths).try_for_each(|(cell, width)| {
            write!(line, " {} ", pad_str(cell, *width, Alignment::Left, None))
        })?;
        writeln!(f, "{}", line.trim_end())?;
    }
    Ok(())
}

/// The marks are those of `git diff --word-diff`, so they do not rest on colour.
fn shown(cell: &Cell) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Same(text) => Inert(text).to_string(),
        Piece::Old(text) => style(format!("[-{}-]", Inert(text))).red().to_string(),
        Piece::New(text) => style(format!("{{+{}+}}", Inert(text))).green().to_string(),
    };
    let text: String = cell.pieces.iter().map(piece).collect();
    match &cell.link {
        Some(address) if console::colors_enabled() => {
            format!("\x1b]8;;{address}\x1b\\{text}\x1b]8;;\x1b\\")
        }
        _ => text,
    }
}
