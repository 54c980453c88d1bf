//! Asking the person at the terminal.

use std::io::{self, IsTerminal, Write};

use super::Console;

pub fn can_ask(console: &Console) -> bool {
    !console.json && io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// The line that is typed after `question`, or `None` at the end of input.
pub fn prompt(question: &str) -> io::Result<Option<String>> {
    write!(io::stdout(), "{question}")?;
    io::stdout().flush()?;
    let mut line = String::new();
    if io::stdin().read_line(&mut line)? == 0 {
        return Ok(None);
    }
    Ok(Some(line.trim().to_owned()))
}
