//! One pass over a download: its md5, its copy on disk if one is kept, and a look at its content.

use std::io::{self, BufRead, Read};
use std::path::Path;
use std::time::Duration;

use bytes::{Buf, Bytes};
use fs_err as fs;
use tokio::sync::mpsc;

use super::run_error::RunError;
use crate::error::Error;
use crate::files::{EagerFile, if_present};
use crate::http::{Download, Fault, Http, Md5, RemoteFile};
use crate::progress::Event;

/// Chunks on their way from the network to the thread that reads them; this bounds memory.
const CHUNKS_IN_FLIGHT: usize = 8;
const CHUNK_FROM_DISK: u64 = 256 << 10;
/// A file can take hours, so a wrong md5 gets fewer retries than a request does.
const MOST_REPEATS: usize = 2;

/// Reads a file's content. The error says what is wrong with it. A file may be read more than once.
pub(super) trait Inspect<T>:
    Fn(&mut (dyn BufRead + Send)) -> Result<T, String> + Copy + Send + 'static
{
}

impl<T, F> Inspect<T> for F where
    F: Fn(&mut (dyn BufRead + Send)) -> Result<T, String> + Copy + Send + 'static
{
}

/// Downloads `file` through `inspect`. With `keep`, the bytes also go to that path, and whatever is
/// there already is taken as their start.
pub(super) async fn receive<T: Send + 'static>(
    http: &Http,
    file: &RemoteFile,
    keep: Option<&Path>,
    inspect: impl Inspect<T>,
) -> Result<T, RunError> {
    let mut outcome = receive_from(http, &file.url, file, keep, inspect).await;
    for url in &file.other_urls {
        // Every link has the same bytes, so only a fault of the transfer is worth another.
        let Err(earlier @ RunError::Transfer { .. }) = outcome else {
            break;
        };
        let next = receive_from(http, url, file, keep, inspect).await;
        outcome = next.map_err(|error| error.after(earlier));
    }
    outcome
}

async fn receive_from<T: Send + 'static>(
    http: &Http,
    url: &str,
    file: &RemoteFile,
    keep: Option<&Path>,
    inspect: impl Inspect<T>,
) -> Result<T, RunError> {
    let mut download = Download::queue(http, url, file.bytes).await?;
    let mut repeats_left = http.policy().retries.min(MOST_REPEATS);
    let progress = http.progress();
    loop {
        let resumed_at = match keep {
            Some(path) => resumable_bytes(path, file)?,
            None => 0,
        };
        download.seek(resumed_at);
        progress.emit(Event::FileStarted(file.name(), file.bytes));
        let outcome = download_once(http, &mut download, file, keep, inspect).await;
        let has_listed_md5 = outcome.as_ref().is_ok_and(|(md5, _)| *md5 == file.md5);
        progress.emit(Event::FileEnded(file.name(), has_listed_md5));
        let (md5, content) = outcome?;
        if has_listed_md5 {
            return content.map_err(|fault| RunError::content(format!("{}: {fault}", file.name())));
        }

        if let Some(path) = keep {
            fs::remove_file(path)?;
        }
        let cause = format!(
            "{}: wrong md5: the download has {md5}, and the archive lists {}",
            file.name(),
            file.md5
        );
        // Bytes kept from another day may be those of a file that has changed since, so that try is free.
        if resumed_at == 0 {
            if repeats_left == 0 {
                return Err(RunError::Transfer {
                    error: Error::data(cause),
                    is_outage: false,
                });
            }
            repeats_left -= 1;
        }
        progress.emit(Event::Retry(&cause, Duration::ZERO));
    }
}

/// The length of what is at `path`. A file that is too long to be the start of `file` is removed.
fn resumable_bytes(path: &Path, file: &RemoteFile) -> io::Result<u64> {
    let Some(metadata) = if_present(fs::metadata(path))? else {
        return Ok(0);
    };
    if metadata.len() > file.bytes {
        fs::remove_file(path)?;
        return Ok(0);
    }
    Ok(metadata.len())
}

/// The md5 of what arrived, and what `inspect` made of it.
async fn download_once<T: Send + 'static>(
    http: &Http,
    download: &mut Download<'_>,
    file: &RemoteFile,
    keep: Option<&Path>,
    inspect: impl Inspect<T>,
) -> Result<(Md5, Result<T, String>), RunError> {
    let copy = match keep {
        Some(path) => Some(open_to_resume(path)?),
        None => None,
    };
    let (to_hasher, from_network) = mpsc::channel(CHUNKS_IN_FLIGHT);
    let (to_inspector, from_hasher) = mpsc::channel(CHUNKS_IN_FLIGHT);
    let progress = http.progress().clone();
    let name = file.name().to_owned();
    // Two threads for each file, so that the cores stay busy although one mate's file is the larger.
    let hasher = tokio::task::spawn_blocking(move || {
        let mut position = 0;
        hash_and_copy(from_network, copy, |chunk| {
            position += chunk.len() as u64;
            progress.emit(Event::FileAdvanced(&name, position));
            // Hashing goes on to the end however the inspection went: only the md5 tells damage in
            // transit, which is worth another try, from a file that is bad at the archive.
            let _ = to_inspector.blocking_send(chunk);
        })
    });
    let inspector = tokio::task::spawn_blocking(move || {
        inspect(&mut Chunks {
            source: from_hasher,
            chunk: Bytes::new(),
        })
    });
    let sent = forward(download, to_hasher).await;
    let md5 = hasher.await.map_err(io::Error::other)??;
    let content = inspector.await.map_err(io::Error::other)?;
    sent?;
    Ok((md5, content))
}

fn open_to_resume(path: &Path) -> io::Result<fs::File> {
    fs::OpenOptions::new()
        .read(true)
        .append(true)
        .create(true)
        .open(path)
}

async fn forward(download: &mut Download<'_>, sender: mpsc::Sender<Bytes>) -> Result<(), Fault> {
    while let Some(chunk) = download.next().await? {
        if sender.send(chunk).await.is_err() {
            break;
        }
    }
    Ok(())
}

/// Hashes and passes on the bytes of a file in order: first those in `copy`, then those from the network.
fn hash_and_copy(
    mut network: mpsc::Receiver<Bytes>,
    mut copy: Option<fs::File>,
    mut pass_on: impl FnMut(Bytes),
) -> io::Result<Md5> {
    let mut md5 = fast_md5::Md5::new();
    let mut take = |chunk: Bytes| {
        pass_on(chunk.clone());
        md5.update(&chunk);
    };
    while let Some(copy) = &mut copy {
        let mut bytes = Vec::with_capacity(CHUNK_FROM_DISK as usize);
        if copy.take(CHUNK_FROM_DISK).read_to_end(&mut bytes)? == 0 {
            break;
        }
        take(bytes.into());
    }
    let mut copy = copy.map(EagerFile::new).transpose()?;
    while let Some(chunk) = network.blocking_recv() {
        if let Some(copy) = &mut copy {
            copy.append(&chunk)?;
        }
        take(chunk);
    }
    if let Some(copy) = copy {
        copy.finish()?;
    }
    Ok(Md5::from_digest(&md5.finalize()))
}

struct Chunks {
    source: mpsc::Receiver<Bytes>,
    chunk: Bytes,
}

impl BufRead for Chunks {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.chunk.is_empty() {
            self.chunk = self.source.blocking_recv().unwrap_or_default();
        }
        Ok(&self.chunk)
    }

    fn consume(&mut self, count: usize) {
        self.chunk.advance(count);
    }
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Downloads `file` to `path`, or what is still lacking of it there, and checks its md5.
pub async fn save(http: &Http, file: &RemoteFile, path: &Path) -> Result<(), Error> {
    receive(http, file, Some(path), |_| Ok(()))
        .await
        .map_err(RunError::into_error)
}
