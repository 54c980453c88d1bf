//! NCBI's SRA, whose records are experiments.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::xml::{self, element, leaf};
use crate::fixtures::FixtureSet;
use crate::fixtures::render;
use crate::fixtures::set::Runinfo;
use crate::services::Index;
use crate::services::emulator::query::Term;
use crate::services::emulator::search::{Catalogue, Found, too_wide};
use crate::services::emulator::{Answer, Result, gap, plain, strings};
use crate::services::recording::paths;
use crate::services::sra::{RUNINFO_HEADER, runinfo_cell};
use crate::text::regex;

const ACCESSION_COLUMNS: [&str; 6] = [
    "Run",
    "Experiment",
    "SRAStudy",
    "BioProject",
    "Sample",
    "BioSample",
];

pub(super) struct Experiments<'a> {
    shelf: &'a FixtureSet,
    runinfo: &'a Runinfo,
    under: OnceCell<HashMap<&'a str, BTreeSet<&'a str>>>,
    /// What each term found, since every experiment is tried against every term.
    found: std::cell::RefCell<HashMap<String, BTreeSet<String>>>,
}

impl<'a> Experiments<'a> {
    pub fn of(shelf: &'a FixtureSet) -> Result<Self> {
        Ok(Self {
            shelf,
            runinfo: shelf.runinfo()?,
            under: OnceCell::new(),
            found: Default::default(),
        })
    }

    pub fn uids(&self, experiments: &[String]) -> Result<Vec<String>> {
        let mut uids = BTreeMap::new();
        for uid in self
            .shelf
            .keys(Index::SRA_SUMMARIES, &[])?
            .into_iter()
            .filter(|_| !experiments.is_empty())
        {
            uids.extend(self.numbered(uid)?.map(|experiment| (experiment, uid)));
        }
        let uid = |name: &String| {
            uids.get(name.as_str())
                .map(|&uid| uid.into())
                .ok_or_else(|| gap(format!("NCBI's id for {name}")))
        };
        experiments.iter().map(uid).collect()
    }

    fn numbered(&self, uid: &str) -> Result<Option<&'a str>> {
        let summary = self
            .shelf
            .get(Index::SRA_SUMMARIES, &[uid, "expxml"])?
            .and_then(Value::as_str);
        Ok(summary.and_then(|xml| xml.split_once("Experiment acc=\"")?.1.split('"').next()))
    }

    /// `efetch` also takes the accessions of experiments and runs for ids.
    pub fn named(&self, ids: &[&str]) -> Result<Vec<String>> {
        let (mut experiments, mut seen) = (Vec::new(), BTreeSet::new());
        for id in ids {
            let found = self.find(&Term::new("", id), &[])?;
            found.lacking.map_or(Ok(()), |what| Err(gap(what)))?;
            experiments.extend(
                found
                    .ids
                    .into_iter()
                    .filter(|experiment| seen.insert(experiment.clone())),
            );
        }
        Ok(experiments)
    }

    /// The experiments whose runinfo has `accession`.
    fn under(&self, accession: &str) -> Found {
        let index = self.under.get_or_init(|| {
            let mut index: HashMap<_, BTreeSet<_>> = HashMap::new();
            for (experiment, row) in self
                .runinfo
                .iter()
                .flat_map(|(name, rows)| rows.iter().map(move |row| (name, row)))
            {
                for column in ACCESSION_COLUMNS {
                    index
                        .entry(runinfo_cell(row, column))
                        .or_default()
                        .insert(experiment.as_str());
                }
            }
            index
        });
        Found::whole(index.get(accession).into_iter().flatten().copied())
    }
}

impl Catalogue for Experiments<'_> {
    fn find(&self, term: &Term, _: &[&Term]) -> Result<Found> {
        let accession = term.value.to_uppercase();
        let start = match term.field.as_str() {
            "" | "all" | "all fields" | "accession" | "accn" | "uid" => Some(""),
            "bioproject" | "gprj" => Some("PRJ"),
            "biosample" | "bspl" => Some("SAM"),
            _ => None,
        };
        if !start.is_some_and(|start| accession.starts_with(start))
            || !regex!(r"^[A-Z]*\d+$").is_match(&accession)
        {
            return Err(too_wide(term));
        }
        if let Some(experiments) = self.shelf.get(Index::SRA_SEARCHES, &[&accession])? {
            return Ok(Found::whole(strings(experiments)));
        }
        if let Some(experiment) = self.numbered(&accession)? {
            return Ok(Found::whole([experiment]));
        }
        // A run has one experiment. A sample or study can have more than were recorded.
        match self.under(&accession) {
            found if !found.ids.is_empty() && regex!(r"^[SED]R[RX]").is_match(&accession) => {
                Ok(found)
            }
            found => found.some_of(format!("a search of SRA for {accession}")),
        }
    }

    fn holds(&self, term: &Term, experiment: &str) -> Result<bool> {
        let rows = self.runinfo.get(experiment).filter(|_| {
            ["public", "paired", "single"]
                .iter()
                .any(|word| term.matches(word))
        });
        let has = |column| {
            rows.map(|rows| {
                rows.iter()
                    .any(|row| term.matches(runinfo_cell(row, column)))
            })
            .ok_or_else(|| gap(term))
        };
        match term.field.as_str() {
            "access" | "acs" => return has("Consent"),
            "layout" | "lay" => return has("LibraryLayout"),
            _ => {}
        }
        if !self.found.borrow().contains_key(&term.value) {
            let found = self.find(term, &[])?;
            self.found
                .borrow_mut()
                .insert(term.value.clone(), found.ids);
        }
        Ok(self.found.borrow()[&term.value].contains(experiment))
    }
}

/// An experiment with no public run has no row, at NCBI as here.
pub(super) fn runinfo(shelf: &FixtureSet, experiments: &[String], as_xml: bool) -> Result<Answer> {
    let all = shelf.runinfo()?;
    let rows = experiments
        .iter()
        .filter_map(|experiment| all.get(experiment))
        .flatten();
    if !as_xml {
        return Ok(Answer::text(render::runinfo(rows)));
    }
    let row = |row: &Vec<String>| {
        let cells = RUNINFO_HEADER
            .split(',')
            .zip(row)
            .filter(|(_, cell)| !cell.is_empty());
        element(
            "Row",
            &cells
                .map(|(name, cell)| leaf(name, cell))
                .collect::<String>(),
        )
    };
    Ok(xml::RUNINFO.around(&rows.map(row).collect::<String>()))
}

pub(super) fn packages(shelf: &FixtureSet, experiments: &[String]) -> Result<Answer> {
    let package = |name: &String| {
        shelf
            .text(&paths::experiment(name))?
            .ok_or_else(|| gap(format!("NCBI's XML of {name}")))
    };
    Ok(xml::PACKAGES.around(
        &experiments
            .iter()
            .map(package)
            .collect::<Result<String>>()?,
    ))
}

/// The JSON holds XML, which NCBI has at times sent escaped already.
fn summary_members(summary: &Value) -> impl Iterator<Item = (&'static str, String)> {
    ["ExpXml", "Runs", "ExtLinks", "CreateDate", "UpdateDate"]
        .into_iter()
        .map(|name| {
            let text = plain(&summary[name.to_lowercase()]);
            (
                name,
                if text.contains('<') {
                    quick_xml::escape::partial_escape(&text).into()
                } else {
                    text
                },
            )
        })
}

pub(super) fn summary(summary: &Value) -> String {
    summary_members(summary)
        .map(|(name, text)| format!("<{name}>{text}</{name}>\n"))
        .collect()
}

/// In the form from before `version=2.0`.
pub(super) fn first_summary(summary: &Value) -> String {
    let items = summary_members(summary)
        .map(|(name, text)| format!("<Item Name=\"{name}\" Type=\"String\">{text}</Item>\n"));
    element(
        "DocSum",
        &(leaf("Id", &plain(&summary["uid"])) + &items.collect::<String>()),
    )
}
