//! Lists of identifiers, as people type them and spreadsheets save them.
//!
//! The rule throughout: text is passed over only where it cannot be a mistyped identifier.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use super::delimited;
use crate::error::Problem;
use crate::text::{self, excerpt, regex};

const LONGEST_LIST: usize = 100_000;
const LONGEST_LINE_MIB: usize = 2;
const MOST_PROBLEMS: usize = 50;
/// A header is looked for in this many lines from the top.
const HEADER_WINDOW: usize = 20;

/// An identifier that can be listed.
pub trait Item: Ord + Display + Sized {
    /// What one is called, as in "a gene symbol".
    const NOUN: &'static str;
    /// Names of a column of them, in lower case without punctuation, the most telling first.
    const HEADERS: &'static [&'static str];
    /// Whether its form tells it from other text, as an accession's does and a gene symbol's does not.
    const DISTINCTIVE: bool;

    /// The error says what is wrong with `text` and what to do.
    fn parse(text: &str) -> Result<Self, String>;
}

struct Line {
    number: usize,
    delimiter: u8,
    cells: Vec<String>,
}

/// The distinct items of the list in `path`, or every mistake in it.
pub fn read<T: Item>(path: &Path) -> Result<BTreeSet<T>, Vec<Problem>> {
    let text = text::read(path).map_err(|problem| vec![problem])?;
    let text = normalize(&text);
    let is_too_long = |line: &str| line.len() > LONGEST_LINE_MIB << 20;
    if let Some(index) = text.lines().position(is_too_long) {
        let message = format!(
            "is over {LONGEST_LINE_MIB} MiB long, which is the limit; check that this is the right file"
        );
        return Err(vec![Problem::at(path, index + 1, message)]);
    }
    let lines = split_lines::<T>(&text).map_err(|message| vec![Problem::in_file(path, message)])?;
    let mut items = BTreeSet::new();
    let mut problems = Vec::new();
    for (number, word) in words::<T>(&lines) {
        match word.and_then(T::parse) {
            Ok(item) => {
                items.insert(item);
            }
            Err(message) if problems.len() < MOST_PROBLEMS => {
                problems.push(Problem::at(path, number, message));
            }
            Err(_) => {
                let message = "more mistakes follow; check that this is the right file";
                problems.push(Problem::at(path, number, message));
                break;
            }
        }
    }
    if items.len() > LONGEST_LIST {
        problems.push(Problem::in_file(path, too_long()));
    }
    if items.is_empty() && problems.is_empty() {
        problems.push(Problem::in_file(
            path,
            format!("lists no {0}; write one {0} a line", T::NOUN),
        ));
    }
    if problems.is_empty() {
        Ok(items)
    } else {
        Err(problems)
    }
}

/// LF line ends, no invisible characters, and ordinary spaces for those that do not break.
fn normalize(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace(['\u{200b}', '\u{feff}'], "")
        .replace(['\u{a0}', '\u{202f}'], " ")
}

fn too_long() -> String {
    format!("has more than {LONGEST_LIST} entries, which is the limit; split it")
}

/// Below a header of several columns, its separator holds for every row. Any other line has its own.
fn split_lines<T: Item>(text: &str) -> Result<Vec<Line>, String> {
    let most = LONGEST_LIST + HEADER_WINDOW;
    let mut unread = (1..)
        .zip(text.split('\n'))
        .filter_map(|(number, line)| Line::with_own_delimiter(number, line));
    let mut lines: Vec<Line> = unread.by_ref().take(HEADER_WINDOW).collect();
    match find_header::<T>(&lines) {
        Some(header) if lines[header.index].cells.len() > 1 => {
            lines.truncate(header.index + 1);
            let rows: Vec<Line> = rows_below(&lines[header.index], text).take(most).collect();
            lines.extend(rows);
        }
        _ => lines.extend(unread.take(most)),
    }
    if lines.len() > most {
        return Err(too_long());
    }
    Ok(lines)
}

fn rows_below(header: &Line, text: &str) -> impl Iterator<Item = Line> {
    let below = text.splitn(header.number + 1, '\n').nth(header.number);
    let rows = delimited::loose(below.unwrap_or_default(), header.delimiter);
    rows.filter_map(|row| {
        let cells: Vec<_> = row.cells().collect();
        Line::new(header.number + row.line, header.delimiter, &cells)
    })
}

/// Where a comment starts. A spreadsheet's `#N/A` or `#REF!` is no comment, but a value gone wrong.
fn comment_in(cell: &str) -> Option<usize> {
    let is_error = regex!(r"^\s*#(N/A|[A-Z/0]+[!?])\s*$").is_match(cell);
    if is_error {
        return None;
    }
    Some(regex!(r"(^|\s)#").find(cell)?.start())
}

fn unquote(text: &str) -> &str {
    let text = text.trim();
    let quotes = [
        ('"', '"'),
        ('\'', '\''),
        ('\u{201c}', '\u{201d}'),
        ('\u{2018}', '\u{2019}'),
    ];
    let inner = quotes
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    inner
        .filter(|inner| !inner.contains(['"', '\'']))
        .map_or(text, str::trim)
}

/// What should be an identifier, or why a line is unclear, with the line's number.
type Word<'a> = (usize, Result<&'a str, String>);

fn words<T: Item>(lines: &[Line]) -> Vec<Word<'_>> {
    match find_header::<T>(lines) {
        Some(Header { index, column }) => {
            let mut words = Vec::new();
            for line in &lines[..index] {
                words.extend(above_header::<T>(line));
            }
            for line in &lines[index + 1..] {
                words.extend(under_header::<T>(line, &lines[index], column));
            }
            words
        }
        None if T::DISTINCTIVE => among_other_text::<T>(lines),
        None => bare_names::<T>(lines),
    }
}

struct Header {
    /// Its place among the lines.
    index: usize,
    /// The column that holds the identifiers.
    column: usize,
}

fn find_header<T: Item>(lines: &[Line]) -> Option<Header> {
    for (index, line) in lines.iter().take(HEADER_WINDOW).enumerate() {
        let is_data = T::DISTINCTIVE && line.tokens().any(|token| T::parse(token).is_ok());
        if is_data {
            return None;
        }
        if let Some(column) = identifier_column::<T>(line) {
            return Some(Header { index, column });
        }
    }
    None
}

fn identifier_column<T: Item>(line: &Line) -> Option<usize> {
    let names: Vec<String> = line.cells.iter().map(|cell| plain_name(cell)).collect();
    T::HEADERS.iter().find_map(|header| {
        let is_header = |name: &String| name == header || name.strip_suffix('s') == Some(header);
        names.iter().position(is_header)
    })
}

/// A column's name without its letter case, spaces and punctuation.
pub fn plain_name(cell: &str) -> String {
    cell.chars()
        .filter(|c| c.is_alphanumeric())
        .collect::<String>()
        .to_lowercase()
}

fn above_header<T: Item>(line: &Line) -> Vec<Word<'_>> {
    if T::DISTINCTIVE {
        return line
            .tokens()
            .filter(|token| resembles_accession(token))
            .map(|token| (line.number, Ok(token)))
            .collect();
    }
    match line.tokens().collect::<Vec<_>>()[..] {
        [word] if is_name_like(word) && T::parse(word).is_ok() => {
            let message = format!(
                "`{word}` stands above the header; move it below, or start the line with # if it is a title"
            );
            vec![(line.number, Err(message))]
        }
        _ => Vec::new(),
    }
}

fn under_header<'a, T: Item>(line: &'a Line, header: &Line, column: usize) -> Vec<Word<'a>> {
    if line.cells == header.cells {
        return Vec::new();
    }
    if header.cells.len() == 1 {
        return line
            .filled()
            .flat_map(|cell| in_cell::<T>(line, cell))
            .collect();
    }
    let mut surplus = line.cells.iter().skip(header.cells.len());
    if surplus.any(|cell| !cell.is_empty()) {
        let message =
            "has more cells than the header; put quotes around a value that holds the separator";
        return vec![(line.number, Err(message.into()))];
    }
    match line.cells.get(column).filter(|cell| !cell.is_empty()) {
        Some(cell) => in_cell::<T>(line, cell),
        None => {
            let message = format!(
                "has nothing under `{}`; fill it in, or start the line with #",
                header.cells[column]
            );
            vec![(line.number, Err(message))]
        }
    }
}

fn in_cell<'a, T: Item>(line: &Line, cell: &'a str) -> Vec<Word<'a>> {
    let words: Vec<&str> = tokens(cell).collect();
    let may_be_prose = !T::DISTINCTIVE && words.len() > 1;
    let is_operator = |word| ["OR", "AND", "NOT"].contains(&word);
    // A search expression is passed on whole, so that its own error names it.
    if may_be_prose && cell.split(' ').any(is_operator) {
        return vec![(line.number, Ok(cell))];
    }
    if may_be_prose && cell.contains(' ') && !words.iter().all(|word| is_name_like(word)) {
        let text = excerpt(cell, 60);
        let noun = T::NOUN;
        let message = format!(
            "`{text}` reads as a title or a remark; start it with #, or write one {noun} a line under the header `{}`",
            T::HEADERS[0]
        );
        return vec![(line.number, Err(message))];
    }
    words
        .into_iter()
        .map(|word| (line.number, Ok(word)))
        .collect()
}

/// Accessions with no header: text above the first one is a title, and text beside one is a remark.
fn among_other_text<T: Item>(lines: &[Line]) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    for line in lines {
        let accessions: Vec<&str> = line
            .tokens()
            .filter(|token| T::parse(token).is_ok() || resembles_accession(token))
            .collect();
        if !accessions.is_empty() {
            words.extend(accessions.into_iter().map(|token| (line.number, Ok(token))));
            continue;
        }
        // One word with a digit in it is more likely an identifier of the wrong sort.
        let looks_like_ids = line
            .filled()
            .all(|cell| regex!(r"^\w*\d\w*$").is_match(cell));
        let is_title = words.is_empty() && !looks_like_ids;
        if !is_title && let Some(cell) = line.filled().next() {
            words.push((line.number, Ok(cell)));
        }
    }
    words
}

/// Names with no header. Nothing tells a second column from a second name, so a grid is refused.
fn bare_names<T: Item>(lines: &[Line]) -> Vec<Word<'_>> {
    if let [first, _, ..] = lines {
        let width = first.filled().count();
        if width > 1 && lines.iter().all(|line| line.filled().count() == width) {
            let message = format!(
                "has {width} columns and no header; head the right one `{}`, or write one {} a line",
                T::HEADERS[0],
                T::NOUN
            );
            return vec![(first.number, Err(message))];
        }
    }
    lines
        .iter()
        .flat_map(|line| line.filled().flat_map(|cell| in_cell::<T>(line, cell)))
        .collect()
}

impl Line {
    /// `None` for an empty row or a comment.
    fn new(number: usize, delimiter: u8, cells: &[Cow<'_, str>]) -> Option<Self> {
        let is_comment = comment_in(cells.first()?.trim_start()) == Some(0);
        let value = |cell: &Cow<'_, str>| {
            let end = comment_in(cell).unwrap_or(cell.len());
            unquote(&cell[..end]).to_owned()
        };
        let cells: Vec<String> = cells.iter().map(value).collect();
        if is_comment || cells.iter().all(String::is_empty) {
            return None;
        }
        Some(Self {
            number,
            delimiter,
            cells,
        })
    }

    fn with_own_delimiter(number: usize, line: &str) -> Option<Self> {
        // Excel writes `sep=;` above a CSV file to name its separator.
        if regex!(r#"^"?sep=."?\s*$"#).is_match(line) {
            return None;
        }
        let unquoted = regex!(r#""[^"]*"|\s#.*"#).replace_all(line, "");
        let delimiter = b"\t;,|"
            .iter()
            .copied()
            .find(|byte| unquoted.as_bytes().contains(byte))
            .unwrap_or(b'\t');
        let mut cells: Vec<_> = delimited::loose(line, delimiter).next()?.cells().collect();
        if let Some(last) = cells.iter().position(|cell| comment_in(cell).is_some()) {
            cells.truncate(last + 1);
        }
        Self::new(number, delimiter, &cells)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(String::as_str)
            .filter(|cell| !cell.is_empty())
    }

    fn tokens(&self) -> impl Iterator<Item = &str> {
        self.filled().flat_map(tokens)
    }
}

fn tokens(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([' ', ',', ';'])
        .map(unquote)
        .filter(|token| !token.is_empty())
}

/// `TP53`, `KRAS` and `Trp53` are; `gene`, `Sheet` and `2024` are not.
fn is_name_like(word: &str) -> bool {
    word.contains(char::is_alphabetic)
        && (word.contains(|c: char| c.is_ascii_digit()) || !word.contains(char::is_lowercase))
}

fn resembles_accession(token: &str) -> bool {
    regex!(r"(?i)^\W*(PRJ|[SED]R[APRSX][\dOIl]|SAM[NED]\w*\d|[A-Z]{1,6}[-_]?\d{3}|[A-Z]\d\w{3}\d|(?-i:[A-Z\d]+_[A-Z]+$))|^#").is_match(token)
}
