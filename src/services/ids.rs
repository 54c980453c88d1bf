//! Identifiers, checked once. Accessions are safe in a URL, a query and a file name.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::services::Column;
use crate::table::list::Item;
use crate::text::{excerpt, regex};

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                Self::parse(&text)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

identifier! {
    /// Whatever stands for runs in the archives: a project, study, sample, experiment or run.
    Accession
}

identifier! {
    /// A BioProject accession.
    Project
}

identifier! {
    /// A run accession.
    RunId
}

identifier! {
    /// A UniProtKB accession.
    Protein
}

identifier! {
    /// A gene symbol or alias. It may hold any punctuation, so each service quotes it.
    Symbol
}

/// An NCBI taxonomy id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Taxon(pub u64);

impl Taxon {
    pub const HUMAN: Self = Self(9606);
}

impl fmt::Display for Taxon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn accession<T: Item>(
    text: &str,
    form: &regex_lite::Regex,
    example: &str,
) -> Result<String, String> {
    let accession = text.trim().to_ascii_uppercase();
    if form.is_match(&accession) {
        return Ok(accession);
    }
    Err(format!(
        "`{}` is not a {}; write it like {example}",
        excerpt(text, 60),
        T::NOUN
    ))
}

impl Item for Accession {
    const NOUN: &'static str = "project, study, sample, experiment or run accession";
    /// Where a table has several of these, the narrowest says what its rows are.
    #[rustfmt::skip]
    const HEADERS: &'static [&'static str] = &[
        "runaccession", "run", "accession", "experimentaccession", "sampleaccession", "biosample", "studyaccession",
        "bioproject", "bioprojectaccession", "bioprojectid", "projectaccession",
    ];
    const DISTINCTIVE: bool = true;

    fn parse(text: &str) -> Result<Self, String> {
        let form = regex!(r"^(PRJ[NED][A-Z]|[SED]R[PSXR]|SAM(N|D|EA|EG?))\d{1,12}$");
        accession::<Self>(
            text,
            form,
            "PRJNA257197, SRP045416, SAMN02951952, SRX674108 or SRR1553606",
        )
        .map(Self)
    }
}

impl Item for Project {
    const NOUN: &'static str = "BioProject accession";
    const HEADERS: &'static [&'static str] = &[
        "bioproject",
        "bioprojectaccession",
        "bioprojectid",
        "projectaccession",
        "accession",
    ];
    const DISTINCTIVE: bool = true;

    fn parse(text: &str) -> Result<Self, String> {
        accession::<Self>(text, regex!(r"^PRJ[NED][A-Z]\d{1,12}$"), "PRJNA257197").map(Self)
    }
}

impl Item for RunId {
    const NOUN: &'static str = "run accession";
    const HEADERS: &'static [&'static str] = &["runaccession", "run"];
    const DISTINCTIVE: bool = true;

    fn parse(text: &str) -> Result<Self, String> {
        accession::<Self>(text, regex!(r"^[SED]RR\d{1,12}$"), "SRR1553606").map(Self)
    }
}

impl Item for Protein {
    const NOUN: &'static str = "UniProt accession";
    const HEADERS: &'static [&'static str] = &[
        "accession",
        "uniprotaccession",
        "entry",
        "uniprot",
        "uniprotid",
    ];
    const DISTINCTIVE: bool = true;

    fn parse(text: &str) -> Result<Self, String> {
        let form = regex!(r"^([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})$");
        accession::<Self>(text, form, "P05067, with no isoform or version suffix").map(Self)
    }
}

impl Item for Symbol {
    const NOUN: &'static str = "gene symbol";
    const HEADERS: &'static [&'static str] = &[
        "symbol",
        "genesymbol",
        "hgncsymbol",
        "approvedsymbol",
        "hugosymbol",
        "externalgenename",
        "query",
        "gene",
        "genename",
        "genelist",
    ];
    const HEADER_ENDINGS: &'static [&'static str] = &["symbol", "genename", "genenamesprimary"];
    const DISTINCTIVE: bool = false;

    fn parse(text: &str) -> Result<Self, String> {
        // `Oct-4` and `Sept9` are real names, so a month that comes first counts only before two digits.
        let date = regex!(
            r"(?i)^(\d\d?[-/.](jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)([-/.]\d+)?|(mar|sep|oct|dec)-\d\d|\d+[-/.]\d+[-/.]\d+(T.*)?)$"
        );
        let fault = if date.is_match(text) {
            "is a date, most likely a gene symbol that a spreadsheet converted; type the symbol again in a column formatted as text"
        } else if text.contains('\u{fffd}') {
            "is not UTF-8; save the file as UTF-8 text"
        } else if regex!(r"</[a-z]+>").is_match(text) {
            "holds HTML; write the symbol alone"
        } else if text.len() > 64
            || text.contains(char::is_control)
            || !text.contains(char::is_alphabetic)
            || text.starts_with(['#', '='])
        {
            "is not a gene symbol; write it like TP53"
        } else {
            return Ok(Self(text.to_owned()));
        };
        Err(format!("`{}` {fault}", excerpt(text, 60)))
    }
}

impl Accession {
    /// The column of a run's metadata that holds accessions of this kind.
    pub fn column(&self) -> Column {
        match self.0.as_bytes() {
            [b'P', ..] => Column::Bioproject,
            [b'S', b'A', ..] => Column::Biosample,
            [_, _, b'P', ..] => Column::Study,
            [_, _, b'S', ..] => Column::Sample,
            [_, _, b'X', ..] => Column::Experiment,
            _ => Column::Run,
        }
    }

    pub fn project(&self) -> Option<Project> {
        (self.column() == Column::Bioproject).then(|| Project(self.0.clone()))
    }
}

impl From<&Project> for Accession {
    fn from(project: &Project) -> Self {
        Self(project.0.clone())
    }
}

impl From<&RunId> for Accession {
    fn from(run: &RunId) -> Self {
        Self(run.0.clone())
    }
}
