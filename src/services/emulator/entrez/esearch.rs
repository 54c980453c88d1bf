//! `esearch`: a page of ids, and an account of how the term was read.

use serde_json::{Value, json};

use super::history::History;
use super::xml::{self, each, element, leaf};
use super::{Entrez, enveloped};
use crate::services::emulator::query::{Query, Term};
use crate::services::emulator::{Answer, Result, items, malformed, page, plain, strings};

const DEFAULT_PAGE: usize = 20;

pub(super) fn answer(entrez: &Entrez<'_>) -> Result<Answer> {
    let asked = entrez.asked;
    let history = History::of(asked)?;
    let term = whole_term(entrez, &history)?;
    let query = Query::entrez(&term)?;
    let keys = entrez.search(&query)?;
    let mut result = json!({ "count": keys.len().to_string() });
    if asked.word("rettype", "") != "count" {
        let start = asked.number("retstart", 0)?;
        let ids = entrez.uids(page(&keys, start, asked.number("retmax", DEFAULT_PAGE)?))?;
        (result["retmax"], result["retstart"]) =
            (ids.len().to_string().into(), start.to_string().into());
        (result["idlist"], result["translationset"]) = (ids.into(), json!([]));
        result["querytranslation"] = term.clone().into();
        explain(&mut result, &query, keys.is_empty());
        if asked.flag("usehistory") {
            let (key, handle) = history.add(&entrez.name, term);
            (result["querykey"], result["webenv"]) = (key.into(), handle.into());
        }
    }
    Ok(if entrez.wants_json() {
        enveloped("esearch", "esearchresult", result)
    } else {
        as_xml(&result)
    })
}

fn whole_term(entrez: &Entrez<'_>, history: &History) -> Result<String> {
    let (asked, database) = (entrez.asked, &entrez.name);
    let term = asked
        .get("term")
        .map(|term| history.expand(term, database))
        .transpose()?;
    let term = term.map(|term| match asked.get("field") {
        Some(field) if !term.contains('[') => format!("{term}[{field}]"),
        _ => term,
    });
    match (history.chosen(asked, database)?, term) {
        (Some(earlier), Some(term)) => Ok(format!("({earlier}) AND ({term})")),
        (earlier, term) => earlier
            .or(term)
            .ok_or_else(|| malformed("the request lacks `term`")),
    }
}

fn explain(result: &mut Value, query: &Query, is_miss: bool) {
    if !is_miss {
        result["translationstack"] = stack(query).into();
        return;
    }
    // Where a search has one name, that is the one that NCBI lacks. Of several, it was not recorded which.
    let is_name = |term: &&Term| super::super::organisms::taxon(&term.value).is_none();
    let terms = query
        .conditions()
        .iter()
        .filter_map(Query::term)
        .filter(is_name);
    let phrases = Some(Vec::from_iter(terms.map(|term| &term.value)))
        .filter(|names| names.len() == 1)
        .unwrap_or_default();
    result["errorlist"] = json!({ "phrasesnotfound": phrases, "fieldsnotfound": [] });
    result["warninglist"] = json!({ "phrasesignored": [], "quotedphrasesnotfound": [], "outputmessages": ["No items found."] });
}

/// The query with each operator after its terms. NCBI, too, gives -1 for a count that it lacks.
fn stack(query: &Query) -> Vec<Value> {
    let term_set = |Term { field, value, .. }: &Term| {
        let field = if field.is_empty() {
            "All Fields"
        } else {
            field
        };
        json!({ "term": format!("{value}[{field}]"), "field": field, "count": "-1", "explode": "N" })
    };
    let (parts, operator) = match query {
        Query::Term(term) => return vec![term_set(term), "GROUP".into()],
        Query::Not(part) => return stack(part),
        Query::And(parts) => (parts, "AND"),
        Query::Or(parts) => (parts, "OR"),
    };
    let with_operator = |(place, part): (usize, &Query)| {
        let operator = if matches!(part, Query::Not(_)) {
            "NOT"
        } else {
            operator
        };
        stack(part)
            .into_iter()
            .chain((place > 0).then(|| operator.into()))
    };
    parts.iter().enumerate().flat_map(with_operator).collect()
}

fn as_xml(result: &Value) -> Answer {
    let mut body = xml::members(
        result,
        &["Count", "RetMax", "RetStart", "QueryKey", "WebEnv"],
    );
    if result.get("idlist").is_none() {
        return xml::SEARCH.around(&body);
    }
    body += &(element("IdList", &each("Id", strings(&result["idlist"]))) + "<TranslationSet/>");
    let step = |step: &Value| match step {
        Value::String(operator) => leaf("OP", operator),
        term_set => element(
            "TermSet",
            &xml::members(term_set, &["Term", "Field", "Count", "Explode"]),
        ),
    };
    if let Some(stack) = result.get("translationstack") {
        // EDirect cuts this out with sed, and takes the last `Count` of what is left. So it is one line.
        body += &element(
            "TranslationStack",
            &items(stack).iter().map(step).collect::<String>(),
        )
        .replace('\n', "");
    }
    body += &leaf("QueryTranslation", &plain(&result["querytranslation"]));
    if let Some(errors) = result.get("errorlist") {
        body += &element(
            "ErrorList",
            &each("PhraseNotFound", strings(&errors["phrasesnotfound"])),
        );
        body += &element(
            "WarningList",
            &each(
                "OutputMessage",
                strings(&result["warninglist"]["outputmessages"]),
            ),
        );
    }
    xml::SEARCH.around(&body)
}
