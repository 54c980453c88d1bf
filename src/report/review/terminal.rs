//! A review for a terminal. The alternate form, `{:#}`, has every row.

use std::fmt;

use console::{Alignment, measure_text_width, pad_str, style};

use super::rows::{self, Cell, Group, Piece};
use crate::report::Inert;
use crate::review::{Review, Showing, TaskReview};
use crate::text::joined;

const ROWS_SHOWN: usize = 5;
/// A longer cell pushes its own row out, and not the whole column.
const WIDEST_COLUMN: usize = 44;

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.showing != Showing::Held {
            let ending = if self.tasks.is_empty() { "." } else { ":\n" };
            writeln!(f, "{}{ending}", self.title())?;
        }
        let most_rows = if f.alternate() {
            usize::MAX
        } else {
            ROWS_SHOWN
        };
        for (index, task) in self.tasks.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            self.write_task(f, task, most_rows)?;
        }
        if !self.others.is_empty() {
            let others = self
                .others
                .iter()
                .map(|task| format!("{} {}", task.task, task.status()));
            let others = joined(others, ", ");
            writeln!(f, "\n{} {}.", style("Other tasks:").dim(), Inert(&others))?;
        }
        Ok(())
    }
}

impl Review {
    fn write_task(
        &self,
        f: &mut fmt::Formatter<'_>,
        task: &TaskReview,
        most_rows: usize,
    ) -> fmt::Result {
        let mut status = style(task.status());
        if task.is_held {
            status = status.yellow().bold();
        }
        writeln!(f, "{}: {status}", style(Inert(&task.task)).bold())?;
        writeln!(f, "  {}", Inert(&task.measure()))?;
        for remark in task.remarks() {
            writeln!(f, "  {}", Inert(&remark))?;
        }
        for section in task.sections() {
            write_section(f, section.title, &section.lines)?;
        }
        let groups = rows::groups(task, most_rows);
        for group in &groups {
            write_group(f, group)?;
        }
        if rows::is_partial(&groups) {
            let command = self.command_for_all(task);
            writeln!(
                f,
                "  `{}` shows every row, and --html FILE writes a page.",
                Inert(&command)
            )?;
        }
        write_section(f, "Next", &task.commands())
    }
}

fn write_section(f: &mut fmt::Formatter<'_>, title: &str, lines: &[String]) -> fmt::Result {
    if !lines.is_empty() {
        writeln!(f, "  {}", style(title).bold())?;
    }
    for line in lines {
        writeln!(f, "    {}", Inert(line))?;
    }
    Ok(())
}

fn write_group(f: &mut fmt::Formatter<'_>, group: &Group) -> fmt::Result {
    let header: Vec<String> = group
        .columns
        .iter()
        .map(|name| style(Inert(name)).dim().to_string())
        .collect();
    let rows: Vec<Vec<String>> = group
        .rows
        .iter()
        .map(|row| row.iter().map(cell_text).collect())
        .collect();
    let widths = column_widths(&header, &rows);

    writeln!(f, "  {}", style(group.heading()).bold())?;
    write_row(f, ' ', &header, &widths)?;
    for row in &rows {
        write_row(f, group.sign, row, &widths)?;
    }
    Ok(())
}

fn column_widths(header: &[String], rows: &[Vec<String>]) -> Vec<usize> {
    let width_of = |cell: &String| measure_text_width(cell).min(WIDEST_COLUMN);
    let mut widths: Vec<usize> = header.iter().map(width_of).collect();
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = width_of(cell).max(*width);
        }
    }
    widths
}

fn write_row(
    f: &mut fmt::Formatter<'_>,
    sign: char,
    cells: &[String],
    widths: &[usize],
) -> fmt::Result {
    let mut line = format!("    {sign}");
    for (cell, width) in cells.iter().zip(widths) {
        line += &format!(" {} ", pad_str(cell, *width, Alignment::Left, None));
    }
    writeln!(f, "{}", line.trim_end())
}

/// The brackets are those of `git diff --word-diff`, so that a change shows without colour.
fn cell_text(cell: &Cell) -> String {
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
