//! The retrieval score: the cube root of the product of three F1s.

use std::collections::{BTreeMap, BTreeSet};

use super::checks;
use super::reading::{self, Delivered, Expected, MetadataTable, miscount, total};
use crate::error::Result;
use crate::kinds::grading::{Answer, GradeInput, GradeResult, Items, Sets};
use crate::reads::Summary;
use crate::scoring::{Overlap, Score};
use crate::services::Id;
use crate::services::{Column, Metadata};
use crate::text::{counted, some_joined};

type Runs = BTreeMap<String, Expected>;

pub(super) fn grade(input: &GradeInput<'_>) -> Result<GradeResult> {
    let (gold_tables, _) = reading::metadata(
        Answer::Gold(&input.gold.files),
        usize::MAX,
        &BTreeSet::new(),
    );
    let runs = reading::expected(&input.gold.files, &gold_tables);
    let delivered = Delivered::read(input.answer, &input.gold.files, &runs);

    let listing = listing(&delivered, &runs);
    let fields = Sets {
        answer: fields(&delivered.tables, &runs),
        gold: fields(&gold_tables, &runs),
    };
    let (content, wrong_reads) = content(&delivered, &runs);
    let shares = [listing.overlap().f1(), fields.overlap().f1(), content.f1()];

    let mut reasons: Vec<String> = delivered
        .manifest
        .as_ref()
        .err()
        .into_iter()
        .chain(&delivered.unreadable)
        .cloned()
        .collect();
    if delivered.tables.is_empty() && delivered.unreadable.is_empty() {
        reasons.push("there is no table in metadata/".into());
    }
    reasons.extend(
        listing
            .explain("manifest row", 1)
            .into_iter()
            .filter(|_| delivered.manifest.is_ok()),
    );
    reasons.extend(
        fields
            .explain("metadata value", 2)
            .into_iter()
            .filter(|_| !delivered.tables.is_empty()),
    );
    reasons.extend((!wrong_reads.is_empty()).then(|| {
        format!(
            "{} with other reads: {}",
            counted(wrong_reads.len(), "run"),
            some_joined(wrong_reads, "; ")
        )
    }));

    let names = [
        "project_run_layout_f1",
        "metadata_f1",
        "exact_run_content_f1",
    ];
    let mut marks = GradeResult::new(
        Score::mean(shares[0], shares[1..].iter().copied()),
        names.into_iter().zip(shares),
        reasons,
    );
    marks.extra_ids = listing
        .extra()
        .chain(fields.extra())
        .filter(|item| !runs.contains_key(&item[0]))
        .map(|item| Id::new(&crate::services::sra::Runs, &item[0]))
        .collect();
    if let Answer::Folder(folder) = input.answer {
        marks.checks = checks::all(folder, &delivered, &gold_tables, &runs);
    }
    Ok(marks)
}

/// The gold's own value in place of any other that it accepts.
fn settled(value: &str, accepted: Option<&Vec<String>>) -> String {
    accepted
        .filter(|accepted| accepted.iter().any(|other| other == value))
        .map_or(value, |accepted| &accepted[0])
        .to_owned()
}

/// (run, project, layout).
fn listing(delivered: &Delivered, runs: &Runs) -> Sets {
    let answer = delivered.claims().iter().map(|claim| {
        let run = runs.get(&claim.run);
        vec![
            claim.run.clone(),
            settled(&claim.project, run.map(|run| &run.projects)),
            settled(&claim.layout, run.map(|run| &run.layouts)),
        ]
    });
    let gold = runs
        .iter()
        .map(|(id, run)| vec![id.clone(), run.projects[0].clone(), run.layouts[0].clone()]);
    Sets {
        answer: answer.collect(),
        gold: gold.collect(),
    }
}

/// (run, field, value). A column that a table lacks makes no claim.
fn fields(tables: &[MetadataTable], runs: &Runs) -> Items {
    let mut items = Items::new();
    for (table, row) in tables
        .iter()
        .flat_map(|table| table.rows.iter().map(move |row| (table, row)))
    {
        let id = &row[Column::Run as usize];
        for (index, field) in Metadata::COLUMNS
            .iter()
            .enumerate()
            .filter(|(index, _)| table.has[*index])
        {
            let accepted = runs
                .get(id)
                .filter(|_| index == Column::Bioproject as usize)
                .map(|run| &run.projects);
            items.insert(vec![
                id.clone(),
                (*field).into(),
                settled(&row[index], accepted),
            ]);
        }
    }
    items
}

/// Also says what is wrong with each run of the gold that is claimed and does not match.
fn content(delivered: &Delivered, runs: &Runs) -> (Overlap, Vec<String>) {
    let claimed: BTreeSet<&str> = delivered
        .claims()
        .iter()
        .map(|claim| claim.run.as_str())
        .collect();
    let (mut matches, mut faults) = (0, Vec::new());
    for (id, (files, run)) in delivered
        .reads
        .iter()
        .filter_map(|(id, files)| Some((id, (files, runs.get(id)?))))
    {
        match files.as_ref().map(|files| total(files)) {
            Ok(found) if found.fingerprint == run.reads.fingerprint => matches += 1,
            Ok(found) => faults.push(format!(
                "{id} {}",
                miscount(found, run.reads).unwrap_or_else(|| alteration(found, run.reads).into())
            )),
            Err(fault) => faults.push(format!("{id}: {fault}")),
        }
    }
    (
        Overlap {
            matches,
            candidate: claimed.len() as u64,
            reference: runs.len() as u64,
        },
        faults,
    )
}

fn alteration(found: Summary, run: Summary) -> &'static str {
    if run.has_real_qualities && !found.has_real_qualities {
        "has SRA Lite's simplified qualities"
    } else {
        "has the right counts, but altered sequences or qualities"
    }
}
