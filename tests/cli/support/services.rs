//! NCBI Gene, MyGene, UniProt and Ensembl, with their limits and quirks, over made-up or recorded records.

use std::collections::BTreeMap;

use regex_lite::Regex;
use serde_json::{Map, Value, json};

use super::server::{Reply, Request};

#[derive(Default)]
pub struct Services {
    /// ESummary records.
    pub genes: Vec<Value>,
    pub mygene_hits: Vec<Value>,
    pub proteins: Vec<Value>,
    /// Gene ids by the gene's own name, and by synonym.
    pub ensembl: BTreeMap<String, String>,
    pub ensembl_synonyms: BTreeMap<String, Value>,
    /// The region of each gene that is not on chromosome 1.
    pub ensembl_regions: BTreeMap<String, String>,
    /// Whether MyGene is new enough to call scrolling deprecated.
    pub has_search_after: bool,
    /// For question sets: what `db.invalid/count` gives for each term, if not 100. The text `502` stands for that status.
    pub counts: Value,
    scrolls: Vec<usize>,
}

/// A made-up live human gene.
pub fn gene(id: u64, symbol: &str, aliases: &str) -> Value {
    json!({
        "uid": id.to_string(), "name": symbol, "description": format!("made-up gene {id}"), "status": "", "currentid": "",
        "chromosome": "1", "maplocation": "1p1", "otheraliases": aliases, "nomenclaturesymbol": symbol,
        "organism": { "scientificname": "Homo sapiens", "commonname": "human", "taxid": 9606 },
    })
}

/// A made-up reviewed entry, with a one-residue site at each position.
pub fn protein(accession: &str, sites: impl IntoIterator<Item = u32>) -> Value {
    let site = |at| json!({ "type": "Site", "description": "", "location": { "start": { "value": at, "modifier": "EXACT" }, "end": { "value": at, "modifier": "EXACT" } } });
    let features: Vec<_> = sites.into_iter().map(site).collect();
    json!({ "entryType": "UniProtKB reviewed (Swiss-Prot)", "primaryAccession": accession, "organism": { "taxonId": 9606 }, "features": features })
}

/// `record` with these further or other members.
pub fn with(mut record: Value, members: Value) -> Value {
    record
        .as_object_mut()
        .unwrap()
        .extend(members.as_object().unwrap().clone());
    record
}

/// A made-up reviewed entry of a gene.
pub fn protein_of(accession: &str, symbol: &str) -> Value {
    let genes = json!({ "genes": [{ "geneName": { "value": symbol } }] });
    with(protein(accession, []), genes)
}

fn captured(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_uppercase())
        .collect()
}

impl Services {
    pub fn answer(&mut self, request: &Request) -> Option<Reply> {
        if request.host == "db.invalid" && request.path == "count" {
            return Some(match self.counts.get(request.get("term")) {
                Some(count) if count == "502" => {
                    Reply::new(502, format!("no {}", request.get("term")))
                }
                count => Reply::json(json!({ "count": count.unwrap_or(&json!(100)) })),
            });
        }
        let path: Vec<&str> = request.path.split('/').collect();
        Some(match (request.host.as_str(), path.as_slice()) {
            ("eutils.ncbi.nlm.nih.gov", [.., utility]) if request.get("db") == "gene" => {
                self.entrez(utility, request)
            }
            ("mygene.info", ["v3", "query"]) => self.mygene(request),
            ("mygene.info", ["v3", "metadata"]) => {
                Reply::json(json!({ "build_version": "20260101" }))
            }
            ("rest.uniprot.org", ["uniprotkb", name]) => self
                .uniprot(name, request)
                .header("X-UniProt-Release", "2026_04"),
            ("rest.ensembl.org", path) => self.ensembl(path, request),
            _ => return None,
        })
    }

    fn entrez(&self, utility: &str, request: &Request) -> Reply {
        Reply::json(match utility {
            "esearch.fcgi" => {
                let symbols: std::collections::BTreeSet<_> =
                    captured(r#""([^"]*)"\[sym\]"#, request.get("term"))
                        .into_iter()
                        .collect();
                let names = |gene: &Value| {
                    format!(
                        "{}, {}, {}",
                        gene["name"], gene["nomenclaturesymbol"], gene["otheraliases"]
                    )
                    .replace('"', "")
                    .to_uppercase()
                };
                let ids: Vec<_> = self
                    .genes
                    .iter()
                    .filter(|gene| names(gene).split(", ").any(|name| symbols.contains(name)))
                    .map(|gene| &gene["uid"])
                    .collect();
                let page: Vec<_> = ids
                    .iter()
                    .skip(request.number("retstart", 0))
                    .take(request.number("retmax", 20))
                    .collect();
                json!({ "esearchresult": { "count": ids.len().to_string(), "idlist": page } })
            }
            "esummary.fcgi" => {
                let ids: Vec<&str> = request.get("id").split(',').collect();
                assert!(ids.len() <= 500, "ESummary refuses more than 500 ids");
                let genes: BTreeMap<_, _> = self
                    .genes
                    .iter()
                    .rev()
                    .map(|gene| (gene["uid"].as_str(), gene))
                    .collect();
                let unknown = |id| json!({ "uid": id, "error": "cannot get document summary" });
                let summary = |id| {
                    genes
                        .get(&Some(id))
                        .map_or_else(|| unknown(id), |&gene| gene.clone())
                };
                let result: Map<_, _> = ids
                    .iter()
                    .map(|id| (id.to_string(), summary(id)))
                    .chain([("uids".into(), json!(ids))])
                    .collect();
                json!({ "result": result })
            }
            _ => {
                json!({ "einforesult": { "dbinfo": [{ "dbname": "gene", "dbbuild": "Build260101-0000m.1" }] } })
            }
        })
    }

    /// Without `fetch_all`, only the first ten hits.
    fn mygene(&mut self, request: &Request) -> Reply {
        let total = self.mygene_hits.len();
        if self.has_search_after && !request.get("search_after").is_empty() {
            return self.mygene_after(request);
        }
        if request.get("fetch_all") == "true" {
            self.scrolls.push(0);
        } else if request.get("scroll_id").is_empty() {
            return Reply::json(
                json!({ "total": total, "hits": self.mygene_hits[..total.min(10)] }),
            );
        }
        let scroll = request.number("scroll_id", self.scrolls.len() - 1);
        let start = self.scrolls[scroll];
        self.scrolls[scroll] = total.min(start + 1000);
        if start == total && total > 0 {
            return Reply::json(json!({ "success": false, "error": "No more results to return." }));
        }
        let mut page = json!({ "_scroll_id": scroll.to_string(), "took": 3, "total": total, "hits": self.mygene_hits[start..self.scrolls[scroll]] });
        if self.has_search_after {
            page["_warning"] = "Scrolling is deprecated in favor of search_after".into();
        }
        Reply::json(page)
    }

    /// The last page has no cursor.
    fn mygene_after(&self, request: &Request) -> Reply {
        assert_eq!(request.get("fetch_all"), "", "MyGene refuses both at once");
        assert_ne!(request.get("q"), "", "each page must repeat the query");
        let total = self.mygene_hits.len();
        let start = request.number("search_after", 0);
        let end = total.min(start + request.number("size", 1000));
        let mut page = json!({ "total": total, "hits": self.mygene_hits[start..end] });
        if end < total {
            page["_search_after"] = end.to_string().into();
        }
        Reply::json(page)
    }

    fn uniprot(&self, name: &str, request: &Request) -> Reply {
        let entry = |accession: &str| {
            self.proteins
                .iter()
                .find(|entry| entry["primaryAccession"] == accession)
        };
        let results: Vec<&Value> = match name {
            "accessions" => request
                .get("accessions")
                .split(',')
                .filter_map(entry)
                .collect(),
            "search" => {
                let query = request.get("query");
                let mut symbols = captured(r#"gene_exact:"((?:[^"\\]|\\.)*)""#, query);
                // Some of the stop words, which only `gene` can find.
                symbols.retain(|symbol| !["WAS", "FOR", "NOT"].contains(&symbol.as_str()));
                symbols.extend(captured(r#"gene:"([^"]*)""#, query));
                assert!(
                    symbols.len() <= 100,
                    "UniProt refuses more than 100 OR conditions"
                );
                let names =
                    |entry: &Value| captured(r#""value":"([^"]*)""#, &entry["genes"].to_string());
                self.proteins
                    .iter()
                    .filter(|entry| names(entry).iter().any(|name| symbols.contains(name)))
                    .collect()
            }
            _ => {
                let missing = || {
                    Reply::new(
                        404,
                        json!({ "url": "", "messages": ["Resource not found"] }).to_string(),
                    )
                };
                return entry(name.trim_end_matches(".json"))
                    .cloned()
                    .map_or_else(missing, Reply::json);
            }
        };
        // Small pages, with the bare commas of the real `Link`.
        let (start, total) = (request.number("cursor", 0), results.len());
        let reply = Reply::json(json!({ "results": results[start..total.min(start + 10)] }))
            .header("X-Total-Results", total);
        let query: String =
            url::form_urlencoded::byte_serialize(request.get("query").as_bytes()).collect();
        let next = format!(
            "<https://rest.uniprot.org/uniprotkb/{name}?fields=accession,id&accessions={}&query={query}&cursor={}>; rel=\"next\"",
            request.get("accessions"),
            start + 10
        );
        if start + 10 < total {
            reply.header("Link", next)
        } else {
            reply
        }
    }

    fn ensembl(&self, path: &[&str], request: &Request) -> Reply {
        let lookup = |symbol: &str| {
            let (name, id) = self
                .ensembl
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(symbol))?;
            Some(json!({ "id": id, "display_name": name, "object_type": "Gene", "version": 1 }))
        };
        match path {
            ["lookup", "symbol", _] => {
                let body: Value = serde_json::from_str(&request.body).unwrap();
                let symbols = body["symbols"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|symbol| symbol.as_str().unwrap());
                Reply::json(
                    symbols
                        .filter_map(|symbol| Some((symbol, lookup(symbol)?)))
                        .collect(),
                )
            }
            ["lookup", "symbol", _, symbol @ ..] => {
                let miss = json!({ "error": format!("No valid lookup found for symbol {}", symbol.join("/")) });
                lookup(&symbol.join("/"))
                    .map_or_else(|| Reply::new(400, miss.to_string()), Reply::json)
            }
            ["xrefs", "symbol", _, symbol, ..] => Reply::json(
                self.ensembl_synonyms
                    .get(&symbol.to_uppercase())
                    .cloned()
                    .unwrap_or(json!([])),
            ),
            ["xrefs", "id", _] => {
                Reply::json(json!([{ "dbname": "HGNC", "primary_id": "HGNC:0" }]))
            }
            ["lookup", "id", id] => {
                let region = self.ensembl_regions.get(*id).map_or("1", String::as_str);
                Reply::json(json!({ "id": id, "object_type": "Gene", "seq_region_name": region }))
            }
            _ => Reply::json(json!({ "releases": [116] })),
        }
    }
}
