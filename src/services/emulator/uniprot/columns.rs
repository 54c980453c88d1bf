//! UniProt's `fields`: the members of an entry that each keeps, and its column of a TSV.

use serde_json::{Map, Value};

use super::features::{self, Sort};
use super::proteins::{self, ALL_NAMES, gene_names, is_reviewed};
use crate::services::emulator::{Asked, Result, gap, items, plain};
use crate::text::joined;

struct Field {
    name: &'static str,
    label: &'static str,
    /// Of the JSON entry.
    member: &'static str,
    cell: fn(&Value) -> String,
}

const fn field(
    name: &'static str,
    label: &'static str,
    member: &'static str,
    cell: fn(&Value) -> String,
) -> Field {
    Field {
        name,
        label,
        member,
        cell,
    }
}

#[rustfmt::skip]
static FIELDS: [Field; 12] = [
    field("accession", "Entry", "primaryAccession", |entry| plain(&entry["primaryAccession"])),
    field("id", "Entry Name", "uniProtkbId", |entry| plain(&entry["uniProtkbId"])),
    field("reviewed", "Reviewed", "entryType", |entry| if is_reviewed(entry) { "reviewed" } else { "unreviewed" }.into()),
    field("protein_name", "Protein names", "proteinDescription", |entry| protein_names(&entry["proteinDescription"])),
    field("gene_names", "Gene Names", "genes", |entry| genes(entry, &ALL_NAMES)),
    field("organism_name", "Organism", "organism", |entry| organism(&entry["organism"])),
    field("length", "Length", "sequence", |entry| plain(&entry["sequence"]["length"])),
    field("gene_primary", "Gene Names (primary)", "genes", |entry| genes(entry, &["geneName"])),
    field("gene_synonym", "Gene Names (synonym)", "genes", |entry| genes(entry, &["synonyms"])),
    field("organism_id", "Organism (ID)", "organism", |entry| plain(&entry["organism"]["taxonId"])),
    field("mass", "Mass", "sequence", |entry| plain(&entry["sequence"]["molWeight"])),
    field("sequence", "Sequence", "sequence", |entry| plain(&entry["sequence"]["value"])),
];
/// So many of the first are the columns of a TSV that names none.
const DEFAULT_COLUMNS: usize = 7;

/// Those whose field is their name in the JSON, in lower case.
#[rustfmt::skip]
const DATABASES: [&str; 18] = [
    "alphafolddb", "ccds", "embl", "ensembl", "geneid", "hgnc", "interpro", "kegg", "mane-select", "mgi", "mim",
    "panther", "pdb", "pfam", "prosite", "reactome", "refseq", "smart",
];

enum Column {
    Plain(&'static Field),
    Features(&'static Sort),
    /// By database. Their cells have forms of their own, so these are only given as JSON.
    CrossReferences(String),
}

impl Column {
    fn require(&self, entry: &Value) -> Result<()> {
        let name = match self {
            Self::Plain(field) => field.member,
            Self::Features(_) => "features",
            Self::CrossReferences(_) => "uniProtKBCrossReferences",
        };
        proteins::member(entry, name).map(drop)
    }
}

/// Empty if the request names none.
pub(super) struct Columns(Vec<Column>);

impl Columns {
    pub fn of(asked: &Asked) -> Result<Self> {
        let column = |name: &str| {
            let plain = FIELDS
                .iter()
                .find(|field| field.name == name)
                .map(Column::Plain);
            let features = || features::sort_named(name.strip_prefix("ft_")?).map(Column::Features);
            let references = || {
                let database = name.strip_prefix("xref_")?.trim_end_matches("_full");
                DATABASES
                    .contains(&database)
                    .then(|| Column::CrossReferences(database.into()))
            };
            plain
                .or_else(features)
                .or_else(references)
                .ok_or_else(|| gap(format!("UniProt's field {name}")))
        };
        asked
            .list("fields")
            .into_iter()
            .map(column)
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn select(&self, entry: &Value) -> Result<Value> {
        self.0.iter().try_for_each(|column| column.require(entry))?;
        let whole = entry.as_object().ok_or_else(|| gap("a readable entry"))?;
        let is_kept = |member: &str, item: &Value| {
            self.0.iter().any(|column| match column {
                Column::Plain(field) => field.member == member,
                Column::Features(sort) => {
                    member == "features" && (item.is_null() || item["type"] == sort.name)
                }
                Column::CrossReferences(database) => {
                    let name = plain(&item["database"]).to_lowercase();
                    member == "uniProtKBCrossReferences" && (item.is_null() || name == *database)
                }
            })
        };
        let member = |(name, value): (&String, &Value)| match value {
            _ if self.0.is_empty()
                || ["entryType", "primaryAccession"].contains(&name.as_str()) =>
            {
                Some((name.clone(), value.clone()))
            }
            _ if !is_kept(name, &Value::Null) => None,
            Value::Array(list) => Some((
                name.clone(),
                list.iter()
                    .filter(|item| is_kept(name, item))
                    .cloned()
                    .collect(),
            )),
            _ => Some((name.clone(), value.clone())),
        };
        Ok(whole
            .iter()
            .filter_map(member)
            .collect::<Map<_, _>>()
            .into())
    }

    fn line(&self, cell: impl Fn(&Column) -> Result<String>) -> Result<String> {
        let defaults: Vec<Column> = FIELDS[..DEFAULT_COLUMNS]
            .iter()
            .map(Column::Plain)
            .collect();
        let cells = if self.0.is_empty() {
            &defaults
        } else {
            &self.0
        }
        .iter()
        .map(cell);
        Ok(cells.collect::<Result<Vec<_>>>()?.join("\t") + "\n")
    }

    pub fn header(&self) -> Result<String> {
        self.line(|column| match column {
            Column::Plain(field) => Ok(field.label.into()),
            Column::Features(sort) => Ok(sort.label()),
            Column::CrossReferences(database) => {
                Err(gap(format!("UniProt's field xref_{database} as TSV")))
            }
        })
    }

    pub fn row(&self, entry: &Value) -> Result<String> {
        self.line(|column| {
            column.require(entry)?;
            Ok(match column {
                Column::Plain(field) => (field.cell)(entry),
                Column::Features(sort) => features::cell(entry, sort),
                Column::CrossReferences(_) => String::new(),
            })
        })
    }
}

fn genes(entry: &Value, members: &[&str]) -> String {
    joined(
        items(&entry["genes"])
            .iter()
            .map(|gene| gene_names(gene, members).join(" ")),
        "; ",
    )
}

fn in_brackets(names: impl Iterator<Item = String>) -> String {
    let names = names.filter(|name| !name.is_empty()).enumerate();
    joined(
        names.map(|(place, name)| {
            if place == 0 {
                name
            } else {
                format!("({name})")
            }
        }),
        " ",
    )
}

fn organism(organism: &Value) -> String {
    in_brackets(
        [&organism["scientificName"], &organism["commonName"]]
            .into_iter()
            .chain(items(&organism["synonyms"]))
            .map(plain),
    )
}

fn protein_names(description: &Value) -> String {
    let spellings = |name: &Value| {
        let short = items(&name["shortNames"])
            .iter()
            .map(|short| plain(&short["value"]));
        let numbers = items(&name["ecNumbers"])
            .iter()
            .map(|number| format!("EC {}", plain(&number["value"])));
        Vec::from_iter(
            [plain(&name["fullName"]["value"])]
                .into_iter()
                .chain(short)
                .chain(numbers),
        )
    };
    let others = ["submissionNames", "alternativeNames"]
        .into_iter()
        .flat_map(|member| items(&description[member]));
    let own = in_brackets(
        [&description["recommendedName"]]
            .into_iter()
            .chain(others)
            .flat_map(spellings),
    );
    let parts = [("contains", "Cleaved into"), ("includes", "Includes")]
        .into_iter()
        .filter_map(|(member, label)| {
            let parts = Some(items(&description[member])).filter(|parts| !parts.is_empty())?;
            Some(format!(
                " [{label}: {}]",
                joined(parts.iter().map(protein_names), "; ")
            ))
        });
    own + &parts.collect::<String>()
}
