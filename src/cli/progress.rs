//! The library's events on stderr: bars on a terminal, plain lines elsewhere.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use goldref::internal::Inert;
use goldref::{Event, Progress};
use indicatif::{DecimalBytes, MultiProgress, ProgressBar, ProgressStyle};

/// Off a terminal, how often a long download shows that it is alive.
const HEARTBEAT: Duration = Duration::from_secs(30);
const STAGE: &str = "{spinner:.cyan} {prefix} {wide_msg:.dim}";
const TRANSFER: &str = "  {prefix:28!} {bar:20.cyan/blue} {decimal_bytes:>10} of {decimal_total_bytes:10} {decimal_bytes_per_sec:>12}  {eta} left";

pub(super) struct Display(Arc<Mutex<Bars>>);

struct Bars {
    /// Hidden off a terminal, where the bars still keep the counts.
    all: MultiProgress,
    stage: Option<ProgressBar>,
    total: Option<ProgressBar>,
    files: HashMap<String, ProgressBar>,
    requests: usize,
    last_line: Instant,
}

impl Display {
    pub(super) fn new() -> Self {
        let bars = Bars {
            all: MultiProgress::new(),
            stage: None,
            total: None,
            files: HashMap::new(),
            requests: 0,
            last_line: Instant::now(),
        };
        Self(Arc::new(Mutex::new(bars)))
    }

    pub(super) fn listener(&self) -> Progress {
        let bars = self.0.clone();
        Progress::new(move |event| {
            bars.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .show(event)
        })
    }

    pub(super) fn clear(&self) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }
}

impl Bars {
    fn show(&mut self, event: Event<'_>) {
        match event {
            Event::Stage(name) => self.begin(name),
            Event::Request(host) => {
                self.requests += 1;
                self.stage.iter().for_each(|stage| {
                    stage.set_message(format!("request {}, to {}", self.requests, Inert(host)))
                });
            }
            Event::Retry(cause, delay) => self.line(&format!(
                "  trying again in {:.1} s: {cause}",
                delay.as_secs_f64()
            )),
            Event::Planned(files, bytes) => {
                self.plain_line(&format!(
                    "  downloading {files} file{}, {}",
                    if files == 1 { "" } else { "s" },
                    DecimalBytes(bytes)
                ));
                self.total = Some(self.bar("all files", bytes, TRANSFER));
            }
            Event::FileStarted(name, bytes) if self.total.is_some() => {
                let bar = self.bar(name, bytes, TRANSFER);
                self.files.insert(name.into(), bar);
            }
            Event::Measured(position, size) => {
                let total = self
                    .total
                    .take()
                    .unwrap_or_else(|| self.bar("input", size, TRANSFER));
                total.set_position(position);
                self.total = Some(total);
                self.heartbeat();
            }
            Event::FileAdvanced(name, position) => self.advance(name, position),
            Event::FileEnded(name, verified) => self.end(name, verified),
            _ => {}
        }
    }

    fn begin(&mut self, name: &str) {
        self.clear();
        self.plain_line(&format!("{name} ..."));
        let stage = self.bar(name, 0, STAGE);
        stage.enable_steady_tick(Duration::from_millis(120));
        (self.stage, self.requests) = (Some(stage), 0);
    }

    fn advance(&mut self, name: &str, position: u64) {
        let (Some(file), Some(total)) = (self.files.get(name), self.total.clone()) else {
            return;
        };
        total.inc(position.saturating_sub(file.position()));
        file.set_position(position);
        self.heartbeat();
    }

    fn heartbeat(&mut self) {
        if let Some(total) = self
            .total
            .clone()
            .filter(|_| self.last_line.elapsed() > HEARTBEAT)
        {
            let (done, all) = (
                DecimalBytes(total.position()),
                DecimalBytes(total.length().unwrap_or_default()),
            );
            self.plain_line(&format!(
                "  {done} of {all}, {}/s, {:#} left",
                DecimalBytes(total.per_sec() as u64),
                indicatif::HumanDuration(total.eta())
            ));
        }
    }

    fn end(&mut self, name: &str, verified: bool) {
        let Some(file) = self.files.remove(name) else {
            return;
        };
        if verified {
            self.plain_line(&format!(
                "  {name}: {}, md5 matches",
                DecimalBytes(file.position())
            ));
        } else if let Some(total) = &self.total {
            total.dec(file.position());
        }
        file.finish_and_clear();
    }

    fn bar(&self, name: &str, length: u64, template: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template)
            .expect("the template is a valid literal")
            .progress_chars("=> ");
        self.all.add(
            ProgressBar::new(length)
                .with_style(style)
                .with_prefix(Inert(name).to_string()),
        )
    }

    fn line(&mut self, text: &str) {
        let _ = self
            .all
            .suspend(|| writeln!(io::stderr(), "{}", Inert(text)));
        self.last_line = Instant::now();
    }

    fn plain_line(&mut self, text: &str) {
        if self.all.is_hidden() {
            self.line(text);
        }
    }

    fn clear(&mut self) {
        let files = self.files.drain().map(|(_, bar)| bar);
        files
            .chain(self.total.take())
            .chain(self.stage.take())
            .for_each(|bar| bar.finish_and_clear());
    }
}
