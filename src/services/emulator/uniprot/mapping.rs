//! UniProt's id mapping. A job is done as soon as it is sent.

use http::StatusCode;
use http::header::LOCATION;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::columns::Columns;
use super::proteins::Proteins;
use super::{DEFAULT_SIZE, as_text, format, paged};
use crate::services::emulator::query::{Query, Term};
use crate::services::emulator::search::search;
use crate::services::emulator::{Answer, Asked, Result, gap, items, plain, seal, unseal};

const REVIEWED: &str = "UniProtKB-Swiss-Prot";

#[derive(Serialize, Deserialize)]
struct Job {
    from: String,
    to: String,
    taxon: Option<String>,
    ids: Vec<String>,
}

pub(super) fn answer(proteins: &Proteins<'_>, asked: &Asked, path: &[&str]) -> Result<Answer> {
    let open = |handle| unseal::<Job>(handle, "job id");
    let results_at = |handle| {
        Ok::<_, super::super::Refusal>(format!(
            "{}/idmapping/{}results/{handle}",
            asked.base,
            if open(handle)?.gives_entries() {
                "uniprotkb/"
            } else {
                ""
            }
        ))
    };
    match *path {
        ["run"] => {
            let job = Job::of(asked)?;
            job.run(proteins, asked)?;
            Ok(Answer::json(&json!({ "jobId": seal(&job) })))
        }
        ["status", handle] => Ok(Answer::json(&json!({ "jobStatus": "FINISHED" }))
            .with_status(StatusCode::SEE_OTHER)
            .with(LOCATION, results_at(handle)?)),
        ["details", handle] => {
            let Job {
                from,
                to,
                taxon,
                ids,
            } = open(handle)?;
            let ids = ids.join(",");
            Ok(Answer::json(
                &json!({ "from": from, "to": to, "ids": ids, "taxId": taxon, "redirectURL": results_at(handle)? }),
            ))
        }
        ["results", handle] => open(handle)?.results(proteins, asked, false, Some(DEFAULT_SIZE)),
        ["stream", handle] | ["results", "stream", handle] => {
            open(handle)?.results(proteins, asked, false, None)
        }
        ["uniprotkb", "results", handle] => {
            open(handle)?.results(proteins, asked, true, Some(DEFAULT_SIZE))
        }
        ["uniprotkb", "results", "stream", handle] => {
            open(handle)?.results(proteins, asked, true, None)
        }
        _ => Err(asked.unknown()),
    }
}

impl Job {
    fn of(asked: &Asked) -> Result<Self> {
        let text = |name| {
            asked
                .required(name)
                .map(|value| value.trim_matches('"').to_owned())
        };
        text("ids")?;
        let ids = asked.list("ids").into_iter().map(Into::into).collect();
        Ok(Self {
            from: text("from")?,
            to: text("to")?,
            taxon: text("taxId").ok(),
            ids,
        })
    }

    fn gives_entries(&self) -> bool {
        ["UniProtKB", REVIEWED].contains(&self.to.as_str())
    }

    /// Each id with each of its targets.
    fn run(&self, proteins: &Proteins<'_>, asked: &Asked) -> Result<Vec<(&str, String)>> {
        let field = match self.from.as_str() {
            "UniProtKB_AC-ID" => "accession",
            "Gene_Name" if self.gives_entries() => "gene_exact",
            _ => return Err(self.unrecorded()),
        };
        let taxon = self
            .taxon
            .iter()
            .map(|taxon| Term::new("organism_id", taxon));
        let limits: Vec<Term> = taxon
            .chain((self.to == REVIEWED).then(|| Term::new("reviewed", "true")))
            .collect();
        let mut pairs = Vec::new();
        for id in &self.ids {
            let query = Query::And(
                [Term::new(field, id)]
                    .into_iter()
                    .chain(limits.clone())
                    .map(Query::Term)
                    .collect(),
            );
            for accession in search(proteins, &query, asked)? {
                pairs.extend(
                    self.targets(proteins.entry(&accession)?)?
                        .into_iter()
                        .map(|target| (id.as_str(), target)),
                );
            }
        }
        Ok(pairs)
    }

    fn targets(&self, entry: &Value) -> Result<Vec<String>> {
        if !self.gives_entries() {
            super::proteins::member(
                entry,
                if self.to == "Gene_Name" {
                    "genes"
                } else {
                    "uniProtKBCrossReferences"
                },
            )?;
        }
        let references = |database: &'static str| {
            items(&entry["uniProtKBCrossReferences"])
                .iter()
                .filter(move |reference| reference["database"] == database)
        };
        let mut targets: Vec<String> = match self.to.as_str() {
            _ if self.gives_entries() => vec![plain(&entry["primaryAccession"])],
            "Gene_Name" => items(&entry["genes"])
                .iter()
                .flat_map(|gene| super::proteins::gene_names(gene, &["geneName"]))
                .collect(),
            "GeneID" => references("GeneID")
                .map(|reference| plain(&reference["id"]))
                .collect(),
            "Ensembl" => {
                let properties =
                    references("Ensembl").flat_map(|reference| items(&reference["properties"]));
                properties
                    .filter(|property| property["key"] == "GeneId")
                    .map(|property| plain(&property["value"]))
                    .collect()
            }
            _ => return Err(self.unrecorded()),
        };
        targets.sort();
        targets.dedup();
        Ok(targets)
    }

    fn unrecorded(&self) -> crate::services::emulator::Refusal {
        gap(format!(
            "UniProt's mapping from {} to {}",
            self.from, self.to
        ))
    }

    fn results(
        &self,
        proteins: &Proteins<'_>,
        asked: &Asked,
        with_entries: bool,
        size: Option<usize>,
    ) -> Result<Answer> {
        let (pairs, columns) = (self.run(proteins, asked)?, Columns::of(asked)?);
        let failed: Vec<&String> = self
            .ids
            .iter()
            .filter(|id| pairs.iter().all(|(from, _)| from != id))
            .collect();
        let as_json = |(from, to): &(&str, String)| {
            Ok(
                json!({ "from": from, "to": if with_entries { columns.select(proteins.entry(to)?)? } else { to.as_str().into() } }),
            )
        };
        let as_row = |(from, to): &(&str, String)| {
            Ok(format!(
                "{from}\t{}",
                if with_entries {
                    columns.row(proteins.entry(to)?)?
                } else {
                    format!("{to}\n")
                }
            ))
        };
        paged(asked, &pairs, size, |pairs| match format(asked).as_str() {
            "json" => {
                let mut json =
                    json!({ "results": pairs.iter().map(as_json).collect::<Result<Vec<_>>>()? });
                if !failed.is_empty() {
                    json["failedIds"] = json!(failed);
                }
                Ok(Answer::json(&json))
            }
            "tsv" => {
                let header = if with_entries {
                    columns.header()?
                } else {
                    "To\n".into()
                };
                Ok(as_text(
                    "tsv",
                    format!(
                        "From\t{header}{}",
                        pairs.iter().map(as_row).collect::<Result<String>>()?
                    ),
                ))
            }
            other => Err(gap(format!("UniProt's mappings as {other}"))),
        })
    }
}
