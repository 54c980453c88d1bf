//! What drift is counted over in a script's files: rows of tables, lines of other text, or whole files.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::file_diff::{FileDiff, Side, Unit};
use crate::drift::Drift;
use crate::files::digest;
use crate::gold::{GoldFile, GoldFiles};
use crate::kinds::schema::Units;
use crate::table::Table;
use crate::table::shape::Shape;

/// Of the table of units.
pub(super) const KEY: [&str; 2] = ["file", "item"];
const DIGEST: &str = "digest";

pub(super) struct ScriptUnits {
    /// The recipe's, for the tables that have these columns.
    pub key: Vec<String>,
}

impl ScriptUnits {
    /// Each file that either gold has, one at a time.
    fn for_each_file(
        &self,
        old: &GoldFiles,
        new: &GoldFiles,
        mut visit: impl FnMut(&str, &FileDiff<'_>),
    ) {
        let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        for name in names {
            let old_bytes = old.get(name).map(GoldFile::bytes).unwrap_or_default();
            let new_bytes = new.get(name).map(GoldFile::bytes).unwrap_or_default();
            visit(
                name,
                &FileDiff::new(name, &old_bytes, &new_bytes, &self.key),
            );
        }
    }
}

impl Units for ScriptUnits {
    fn tables<'a>(&self, old: &'a GoldFiles, new: &'a GoldFiles) -> [Cow<'a, Table>; 2] {
        let mut old_table = UnitTable::new();
        let mut new_table = UnitTable::new();
        self.for_each_file(old, new, |name, diff| {
            old_table.add_file(name, &diff.old);
            new_table.add_file(name, &diff.new);
        });
        [
            Cow::Owned(old_table.finish()),
            Cow::Owned(new_table.finish()),
        ]
    }

    fn drift(&self, old: &GoldFiles, new: &GoldFiles, _: &[String]) -> Drift {
        let mut total = Drift::default();
        self.for_each_file(old, new, |_, diff| total = total.plus(diff.drift()));
        total
    }

    /// A script that loses one request can still end well, with one file short or full of an error message.
    fn reasons_to_hold(&self, old: &GoldFiles, new: &GoldFiles) -> Vec<String> {
        let mut reasons = Vec::new();
        self.for_each_file(old, new, |name, diff| {
            let had_units = !diff.old.shared.is_empty();
            if !new.contains_key(name) || (had_units && diff.new.shared.is_empty()) {
                reasons.push(format!("the script no longer writes anything to {name}"));
            } else if had_units && keeps_nothing(diff) {
                reasons.push(format!("nothing that was in {name} is left"));
            } else if is_regrouped(diff) {
                reasons.push(format!("lines have moved between the records of {name}"));
            }
        });
        reasons
    }
}

fn keeps_nothing(diff: &FileDiff<'_>) -> bool {
    let shapes = (diff.old.file.shape, diff.new.file.shape);
    !matches!(shapes, (Shape::Binary, Shape::Binary)) && !diff.old.shared.contains(&true)
}

/// Where a record spans lines, as in FASTA or JSON, the same lines in another order can say something else.
fn is_regrouped(diff: &FileDiff<'_>) -> bool {
    let (Shape::Lines(old), Shape::Lines(new)) = (diff.old.file.shape, diff.new.file.shape) else {
        return false;
    };
    let has_records =
        old.starts_with(['>', '@', '<']) || old.contains("\n ") || old.contains("\n\t");
    if !has_records || old == new {
        return false;
    }
    let in_old = unique_lines(old);
    let mut in_both = unique_lines(new);
    in_both.retain(|line| in_old.binary_search(line).is_ok());
    let is_in_both = |line: &u64| in_both.binary_search(line).is_ok();
    !line_hashes(old)
        .filter(is_in_both)
        .eq(line_hashes(new).filter(is_in_both))
}

fn line_hashes(text: &str) -> impl Iterator<Item = u64> {
    text.lines()
        .map(|line| twox_hash::XxHash3_64::oneshot(line.as_bytes()))
}

/// The hashes of the lines that `text` has only once, sorted.
fn unique_lines(text: &str) -> Vec<u64> {
    let mut hashes: Vec<u64> = line_hashes(text).collect();
    hashes.sort_unstable();
    let runs = hashes.chunk_by(|a, b| a == b);
    runs.filter(|run| run.len() == 1)
        .map(|run| run[0])
        .collect()
}

/// A row for each unit, for a person to read. The columns are those of all the files.
struct UnitTable {
    columns: Vec<String>,
    places: HashMap<String, usize>,
    /// The cells of each row, joined by tabs. A row lacks the columns that later files add.
    rows: Vec<String>,
}

impl UnitTable {
    fn new() -> Self {
        Self {
            columns: KEY.map(String::from).into(),
            places: HashMap::new(),
            rows: Vec::new(),
        }
    }

    fn add_file(&mut self, name: &str, side: &Side<'_>) {
        let file = &side.file;
        if side.shared.is_empty() {
            return;
        }
        let places: Vec<usize> = match file.shape {
            Shape::Binary => vec![self.place_of(DIGEST)],
            _ => file
                .columns
                .iter()
                .map(|column| self.place_of(column))
                .collect(),
        };
        // Units of one identity are numbered. Those that both versions have come first, and so get the same numbers.
        let mut seen = HashMap::new();
        let mut repeated = HashSet::new();
        for unit in file.units() {
            let identity = file.identity_hash(unit);
            if seen.insert(identity, 0).is_some() {
                repeated.insert(identity);
            }
        }
        let mut to_number = Vec::new();
        for (unit, is_shared) in file.units().zip(&side.shared) {
            let identity = file.identity_hash(unit);
            let cells = self.cells(name, side, unit, &places);
            if repeated.contains(&identity) {
                to_number.push((!is_shared, cells, identity));
            } else {
                self.rows.push(cells.join("\t"));
            }
        }
        to_number.sort();
        for (_, mut cells, identity) in to_number {
            let count: &mut usize = seen.entry(identity).or_default();
            *count += 1;
            if *count > 1 {
                cells[1] += &format!(" \\#{count}");
            }
            self.rows.push(cells.join("\t"));
        }
    }

    fn cells(&self, name: &str, side: &Side<'_>, unit: Unit<'_>, places: &[usize]) -> Vec<String> {
        let mut cells = vec![String::new(); self.columns.len()];
        cells[0] = spelt_out(name);
        cells[1] = spelt_out(&side.file.identity(unit).join(" | "));
        match unit {
            Unit::Row(record) => {
                for (place, cell) in places.iter().zip(record.cells()) {
                    cells[*place] = spelt_out(&cell);
                }
            }
            Unit::Line(_) => {}
            Unit::WholeFile => cells[places[0]] = digest(side.file.bytes),
        }
        cells
    }

    fn place_of(&mut self, column: &str) -> usize {
        if let Some(place) = self.places.get(column) {
            return *place;
        }
        self.places.insert(column.into(), self.columns.len());
        self.columns.push(spelt_out(column));
        self.columns.len() - 1
    }

    fn finish(self) -> Table {
        let width = self.columns.len();
        let rows = self
            .rows
            .iter()
            .map(|row| row.split('\t').chain(std::iter::repeat("")).take(width));
        Table::new(&self.columns, rows)
    }
}

/// A table's cell loses control characters and outer spaces, and a change in those must show too.
fn spelt_out(value: &str) -> String {
    let mut spelt = String::with_capacity(value.len());
    for (offset, character) in value.char_indices() {
        let is_outer = offset == 0 || offset + character.len_utf8() == value.len();
        if matches!(character, '\t' | '\n') {
            spelt.extend(character.escape_default());
        } else if character.is_control() || (character.is_whitespace() && is_outer) {
            spelt.extend(character.escape_unicode());
        } else {
            spelt.push(character);
        }
    }
    spelt
}
