//! Tables that other programs wrote: any order of columns and rows, and any usual separator.

use std::borrow::Cow;

use super::list::plain_name;
use super::{NA, cell};
use crate::text::{excerpt, regex, some_of};

/// A header is looked for in this many lines from the top.
const HEADER_WINDOW: usize = 20;
const LONGEST_LINE_MIB: usize = 1;
const MOST_ROWS: usize = 5_000_000;

/// The wanted columns of a table.
#[derive(Debug, Default)]
pub struct Loose {
    /// For each wanted column, whether the table has it.
    pub has: Vec<bool>,
    /// A cell for each wanted column, in its [`canonical`] form.
    pub rows: Vec<Vec<String>>,
}

/// Reads the columns `wanted`, of which the table must have those in `required`. The error says what is wrong.
pub fn read(bytes: &[u8], wanted: &[&str], required: &[&str]) -> Result<Loose, String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\0') {
        return Err("is not a text table".into());
    }
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    };
    if text.lines().any(|line| line.len() > LONGEST_LINE_MIB << 20) {
        return Err(format!(
            "has a line of over {LONGEST_LINE_MIB} MiB, which is the limit"
        ));
    }
    let (start, delimiter) = find_header(&text, required)?;
    let mut records = records(&text[start..], delimiter);
    let header = records.next().unwrap_or_default();
    let places: Vec<Option<usize>> = wanted.iter().map(|name| place(&header, name)).collect();
    let is_data = |record: &Vec<String>| {
        *record != header
            && record.iter().any(|cell| !cell.trim().is_empty())
            && !["# ", "```"].iter().any(|mark| record[0].starts_with(mark))
    };
    let select = |record: Vec<String>| {
        places
            .iter()
            .map(|place| {
                canonical(
                    place
                        .and_then(|place| record.get(place))
                        .map_or("", String::as_str),
                )
            })
            .collect()
    };
    let rows: Vec<Vec<String>> = records
        .filter(is_data)
        .map(select)
        .take(MOST_ROWS + 1)
        .collect();
    if rows.len() > MOST_ROWS {
        return Err(format!(
            "has more than {MOST_ROWS} rows, which is the limit"
        ));
    }
    Ok(Loose {
        has: places.iter().map(Option::is_some).collect(),
        rows,
    })
}

/// Where the header starts, and the separator that gives it every required column.
fn find_header(text: &str, required: &[&str]) -> Result<(usize, u8), String> {
    let lines = text.split_inclusive('\n').scan(0, |end, line| {
        Some((std::mem::replace(end, *end + line.len()), line))
    });
    let lines: Vec<(usize, &str)> = lines
        .filter(|(_, line)| !line.trim().is_empty())
        .take(HEADER_WINDOW)
        .collect();
    let lacking = |line: &str, delimiter| {
        let header = records(line, delimiter).next().unwrap_or_default();
        required
            .iter()
            .filter(|name| place(&header, name).is_none())
            .collect::<Vec<_>>()
    };
    let readings = lines.iter().flat_map(|(start, line)| {
        b"\t,;".map(|delimiter| (lacking(line, delimiter), *start, delimiter, line))
    });
    match readings.min_by_key(|(lacking, ..)| lacking.len()) {
        None => Err("is empty".into()),
        Some((lacking, start, delimiter, _)) if lacking.is_empty() => Ok((start, delimiter)),
        Some((lacking, .., line)) => Err(format!(
            "has no column {} in its header `{}`",
            some_of(lacking),
            excerpt(line, 100)
        )),
    }
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Vec<String>> {
    super::delimited::loose(text, delimiter)
        .map(|record| record.cells().map(String::from).collect())
}

fn place(header: &[String], name: &str) -> Option<usize> {
    let plain = plain_name(name);
    header
        .iter()
        .position(|found| found.trim() == name)
        .or_else(|| header.iter().position(|found| plain_name(found) == plain))
}

/// The one form of all the ways to write a value: no outer spaces, `9606` for `9606.0`, and `NA` for nothing.
pub fn canonical(value: &str) -> String {
    let value = match value.trim() {
        "" | "N/A" | "NaN" | "None" | "null" | "<NA>" => NA.into(),
        number if number.ends_with('0') && number.contains('.') => {
            regex!(r"^(-?\d+)\.0+$").replace(number, "$1")
        }
        other => Cow::Borrowed(other),
    };
    cell(&value).into_owned()
}
