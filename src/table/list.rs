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
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = text
        .replace(['\u{200b}', '\u{feff}'], "")
        .replace(['\u{a0}', '\u{202f}'], " ");
    if let Some(index) = text
        .lines()
        .position(|line| line.len() > LONGEST_LINE_MIB << 20)
    {
        return Err(vec![Problem::at(
            path,
            index + 1,
            format!(
                "is over {LONGEST_LINE_MIB} MiB long, which is the limit; check that this is the right file"
            ),
        )]);
    }
    let lines = split_lines::<T>(&text).map_err(|message| vec![Problem::in_file(path, message)])?;
    let mut items = BTreeSet::new();
    let mut problems = Vec::new();
    for (number, word) in words::<T>(&lines) {
        match word.and_then(T::parse) {
            Ok(item) => drop(items.insert(item)),
            Err(message) if problems.len() < MOST_PROBLEMS => {
                problems.push(Problem::at(path, number, message))
            }
            Err(_) => {
                problems.push(Problem::at(
                    path,
                    number,
                    "more mistakes follow; check that this is the right file",
                ));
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

fn too_long() -> String {
    format!("has more than {LONGEST_LIST} entries, which is the limit; split it")
}

/// Below a header of several columns, its separator holds for every row. Any other line has its own.
fn split_lines<T: Item>(text: &str) -> Result<Vec<Line>, String> {
    let most = LONGEST_LIST + HEADER_WINDOW;
    let mut loose = (1..)
        .zip(text.split('\n'))
        .filter_map(|(number, line)| Line::loose(number, line));
    let mut lines: Vec<Line> = loose.by_ref().take(HEADER_WINDOW).collect();
    match find_header::<T>(&lines).filter(|(index, _)| lines[*index].cells.len() > 1) {
        None => lines.extend(loose.take(most)),
        Some((index, _)) => {
            let Line {
                number: above,
                delimiter,
                ..
            } = lines[index];
            let rows = delimited::loose(
                text.splitn(above + 1, '\n').nth(above).unwrap_or_default(),
                delimiter,
            );
            lines.truncate(index + 1);
            lines.extend(
                rows.filter_map(|row| {
                    let cells: Vec<_> = row.cells().collect();
                    Line::new(above + row.line, delimiter, &cells)
                })
                .take(most),
            );
        }
    }
    if lines.len() > most {
        Err(too_long())
    } else {
        Ok(lines)
    }
}

/// Where a comment starts. A spreadsheet's `#N/A` or `#REF!` is no comment, but a value gone wrong.
fn comment_in(cell: &str) -> Option<usize> {
    let is_error = regex!(r"^\s*#(N/A|[A-Z/0]+[!?])\s*$").is_match(cell);
    regex!(r"(^|\s)#")
        .find(cell)
        .filter(|_| !is_error)
        .map(|found| found.start())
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
        Some((index, column)) => {
            let titles = lines[..index].iter().flat_map(above_header::<T>);
            titles
                .chain(
                    lines[index + 1..]
                        .iter()
                        .flat_map(|line| under_header::<T>(line, &lines[index], column)),
                )
                .collect()
        }
        None if T::DISTINCTIVE => among_other_text::<T>(lines),
        None => bare_names::<T>(lines),
    }
}

/// The header's place among the lines, and the column that holds the identifiers.
fn find_header<T: Item>(lines: &[Line]) -> Option<(usize, usize)> {
    let above_data =
        |line: &&Line| !T::DISTINCTIVE || line.tokens().all(|token| T::parse(token).is_err());
    lines
        .iter()
        .take(HEADER_WINDOW)
        .take_while(above_data)
        .enumerate()
        .find_map(|(index, line)| {
            let names: Vec<String> = line.cells.iter().map(|cell| plain_name(cell)).collect();
            let is_named = |header: &str| {
                names
                    .iter()
                    .position(|name| name == header || name.strip_suffix('s') == Some(header))
            };
            T::HEADERS
                .iter()
                .find_map(|header| is_named(header))
                .map(|column| (index, column))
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
    if line
        .cells
        .iter()
        .skip(header.cells.len())
        .any(|cell| !cell.is_empty())
    {
        return vec![(
            line.number,
            Err("has more cells than the header; put quotes around a value that holds the separator".into()),
        )];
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
    if !T::DISTINCTIVE
        && words.len() > 1
        && cell
            .split(' ')
            .any(|word| ["OR", "AND", "NOT"].contains(&word))
    {
        return vec![(line.number, Ok(cell))];
    }
    if !T::DISTINCTIVE
        && words.len() > 1
        && cell.contains(' ')
        && !words.iter().all(|word| is_name_like(word))
    {
        let (text, noun) = (excerpt(cell, 60), T::NOUN);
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
        let before = words.len();
        let wanted = line
            .tokens()
            .filter(|token| T::parse(token).is_ok() || resembles_accession(token));
        words.extend(wanted.map(|token| (line.number, Ok(token))));
        // One word with a digit in it is more likely an identifier of the wrong sort.
        let is_title = before == 0
            && !line
                .filled()
                .all(|cell| regex!(r"^\w*\d\w*$").is_match(cell));
        if words.len() == before && !is_title {
            words.extend(line.filled().next().map(|cell| (line.number, Ok(cell))));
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
        let is_comment = cells
            .first()
            .is_some_and(|cell| comment_in(cell.trim_start()) == Some(0));
        let cells: Vec<String> = cells
            .iter()
            .map(|cell| unquote(&cell[..comment_in(cell).unwrap_or(cell.len())]).into())
            .collect();
        (!is_comment && cells.iter().any(|cell| !cell.is_empty())).then_some(Self {
            number,
            delimiter,
            cells,
        })
    }

    fn loose(number: usize, line: &str) -> Option<Self> {
        // Excel writes `sep=;` above a CSV file to name its separator.
        let line = Some(line).filter(|line| !regex!(r#"^"?sep=."?\s*$"#).is_match(line))?;
        let unquoted = regex!(r#""[^"]*"|\s#.*"#).replace_all(line, "");
        let delimiter = b"\t;,|"
            .iter()
            .copied()
            .find(|byte| unquoted.as_bytes().contains(byte))
            .unwrap_or(b'\t');
        let mut cells: Vec<_> = delimited::loose(line, delimiter).next()?.cells().collect();
        cells.truncate(
            cells
                .iter()
                .position(|cell| comment_in(cell).is_some())
                .map_or(cells.len(), |last| last + 1),
        );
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
