//! What drift is counted over in a script's files: rows of tables, lines of other text, or whole files.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::error::{Error, Result};
use crate::table::{Form, Table, Tables};
use crate::text::{joined, some_of};

pub const KEY: [&str; 2] = ["file", "item"];

/// What names a unit in its file, and its cells by column.
type Unit = (String, Vec<(String, String)>);

/// A row for each unit. The columns are those of all the files.
pub fn of(tables: &Tables, key: &[String]) -> Table {
    let mut columns: Vec<String> = KEY.map(Into::into).into();
    let mut rows: Vec<BTreeMap<usize, String>> = Vec::new();
    for (name, table) in tables {
        let (mut units, mut repeats) = (units(name, table, key), HashMap::new());
        units.sort();
        for (item, cells) in units {
            let item = match repeats
                .entry(item.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1)
            {
                1 => exact(&item),
                count => format!("{} \\#{count}", exact(&item)),
            };
            let cells = cells
                .into_iter()
                .map(|(column, value)| (place(&mut columns, column), exact(&value)));
            rows.push(
                [(0, name.clone()), (1, item)]
                    .into_iter()
                    .chain(cells)
                    .collect(),
            );
        }
    }
    let cells = |row: BTreeMap<usize, String>| {
        Vec::from_iter((0..columns.len()).map(|place| row.get(&place).cloned().unwrap_or_default()))
    };
    Table::new(&columns, rows.into_iter().map(cells))
}

fn place(columns: &mut Vec<String>, name: String) -> usize {
    columns
        .iter()
        .position(|known| *known == name)
        .unwrap_or_else(|| {
            columns.push(name);
            columns.len() - 1
        })
}

fn units(name: &str, table: &Table, key: &[String]) -> Vec<Unit> {
    match table.form(name) {
        Form::Whole => vec![(
            "the whole file".into(),
            vec![("digest".into(), table.digest())],
        )],
        Form::Lines(text) => text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| (line.into(), Vec::new()))
            .collect(),
        Form::Rows(header, rows) => {
            let (places, names) = (
                key_places(&header, key).unwrap_or((0..header.len()).collect()),
                distinct(&header),
            );
            let unit = |row: Vec<String>| {
                (
                    joined(places.iter().map(|place| &row[*place]), " | "),
                    names.iter().cloned().zip(row).collect(),
                )
            };
            rows.into_iter().map(unit).collect()
        }
    }
}

fn key_places(header: &[String], key: &[String]) -> Option<Vec<usize>> {
    let places = key.iter().map(|column| {
        header
            .iter()
            .position(|name| name.trim().eq_ignore_ascii_case(column))
    });
    places.collect::<Option<_>>().filter(|_| !key.is_empty())
}

/// A column must not hide another of its name, nor one of ours.
fn distinct(header: &[String]) -> Vec<String> {
    let name = |(place, name): (usize, &String)| match KEY.contains(&name.trim())
        || header[..place].contains(name)
    {
        true => format!("{name} ({})", place + 1),
        false => exact(name),
    };
    header.iter().enumerate().map(name).collect()
}

/// A cell loses control characters and outer spaces, and a change in those must count too.
fn exact(value: &str) -> String {
    let is_lost = |at: usize, c: char| {
        c.is_control() || (c.is_whitespace() && (at == 0 || at + c.len_utf8() == value.len()))
    };
    let spelt = |(at, c): (usize, char)| match c {
        '\t' | '\n' => c.escape_default().to_string(),
        _ if is_lost(at, c) => c.escape_unicode().to_string(),
        _ => c.into(),
    };
    value.char_indices().map(spelt).collect()
}

fn is_empty(name: &str, table: &Table) -> bool {
    units(name, table, &[]).is_empty()
}

pub fn check(tables: &Tables, key: &[String]) -> Result<()> {
    if tables.iter().all(|(name, table)| is_empty(name, table)) {
        let what = if tables.is_empty() {
            "nothing".into()
        } else {
            format!("no row or line in {}", some_of(tables.keys()))
        };
        return Err(Error::failed(format!(
            "the result is empty: the script wrote {what}; it must write to /app/output, or to $OUTPUT_DIR"
        )));
    }
    let has_key = |(name, table): (&String, &Table)| matches!(table.form(name), Form::Rows(header, _) if key_places(&header, key).is_some());
    if !key.is_empty() && !tables.iter().any(has_key) {
        return Err(Error::failed(format!(
            "no table that the script wrote has the columns {}; correct `key` in the recipe",
            key.join(", ")
        )));
    }
    Ok(())
}

/// A script that loses one request can still end well, with one file short or full of an error message.
pub fn alarms(old: &Tables, new: &Tables) -> Vec<String> {
    let alarm = |(name, before): (&String, &Table)| {
        let lost = || Some(format!("the script no longer writes anything to {name}"));
        let Some(now) = new.get(name) else {
            return lost();
        };
        let [earlier, later] = [before, now].map(|table| {
            HashSet::<String>::from_iter(units(name, table, &[]).into_iter().map(|(item, _)| item))
        });
        match (before.form(name), now.form(name)) {
            _ if !earlier.is_empty() && later.is_empty() => lost(),
            _ if !earlier.is_empty() && earlier.is_disjoint(&later) => {
                Some(format!("nothing that was in {name} is left"))
            }
            (Form::Lines(before), Form::Lines(now)) if is_regrouped(&before, &now) => {
                Some(format!("lines have moved between the records of {name}"))
            }
            _ => None,
        }
    };
    old.iter().filter_map(alarm).collect()
}

/// Where a record spans lines, as in FASTA or JSON, the same lines in another order can say something else.
fn is_regrouped(before: &str, now: &str) -> bool {
    fn single(text: &str) -> HashSet<&str> {
        let mut counts = HashMap::new();
        text.lines()
            .for_each(|line| *counts.entry(line).or_insert(0) += 1);
        counts
            .into_iter()
            .filter(|(_, count)| *count == 1)
            .map(|(line, _)| line)
            .collect()
    }
    let has_records =
        before.starts_with(['>', '@', '<']) || before.contains("\n ") || before.contains("\n\t");
    let shared = &single(before) & &single(now);
    has_records
        && !before
            .lines()
            .filter(|line| shared.contains(line))
            .eq(now.lines().filter(|line| shared.contains(line)))
}
