//! Running a script within limits of time and output.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use super::output::excess;
use crate::http::Http;
use crate::text::excerpt;

const MOST_PRINTED_MIB: usize = 64;
const KEPT_BYTES: usize = 16 << 10;
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// The error is words to follow the script's name.
pub async fn run(
    mut command: Command,
    time_limit: Duration,
    output: &Path,
    http: &Http,
) -> Result<(), String> {
    let unstartable = |error: std::io::Error| format!("cannot be started: {error}");
    let (printed, printer) = std::io::pipe().map_err(unstartable)?;
    command
        .stdin(Stdio::piped())
        .stdout(printer.try_clone().map_err(unstartable)?)
        .stderr(printer);
    let mut printed = pipe::Receiver::from_owned_fd(printed.into()).map_err(unstartable)?;
    let mut child = tokio::process::Command::from(command)
        .kill_on_drop(true)
        .spawn()
        .map_err(unstartable)?;
    // When this closes, even because goldref was killed, a script with no sandbox is ended.
    let _lifeline = child.stdin.take();
    let mut last = Vec::new();
    let status = tokio::select! {
        biased;
        () = tokio::time::sleep(time_limit) => {
            return Err(format!("was stopped after {} s; if it needs longer, set `timeout_sec` in the recipe", time_limit.as_secs_f64()));
        }
        cause = overflow(output) => return Err(cause),
        cause = flood(&mut printed, &mut last) => return Err(cause),
        status = child.wait() => status.map_err(unstartable)?,
    };
    if status.success() {
        return excess(output).map_or(Ok(()), Err);
    }
    // Its last words may still be in the pipe, which something that it started may hold open.
    let _ = tokio::time::timeout(LOOK_EVERY, flood(&mut printed, &mut last)).await;
    Err(format!("failed ({status}){}", last_words(&last, http)))
}

async fn overflow(output: &Path) -> String {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        if let Some(cause) = excess(output) {
            return cause;
        }
    }
}

/// Keeps the end of what is printed, and ends only if there is too much of it.
async fn flood(printed: &mut pipe::Receiver, last: &mut Vec<u8>) -> String {
    let (mut chunk, mut total) = (vec![0; 64 << 10], 0);
    while let Ok(length @ 1..) = printed.read(&mut chunk).await {
        last.extend(&chunk[..length]);
        last.drain(..last.len().saturating_sub(KEPT_BYTES));
        total += length;
        if total > MOST_PRINTED_MIB << 20 {
            return format!("was stopped after it had printed {MOST_PRINTED_MIB} MiB");
        }
    }
    std::future::pending().await
}

/// Whole lines, masked before they are shortened: a cut could leave part of the key to be seen.
fn last_words(last: &[u8], http: &Http) -> String {
    let text = String::from_utf8_lossy(last);
    let lines: Vec<&str> = text
        .lines()
        .skip(usize::from(last.len() == KEPT_BYTES))
        .filter(|line| !line.trim().is_empty())
        .collect();
    let shown = |line: &&str| excerpt(&http.scrub(line), 200);
    let words = crate::text::joined(
        lines[lines.len().saturating_sub(3)..].iter().map(shown),
        " / ",
    );
    if words.is_empty() {
        words
    } else {
        format!(": {words}")
    }
}
