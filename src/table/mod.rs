//! Tables as gold stores them, and lists as people save them.

pub mod list;
pub mod loose;
mod records;
mod verbatim;

use std::borrow::Cow;
use std::collections::BTreeMap;

use self::verbatim::Verbatim;
pub use self::verbatim::{Form, digest_of, text_of};

/// The cell for a value that upstream does not have.
pub const NA: &str = "NA";

/// Tables by file name.
pub type Tables = BTreeMap<String, Table>;

/// A header and distinct rows in byte order, so that equal content has equal bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    columns: Vec<String>,
    /// Each row is its line, without the line end: one allocation a row, not one a cell.
    rows: Vec<String>,
    verbatim: Option<Box<Verbatim>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Row<'a> {
    columns: &'a [String],
    line: &'a str,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line} has {found} cells where the header has {expected}")]
pub struct RaggedRow {
    line: usize,
    found: usize,
    expected: usize,
}

impl Table {
    pub fn new<R>(columns: &[impl AsRef<str>], rows: impl IntoIterator<Item = R>) -> Self
    where
        R: IntoIterator<Item: AsRef<str>>,
    {
        let columns = columns.iter().map(|column| cell(column.as_ref()).into_owned()).collect();
        Self::from_lines(columns, rows.into_iter().map(line).collect())
    }

    /// Reads a stored table. Row order, CRLF and empty lines make no difference.
    pub fn parse(text: &str) -> Result<Self, RaggedRow> {
        let mut lines = text.lines().enumerate().filter(|(_, line)| !line.is_empty());
        let columns: Vec<String> =
            lines.next().map_or(Vec::new(), |(_, header)| header.split('\t').map(Into::into).collect());
        let rows = lines.map(|(index, line)| match line.split('\t').count() {
            found if found == columns.len() => Ok(line.to_owned()),
            found => Err(RaggedRow { line: index + 1, found, expected: columns.len() }),
        });
        let rows = rows.collect::<Result<_, _>>()?;
        Ok(Self::from_lines(columns, rows))
    }

    /// Some rows of one table, as a table.
    pub fn of_rows(rows: &[Row<'_>]) -> Self {
        Self::from_lines(
            rows.first().map_or(Vec::new(), |row| row.columns.to_vec()),
            rows.iter().map(|row| row.line.into()).collect(),
        )
    }

    fn from_lines(columns: Vec<String>, mut rows: Vec<String>) -> Self {
        rows.sort_unstable();
        rows.dedup();
        Self { columns, rows, verbatim: None }
    }

    pub fn render(&self) -> String {
        let mut text = self.columns.join("\t") + "\n";
        for row in &self.rows {
            text.push_str(row);
            text.push('\n');
        }
        text
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.rows.iter().map(|line| Row { columns: &self.columns, line })
    }
}

impl<'a> Row<'a> {
    pub fn cells(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.columns.iter().map(String::as_str).zip(self.values())
    }

    pub fn values(self) -> impl Iterator<Item = &'a str> {
        self.line.split('\t')
    }

    /// The cell under `column`; empty if the table has no such column.
    pub fn get(self, column: &str) -> &'a str {
        self.cells().find(|(name, _)| *name == column).map_or("", |(_, value)| value)
    }

    /// The cells under `columns`, joined by tabs.
    pub fn key(self, columns: &[&str]) -> String {
        columns.iter().map(|column| self.get(column)).collect::<Vec<_>>().join("\t")
    }

    /// Whether the two hold the same values under the same names, in whatever order of columns.
    /// An empty cell is no value.
    pub fn same_as(self, other: Row<'_>) -> bool {
        if self.columns == other.columns {
            return self.line == other.line;
        }
        let filled = |row: Row<'_>| {
            BTreeMap::from_iter(
                row.cells()
                    .filter(|(_, value)| !value.is_empty())
                    .map(|(name, value)| (name.to_owned(), value.to_owned())),
            )
        };
        filled(self) == filled(other)
    }
}

/// One row of a TSV file, without its line end.
pub fn line(cells: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut line = String::new();
    for value in cells {
        line.push_str(&cell(value.as_ref()));
        line.push('\t');
    }
    line.pop();
    line
}

/// Makes upstream text safe as one cell: it cannot end the cell or the row, open a quoted field, or
/// run as a spreadsheet formula. Numbers, lists of them and a lone sign stay as they are, and doing
/// it twice changes nothing.
pub fn cell(value: &str) -> Cow<'_, str> {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    if value.contains(breaks) {
        return Cow::Owned(cell(&value.replace(breaks, " ")).into_owned());
    }
    let value = value.trim();
    let is_inert = || value.split('|').all(|part| part.len() == 1 || part.parse::<f64>().is_ok_and(f64::is_finite));
    if value.starts_with(['=', '@', '"']) || (value.starts_with(['+', '-']) && !is_inert()) {
        return Cow::Owned(format!("'{value}"));
    }
    Cow::Borrowed(value)
}

/// `value`, or `NA` if it is blank.
pub fn or_na(value: &str) -> &str {
    if value.trim().is_empty() { NA } else { value }
}

pub fn is_missing(value: &str) -> bool {
    value.is_empty() || value == NA
}
