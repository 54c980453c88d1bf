//! What the services said while a gold was made, kept by what it is about and not by URL.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::http::{Md5, RemoteFile};

/// Where one sort of record is kept: a JSON file of nested keys or, if the path ends in `/`, a
/// folder with a file for each first key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Index(pub &'static str);

impl Index {
    /// Gene ids by taxon and symbol.
    pub const GENE_SYMBOLS: Self = Self("ncbi-gene/symbols.json");
    pub const GENES: Self = Self("ncbi-gene/genes.json");
    /// By database.
    pub const EINFO: Self = Self("einfo.json");
    /// Experiments by the accession that was searched for.
    pub const SRA_SEARCHES: Self = Self("sra/searches.json");
    pub const SRA_SUMMARIES: Self = Self("sra/summaries.json");
    /// NCBI's own numbers by project accession.
    pub const PROJECT_IDS: Self = Self("bioproject/ids.json");
    /// Those of the projects below each.
    pub const PROJECT_CHILDREN: Self = Self("bioproject/children.json");
    pub const PROJECTS: Self = Self("bioproject/summaries.json");
    /// Gene ids by taxon and query.
    pub const MYGENE_QUERIES: Self = Self("mygene/queries.json");
    pub const MYGENE_GENES: Self = Self("mygene/genes/");
    pub const MYGENE_METADATA: Self = Self("mygene/metadata.json");
    /// The accessions of reviewed entries by taxon and symbol.
    pub const PROTEIN_SYMBOLS: Self = Self("uniprot/symbols.json");
    /// By taxon and symbol: among which entries, `reviewed` or `all`, even a loose search finds none.
    pub const ABSENT_PROTEINS: Self = Self("uniprot/absent.json");
    pub const PROTEINS: Self = Self("uniprot/entries/");
    /// The current accession by the one that was merged into it.
    pub const MERGED_PROTEINS: Self = Self("uniprot/merged.json");
    pub const UNIPROT_HEADERS: Self = Self("uniprot/headers.json");
    /// `lookup` and `xrefs` by species and symbol. A miss is a `lookup` of null.
    pub const ENSEMBL_SYMBOLS: Self = Self("ensembl/symbols.json");
    /// `lookup` and `xrefs` by gene id.
    pub const ENSEMBL_GENES: Self = Self("ensembl/genes.json");

    pub fn is_folder(self) -> bool {
        self.0.ends_with('/')
    }

    /// Of an index that is a folder.
    pub fn file_of(self, key: &str) -> String {
        format!("{}{key}.json", self.0)
    }

    pub fn of_summaries(database: &str) -> Self {
        match database {
            "gene" => Self::GENES,
            "sra" => Self::SRA_SUMMARIES,
            _ => Self::PROJECTS,
        }
    }
}

/// The paths of the records that are not JSON.
pub mod paths {
    pub const RUNINFO: &str = "sra/runinfo.csv";
    pub const REPORTS: &str = "ena/";

    pub fn gene_xml(id: &str) -> String {
        format!("ncbi-gene/xml/{id}.xml")
    }

    pub fn experiment(accession: &str) -> String {
        format!("sra/experiments/{accession}.xml")
    }

    pub fn report(accession: &str) -> String {
        format!("{REPORTS}{accession}.tsv")
    }
}

/// A file of reads that a gold rests on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadFile {
    pub run: String,
    pub url: String,
    pub md5: Md5,
    pub bytes: u64,
}

impl ReadFile {
    pub fn remote(&self) -> RemoteFile {
        RemoteFile {
            url: self.url.as_str().into(),
            md5: self.md5.clone(),
            bytes: self.bytes,
        }
    }
}

#[derive(Debug, Default)]
pub struct Recording {
    pub indexes: BTreeMap<Index, Value>,
    /// By path.
    pub texts: BTreeMap<String, String>,
    /// Rows of runinfo by experiment and run.
    pub runinfo: BTreeMap<String, BTreeMap<String, Vec<String>>>,
    /// By the name at the archive.
    pub reads: BTreeMap<String, ReadFile>,
    /// What no gold needs, and a service did not give.
    pub lacks: Vec<String>,
    /// While the gold is made, the last answer counts, as it does for the gold. What is asked for
    /// afterwards may only add to that.
    pub is_settled: bool,
}

impl Recording {
    pub fn put(&mut self, index: Index, keys: &[&str], record: impl Serialize) {
        if !self.is_settled || self.get(index, keys).is_none() {
            let top = self.indexes.entry(index).or_default();
            *keys.iter().fold(top, |members, key| &mut members[*key]) = serde_json::json!(record);
        }
    }

    pub fn get(&self, index: Index, keys: &[&str]) -> Option<&Value> {
        keys.iter()
            .try_fold(self.indexes.get(&index)?, |members, key| members.get(key))
    }

    pub fn members(&self, index: Index, keys: &[&str]) -> impl Iterator<Item = (&String, &Value)> {
        self.get(index, keys)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
    }

    pub fn put_text(&mut self, path: String, text: &str) {
        if !self.is_settled || !self.texts.contains_key(&path) {
            self.texts
                .insert(path, format!("{}\n", text.trim_end_matches(['\r', '\n'])));
        }
    }

    pub fn put_reads<'a>(&mut self, run: &str, files: impl IntoIterator<Item = &'a RemoteFile>) {
        for file in files {
            let listed = ReadFile {
                run: run.into(),
                url: file.url.to_string(),
                md5: file.md5.clone(),
                bytes: file.bytes,
            };
            self.reads.insert(file.name().into(), listed);
        }
    }
}

/// Each element `name` of `xml` as it is written there. It must not be nested in itself.
pub fn elements<'a>(xml: &'a str, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let (opening, closing, mut rest) = (format!("<{name}"), format!("</{name}>"), xml);
    std::iter::from_fn(move || {
        let is_whole_name = |start: &usize| rest[start + opening.len()..].starts_with(['>', ' ']);
        let start = rest
            .match_indices(&opening)
            .map(|(start, _)| start)
            .find(is_whole_name)?;
        let end = start + rest[start..].find(&closing)? + closing.len();
        let element = &rest[start..end];
        rest = &rest[end..];
        Some(element)
    })
}
