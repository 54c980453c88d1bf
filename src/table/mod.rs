//! Tables as gold stores them, and lists as people save them.

pub mod delimited;
pub mod list;
pub mod loose;
pub mod shape;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// The cell for a value that upstream does not have.
pub const NA: &str = "NA";

/// A header and distinct rows in byte order, so that equal content has equal bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    columns: Vec<String>,
    /// The rows as they are stored, each with its line end. A million of them are one allocation.
    body: String,
    rows: usize,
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
        let columns = columns
            .iter()
            .map(|column| cell(column.as_ref()).into_owned())
            .collect();
        Self::from_lines(columns, rows.into_iter().map(line).collect())
    }

    /// Reads a stored table. Row order, CRLF and empty lines make no difference.
    pub fn parse(text: &str) -> Result<Self, RaggedRow> {
        let mut lines = text
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.is_empty());
        let header = lines.next().map(|(_, header)| header);
        let columns: Vec<String> = header
            .into_iter()
            .flat_map(|header| header.split('\t'))
            .map(Into::into)
            .collect();
        let rows = lines.map(|(index, line)| {
            match 1 + memchr::memchr_iter(b'\t', line.as_bytes()).count() {
                found if found == columns.len() => Ok(line),
                found => Err(RaggedRow {
                    line: index + 1,
                    found,
                    expected: columns.len(),
                }),
            }
        });
        let rows = rows.collect::<Result<_, _>>()?;
        Ok(Self::from_lines(columns, rows))
    }

    /// Some rows of one table, as a table.
    pub fn of_rows(rows: &[Row<'_>]) -> Self {
        Self::from_lines(
            rows.first().map_or(Vec::new(), |row| row.columns.to_vec()),
            rows.iter().map(|row| row.line).collect(),
        )
    }

    fn from_lines<L: AsRef<str> + Ord>(columns: Vec<String>, mut lines: Vec<L>) -> Self {
        if !lines.is_sorted_by(|a, b| a < b) {
            lines.sort_unstable();
            lines.dedup();
        }
        let mut body =
            String::with_capacity(lines.iter().map(|line| line.as_ref().len() + 1).sum());
        body.extend(lines.iter().flat_map(|line| [line.as_ref(), "\n"]));
        Self {
            columns,
            body,
            rows: lines.len(),
        }
    }

    pub fn render(&self) -> String {
        self.columns.join("\t") + "\n" + &self.body
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        let mut rest = self.body.as_str();
        (0..self.rows).map(move |_| {
            let (line, after) =
                rest.split_at(memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len()));
            rest = after.get(1..).unwrap_or_default();
            Row {
                columns: &self.columns,
                line,
            }
        })
    }

    /// The rows of each table that the other lacks. Both are in order, so one pass finds them.
    pub fn unshared<'a>(&'a self, other: &'a Self) -> [Vec<Row<'a>>; 2] {
        let (mut ours, mut theirs, [mut only_ours, mut only_theirs]) = (
            self.rows().peekable(),
            other.rows().peekable(),
            [Vec::new(), Vec::new()],
        );
        let is_comparable = self.columns == other.columns;
        while let (Some(a), Some(b), true) = (ours.peek(), theirs.peek(), is_comparable) {
            match a.line.cmp(b.line) {
                Ordering::Less => only_ours.extend(ours.next()),
                Ordering::Greater => only_theirs.extend(theirs.next()),
                Ordering::Equal => _ = (ours.next(), theirs.next()),
            }
        }
        only_ours.extend(ours);
        only_theirs.extend(theirs);
        [only_ours, only_theirs]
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
        self.cells()
            .find(|(name, _)| *name == column)
            .map_or("", |(_, value)| value)
    }

    /// The cells under `columns`, joined by tabs.
    pub fn key(self, columns: &[&str]) -> String {
        columns
            .iter()
            .map(|column| self.get(column))
            .collect::<Vec<_>>()
            .join("\t")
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
    let is_inert = || {
        value
            .split('|')
            .all(|part| part.len() == 1 || part.parse::<f64>().is_ok_and(f64::is_finite))
    };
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

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const COLUMNS: [&str; 3] = ["id", "a", "b"];

    fn rows() -> impl Strategy<Value = Vec<[String; 3]>> {
        let text = || "[a-c0-9 ,;\"'=+@\t\r\n\u{a0}\u{e9}-]{0,6}";
        vec(("k[0-9]{1,2}", text(), text()).prop_map(Into::into), 0..20)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_survives_storing_and_order_makes_no_difference(rows in rows()) {
            let table = Table::new(&COLUMNS, &rows);
            prop_assert_eq!(&Table::parse(&table.render().replace('\n', "\r\n")).unwrap(), &table);
            prop_assert_eq!(&Table::new(&COLUMNS, rows.iter().rev().chain(&rows)), &table);
            prop_assert!(table.rows().flat_map(Row::values).all(|value| !value.starts_with(['=', '@', '"'])));
        }

        #[test]
        fn what_the_csv_crate_writes_is_read_back(rows in rows(), delimiter in proptest::sample::select(&b"\t,;"[..])) {
            let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
            writer.write_record(COLUMNS).unwrap();
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let expected = rows.iter().map(|row| row.iter().map(|value| loose::canonical(&value.replace("\r\n", "\n"))).collect::<Vec<_>>());
            prop_assert_eq!(loose::read(&writer.into_inner().unwrap(), &COLUMNS, &COLUMNS).unwrap().rows, expected.collect::<Vec<_>>());
        }
    }
}
