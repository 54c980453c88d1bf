//! The pieces of GitHub's Markdown.

use std::fmt::{self, Write};

use super::Inert;

/// Shows text as text: no markup, table bar, link or mention in it takes effect.
pub(super) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = Inert(self.0).to_string();
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => {
                    write!(f, "\\{character}")?
                }
                '<' => f.write_str("&lt;")?,
                '>' => f.write_str("&gt;")?,
                '&' => f.write_str("&amp;")?,
                // GitHub finds mentions and bare links after it has undone escapes. A word joiner parts them unseen.
                '@' => f.write_str("@&#8288;")?,
                '#' => f.write_str("\\#&#8288;")?,
                ':' if characters.peek() == Some(&'/') => f.write_str(":&#8288;")?,
                'w' if characters.clone().take(3).eq("ww.".chars()) => f.write_str("w&#8288;")?,
                other => f.write_char(other)?,
            }
        }
        Ok(())
    }
}

pub(super) fn escape_all(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let escaped = texts
        .into_iter()
        .map(|text| Escaped(text.as_ref()).to_string());
    escaped.collect()
}

/// The header is text, and the cells are Markdown.
pub(super) fn table(header: &[impl AsRef<str>], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text = line(escape_all(header));
    text += &"|---".repeat(header.len());
    text += "|\n";
    for row in rows {
        text += &line(row);
    }
    text
}
