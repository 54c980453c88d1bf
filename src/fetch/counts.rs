//! Whether ENA's FASTQ holds all of a run. An md5 only shows that we have what ENA has.

use super::Run;
use super::layout::{Layout, ReadSet, Role};
use crate::services::Column;
use crate::services::sra::Slot;

/// Beyond this, trying every choice of slots would take too long.
const MOST_SLOTS: usize = 12;
/// 10x's cell barcode and UMI take 28 bases, and with two sample indexes 48.
const LONGEST_BARCODE: f64 = 34.0;

/// NCBI's bases include technical reads, which FASTQ rightly lacks, so a shortfall needs explaining.
pub(super) enum Bases {
    AllThere,
    Fewer { found: u64, stated: u64 },
}

pub(super) fn check(run: &Run, reads: &ReadSet) -> Result<Bases, String> {
    let (all, archive) = (
        reads.total(|_| true),
        if run.is_at_ncbi() { "NCBI" } else { "ENA" },
    );
    if let Some(stated) = run.metadata.count(Column::Spots) {
        // ENA counts the mates of some runs.
        if reads.spots() != stated && (run.is_at_ncbi() || all.records != stated) {
            let amount = if reads.spots() < stated {
                "few"
            } else {
                "many"
            };
            return Err(format!(
                "too {amount} reads: the files hold {} spots, and {archive} counts {stated}",
                reads.spots()
            ));
        }
    }
    let Some(stated) = run
        .metadata
        .count(Column::Bases)
        .filter(|stated| *stated != all.bases)
    else {
        return check_cuts(run, reads).map(|()| Bases::AllThere);
    };
    if all.bases > stated {
        return Err(format!(
            "too many bases: the files hold {}, and {archive} counts {stated}",
            all.bases
        ));
    }
    if reads.layout() == Layout::Single
        && (run.spots_with_mates.is_some_and(|spots| spots > 0) || all.bases <= stated - all.bases)
    {
        return Err(format!(
            "this looks like half a pair: one file holds {} of the {stated} bases that {archive} counts",
            all.bases
        ));
    }
    // ENA's own count is of its FASTQ, and so leaves nothing to explain.
    if !run.is_at_ncbi() {
        return Err(format!(
            "too few bases: the files hold {}, and ENA counts {stated}",
            all.bases
        ));
    }
    Ok(Bases::Fewer {
        found: all.bases,
        stated,
    })
}

/// With every base there, the spots may still be cut into reads at other places than NCBI's.
fn check_cuts(run: &Run, reads: &ReadSet) -> Result<(), String> {
    if reads.layout() == Layout::Single && run.spots_with_mates.is_some_and(|spots| spots > 0) {
        return Err("the mates are joined: one file holds all the bases, and NCBI counts spots with two reads".into());
    }
    let slots = run
        .details
        .as_ref()
        .map_or(&[][..], |details| &details.slots);
    let is_a_slot = |mate| {
        let file = reads.total(|role| role == Role::Mate(mate));
        slots.iter().any(|slot| {
            (slot.mean_length - file.bases as f64 / file.records.max(1) as f64).abs() < 1.0
        })
    };
    // Orphans take some of a slot's reads, and so change the mean of the rest.
    let is_comparable = reads.layout() == Layout::Paired
        && slots.len() > 1
        && reads.total(|role| role == Role::Orphans).records == 0;
    if is_comparable && ![1, 2].into_iter().all(is_a_slot) {
        return Err(
            "the mates are cut at other places: their lengths are not those that NCBI gives".into(),
        );
    }
    Ok(())
}

/// NCBI gives the length of each read of a spot but not its type, so the bases found must be those of
/// some whole reads, and the others short enough to be barcodes. Only the archive can clear a longer one.
pub(super) fn explain(found: u64, stated: u64, slots: &[Slot]) -> Result<(), String> {
    let fits = |choice: u32| {
        let chosen = || {
            slots
                .iter()
                .enumerate()
                .filter(move |(index, _)| choice >> index & 1 == 1)
                .map(|(_, slot)| slot)
        };
        let bases: f64 = chosen()
            .map(|slot| slot.reads as f64 * slot.mean_length)
            .sum();
        // The means have two decimals.
        let rounding: f64 = chosen().map(|slot| slot.reads as f64 * 0.01).sum();
        let mut omitted = slots
            .iter()
            .enumerate()
            .filter(|(index, slot)| choice >> index & 1 == 0 && slot.reads > 0)
            .peekable();
        omitted.peek().is_some()
            && omitted.all(|(_, slot)| slot.mean_length <= LONGEST_BARCODE)
            && (bases - found as f64).abs() <= rounding
    };
    if slots.len() <= MOST_SLOTS && (1..1 << slots.len()).any(fits) {
        return Ok(());
    }
    Err(format!(
        "too few bases: the files hold {found}, NCBI counts {stated}, and technical reads do not make up the difference"
    ))
}
