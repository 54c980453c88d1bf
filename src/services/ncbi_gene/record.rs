//! What is recorded of NCBI Gene.

use std::collections::{BTreeMap, BTreeSet};

use super::client::{DATABASE, Genes, phrase};
use crate::fixtures::Compared;
use crate::http::fault::unexpected;
use crate::http::{Fault, Http, Index, Recording, Response};
use crate::services::ids::{Symbol, Taxon};
use crate::services::{eutils, xml};

/// Gene ids by taxon and [`symbol_key`].
pub(super) const SYMBOLS: Index = Index("ncbi-gene/symbols.json");
/// Summaries by gene id.
pub(super) const GENES: Index = Index("ncbi-gene/genes.json");

pub(super) const COMPARED: &[Compared] = &[Compared::ByKey(GENES), Compared::ByTwoKeys(SYMBOLS)];

pub(super) fn xml_path(id: &str) -> String {
    format!("ncbi-gene/xml/{id}.xml")
}

/// What all the spellings of a symbol that Entrez cannot tell apart have in common.
pub(super) fn symbol_key(symbol: &str) -> String {
    phrase(symbol).to_uppercase()
}

/// One search covers many symbols, so what each found is worked out from the names.
pub(super) fn keep_symbols(
    recording: &mut Recording,
    symbols: &[Symbol],
    taxon: Taxon,
    genes: &Genes,
) {
    let mut ids_by_name: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for gene in genes.iter() {
        for name in gene.names() {
            ids_by_name
                .entry(symbol_key(name))
                .or_default()
                .insert(&gene.id);
        }
    }
    for symbol in symbols {
        let key = symbol_key(symbol.as_str());
        let ids = ids_by_name.get(&key).cloned().unwrap_or_default();
        recording.put(SYMBOLS, &[&taxon.to_string(), &key], ids);
    }
}

/// A gene's XML can pass a megabyte, so each is asked for alone.
pub async fn record_xml(http: &Http) -> Result<(), Fault> {
    let ids: Vec<String> = http.keep(|recording| {
        let genes = recording.members(GENES, &[]);
        genes.map(|(id, _)| id.clone()).collect()
    });
    for id in ids {
        let read = |response: &Response| {
            let Some(gene) = xml::elements(response.text()?, "Entrezgene").next() else {
                return Err(unexpected("it holds no gene"));
            };
            http.keep(|recording| recording.put_text(xml_path(&id), gene.written));
            Ok(())
        };
        let parameters = [("db", DATABASE.name), ("id", &id), ("retmode", "xml")];
        http.call(&eutils::request("efetch", &parameters), read)
            .await?;
    }
    Ok(())
}
