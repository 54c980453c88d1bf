//! NCBI's BioProject, as far as it takes to find the projects below an umbrella.

use serde_json::json;

use super::{Database, Entrez, enveloped};
use crate::fixtures::FixtureSet;
use crate::services::Index;
use crate::services::emulator::query::Term;
use crate::services::emulator::search::{Catalogue, Found};
use crate::services::emulator::{Answer, Result, gap, items, strings};
use crate::services::sra::CHILDREN_LINK;

pub(super) struct Projects<'a>(pub &'a FixtureSet);

impl Catalogue for Projects<'_> {
    fn find(&self, term: &Term, _: &[&Term]) -> Result<Found> {
        let is_accession = ["", "project accession", "prja"].contains(&term.field.as_str());
        let ids = self
            .0
            .get(Index::PROJECT_IDS, &[&term.value.to_uppercase()])?
            .filter(|_| is_accession);
        Ok(Found::whole(strings(ids.ok_or_else(|| {
            gap(format!("{term} at NCBI BioProject"))
        })?)))
    }

    fn holds(&self, term: &Term, id: &str) -> Result<bool> {
        Ok(self.find(term, &[])?.ids.contains(id))
    }
}

pub(super) fn links(entrez: &Entrez<'_>) -> Result<Answer> {
    let asked = entrez.asked;
    let is_recorded =
        entrez.database == Database::Project && asked.get("linkname") == Some(CHILDREN_LINK);
    if !is_recorded || !entrez.wants_json() || asked.word("cmd", "neighbor") != "neighbor" {
        return Err(gap("NCBI's links between records"));
    }
    let id = asked.required("id")?;
    let below = entrez
        .shelf
        .get(Index::PROJECT_CHILDREN, &[id])?
        .ok_or_else(|| gap(format!("the projects below {id}")))?;
    let mut set = json!({ "dbfrom": entrez.name, "ids": [id] });
    if !items(below).is_empty() {
        set["linksetdbs"] =
            json!([{ "dbto": entrez.name, "linkname": CHILDREN_LINK, "links": below }]);
    }
    Ok(enveloped("elink", "linksets", json!([set])))
}
