//! The rows that differ between two golds.

use serde::Serialize;
use serde::ser::SerializeStruct;

use crate::drift::differences;
use crate::table::{Row, Table};

#[derive(Debug, Default)]
pub struct Changes {
    /// Those of the new table, then any that only the old one has.
    pub columns: Vec<String>,
    /// Places in `columns`.
    pub key: Vec<usize>,
    /// In the order of their keys.
    pub rows: Vec<RowChange>,
}

/// A cell for each column.
#[derive(Debug)]
pub enum RowChange {
    Added(Vec<String>),
    Removed(Vec<String>),
    Changed {
        before: Vec<String>,
        after: Vec<String>,
    },
}

impl Changes {
    pub(super) fn between(old: &Table, new: &Table, key: &[impl AsRef<str>]) -> Self {
        let only_old = old
            .columns()
            .iter()
            .filter(|column| !new.columns().contains(column));
        let columns: Vec<String> = new.columns().iter().chain(only_old).cloned().collect();
        let cells = |row: Row<'_>| {
            columns
                .iter()
                .map(|column| row.get(column).to_owned())
                .collect()
        };
        let rows = differences(old, new, key).filter_map(|pair| match pair {
            (Some(old), Some(new)) => Some(RowChange::Changed {
                before: cells(old),
                after: cells(new),
            }),
            (old, new) => new
                .map(cells)
                .map(RowChange::Added)
                .or_else(|| old.map(cells).map(RowChange::Removed)),
        });
        Self {
            rows: rows.collect(),
            key: key
                .iter()
                .filter_map(|name| columns.iter().position(|column| column == name.as_ref()))
                .collect(),
            columns,
        }
    }

    pub fn place(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|name| name == column)
    }
}

impl RowChange {
    pub fn before(&self) -> Option<&[String]> {
        match self {
            Self::Removed(before) | Self::Changed { before, .. } => Some(before),
            Self::Added(_) => None,
        }
    }

    pub fn after(&self) -> Option<&[String]> {
        match self {
            Self::Added(after) | Self::Changed { after, .. } => Some(after),
            Self::Removed(_) => None,
        }
    }

    /// As the row is now, or last was.
    pub fn cells(&self) -> &[String] {
        let (Self::Added(cells) | Self::Removed(cells) | Self::Changed { after: cells, .. }) = self;
        cells
    }
}

impl Serialize for Changes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Changed<'a> {
            before: &'a [String],
            after: &'a [String],
        }
        let only = |is_kind: fn(&RowChange) -> bool| {
            self.rows
                .iter()
                .filter(|row| is_kind(row))
                .map(RowChange::cells)
                .collect::<Vec<_>>()
        };
        let changed = self.rows.iter().filter_map(|row| {
            Some(Changed {
                before: row.before()?,
                after: row.after()?,
            })
        });
        let mut fields = serializer.serialize_struct("Changes", 5)?;
        fields.serialize_field("columns", &self.columns)?;
        fields.serialize_field(
            "key",
            &self
                .key
                .iter()
                .map(|place| &self.columns[*place])
                .collect::<Vec<_>>(),
        )?;
        fields.serialize_field("added", &only(|row| row.before().is_none()))?;
        fields.serialize_field("removed", &only(|row| row.after().is_none()))?;
        fields.serialize_field("changed", &changed.collect::<Vec<_>>())?;
        fields.end()
    }
}
