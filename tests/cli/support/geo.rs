//! GEO at the E-utilities, over made-up entries. The members are those of real summaries of `db=gds`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::server::{Reply, Request};

#[derive(Default)]
pub struct Geo {
    /// The samples of each.
    series: BTreeMap<String, Vec<String>>,
    /// The experiment that GEO names for a sample, if any.
    pub samples: BTreeMap<String, Option<String>>,
}

fn uid(accession: &str) -> String {
    let base = if accession.starts_with("GSE") {
        200_000_000
    } else {
        300_000_000
    };
    (base + accession[3..].parse::<u64>().unwrap()).to_string()
}

impl Geo {
    pub fn add_series(&mut self, series: &str, samples: &[&str]) {
        let samples: Vec<String> = samples.iter().map(ToString::to_string).collect();
        for sample in &samples {
            self.samples.entry(sample.clone()).or_default();
        }
        self.series.insert(series.into(), samples);
    }

    pub fn answer(&self, utility: &str, request: &Request) -> Reply {
        let accessions = self.series.keys().chain(self.samples.keys());
        if utility == "esummary.fcgi" {
            let ids: Vec<&str> = request.get("id").split(',').collect();
            let asked = accessions.filter(|accession| ids.contains(&&*uid(accession)));
            let result: Value = asked
                .map(|accession| (uid(accession), self.summary(accession)))
                .collect();
            return Reply::json(json!({ "result": result }));
        }
        let term = request.get("term").to_uppercase();
        let is_asked = |accession: &str| term.contains(&format!("{accession}[ACCN]"));
        let is_related = |accession: &String| {
            self.series.iter().any(|(series, samples)| {
                (is_asked(series) && samples.contains(accession))
                    || (series == accession && samples.iter().any(|sample| is_asked(sample)))
            })
        };
        let found = accessions
            .filter(|accession| is_asked(accession) || is_related(accession))
            .filter(|accession| term.ends_with(&format!("{}[ETYP]", &accession[..3])));
        let ids: Vec<String> = found.map(|accession| uid(accession)).collect();
        Reply::json(json!({ "esearchresult": { "count": ids.len().to_string(), "idlist": ids } }))
    }

    fn summary(&self, accession: &str) -> Value {
        let samples = self.series.get(accession).into_iter().flatten();
        let samples: Vec<Value> = samples
            .map(|sample| json!({ "accession": sample, "title": "made up" }))
            .collect();
        let experiments = self.samples.get(accession).into_iter().flatten();
        let relations: Vec<Value> = experiments
            .map(|experiment| json!({ "relationtype": "SRA", "targetobject": experiment, "targetftplink": "" }))
            .collect();
        json!({
            "uid": uid(accession), "accession": accession, "entrytype": &accession[..3], "n_samples": samples.len(),
            "samples": samples, "relations": [], "extrelations": relations, "bioproject": "PRJNA30709",
        })
    }
}
