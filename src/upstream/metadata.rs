//! What both archives say about a run. A project may have 50,000, so each value is one string.

use crate::table::line;

/// The 15 columns, in the order of the delivered tables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Bioproject,
    Run,
    Study,
    Experiment,
    Sample,
    Biosample,
    Layout = 11,
    Spots = 13,
    Bases,
}

/// A run's 15 values. A value that is not known is empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Metadata(Box<str>);

impl Metadata {
    #[rustfmt::skip]
    pub const COLUMNS: [&'static str; 15] = [
        "bioproject", "run_accession", "study_accession", "experiment_accession", "sample_accession", "biosample",
        "organism_taxid", "organism_name", "library_strategy", "library_source", "library_selection", "library_layout",
        "instrument_model", "run_total_spots", "run_total_bases",
    ];

    pub(super) fn new(values: [&str; 15]) -> Self {
        Self(line(values).into())
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.split('\t')
    }

    /// The values as they stand in the table of `project`, which may be an umbrella over the run's own.
    pub fn filed_under<'a>(&'a self, project: &'a str) -> impl Iterator<Item = &'a str> {
        [project].into_iter().chain(self.values().skip(1))
    }

    pub fn get(&self, column: Column) -> &str {
        self.values().nth(column as usize).unwrap_or_default()
    }

    /// A count, unless it is missing or zero, as it is for a run that has not been loaded.
    pub fn count(&self, column: Column) -> Option<u64> {
        self.get(column).parse().ok().filter(|count| *count > 0)
    }

    pub(super) fn has_gaps(&self) -> bool {
        self.values().any(str::is_empty) || self.count(Column::Spots).is_none()
    }

    pub(super) fn fill_from(&mut self, other: &Self) {
        let values = self
            .values()
            .zip(other.values())
            .map(|(own, other)| if ["", "0"].contains(&own) && !other.is_empty() { other } else { own });
        self.0 = line(values).into();
    }
}

/// The submitter's own words about a run's sample and library, as names and values.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Description(Box<str>);

impl Description {
    pub const COLUMNS: [&'static str; 2] = ["sample_title", "library_name"];

    pub(super) fn new<'a>(
        sample_title: &'a str,
        library_name: &'a str,
        attributes: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        Self(line([sample_title, library_name].into_iter().chain(attributes.flat_map(<[&str; 2]>::from))).into())
    }

    /// The values of [`Self::COLUMNS`].
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.0.split('\t').chain([""]).take(2)
    }

    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut cells = self.0.split('\t').skip(2);
        std::iter::from_fn(move || cells.next().zip(cells.next()))
    }
}
