//! What no gold needs and other clients ask for. It is fetched only for fixtures that will be stored.

use crate::http::{Fault, Http};
use crate::services::{Recording, ena, ensembl, eutils, ncbi_gene, sra};

/// Completes the recording and ends it. An extra that a service does not give is a gap in the
/// fixtures and no fault of the gold, so it is only noted; but the recipe itself asks for gene XML.
pub async fn finish_recording(
    http: &Http,
    with_gene_xml: bool,
) -> Result<(Recording, Vec<String>), Fault> {
    http.keep(|recording| recording.is_settled = true);
    if with_gene_xml {
        ncbi_gene::record_xml(http).await?;
    }
    let has_runs = http.keep(|recording| {
        recording
            .get(crate::services::Index::SRA_SEARCHES, &[])
            .is_some()
    });
    let sra_info = async {
        if has_runs {
            eutils::build(http, "sra").await.map(drop)
        } else {
            Ok(())
        }
    };
    let extras = [
        (
            "Ensembl's cross-references",
            ensembl::record_rest(http).await,
        ),
        (
            "UniProt's wider searches",
            crate::services::uniprot::record_absences(http).await,
        ),
        (
            "NCBI's summaries of the experiments",
            sra::record_summaries(http).await,
        ),
        ("NCBI's description of SRA", sra_info.await),
        ("ENA's further columns", ena::record_all_fields(http).await),
    ];
    let gaps: Vec<_> = extras
        .into_iter()
        .filter_map(|(what, outcome)| Some((what, outcome.err()?)))
        .collect();
    let notes = gaps
        .iter()
        .map(|(what, fault)| format!("the new recording lacks {what}: {fault}"))
        .collect();
    Ok((
        Recording {
            lacks: gaps.into_iter().map(|(what, _)| what.into()).collect(),
            ..http.keep(std::mem::take)
        },
        notes,
    ))
}
