//! The rows of a review as cells to show, with the changed part of each marked and ids linked.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::kinds::Role;
use crate::review::{RowChange, TaskReview};
use crate::text::{excerpt, regex};

/// A value is cut short after this many characters. The JSON has it whole.
const LONGEST_VALUE: usize = 400;
/// Unchanged text between two changes is cut to this much at each end.
const CONTEXT: usize = 30;

/// The added, the removed or the changed rows.
pub(super) struct Group {
    pub title: &'static str,
    pub sign: char,
    pub total: usize,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

pub(super) struct Cell {
    pub pieces: Vec<Piece>,
    pub link: Option<String>,
}

#[derive(PartialEq)]
pub(super) enum Piece {
    Same(String),
    Old(String),
    New(String),
}

impl Group {
    pub(super) fn heading(&self) -> String {
        let shown = if self.rows.len() < self.total {
            format!("the first {} of ", self.rows.len())
        } else {
            String::new()
        };
        format!("{} ({shown}{})", self.title, self.total)
    }
}

/// At most `most` rows of each group, in the order of their keys, and so by protein, query or run.
pub(super) fn groups(task: &TaskReview, most: usize) -> Vec<Group> {
    let changes = &task.rows;
    let kinds = [
        ("Added", '+', (false, true)),
        ("Removed", '-', (true, false)),
        ("Changed", '~', (true, true)),
    ];
    let group = |(title, sign, sides)| {
        let all = || {
            changes
                .rows
                .iter()
                .filter(move |row| (row.before().is_some(), row.after().is_some()) == sides)
        };
        let shown: Vec<&RowChange> = all().take(most).collect();
        let places = worth_showing(task, &shown);
        let rows = shown
            .iter()
            .map(|row| places.iter().map(|place| cell(task, row, *place)).collect())
            .collect();
        Group {
            title,
            sign,
            total: all().count(),
            columns: places
                .iter()
                .map(|place| changes.columns[*place].clone())
                .collect(),
            rows,
        }
    };
    kinds
        .into_iter()
        .map(group)
        .filter(|group| group.total > 0)
        .collect()
}

pub(super) fn is_partial(groups: &[Group]) -> bool {
    groups.iter().any(|group| group.rows.len() < group.total)
}

/// Of changed rows, the key and what changed. Of others, all, unless the table is very wide.
fn worth_showing(task: &TaskReview, rows: &[&RowChange]) -> Vec<usize> {
    let changes = &task.rows;
    let has_role = |place: usize, role| {
        task.schema
            .columns_with(role)
            .any(|column| column == changes.columns[place])
    };
    let is_telling = |place| has_role(place, Role::Telling) || has_role(place, Role::GeneSymbol);
    let matters = |row: &&RowChange, place: usize| match row {
        RowChange::Changed { before, after } => {
            before[place] != after[place] || has_role(place, Role::GeneSymbol)
        }
        _ => changes.columns.len() <= 10 || is_telling(place),
    };
    (0..changes.columns.len())
        .filter(|place| changes.key.contains(place) || rows.iter().any(|row| matters(row, *place)))
        .collect()
}

fn cell(task: &TaskReview, row: &RowChange, place: usize) -> Cell {
    let value = &row.cells()[place];
    match row
        .before()
        .map(|before| &before[place])
        .filter(|before| *before != value)
    {
        Some(before) => Cell {
            pieces: marked(before, value),
            link: None,
        },
        None => {
            let cell_under = |column: &str| Some(row.cells()[task.rows.place(column)?].as_str());
            Cell {
                pieces: vec![Piece::Same(excerpt(value, LONGEST_VALUE))],
                link: task.schema.link(&task.rows.columns[place], cell_under),
            }
        }
    }
}

/// By words, so that one id in a list or one word in a name stands out whole.
fn marked(before: &str, after: &str) -> Vec<Piece> {
    let [old, new] = [before, after].map(|text| {
        regex!(r"(?s)[^ |]+|.")
            .find_iter(text)
            .map(|word| word.as_str())
            .take(5_000)
            .collect::<Vec<_>>()
    });
    let cut = |words: &[&str]| {
        let text = words.concat();
        text.char_indices()
            .nth(LONGEST_VALUE)
            .map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
    };
    let mut pieces = Vec::new();
    for (tag, from, to) in capture_diff_slices(Algorithm::Myers, &old, &new)
        .iter()
        .map(similar::DiffOp::as_tag_tuple)
    {
        if tag == DiffTag::Equal {
            pieces.push(Piece::Same(ends_of(&old[from].concat())));
        } else {
            pieces.extend(
                (!from.is_empty())
                    .then(|| Piece::Old(cut(&old[from])))
                    .into_iter()
                    .chain((!to.is_empty()).then(|| Piece::New(cut(&new[to])))),
            );
        }
    }
    if pieces.len() > 40 {
        vec![Piece::Old(cut(&old)), Piece::New(cut(&new))]
    } else {
        pieces
    }
}

fn ends_of(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    if letters.len() <= 3 * CONTEXT {
        return text.into();
    }
    format!(
        "{}...{}",
        String::from_iter(&letters[..CONTEXT]),
        String::from_iter(&letters[letters.len() - CONTEXT..])
    )
}
