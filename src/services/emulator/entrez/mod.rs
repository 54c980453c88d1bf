//! NCBI's E-utilities, for the databases `gene`, `sra` and `bioproject`.

mod esearch;
mod gene;
mod history;
mod project;
mod sra;
mod xml;

use serde_json::{Map, Value, json};

use self::history::History;
use super::query::Query;
use super::search::search;
use super::{Answer, Asked, Result, gap, malformed, page, plain};
use crate::fixtures::FixtureSet;
use crate::services::Index;

#[rustfmt::skip]
const PARAMETERS: [&str; 17] = [
    "db", "dbfrom", "linkname", "cmd", "id", "term", "field", "sort", "usehistory", "WebEnv", "query_key",
    "retstart", "retmax", "retmode", "rettype", "version", "idtype",
];

#[derive(Clone, Copy, PartialEq)]
enum Database {
    Gene,
    Sra,
    Project,
}

/// A request to one database.
struct Entrez<'a> {
    shelf: &'a FixtureSet,
    asked: &'a Asked,
    database: Database,
    name: String,
}

pub fn answer(shelf: &FixtureSet, asked: &Asked) -> Result<Answer> {
    let ["entrez", "eutils", utility] = asked.path()[..] else {
        return Err(asked.unknown());
    };
    asked.allow(&PARAMETERS)?;
    let name = asked.word("db", "");
    let database = match name.as_str() {
        "gene" => Database::Gene,
        "sra" => Database::Sra,
        "bioproject" => Database::Project,
        "" => return Err(gap("answers from NCBI that name no `db`")),
        other => return Err(gap(format!("NCBI's database {other}"))),
    };
    let entrez = Entrez {
        shelf,
        asked,
        database,
        name,
    };
    match utility.trim_end_matches(".fcgi") {
        "esearch" => esearch::answer(&entrez),
        "esummary" => entrez.esummary(),
        "efetch" => entrez.efetch(),
        "einfo" => entrez.einfo(),
        "epost" => entrez.epost(),
        "elink" => project::links(&entrez),
        _ => Err(asked.unknown()),
    }
}

impl Entrez<'_> {
    fn wants_json(&self) -> bool {
        self.asked.word("retmode", "") == "json"
    }

    /// Records go by their numbers, but those of SRA by the experiment's accession.
    fn search(&self, query: &Query) -> Result<Vec<String>> {
        let mut keys = match self.database {
            Database::Gene => search(&gene::Genes(self.shelf), query, self.asked)?,
            Database::Sra => search(&sra::Experiments::of(self.shelf)?, query, self.asked)?,
            Database::Project => search(&project::Projects(self.shelf), query, self.asked)?,
        };
        keys.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        Ok(keys)
    }

    fn uids(&self, keys: &[String]) -> Result<Vec<String>> {
        if self.database == Database::Sra {
            sra::Experiments::of(self.shelf)?.uids(keys)
        } else {
            Ok(keys.into())
        }
    }

    /// The records that `id`, or else the history, stands for.
    fn chosen(&self) -> Result<Vec<String>> {
        let ids = self.asked.list("id");
        let keys = match History::of(self.asked)?.chosen(self.asked, &self.name)? {
            _ if !ids.is_empty() && self.database == Database::Sra => {
                sra::Experiments::of(self.shelf)?.named(&ids)?
            }
            _ if !ids.is_empty() => ids.into_iter().map(Into::into).collect(),
            Some(term) => self.search(&Query::entrez(&term)?)?,
            None => return Err(malformed("the request has neither `id` nor `query_key`")),
        };
        Ok(page(
            &keys,
            self.asked.number("retstart", 0)?,
            self.asked.number("retmax", usize::MAX)?,
        )
        .into())
    }

    fn summaries(&self, keys: &[String]) -> Result<Vec<&Value>> {
        let summary = |uid: &String| {
            let record = self.shelf.get(Index::of_summaries(&self.name), &[uid])?;
            record.ok_or_else(|| gap(format!("NCBI's summary of {} {uid}", self.name)))
        };
        self.uids(keys)?.iter().map(summary).collect()
    }

    fn esummary(&self) -> Result<Answer> {
        let summaries = self.summaries(&self.chosen()?)?;
        if self.wants_json() {
            let mut result: Map<_, _> = summaries
                .iter()
                .map(|&summary| (plain(&summary["uid"]), summary.clone()))
                .collect();
            result.insert(
                "uids".into(),
                summaries
                    .iter()
                    .map(|summary| plain(&summary["uid"]))
                    .collect(),
            );
            return Ok(enveloped("esummary", "result", result.into()));
        }
        let build = self
            .shelf
            .get(Index::EINFO, &[&self.name, "dbbuild"])?
            .map(plain);
        match self.database {
            Database::Gene => Ok(xml::summaries(
                &xml::GENE_SUMMARY,
                build,
                &summaries,
                gene::summary,
            )),
            Database::Sra if self.asked.get("version") == Some("2.0") => Ok(xml::summaries(
                &xml::SRA_SUMMARY,
                build,
                &summaries,
                sra::summary,
            )),
            Database::Sra => Ok(xml::FIRST_SUMMARY.around(
                &summaries
                    .into_iter()
                    .map(sra::first_summary)
                    .collect::<String>(),
            )),
            Database::Project => Err(gap("NCBI's summaries of projects as XML")),
        }
    }

    fn efetch(&self) -> Result<Answer> {
        let (kind, mode) = (
            self.asked.word("rettype", ""),
            self.asked.word("retmode", ""),
        );
        match (self.database, kind.as_str(), mode.as_str()) {
            (_, "docsum", _) => self.esummary(),
            (_, "uilist", _) => {
                let uids: Vec<_> = self
                    .summaries(&self.chosen()?)?
                    .iter()
                    .map(|summary| plain(&summary["uid"]))
                    .collect();
                Ok(if mode == "text" {
                    Answer::text(
                        uids.iter()
                            .map(|uid| format!("{uid}\n"))
                            .collect::<String>(),
                    )
                } else {
                    xml::UID_LIST.around(&xml::each("Id", &uids))
                })
            }
            (Database::Gene, "" | "xml" | "native", "xml") | (Database::Gene, "xml", "") => {
                gene::whole(self.shelf, &self.chosen()?)
            }
            (Database::Gene, "" | "native", "text" | "json") => {
                Ok(gene::report(&self.summaries(&self.chosen()?)?))
            }
            (Database::Sra, "runinfo", _) => {
                sra::runinfo(self.shelf, &self.chosen()?, mode == "xml")
            }
            (Database::Sra, "" | "xml" | "full" | "native", _) => {
                sra::packages(self.shelf, &self.chosen()?)
            }
            _ => Err(gap(format!(
                "{} records with rettype `{kind}` and retmode `{mode}`",
                self.name
            ))),
        }
    }

    fn einfo(&self) -> Result<Answer> {
        let info = self.shelf.get(Index::EINFO, &[&self.name])?;
        let info = info.ok_or_else(|| gap(format!("NCBI's description of {}", self.name)))?;
        Ok(if self.wants_json() {
            enveloped("einfo", "einforesult", json!({ "dbinfo": [info] }))
        } else {
            xml::info(info)
        })
    }

    fn epost(&self) -> Result<Answer> {
        self.asked.required("id")?;
        let term = crate::text::joined(
            self.asked.list("id").iter().map(|id| format!("{id}[uid]")),
            " OR ",
        );
        self.search(&Query::entrez(&term)?)?;
        let (key, handle) = History::of(self.asked)?.add(&self.name, term);
        Ok(xml::POSTED.around(&(xml::leaf("QueryKey", &key) + &xml::leaf("WebEnv", &handle))))
    }
}

fn enveloped(utility: &str, name: &str, result: Value) -> Answer {
    Answer::json(&json!({ "header": { "type": utility, "version": "0.3" }, name: result }))
}
