//! NCBI's XML, made from its JSON. Biopython holds each element against the DTD that is named.

use quick_xml::escape::partial_escape;
use serde_json::Value;

use crate::services::emulator::{Answer, items, plain};

const DTDS: &str = "https://eutils.ncbi.nlm.nih.gov/eutils/dtd";

pub(super) struct Document {
    root: &'static str,
    /// The DTD's public name, and its path at NCBI.
    dtd: Option<(&'static str, &'static str)>,
}

const fn document(root: &'static str, name: &'static str, path: &'static str) -> Document {
    Document {
        root,
        dtd: Some((name, path)),
    }
}

pub(super) const SEARCH: Document =
    document("eSearchResult", "esearch 20060628", "20060628/esearch.dtd");
pub(super) const GENE_SUMMARY: Document = document(
    "eSummaryResult",
    "esummary gene 20150202",
    "20150202/esummary_gene.dtd",
);
pub(super) const SRA_SUMMARY: Document = document(
    "eSummaryResult",
    "esummary sra 20130524",
    "20130524/esummary_sra.dtd",
);
pub(super) const FIRST_SUMMARY: Document = document(
    "eSummaryResult",
    "esummary v1 20041029",
    "20041029/esummary-v1.dtd",
);
pub(super) const POSTED: Document = document("ePostResult", "epost 20090526", "20090526/epost.dtd");
const INFO: Document = document("eInfoResult", "einfo 20190110", "20190110/einfo.dtd");
pub(super) const UID_LIST: Document = Document {
    root: "IdList",
    dtd: None,
};
pub(super) const RUNINFO: Document = Document {
    root: "SraRunInfo",
    dtd: None,
};
pub(super) const PACKAGES: Document = Document {
    root: "EXPERIMENT_PACKAGE_SET",
    dtd: None,
};

impl Document {
    pub fn around(&self, body: &str) -> Answer {
        let root = self.root;
        let doctype = self.dtd.map(|(name, path)| {
            format!("<!DOCTYPE {root} PUBLIC \"-//NLM//DTD {name}//EN\" \"{DTDS}/{path}\">\n")
        });
        answer(&(doctype.unwrap_or_default() + &element(root, body)))
    }
}

pub(super) fn answer(document: &str) -> Answer {
    Answer::new(
        "text/xml; charset=UTF-8",
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\" ?>\n{document}"),
    )
}

pub(super) fn element(name: &str, children: &str) -> String {
    if children.is_empty() {
        format!("<{name}/>\n")
    } else {
        format!("<{name}>\n{children}</{name}>\n")
    }
}

pub(super) fn leaf(name: &str, text: &str) -> String {
    format!("<{name}>{}</{name}>\n", partial_escape(text))
}

pub(super) fn each(name: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    texts
        .into_iter()
        .map(|text| leaf(name, text.as_ref()))
        .collect()
}

/// An element for each of `names` that `record` has. The JSON has the same names in lower case.
pub(super) fn members(record: &Value, names: &[&str]) -> String {
    names
        .iter()
        .filter_map(|name| Some(leaf(name, &plain(record.get(name.to_lowercase())?))))
        .collect()
}

/// The list `name` of `record`, with an element `item` for each of its records.
pub(super) fn list(record: &Value, name: &str, item: &str, names: &[&str]) -> String {
    let records = items(&record[name.to_lowercase()]).iter();
    element(
        name,
        &records
            .map(|record| element(item, &members(record, names)))
            .collect::<String>(),
    )
}

pub(super) fn summaries(
    document: &Document,
    build: Option<String>,
    records: &[&Value],
    body: fn(&Value) -> String,
) -> Answer {
    let summary = |record: &&Value| {
        format!(
            "<DocumentSummary uid=\"{}\">\n{}</DocumentSummary>\n",
            quick_xml::escape::escape(plain(&record["uid"])),
            body(record)
        )
    };
    let (build, summaries) = (
        each("DbBuild", build),
        records.iter().map(summary).collect::<String>(),
    );
    document.around(&format!(
        "<DocumentSummarySet status=\"OK\">\n{build}{summaries}</DocumentSummarySet>\n"
    ))
}

pub(super) fn info(info: &Value) -> Answer {
    #[rustfmt::skip]
    let field = ["Name", "FullName", "Description", "TermCount", "IsDate", "IsNumerical", "SingleToken", "Hierarchy", "IsHidden"];
    let parts = [
        members(
            info,
            &[
                "DbName",
                "MenuName",
                "Description",
                "DbBuild",
                "Count",
                "LastUpdate",
            ],
        ),
        list(info, "FieldList", "Field", &field),
        list(
            info,
            "LinkList",
            "Link",
            &["Name", "Menu", "Description", "DbTo"],
        ),
    ];
    INFO.around(&element("DbInfo", &parts.concat()))
}
