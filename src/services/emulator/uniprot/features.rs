//! An entry's features as cells of a TSV and as GFF.

use serde_json::Value;

use crate::services::emulator::{items, plain};
use crate::text::joined;

pub(super) struct Sort {
    /// The flat file's, in lower case.
    key: &'static str,
    /// The JSON's.
    pub name: &'static str,
}

const fn sort(key: &'static str, name: &'static str) -> Sort {
    Sort { key, name }
}

#[rustfmt::skip]
static SORTS: [Sort; 36] = [
    sort("init_met", "Initiator methionine"), sort("signal", "Signal"), sort("propep", "Propeptide"),
    sort("transit", "Transit peptide"), sort("chain", "Chain"), sort("peptide", "Peptide"),
    sort("topo_dom", "Topological domain"), sort("transmem", "Transmembrane"), sort("intramem", "Intramembrane"),
    sort("domain", "Domain"), sort("repeat", "Repeat"), sort("zn_fing", "Zinc finger"),
    sort("dna_bind", "DNA binding"), sort("region", "Region"), sort("coiled", "Coiled coil"), sort("motif", "Motif"),
    sort("compbias", "Compositional bias"), sort("act_site", "Active site"), sort("binding", "Binding site"),
    sort("site", "Site"), sort("non_std", "Non-standard residue"), sort("mod_res", "Modified residue"),
    sort("lipid", "Lipidation"), sort("carbohyd", "Glycosylation"), sort("disulfid", "Disulfide bond"),
    sort("crosslnk", "Cross-link"), sort("var_seq", "Alternative sequence"), sort("variant", "Natural variant"),
    sort("mutagen", "Mutagenesis"), sort("unsure", "Sequence uncertainty"), sort("conflict", "Sequence conflict"),
    sort("non_cons", "Non-adjacent residues"), sort("non_ter", "Non-terminal residue"), sort("helix", "Helix"),
    sort("turn", "Turn"), sort("strand", "Beta strand"),
];

pub(super) fn sort_named(key: &str) -> Option<&'static Sort> {
    SORTS.iter().find(|sort| sort.key == key)
}

impl Sort {
    pub fn label(&self) -> String {
        if self.key == "domain" {
            "Domain [FT]"
        } else {
            long_name(self.name)
        }
        .into()
    }
}

fn long_name(name: &str) -> &str {
    if name == "Signal" {
        "Signal peptide"
    } else {
        name
    }
}

pub(super) fn cell(entry: &Value, sort: &Sort) -> String {
    let describe = |feature: &Value| {
        let qualifiers = [
            ("ligand", plain(&feature["ligand"]["name"])),
            ("ligand_id", plain(&feature["ligand"]["id"])),
            ("ligand_label", plain(&feature["ligand"]["label"])),
            ("ligand_note", plain(&feature["ligand"]["note"])),
            ("note", note(feature)),
            (
                "evidence",
                joined(items(&feature["evidences"]).iter().map(evidence), ", "),
            ),
            ("id", plain(&feature["featureId"])),
        ];
        let given = qualifiers.iter().filter(|(_, value)| !value.is_empty());
        let qualifiers: String = given
            .map(|(name, value)| format!("; /{name}=\"{value}\""))
            .collect();
        format!(
            "{} {}{qualifiers}",
            sort.key.to_uppercase(),
            location(&feature["location"])
        )
    };
    joined(
        items(&entry["features"])
            .iter()
            .filter(|feature| feature["type"] == sort.name)
            .map(describe),
        "; ",
    )
}

/// A change of sequence is told before the description.
fn note(feature: &Value) -> String {
    let (description, change) = (
        plain(&feature["description"]),
        &feature["alternativeSequence"],
    );
    let (arrow, between) = if feature["type"] == "Mutagenesis" {
        ("->", ",")
    } else {
        (" -> ", " or ")
    };
    let change = match items(&change["alternativeSequences"]) {
        _ if change.is_null() => return description,
        [] => "Missing".into(),
        others => format!(
            "{}{arrow}{}",
            plain(&change["originalSequence"]),
            joined(others.iter().map(plain), between)
        ),
    };
    match description {
        none if none.is_empty() => change,
        _ if feature["type"] == "Mutagenesis" => format!("{change}: {description}"),
        _ => format!("{change} ({description})"),
    }
}

fn evidence(evidence: &Value) -> String {
    let code = plain(&evidence["evidenceCode"]);
    if evidence["source"].is_null() {
        code
    } else {
        format!(
            "{code}|{}:{}",
            plain(&evidence["source"]),
            plain(&evidence["id"])
        )
    }
}

fn position(end: &Value) -> Option<u64> {
    end["value"]
        .as_u64()
        .filter(|_| end["modifier"] != "UNKNOWN")
}

fn location(location: &Value) -> String {
    let written = |end: &Value, outside: &str| match (position(end), end["modifier"].as_str()) {
        (None, _) => "?".into(),
        (Some(position), Some("OUTSIDE")) => format!("{outside}{position}"),
        (Some(position), Some("UNSURE")) => format!("?{position}"),
        (Some(position), _) => position.to_string(),
    };
    let (start, end) = (
        written(&location["start"], "<"),
        written(&location["end"], ">"),
    );
    let isoform = location["sequence"]
        .as_str()
        .map(|isoform| format!("{isoform}:"))
        .unwrap_or_default();
    if start == end && start != "?" {
        format!("{isoform}{start}")
    } else {
        format!("{isoform}{start}..{end}")
    }
}

/// GFF cannot say that an end is unknown, so UniProt leaves such features out.
pub(super) fn gff(entry: &Value) -> String {
    let accession = plain(&entry["primaryAccession"]);
    let row = |feature: &Value| {
        let place = &feature["location"];
        let (start, end) = (position(&place["start"])?, position(&place["end"])?);
        let (sequence, name) = (
            place["sequence"].as_str().unwrap_or(&accession),
            long_name(feature["type"].as_str()?),
        );
        Some(format!(
            "{sequence}\tUniProtKB\t{name}\t{start}\t{end}\t.\t.\t.\t{}\t\n",
            attributes(feature)
        ))
    };
    let region = entry["sequence"]["length"]
        .as_u64()
        .map(|length| format!("##sequence-region {accession} 1 {length}\n"));
    region
        .into_iter()
        .chain(items(&entry["features"]).iter().filter_map(row))
        .collect()
}

fn attributes(feature: &Value) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS
        .add(b'%')
        .add(b';')
        .add(b'=')
        .add(b'&')
        .add(b',');
    let evidences = items(&feature["evidences"]);
    let papers = evidences
        .iter()
        .filter(|evidence| evidence["source"] == "PubMed");
    let attributes = [
        ("ID", plain(&feature["featureId"])),
        (
            "Note",
            percent_encoding::utf8_percent_encode(&plain(&feature["description"]), RESERVED)
                .to_string(),
        ),
        (
            "Ontology_term",
            joined(
                evidences
                    .iter()
                    .map(|evidence| plain(&evidence["evidenceCode"])),
                ",",
            ),
        ),
        ("evidence", joined(evidences.iter().map(evidence), ",")),
        (
            "Dbxref",
            joined(
                papers.map(|paper| format!("PMID:{}", plain(&paper["id"]))),
                ",",
            ),
        ),
    ];
    let given = attributes
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name}={value}"));
    Some(joined(given, ";"))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| ".".into())
}
