//! NCBI Gene: the records that carry a symbol.

mod ids;
pub use self::ids::GeneIds;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::http::message::unexpected;
use crate::http::{Fault, Http, Reply};
use crate::services::ids::{Symbol, Taxon};
use crate::services::recording::{elements, paths};
use crate::services::{Index, Recording, eutils};
use crate::text::joined;

const SYMBOLS_PER_SEARCH: usize = 200;
/// A replaced gene's successor may have been replaced in turn.
const MOST_REPLACEMENTS: usize = 10;

#[derive(Debug, Clone, Deserialize)]
pub struct Gene {
    #[serde(rename = "uid")]
    pub id: String,
    #[serde(rename = "name")]
    pub symbol: String,
    pub description: String,
    pub chromosome: String,
    #[serde(rename = "maplocation")]
    pub map_location: String,
    #[serde(rename = "otheraliases")]
    aliases: String,
    /// Empty if no committee has named the gene. It is not always `symbol`: `MT-CO1` is shown as `COX1`.
    #[serde(rename = "nomenclaturesymbol", default)]
    official_symbol: String,
    /// 1 if replaced, 2 if discontinued.
    #[serde(deserialize_with = "number_or_blank")]
    status: u64,
    #[serde(rename = "currentid", deserialize_with = "number_or_blank")]
    current_id: u64,
    organism: Organism,
}

#[derive(Debug, Clone, Deserialize)]
struct Organism {
    #[serde(deserialize_with = "number_or_blank")]
    taxid: u64,
}

/// NCBI writes zero as `""`, and any other value as a number.
fn number_or_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) if text.is_empty() => Ok(0),
        Value::String(text) => text.parse().map_err(serde::de::Error::custom),
        other => u64::deserialize(other).map_err(serde::de::Error::custom),
    }
}

impl Gene {
    pub fn is_live(&self) -> bool {
        self.status == 0
    }

    pub fn official_symbol(&self) -> Option<&str> {
        Some(self.official_symbol.as_str()).filter(|symbol| !symbol.is_empty())
    }

    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.aliases.split(", ").filter(|alias| !alias.is_empty())
    }

    /// Every name by which a search for a symbol finds this record.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [self.symbol.as_str()]
            .into_iter()
            .chain(self.official_symbol())
            .chain(self.aliases())
    }

    fn successor(&self) -> Option<String> {
        (!self.is_live() && self.current_id != 0).then(|| self.current_id.to_string())
    }
}

/// Records by gene id: live, replaced and discontinued ones, and the successors of those replaced.
pub struct Genes(BTreeMap<String, Gene>);

impl Genes {
    pub fn iter(&self) -> impl Iterator<Item = &Gene> {
        self.0.values()
    }

    /// The live gene that `gene` is now, if any.
    pub fn current<'a>(&'a self, gene: &'a Gene) -> Option<&'a Gene> {
        std::iter::successors(Some(gene), |gene| self.0.get(&gene.successor()?))
            .take(MOST_REPLACEMENTS + 1)
            .find(|gene| gene.is_live())
    }
}

/// The records of `taxon` that a search finds for any of `symbols`. It also finds others, since
/// NCBI drops the words that it does not know; the caller matches the names itself.
pub async fn search(http: &Http, symbols: &[Symbol], taxon: Taxon) -> Result<Genes, Fault> {
    let mut wanted = BTreeSet::new();
    for batch in symbols.chunks(SYMBOLS_PER_SEARCH) {
        let phrases: Vec<String> = batch.iter().map(|symbol| phrase(symbol.as_str())).collect();
        let terms = joined(
            phrases.iter().map(|phrase| format!("\"{phrase}\"[sym]")),
            " OR ",
        );
        let knows_none =
            |search: &eutils::Search| phrases.iter().all(|phrase| search.dropped(phrase));
        wanted.extend(
            eutils::all_ids(
                http,
                "gene",
                &format!("({terms}) AND txid{taxon}[orgn]"),
                knows_none,
            )
            .await?,
        );
    }
    let mut genes = BTreeMap::new();
    for _ in 0..=MOST_REPLACEMENTS {
        let ids: Vec<String> = wanted
            .into_iter()
            .filter(|id| !genes.contains_key(id))
            .collect();
        let mut found: Vec<Gene> = eutils::summaries(http, "gene", &ids).await?;
        // The search takes in subspecies, such as the Neanderthals under Homo sapiens.
        found.retain(|gene| Taxon(gene.organism.taxid) == taxon);
        wanted = found.iter().filter_map(Gene::successor).collect();
        genes.extend(found.into_iter().map(|gene| (gene.id.clone(), gene)));
    }
    http.keep(|recording| keep_symbols(recording, symbols, taxon, &genes));
    Ok(Genes(genes))
}

/// One search covers many symbols, so what each found is worked out from the names.
fn keep_symbols(
    recording: &mut Recording,
    symbols: &[Symbol],
    taxon: Taxon,
    genes: &BTreeMap<String, Gene>,
) {
    let mut found: BTreeMap<String, BTreeSet<&str>> = symbols
        .iter()
        .map(|symbol| (key(symbol.as_str()), BTreeSet::new()))
        .collect();
    for (gene, name) in genes
        .values()
        .flat_map(|gene| gene.names().map(move |name| (gene, name)))
    {
        found
            .entry(key(name))
            .and_modify(|ids| ids.extend([gene.id.as_str()]));
    }
    found.iter().for_each(|(symbol, ids)| {
        recording.put(Index::GENE_SYMBOLS, &[&taxon.to_string(), symbol], ids)
    });
}

/// What all the spellings of a symbol that Entrez cannot tell apart have in common.
pub fn key(symbol: &str) -> String {
    phrase(symbol).to_uppercase()
}

/// A gene's XML can pass a megabyte, so each is asked for alone.
pub async fn record_xml(http: &Http) -> Result<(), Fault> {
    let ids: Vec<String> = http.keep(|recording| {
        recording
            .members(Index::GENES, &[])
            .map(|(id, _)| id.clone())
            .collect()
    });
    for id in ids {
        let read = |reply: &Reply| {
            eutils::check(reply)?;
            let gene = elements(reply.text()?, "Entrezgene")
                .next()
                .ok_or_else(|| unexpected("it holds no gene"))?;
            http.keep(|recording| recording.put_text(paths::gene_xml(&id), gene));
            Ok(())
        };
        http.call(
            &eutils::request("efetch", &[("db", "gene"), ("id", &id), ("retmode", "xml")]),
            read,
        )
        .await?;
    }
    Ok(())
}

/// Entrez has no escapes. It reads punctuation as a space, so that stands in for its own syntax.
fn phrase(symbol: &str) -> String {
    symbol.replace(['"', '[', ']', '*'], " ").trim().to_owned()
}

pub async fn is_live(http: &Http, id: &str) -> Result<bool, Fault> {
    let read = |reply: &Reply| match &eutils::member::<Value>(reply, "result")?[id] {
        summary if summary["error"] == "cannot get document summary" => Ok(false),
        summary => Gene::deserialize(summary)
            .map(|gene| gene.is_live())
            .map_err(unexpected),
    };
    http.call(
        &eutils::request(
            "esummary",
            &[("db", "gene"), ("id", id), ("retmode", "json")],
        ),
        read,
    )
    .await
}

pub async fn note_release(http: &Http) -> Result<(), Fault> {
    http.note_release("ncbi_gene", &eutils::build(http, "gene").await?);
    Ok(())
}
