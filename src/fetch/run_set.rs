//! The runs of all the accessions asked for, each once, and the projects that they are filed under.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Listing;
use crate::http::{Fault, RemoteFile};
use crate::services::ids::{Accession, Project, RunId};
use crate::services::sra::{self, Access, Details};
use crate::services::{Column, Description, Metadata, ena};
use crate::table::list::Item;

const WITHDRAWN: &str = "withdrawn or not public";

/// What NCBI has of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ncbi {
    /// Its search for the accession finds the run.
    Lists,
    /// Only a search for the run's own accession does.
    Knows,
    Lacks,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    /// NCBI's, unless it lacks the run.
    pub metadata: Metadata,
    #[serde(skip)]
    pub description: Description,
    pub ncbi: Ncbi,
    pub(super) access: Access,
    pub(super) spots_with_mates: Option<u64>,
    pub(super) details: Option<Box<Details>>,
    /// `None` if ENA does not list the run.
    pub(super) ena_files: Option<Result<Vec<RemoteFile>, Box<str>>>,
}

impl Run {
    pub(super) fn of_ncbi(id: RunId, mut run: sra::Run, ncbi: Ncbi, ena: Option<ena::Run>) -> Self {
        let description = run
            .details
            .as_mut()
            .map(|details| std::mem::take(&mut details.description))
            .unwrap_or_default();
        let sra::Run {
            metadata,
            access,
            spots_with_mates,
            details,
        } = run;
        Self {
            id,
            metadata,
            description,
            ncbi,
            access,
            spots_with_mates,
            details,
            ena_files: ena.map(|run| run.files),
        }
    }

    pub(super) fn of_ena(id: RunId, run: ena::Run, access: Access) -> Self {
        let (description, metadata, files) = (run.description(), run.metadata, run.files);
        Self {
            id,
            metadata,
            description,
            ncbi: Ncbi::Lacks,
            access,
            spots_with_mates: None,
            details: None,
            ena_files: Some(files),
        }
    }

    pub fn is_at_ncbi(&self) -> bool {
        self.ncbi != Ncbi::Lacks
    }

    /// Which archives list the run under the accession that was asked for.
    pub(super) fn listed_by(&self) -> &'static str {
        match (self.ncbi, &self.ena_files) {
            (Ncbi::Lists, Some(_)) => "both",
            (Ncbi::Lists, None) => "ncbi",
            _ => "ena",
        }
    }

    /// Empty if NCBI lacks the run. That it lists a run and omits its XML must not pass for "no archive".
    pub(super) fn details(&self) -> Result<Details, Fault> {
        let omitted = || {
            Fault::permanent(format!(
                "NCBI lists {} but does not give its record",
                self.id
            ))
            .remedy("try again later")
        };
        self.details
            .as_deref()
            .cloned()
            .or_else(|| (!self.is_at_ncbi()).then(Details::default))
            .ok_or_else(omitted)
    }

    pub(super) fn fastq(&self) -> &[RemoteFile] {
        self.ena_files
            .as_ref()
            .and_then(|files| files.as_deref().ok())
            .unwrap_or_default()
    }

    /// Why the public cannot have the run's reads, if that is so.
    pub fn withheld_because(&self) -> Option<&'static str> {
        let is_loaded = self.metadata.count(Column::Spots).is_some()
            || (!self.is_at_ncbi() && !self.fastq().is_empty());
        match self.access {
            Access::Controlled => Some("controlled access"),
            Access::Withdrawn => Some(WITHDRAWN),
            Access::Public => (!is_loaded).then_some("not yet loaded"),
        }
    }

    fn own_project(&self) -> Option<Project> {
        Project::parse(self.metadata.get(Column::Bioproject)).ok()
    }
}

#[derive(Debug, Default)]
pub struct RunSet {
    /// The runs to deliver, each with the one project that it is filed under: its own if that has a
    /// table, and otherwise the first by name that has the run.
    pub runs: BTreeMap<RunId, (Run, Project)>,
    /// The runs of each table. A run may be in several.
    pub tables: BTreeMap<Project, BTreeSet<RunId>>,
    /// Runs, and experiments with no known run, that are not to be delivered, and why.
    pub left_out: BTreeMap<String, String>,
    /// Accessions that ought to give runs and do not, and why.
    pub barren: BTreeMap<String, String>,
    pub notes: Vec<String>,
}

impl RunSet {
    /// `exclusion` gives the caller's own reason for leaving out a public run.
    pub fn new(
        listings: BTreeMap<Accession, Listing>,
        exclusion: impl Fn(&Run) -> Option<&'static str>,
    ) -> Self {
        let mut census = Self::default();
        for (accession, listing) in listings {
            census.notes.extend(
                listing
                    .notes
                    .iter()
                    .map(|note| format!("{accession}: {note}")),
            );
            census.add(&accession, listing, &exclusion);
        }
        census
    }

    fn add(
        &mut self,
        accession: &Accession,
        listing: Listing,
        exclusion: impl Fn(&Run) -> Option<&'static str>,
    ) {
        let listed = listing.runs.len() + listing.withheld.len();
        self.left_out.extend(
            listing
                .withheld
                .into_iter()
                .map(|experiment| (experiment, WITHDRAWN.into())),
        );
        let (mut reasons, mut filed) = (BTreeSet::new(), 0);
        for (id, run) in listing.runs {
            if let Some(reason) = run.withheld_because().or_else(|| exclusion(&run)) {
                reasons.insert(reason);
                self.left_out.insert(id.to_string(), reason.into());
            } else if let Some(project) = accession.project().or_else(|| run.own_project()) {
                self.file(run, project);
                filed += 1;
            } else {
                self.barren.insert(
                    id.to_string(),
                    "belongs to no BioProject, so there is no table to file it under".into(),
                );
            }
        }
        if listed == 0 {
            self.barren.insert(
                accession.to_string(),
                "has no public run: none is listed; check the accession, and that it has been released".into(),
            );
        } else if filed == 0 && !matches!(accession.column(), Column::Run | Column::Experiment) {
            let why = if reasons.is_empty() {
                WITHDRAWN.into()
            } else {
                crate::text::joined(reasons, "; ")
            };
            self.barren.insert(
                accession.to_string(),
                format!("has no public run to use: all that are listed are left out ({why})"),
            );
        }
    }

    fn file(&mut self, run: Run, project: Project) {
        self.tables
            .entry(project.clone())
            .or_default()
            .insert(run.id.clone());
        let own = run.own_project();
        let preference = |project: &Project| (own.as_ref() != Some(project), project.clone());
        if self
            .runs
            .get(&run.id)
            .is_none_or(|(_, filed)| preference(&project) < preference(filed))
        {
            self.runs.insert(run.id.clone(), (run, project));
        }
    }

    pub fn runs_of<'a>(&'a self, project: &Project) -> impl Iterator<Item = &'a Run> + use<'a> {
        self.tables
            .get(project)
            .into_iter()
            .flatten()
            .filter_map(|id| Some(&self.runs.get(id)?.0))
    }
}
