//! The library's events on stderr: bars on a terminal, plain lines elsewhere.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use goldref::internal::{Inert, counted, size};
use goldref::{Event, Progress};
use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};

/// Off a terminal, how often a long download shows that it is alive.
const HEARTBEAT: Duration = Duration::from_secs(30);
const STAGE: &str = "{spinner:.cyan} {prefix} {wide_msg:.dim}";
const TRANSFER: &str = "  {prefix:28!} {bar:20.cyan/blue} {decimal_bytes:>10} of {decimal_total_bytes:10} {decimal_bytes_per_sec:>12}  {eta} left";

/// A clone shows the same bars.
#[derive(Clone)]
pub struct ProgressDisplay(Arc<Mutex<Bars>>);

struct Bars {
    /// Hidden off a terminal, where the bars still keep the counts.
    all: MultiProgress,
    stage: Option<ProgressBar>,
    total: Option<ProgressBar>,
    files: HashMap<String, ProgressBar>,
    /// Since the stage began.
    requests: usize,
    last_line: Instant,
}

impl ProgressDisplay {
    pub fn new() -> Self {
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

    pub fn listener(&self) -> Progress {
        let display = self.clone();
        Progress::new(move |event| display.bars().show(event))
    }

    /// Prints `text` as one inert line, above any bars.
    pub fn print_line(&self, text: &str) {
        self.bars().print_line(text);
    }

    pub fn clear(&self) {
        self.bars().clear();
    }

    fn bars(&self) -> MutexGuard<'_, Bars> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Bars {
    fn show(&mut self, event: Event<'_>) {
        match event {
            Event::Stage(name) => self.begin_stage(name),
            Event::Request(host) => self.count_request(host),
            Event::Retry(cause, delay) => {
                let seconds = delay.as_secs_f64();
                self.print_line(&format!("  trying again in {seconds:.1} s: {cause}"));
            }
            Event::Measured(position, size) => self.advance_input(position, size),
            Event::Planned(files, bytes) => self.begin_downloads(files, bytes),
            Event::FileStarted(name, bytes) => self.begin_file(name, bytes),
            Event::FileAdvanced(name, position) => self.advance_file(name, position),
            Event::FileEnded(name, verified) => self.end_file(name, verified),
            _ => {}
        }
    }

    fn begin_stage(&mut self, name: &str) {
        self.clear();
        self.print_off_terminal(&format!("{name} ..."));
        let stage = self.add_bar(name, 0, STAGE);
        stage.enable_steady_tick(Duration::from_millis(120));
        self.stage = Some(stage);
        self.requests = 0;
    }

    fn count_request(&mut self, host: &str) {
        self.requests += 1;
        if let Some(stage) = &self.stage {
            stage.set_message(format!("request {}, to {}", self.requests, Inert(host)));
        }
    }

    fn advance_input(&mut self, position: u64, size: u64) {
        if self.total.is_none() {
            self.total = Some(self.add_bar("input", size, TRANSFER));
        }
        if let Some(total) = &self.total {
            total.set_position(position);
        }
        self.heartbeat();
    }

    fn begin_downloads(&mut self, files: usize, bytes: u64) {
        let files = counted(files, "file");
        self.print_off_terminal(&format!("  downloading {files}, {}", size(bytes)));
        self.total = Some(self.add_bar("all files", bytes, TRANSFER));
    }

    fn begin_file(&mut self, name: &str, bytes: u64) {
        if self.total.is_some() {
            let bar = self.add_bar(name, bytes, TRANSFER);
            self.files.insert(name.into(), bar);
        }
    }

    fn advance_file(&mut self, name: &str, position: u64) {
        if let Some(file) = self.files.get(name)
            && let Some(total) = &self.total
        {
            total.inc(position.saturating_sub(file.position()));
            file.set_position(position);
            self.heartbeat();
        }
    }

    fn end_file(&mut self, name: &str, verified: bool) {
        let Some(file) = self.files.remove(name) else {
            return;
        };
        if verified {
            let size = size(file.position());
            self.print_off_terminal(&format!("  {name}: {size}, md5 matches"));
        } else if let Some(total) = &self.total {
            total.dec(file.position());
        }
        file.finish_and_clear();
    }

    fn heartbeat(&mut self) {
        let Some(total) = &self.total else {
            return;
        };
        if self.last_line.elapsed() <= HEARTBEAT {
            return;
        }
        let done = size(total.position());
        let all = size(total.length().unwrap_or_default());
        let speed = size(total.per_sec() as u64);
        let left = HumanDuration(total.eta());
        self.print_off_terminal(&format!("  {done} of {all}, {speed}/s, {left:#} left"));
    }

    fn add_bar(&self, name: &str, length: u64, template: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template)
            .expect("the template is a valid literal")
            .progress_chars("=> ");
        let bar = ProgressBar::new(length)
            .with_style(style)
            .with_prefix(Inert(name).to_string());
        self.all.add(bar)
    }

    fn print_line(&mut self, text: &str) {
        let _ = self
            .all
            .suspend(|| writeln!(io::stderr(), "{}", Inert(text)));
        self.last_line = Instant::now();
    }

    /// On a terminal the bars say the same.
    fn print_off_terminal(&mut self, text: &str) {
        if self.all.is_hidden() {
            self.print_line(text);
        }
    }

    fn clear(&mut self) {
        for (_, file) in self.files.drain() {
            file.finish_and_clear();
        }
        for bar in [self.total.take(), self.stage.take()].into_iter().flatten() {
            bar.finish_and_clear();
        }
    }
}
