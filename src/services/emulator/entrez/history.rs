//! Entrez's history: the searches so far, which travel in the `WebEnv` itself.

use crate::services::emulator::{Asked, Result, malformed, seal, unseal};
use crate::text::regex;

/// A search can name earlier ones many times over, and so grow without bound.
const LONGEST_TERM: usize = 1 << 20;

/// Each search's database and term.
pub(super) struct History(Vec<(String, String)>);

impl History {
    pub fn of(asked: &Asked) -> Result<Self> {
        asked
            .get("WebEnv")
            .map_or(Ok(Vec::new()), |handle| unseal(handle, "WebEnv"))
            .map(Self)
    }

    /// Gives the search's key, and the handle of the longer history.
    pub fn add(mut self, database: &str, term: String) -> (String, String) {
        self.0.push((database.into(), term));
        (self.0.len().to_string(), seal(&self.0))
    }

    pub fn chosen(&self, asked: &Asked, database: &str) -> Result<Option<String>> {
        asked
            .get("query_key")
            .map(|key| self.term(key, database).map(Into::into))
            .transpose()
    }

    fn term(&self, key: &str, database: &str) -> Result<&str> {
        let search = key
            .parse::<usize>()
            .ok()
            .and_then(|key| self.0.get(key.checked_sub(1)?));
        let search = search
            .filter(|(searched, _)| searched == database)
            .map(|(_, term)| term.as_str());
        search.ok_or_else(|| {
            malformed(format!(
                "the WebEnv has no search {key} in {database}; send the latest WebEnv"
            ))
        })
    }

    /// `term` with each `#1` written out.
    pub fn expand(&self, term: &str, database: &str) -> Result<String> {
        let (mut whole, mut done) = (String::new(), 0);
        for key in regex!(r"\B#\d+")
            .find_iter(term)
            .filter(|_| !self.0.is_empty())
        {
            whole += &format!(
                "{}({})",
                &term[done..key.start()],
                self.term(&key.as_str()[1..], database)?
            );
            done = key.end();
            if whole.len() > LONGEST_TERM {
                return Err(malformed(format!(
                    "with its history, the term is longer than {LONGEST_TERM} bytes"
                )));
            }
        }
        Ok(whole + &term[done..])
    }
}
