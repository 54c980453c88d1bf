//! NCBI Gene: its search tags, and a gene as XML and as text.

use serde_json::Value;

use super::xml::{self, each, element, leaf, list, members};
use crate::fixtures::FixtureSet;
use crate::services::emulator::query::{Query, Term};
use crate::services::emulator::search::{Catalogue, Found, met, too_wide, unless_elsewhere};
use crate::services::emulator::{Answer, Result, gap, items, organisms, plain, strings};
use crate::services::recording::paths;
use crate::services::{Index, ncbi_gene};

enum Tag {
    /// The gene's own symbol or an alias.
    Name,
    OwnSymbol,
    /// Text anywhere in a record, of which only the names are known to have been searched.
    FreeText,
    Taxon(String),
    Id,
    Alive,
}

fn tag(term: &Term) -> Result<Tag> {
    let taxon = organisms::taxon(&term.value);
    let is_number = term.value.bytes().all(|byte| byte.is_ascii_digit());
    Ok(
        match (term.field.split(':').next().unwrap_or_default(), taxon) {
            ("sym" | "gene" | "gene name" | "gene symbol" | "symbol", _) => Tag::Name,
            ("pref" | "preferred symbol", _) => Tag::OwnSymbol,
            ("orgn" | "organism" | "porgn" | "primary organism", Some(taxon)) => Tag::Taxon(taxon),
            ("tid" | "taxid" | "taxonomy id", Some(taxon)) => Tag::Taxon(taxon),
            ("uid" | "gene id" | "id" | "", _) if is_number => Tag::Id,
            ("" | "all" | "all fields", taxon) => taxon
                .filter(|_| !is_number)
                .map_or(Tag::FreeText, Tag::Taxon),
            ("prop" | "properties" | "property", _) if term.matches("alive") => Tag::Alive,
            ("filt" | "filter", _) if term.matches("current only") => Tag::Alive,
            _ => return Err(gap(format!("{term} at NCBI Gene"))),
        },
    )
}

pub(super) struct Genes<'a>(pub &'a FixtureSet);

impl Genes<'_> {
    fn record(&self, id: &str) -> Result<&Value> {
        self.0
            .get(Index::GENES, &[id])?
            .ok_or_else(|| gap(format!("the gene {id} of NCBI")))
    }

    fn named(&self, symbol: &str, taxon: &str) -> Result<Option<Vec<&str>>> {
        Ok(self
            .0
            .get(Index::GENE_SYMBOLS, &[taxon, &ncbi_gene::key(symbol)])?
            .map(|ids| strings(ids).collect()))
    }

    fn met(&self, term: &Term) -> Result<Found> {
        met(
            self,
            &Query::Term(term.clone()),
            self.0.keys(Index::GENES, &[])?,
        )
    }
}

impl Catalogue for Genes<'_> {
    fn find(&self, term: &Term, context: &[&Term]) -> Result<Found> {
        let (own, symbol) = (tag(term)?, &term.value);
        let taxon = context.iter().find_map(|term| {
            if let Ok(Tag::Taxon(taxon)) = tag(term) {
                Some(taxon)
            } else {
                None
            }
        });
        match (&own, taxon) {
            (Tag::Id, _) => self.record(symbol).map(|_| Found::whole([symbol])),
            (Tag::Taxon(_) | Tag::Alive, _) => Err(too_wide(term)),
            _ if term.is_pattern => Err(too_wide(term)),
            (_, None) => self
                .met(term)?
                .some_of(format!("the genes called {symbol} in every organism")),
            (_, Some(taxon)) => match self.named(symbol, &taxon)?.map(Found::whole) {
                Some(found) if matches!(own, Tag::FreeText) => {
                    Ok(found.lacking(format!("the genes that only mention {symbol}")))
                }
                Some(found) => Ok(found),
                None => self.met(term)?.some_of(format!(
                    "a search of NCBI Gene for {symbol} in the taxon {taxon}"
                )),
            },
        }
    }

    fn holds(&self, term: &Term, id: &str) -> Result<bool> {
        let (record, key) = (self.record(id)?, ncbi_gene::key(&term.value));
        let text = |name: &str| record[name].as_str().unwrap_or_default();
        let is_it = |name: &str| {
            if term.is_pattern {
                term.matches(name)
            } else {
                !name.is_empty() && ncbi_gene::key(name) == key
            }
        };
        let own = [text("name"), text("nomenclaturesymbol")];
        let mut names = own.into_iter().chain(text("otheraliases").split(", "));
        Ok(match tag(term)? {
            Tag::Name => names.any(is_it),
            Tag::FreeText => unless_elsewhere(names.any(is_it), term)?,
            Tag::OwnSymbol => own.into_iter().any(is_it),
            Tag::Taxon(taxon) => {
                organisms::is_within(&plain(&record["organism"]["taxid"]), &taxon)?
            }
            Tag::Id => term.value == id,
            Tag::Alive => number(record, "status") == "0",
        })
    }
}

/// Where the JSON has an empty string for a number, the XML has 0.
fn number(gene: &Value, name: &str) -> String {
    Some(plain(&gene[name]))
        .filter(|number| !number.is_empty())
        .unwrap_or_else(|| "0".into())
}

#[rustfmt::skip]
pub(super) fn summary(gene: &Value) -> String {
    [
        members(gene, &["Name", "Description"]),
        leaf("Status", &number(gene, "status")),
        leaf("CurrentID", &number(gene, "currentid")),
        members(gene, &["Chromosome", "GeneticSource", "MapLocation", "OtherAliases", "OtherDesignations"]),
        members(gene, &["NomenclatureSymbol", "NomenclatureName", "NomenclatureStatus"]),
        element("Mim", &each("int", items(&gene["mim"]).iter().map(plain))),
        list(gene, "GenomicInfo", "GenomicInfoType", &["ChrLoc", "ChrAccVer", "ChrStart", "ChrStop", "ExonCount"]),
        leaf("GeneWeight", &number(gene, "geneweight")),
        members(gene, &["Summary", "ChrSort", "ChrStart"]),
        element("Organism", &members(&gene["organism"], &["ScientificName", "CommonName", "TaxID"])),
        list(gene, "LocationHist", "LocationHistType", &["AnnotationRelease", "AssemblyAccVer", "ChrAccVer", "ChrStart", "ChrStop"]),
    ]
    .concat()
}

pub(super) fn whole(shelf: &FixtureSet, ids: &[String]) -> Result<Answer> {
    let lacking = |id| {
        gap(format!(
            "the full XML of the gene {id}, which only a recipe with `record_gene_xml` records"
        ))
    };
    let genes = ids
        .iter()
        .map(|id| shelf.text(&paths::gene_xml(id))?.ok_or_else(|| lacking(id)));
    let doctype = "<!DOCTYPE Entrezgene-Set PUBLIC \"-//NLM//DTD NCBI-Entrezgene, 21st January 2005//EN\" \
                   \"https://www.ncbi.nlm.nih.gov/data_specs/dtd/NCBI_Entrezgene.dtd\">\n";
    Ok(xml::answer(
        &(doctype.to_owned() + &element("Entrezgene-Set", &genes.collect::<Result<String>>()?)),
    ))
}

/// What `efetch` gives as text.
pub(super) fn report(genes: &[&Value]) -> Answer {
    let entry = |(place, gene): (usize, &&Value)| {
        format!("\n{}. {}\n", place + 1, report_lines(gene).join("\n"))
    };
    Answer::text(genes.iter().enumerate().map(entry).collect::<String>() + "\n")
}

fn report_lines(gene: &Value) -> Vec<String> {
    let text = |name: &str| plain(&gene[name]);
    let labelled =
        |label: &str, value: String| (!value.is_empty()).then(|| format!("{label}: {value}"));
    let organism = format!(
        "[{} ({})]",
        plain(&gene["organism"]["scientificname"]),
        plain(&gene["organism"]["commonname"])
    );
    let title = match text("nomenclaturesymbol") {
        none if none.is_empty() => format!("{} {organism}", text("description")),
        symbol => format!(
            "Official Symbol: {symbol} and Name: {} {organism}",
            text("nomenclaturename")
        ),
    };
    let place = [
        labelled("Chromosome", text("chromosome")),
        labelled("Location", text("maplocation")),
    ];
    let place = Some(crate::text::joined(place.into_iter().flatten(), "; "))
        .filter(|place| !place.is_empty());
    let successor = Some(number(gene, "currentid")).filter(|id| id != "0");
    let lines = [
        Some(text("name")),
        Some(title),
        labelled("Other Aliases", text("otheraliases")),
        labelled(
            "Other Designations",
            text("otherdesignations").replace('|', "; "),
        ),
        place,
        labelled(
            "Annotation",
            crate::text::joined(
                items(&gene["genomicinfo"]).iter().filter_map(annotation),
                "; ",
            ),
        ),
        labelled(
            "MIM",
            crate::text::joined(items(&gene["mim"]).iter().map(plain), "; "),
        ),
        successor.and_then(|id| labelled("This record was replaced with GeneID", id)),
        labelled("ID", text("uid")),
    ];
    lines.into_iter().flatten().collect()
}

/// The summary counts from 0, and runs backwards on the minus strand.
fn annotation(place: &Value) -> Option<String> {
    let (start, stop) = (
        place["chrstart"].as_u64()?.saturating_add(1),
        place["chrstop"].as_u64()?.saturating_add(1),
    );
    let strand = if start > stop { ", complement" } else { "" };
    let (chromosome, sequence) = (plain(&place["chrloc"]), plain(&place["chraccver"]));
    Some(format!(
        "Chromosome {chromosome} {sequence} ({}..{}{strand})",
        start.min(stop),
        start.max(stop)
    ))
}
