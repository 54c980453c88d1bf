//! The records of delimited text.
//!
//! A CSV parser takes a cell that merely starts with a quotation mark to run on over the rows below,
//! and in TSV such a mark is ordinary data. Here a cell is quoted only if its quotes close at its end.

/// Each record with the line that it starts on, counted from 0. Lines end with LF.
pub(super) fn records(mut text: &str, delimiter: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let mut line = 0;
    std::iter::from_fn(move || {
        let (whole, mut cells) = (Some(text).filter(|text| !text.is_empty())?, Vec::new());
        loop {
            let (cell, rest) = quoted(text, delimiter).unwrap_or_else(|| {
                let (cell, rest) = text.split_at(
                    memchr::memchr2(delimiter, b'\n', text.as_bytes()).unwrap_or(text.len()),
                );
                (cell.into(), rest)
            });
            cells.push(cell);
            text = rest.get(1..).unwrap_or_default();
            if rest.as_bytes().first() != Some(&delimiter) {
                let lines = whole[..whole.len() - text.len()].matches('\n').count();
                line += lines;
                return Some((line - lines, cells));
            }
        }
    })
}

fn quoted(text: &str, delimiter: u8) -> Option<(String, &str)> {
    let inner = text.trim_start_matches(' ').strip_prefix('"')?;
    let mut end = inner.find('"')?;
    while inner[end + 1..].starts_with('"') {
        end += 2 + inner[end + 2..].find('"')?;
    }
    let rest = inner[end + 1..].trim_start_matches(' ');
    rest.bytes()
        .next()
        .is_none_or(|next| [delimiter, b'\n'].contains(&next))
        .then(|| (inner[..end].replace("\"\"", "\""), rest))
}
