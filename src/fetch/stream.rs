//! One pass over a download: its md5, its copy on disk if one is kept, and a look at its content.

use std::io::{self, BufRead, Read};
use std::path::Path;

use bytes::{Buf, Bytes};
use fs_err as fs;
use tokio::sync::mpsc;

use crate::error::Error;
use crate::files::{EagerFile, if_present};
use crate::http::{Download, Fault, Http, Md5, RemoteFile};
use crate::progress::Event;

/// Chunks on their way from the network to the thread that reads them; this bounds memory.
const CHUNKS_IN_FLIGHT: usize = 8;
const CHUNK_FROM_DISK: u64 = 256 << 10;
/// A file can take hours, so a wrong md5 gets fewer retries than a request does.
const MOST_REPEATS: usize = 2;

/// Why a file, or a run, was not got.
#[derive(Debug, thiserror::Error)]
pub(super) enum Trouble {
    /// It did not arrive as it is listed. It may yet, another day.
    #[error("{cause}")]
    Transfer { cause: String, is_outage: bool },
    /// It is what the archive has, and will not do.
    #[error("{0}")]
    Content(String),
    /// This machine is at fault, so another source would fare no better.
    #[error(transparent)]
    Local(#[from] Error),
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::Transfer {
            is_outage: fault.is_outage(),
            cause: fault.to_string(),
        }
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::Local(error.into())
    }
}

/// Reads a file's content. The error says what is wrong with it.
pub(super) type Inspect<T> = fn(&mut (dyn BufRead + Send)) -> Result<T, String>;

/// Downloads `file` through `inspect`. With `keep`, the bytes also go to that path, and whatever is
/// there already is taken as their start.
pub(super) async fn receive<T: Send + 'static>(
    http: &Http,
    file: &RemoteFile,
    keep: Option<&Path>,
    inspect: Inspect<T>,
) -> Result<T, Trouble> {
    let mut download = Download::queue(http, file).await?;
    let mut repeats = http.policy().retries.min(MOST_REPEATS);
    loop {
        let kept = keep.map_or(Ok(0), |path| kept_bytes(path, file))?;
        download.seek(kept);
        http.progress()
            .emit(Event::FileStarted(file.name(), file.bytes));
        let outcome = pass(http, &mut download, file, keep, inspect).await;
        http.progress().emit(Event::FileEnded(
            file.name(),
            outcome.as_ref().is_ok_and(|(md5, _)| *md5 == file.md5),
        ));
        let (md5, content) = outcome?;
        if md5 == file.md5 {
            return content.map_err(|fault| Trouble::Content(format!("{}: {fault}", file.name())));
        }
        keep.map(fs::remove_file).transpose()?;
        let cause = format!(
            "{}: wrong md5: the download has {md5}, and the archive lists {}",
            file.name(),
            file.md5
        );
        // Bytes kept from another day may be those of a file that has changed since.
        if kept == 0 {
            repeats = repeats.checked_sub(1).ok_or_else(|| Trouble::Transfer {
                cause: cause.clone(),
                is_outage: false,
            })?;
        }
        http.progress()
            .emit(Event::Retry(&cause, std::time::Duration::ZERO));
    }
}

fn kept_bytes(path: &Path, file: &RemoteFile) -> io::Result<u64> {
    match if_present(fs::metadata(path))?.map(|metadata| metadata.len()) {
        Some(length) if length > file.bytes => fs::remove_file(path).map(|()| 0),
        length => Ok(length.unwrap_or(0)),
    }
}

async fn pass<T: Send + 'static>(
    http: &Http,
    download: &mut Download<'_>,
    file: &RemoteFile,
    keep: Option<&Path>,
    inspect: Inspect<T>,
) -> Result<(Md5, Result<T, String>), Trouble> {
    let copy = keep
        .map(|path| {
            fs::OpenOptions::new()
                .read(true)
                .append(true)
                .create(true)
                .open(path)
        })
        .transpose()?;
    let ((to_checker, from_network), (to_inspector, from_checker)) = (
        mpsc::channel(CHUNKS_IN_FLIGHT),
        mpsc::channel(CHUNKS_IN_FLIGHT),
    );
    let (progress, name) = (http.progress().clone(), file.name().to_owned());
    // Two threads for each file, so that the cores stay busy although one mate's file is the larger.
    let checker = tokio::task::spawn_blocking(move || {
        let mut position = 0;
        check(from_network, copy, |chunk| {
            position += chunk.len() as u64;
            progress.emit(Event::FileAdvanced(&name, position));
            // The check goes on to the end however the inspection went: only the md5 tells damage in
            // transit, which is worth another try, from a file that is bad at the archive.
            let _ = to_inspector.blocking_send(chunk);
        })
    });
    let inspector = tokio::task::spawn_blocking(move || {
        inspect(&mut Chunks {
            source: from_checker,
            chunk: Bytes::new(),
        })
    });
    let sent = forward(download, to_checker).await;
    let (md5, content) = (
        checker.await.map_err(io::Error::other)??,
        inspector.await.map_err(io::Error::other)?,
    );
    sent?;
    Ok((md5, content))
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
fn check(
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
        copy.as_mut().map(|copy| copy.append(&chunk)).transpose()?;
        take(chunk);
    }
    copy.map(EagerFile::finish).transpose()?;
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
        .map_err(|trouble| Error::failed(trouble.to_string()))
}
