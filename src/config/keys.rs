//! One table of a TOML file, read key by key so that every mistake is found, each with its line.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use toml::de::{DeTable, DeValue};

use crate::drift::Fraction;
use crate::error::{Error, Problem, Result};
use crate::text::{self, closest, suggestion};

/// The mistakes found so far.
#[derive(Debug, Clone, Default)]
pub struct Problems(Rc<RefCell<Vec<Problem>>>);

impl Problems {
    pub fn add(&self, problem: Problem) {
        self.0.borrow_mut().push(problem);
    }

    pub fn add_all(&self, problems: Vec<Problem>) {
        self.0.borrow_mut().extend(problems);
    }

    /// All of them as one error, in the order of files and lines.
    pub fn check(&self) -> Result<()> {
        let mut problems = self.0.take();
        problems.sort();
        problems.dedup();
        Error::unless_empty(problems)
    }
}

#[derive(Debug)]
pub enum Value {
    Text(String),
    /// As typed, so that a decimal stays exact.
    Number(String),
    Flag(bool),
    List(Vec<Entry>),
    Table(BTreeMap<String, Entry>),
    Date,
}

#[derive(Debug)]
pub struct Entry {
    line: usize,
    value: Value,
}

impl Value {
    pub fn text(&self) -> Result<String, String> {
        match self {
            Self::Text(text) if !text.trim().is_empty() => Ok(text.trim().to_owned()),
            _ => Err("must be text in quotes, and not empty".into()),
        }
    }

    pub fn flag(&self) -> Result<bool, String> {
        match self {
            Self::Flag(flag) => Ok(*flag),
            _ => Err("must be true or false, without quotes".into()),
        }
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Result<f64, String> {
        let number = self.digits().and_then(|digits| digits.parse().ok());
        number
            .filter(|number| range.contains(number))
            .ok_or_else(|| format!("must be a number from {} to {}", range.start(), range.end()))
    }

    pub fn whole(&self, range: RangeInclusive<u64>) -> Result<u64, String> {
        let number = self.digits().and_then(|digits| digits.parse().ok());
        number
            .filter(|number| range.contains(number))
            .ok_or_else(|| {
                format!(
                    "must be a whole number from {} to {}",
                    range.start(),
                    range.end()
                )
            })
    }

    pub fn fraction(&self) -> Result<Fraction, String> {
        self.digits()
            .and_then(Fraction::parse)
            .ok_or_else(|| "must be a fraction from 0 to 1, such as 0.15 for 15%".into())
    }

    fn digits(&self) -> Option<&str> {
        match self {
            Self::Number(digits) | Self::Text(digits) => Some(digits.trim()),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Keys {
    file: PathBuf,
    /// As in the table's heading; empty at the top of the file.
    name: String,
    /// The heading's line, if the file has this table.
    line: Option<usize>,
    unread: BTreeMap<String, Entry>,
    asked: Vec<&'static str>,
    problems: Problems,
}

impl Keys {
    pub(super) fn empty(file: &Path, problems: &Problems) -> Self {
        Self {
            file: file.into(),
            name: String::new(),
            line: None,
            unread: BTreeMap::new(),
            asked: Vec::new(),
            problems: problems.clone(),
        }
    }

    pub(super) fn read(file: &Path, problems: &Problems) -> Option<Self> {
        let text = text::read(file)
            .map_err(|problem| problems.add(problem))
            .ok()?
            .replace('\u{a0}', " ");
        let ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_of = |offset: usize| ends.partition_point(|end| *end < offset) + 1;
        let (table, errors) = DeTable::parse_recoverable(&text);
        // What the parser says after the first error of a line only follows from that one.
        let errors: BTreeMap<usize, _> = errors
            .iter()
            .rev()
            .map(|error| {
                (
                    line_of(error.span().unwrap_or_default().start),
                    error.message(),
                )
            })
            .collect();
        for (line, message) in errors.iter().take(20) {
            problems.add(Problem::at(
                file,
                *line,
                format!("is not valid TOML: {message}; correct this line"),
            ));
        }
        errors.is_empty().then(|| Self {
            unread: entries(table.get_ref(), &line_of),
            ..Self::empty(file, problems)
        })
    }

    pub fn problems(&self) -> &Problems {
        &self.problems
    }

    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub fn line_of(&self, key: &str) -> Option<usize> {
        self.unread.get(key).map(|entry| entry.line)
    }

    pub fn complain(&self, line: Option<usize>, message: impl Into<String>) {
        self.problems.add(Problem {
            line: line.or(self.line),
            ..Problem::in_file(&self.file, message)
        });
    }

    /// The value of `key`, if it is there and `parse` takes it.
    pub fn get<T>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Option<T> {
        let entry = self.take(key)?;
        parse(&entry.value)
            .map_err(|message| self.complain(Some(entry.line), format!("`{key}` {message}")))
            .ok()
    }

    /// Reports `key` if it is missing. One that is only misspelt is reported once, as an unknown key.
    pub fn require(&mut self, key: &'static str, example: &str) -> &mut Self {
        if closest(key, self.unread.keys().map(String::as_str)).is_none() {
            self.complain(
                None,
                format!(
                    "[{}] lacks `{key}`; add a line such as {key} = {example}",
                    self.name
                ),
            );
        }
        self
    }

    /// The items of a list that `parse` takes. One text counts as a list, split at its commas.
    pub fn list<T>(
        &mut self,
        key: &'static str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Option<Vec<T>> {
        let entry = self.take(key)?;
        let items: Vec<(usize, Result<String, String>)> = match &entry.value {
            Value::List(items) => items
                .iter()
                .map(|item| (item.line, item.value.text()))
                .collect(),
            Value::Text(text) => text
                .split(',')
                .map(|item| (entry.line, Ok(item.trim().to_owned())))
                .collect(),
            _ => vec![(entry.line, Err(String::new()))],
        };
        let parsed = items.into_iter().filter_map(|(line, item)| {
            let item = item.map_err(|_| {
                format!("`{key}` must be a list of texts in quotes, as in {key} = [\"a\", \"b\"]")
            });
            item.and_then(|text| parse(&text))
                .map_err(|message| self.complain(Some(line), message))
                .ok()
        });
        Some(parsed.collect())
    }

    /// The table under `key`; an empty one if there is none.
    pub fn table(&mut self, key: &'static str) -> Self {
        let name = if self.name.is_empty() {
            key.into()
        } else {
            format!("{}.{key}", self.name)
        };
        let mut table = Self {
            name,
            ..Self::empty(&self.file, &self.problems)
        };
        match self.take(key) {
            Some(Entry {
                line,
                value: Value::Table(entries),
            }) => (table.line, table.unread) = (Some(line), entries),
            Some(Entry { line, .. }) => self.complain(
                Some(line),
                format!(
                    "`{key}` must be a table; start it with the line [{}]",
                    table.name
                ),
            ),
            None => {}
        }
        table
    }

    /// Reports each key that nothing has asked for.
    pub fn refuse_unknown(self) {
        let place = if self.name.is_empty() {
            String::new()
        } else {
            format!(" in [{}]", self.name)
        };
        for (key, entry) in &self.unread {
            self.complain(
                Some(entry.line),
                format!(
                    "unknown key `{key}`{place}; {}",
                    suggestion(key, &self.asked)
                ),
            );
        }
    }

    /// In a table that is not ours alone, reports a key that is a slip away from `key`.
    pub(super) fn refuse_near(&self, key: &str, remedy: &str) {
        for (found, entry) in &self.unread {
            if strsim::damerau_levenshtein(&found.to_lowercase(), key) <= 2 {
                self.complain(
                    Some(entry.line),
                    format!("`{found}` has no effect here; {remedy}"),
                );
            }
        }
    }

    fn take(&mut self, key: &'static str) -> Option<Entry> {
        self.asked.push(key);
        self.unread.remove(key)
    }
}

fn entries(table: &DeTable<'_>, line_of: &impl Fn(usize) -> usize) -> BTreeMap<String, Entry> {
    let entry = |key: &toml::Spanned<_>, value| Entry {
        line: line_of(key.span().start),
        value: owned(value, line_of),
    };
    table
        .iter()
        .map(|(key, value)| (key.get_ref().to_string(), entry(key, value.get_ref())))
        .collect()
}

fn owned(value: &DeValue<'_>, line_of: &impl Fn(usize) -> usize) -> Value {
    match value {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(number) => Value::Number(number.to_string()),
        DeValue::Float(number) => Value::Number(
            number
                .as_str()
                .parse::<f64>()
                .unwrap_or(f64::NAN)
                .to_string(),
        ),
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::Datetime(_) => Value::Date,
        DeValue::Array(items) => Value::List(
            items
                .iter()
                .map(|item| Entry {
                    line: line_of(item.span().start),
                    value: owned(item.get_ref(), line_of),
                })
                .collect(),
        ),
        DeValue::Table(table) => Value::Table(entries(table, line_of)),
    }
}
