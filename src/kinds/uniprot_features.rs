//! `uniprot-features`: where each protein's features lie on its canonical sequence.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use super::ask_again::{Before, confirmed};
use super::grading::{GradeInput, GradeResult, Sets};
use super::{BuildContext, Kind, Recipe, RecipeReader, no_alarms, table};
use crate::drift::Fraction;
use crate::error::{Error, Result};
use crate::services::Id;
use crate::services::ids::Protein;
use crate::services::uniprot::{self, Entry, Lookup, Position};
use crate::table::{NA, Table, Tables};
use crate::text::{some_of, suggestion};

const FILE: &str = "features.tsv";
const ACCESSIONS: &str = "accessions";
const COLUMNS: &[&str] = &["accession", "type", "start", "end"];

pub(super) const KIND: Kind = Kind {
    name: "uniprot-features",
    pass_mark: Fraction::percent(90),
    parse,
    is_table: |name| name == FILE,
    unit: "feature",
    units: |tables| table(tables, FILE),
    key: COLUMNS,
    population: |_| None,
    alarms: no_alarms,
    grade,
};

/// As UniProt's JSON words them. The last three were folded into `Binding site` in 2022.
#[rustfmt::skip]
const TYPES: &[&str] = &[
    "Initiator methionine", "Signal", "Transit peptide", "Propeptide", "Chain", "Peptide", "Topological domain",
    "Transmembrane", "Intramembrane", "Domain", "Repeat", "Zinc finger", "DNA binding", "Region", "Coiled coil",
    "Motif", "Compositional bias", "Active site", "Binding site", "Site", "Non-standard residue", "Modified residue",
    "Lipidation", "Glycosylation", "Disulfide bond", "Cross-link", "Alternative sequence", "Natural variant",
    "Mutagenesis", "Sequence uncertainty", "Sequence conflict", "Non-adjacent residues", "Non-terminal residue",
    "Helix", "Turn", "Beta strand", "Metal binding", "Calcium binding", "Nucleotide binding",
];

struct Features {
    accessions: Vec<Protein>,
    /// Empty means all.
    types: BTreeSet<&'static str>,
}

#[derive(PartialEq)]
enum Answer {
    Active {
        features: Table,
        current_accession: String,
    },
    /// What has become of the entry.
    Gone(String),
}

fn parse(recipe: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
    let known = |name: &str| {
        let found = TYPES.iter().find(|known| known.eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            format!(
                "`{name}` is not a UniProt feature type; {}",
                suggestion(name, TYPES)
            )
        })
    };
    let types = recipe
        .keys
        .list("types", known)
        .into_iter()
        .flatten()
        .collect();
    let (types, accessions) = (recipe.keep("types", types), recipe.input()?);
    // The grader has only the gold, in whose table a protein without features leaves no trace.
    Some(Box::new(Features {
        types,
        accessions: recipe.keep(ACCESSIONS, accessions),
    }))
}

impl Recipe for Features {
    fn table_names(&self) -> Vec<String> {
        vec![FILE.into()]
    }

    fn hosts(&self) -> Vec<&'static str> {
        vec![crate::services::uniprot::HOST]
    }

    fn build<'a>(&'a self, job: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<Tables>> {
        async move {
            let before = Before::new(table(job.previous, FILE).rows(), "accession");
            let is_loss = |accession: &Protein, answer: &Answer| match answer {
                Answer::Active { features, .. } => before.loses(accession, features, COLUMNS),
                Answer::Gone(_) => true,
            };
            let answers = confirmed(
                job,
                &self.accessions,
                async |accessions| self.ask(job, accessions).await,
                is_loss,
            )
            .await?;
            Ok([(FILE.into(), assemble(job, &answers)?)].into())
        }
        .boxed_local()
    }
}

impl Features {
    async fn ask(
        &self,
        job: &BuildContext<'_>,
        accessions: &[Protein],
    ) -> Result<BTreeMap<Protein, Answer>> {
        let lookups = uniprot::entries(job.http, accessions).await?;
        let answer = |accession: &Protein, lookup| match lookup {
            Lookup::Active(entry) => Answer::Active {
                features: self.features(accession, &entry),
                current_accession: entry.primary_accession,
            },
            Lookup::Deleted => Answer::Gone("has been deleted from UniProt".into()),
            Lookup::Split(successors) => {
                Answer::Gone(format!("has been split into {}", successors.join(" and ")))
            }
            Lookup::Unknown => Answer::Gone("is not known to UniProt".into()),
        };
        Ok(lookups
            .into_iter()
            .map(|(accession, lookup)| (accession.clone(), answer(&accession, lookup)))
            .collect())
    }

    /// An isoform's features are left out: their numbers count residues of another sequence.
    fn features(&self, accession: &Protein, entry: &Entry) -> Table {
        let is_wanted = |kind: &str| {
            self.types.is_empty()
                || self
                    .types
                    .iter()
                    .any(|wanted| wanted.eq_ignore_ascii_case(kind))
        };
        let shown = |position: &Position| {
            position
                .known()
                .map_or(NA.into(), |value| value.to_string())
        };
        let features = entry
            .features
            .iter()
            .filter(|feature| is_wanted(&feature.kind) && !feature.location.is_on_isoform());
        Table::new(
            COLUMNS,
            features.map(|feature| {
                [
                    accession.to_string(),
                    feature.kind.clone(),
                    shown(&feature.location.start),
                    shown(&feature.location.end),
                ]
            }),
        )
    }
}

/// A protein that is gone fails the task. It is not one without features, and no answer could be right for it.
fn assemble(job: &BuildContext<'_>, answers: &BTreeMap<Protein, Answer>) -> Result<Table> {
    let (mut rows, mut gone, mut bare) = (Vec::new(), Vec::new(), Vec::new());
    for (accession, answer) in answers {
        match answer {
            Answer::Gone(fate) => gone.push(format!("{accession} {fate}")),
            Answer::Active {
                features,
                current_accession,
            } => {
                if current_accession != accession.as_str() {
                    job.note(format!(
                        "{accession} has been merged into {current_accession}, whose features it now has"
                    ));
                }
                bare.extend((features.rows().len() == 0).then_some(accession));
                rows.extend(features.rows());
            }
        }
    }
    if !gone.is_empty() {
        return Err(Error::failed(format!(
            "{}; replace or remove that in the task's input",
            some_of(gone)
        )));
    }
    if rows.is_empty() {
        return Err(Error::failed(
            "the result is empty: none of the proteins has a feature of the wanted types; check `types` and the input",
        ));
    }
    if !bare.is_empty() {
        job.note(format!("no feature of the wanted types: {}", some_of(bare)));
    }
    Ok(Table::of_rows(&rows))
}

/// Types are not scored, so that a renamed type costs nothing. The worst protein gives the score.
fn grade(marking: &GradeInput<'_>) -> Result<GradeResult> {
    let listed = marking
        .gold
        .provenance
        .as_ref()
        .and_then(|made| made.recipe.settings.get(ACCESSIONS)?.as_array());
    let gold = table(&marking.gold.tables, FILE);
    let asked: BTreeSet<&str> = listed
        .into_iter()
        .flatten()
        .filter_map(|accession| accession.as_str())
        .chain(gold.rows().map(|row| row.get("accession")))
        .collect();
    let sets = match Sets::read(marking, FILE, &["accession", "start", "end"]) {
        Ok(sets) => sets,
        Err(fault) => return Ok(GradeResult::zero(asked, fault)),
    };
    let jaccards: Vec<(&str, Fraction)> = asked
        .iter()
        .map(|accession| (*accession, sets.overlap_under(accession).jaccard()))
        .collect();
    let lowest = jaccards
        .iter()
        .map(|(_, jaccard)| *jaccard)
        .min()
        .unwrap_or(Fraction::ZERO);
    let mut reasons = sets
        .select(|row| asked.contains(row[0].as_str()).then_some(row))
        .explain("position", 3);
    let unasked: BTreeSet<Id> = sets
        .extra()
        .filter(|row| !asked.contains(row[0].as_str()))
        .map(|row| Id::new(&uniprot::Accessions, &row[0]))
        .collect();
    reasons.extend(
        (!unasked.is_empty())
            .then(|| format!("not asked for, and not scored: {}", some_of(&unasked))),
    );
    Ok(GradeResult {
        strangers: unasked.into_iter().collect(),
        ..GradeResult::new(lowest, jaccards, reasons)
    })
}
