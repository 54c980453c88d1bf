//! A running `goldref fixtures serve`, and a client for its mirror form.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{Benchmark, Outcome, Reply};

pub const EUTILS: &str = "eutils.ncbi.nlm.nih.gov/entrez/eutils";

pub struct Served {
    child: Option<Child>,
    pub url: String,
    pub listening: Value,
}

impl Served {
    pub fn start(b: &Benchmark, arguments: &str) -> Self {
        let mut command = b.command(&format!("fixtures serve --json {arguments}"));
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let documents = serde_json::Deserializer::from_reader(child.stdout.take().unwrap());
        let listening: Value = documents.into_iter().next().unwrap().unwrap();
        let Some(url) = listening["url"].as_str() else {
            panic!("{:?}", child.wait_with_output())
        };
        Self {
            child: Some(child),
            url: url.into(),
            listening,
        }
    }

    /// `address` is a URL without its scheme, or a link that the server gave.
    pub fn send(&self, address: &str, headers: &[(&str, &str)], body: Option<&str>) -> Reply {
        let url = if address.starts_with("http:") {
            address.into()
        } else {
            format!("{}/{address}", self.url)
        };
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(async {
                // An error means that another test has installed it.
                #[expect(deprecated, reason = "it is the provider that goldref compiles")]
                let _ = tokio_rustls::rustls::crypto::ring::default_provider().install_default();
                let client = reqwest::Client::builder()
                    .no_proxy()
                    .tls_certs_only([])
                    .redirect(reqwest::redirect::Policy::none());
                let client = client.build().unwrap();
                let request = body.map_or_else(
                    || client.get(&url),
                    |body| client.post(&url).body(body.to_owned()),
                );
                let request = headers.iter().fold(request, |request, (name, value)| {
                    request.header(*name, *value)
                });
                let response = request.send().await.unwrap();
                let headers = response
                    .headers()
                    .iter()
                    .map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
                Reply {
                    headers: headers.collect(),
                    ..Reply::new(response.status().as_u16(), response.bytes().await.unwrap())
                }
            })
    }

    pub fn get(&self, address: &str) -> Reply {
        self.send(address, &[], None)
    }

    #[track_caller]
    pub fn text(&self, address: &str) -> String {
        let reply = self.get(address);
        assert_eq!(reply.status, 200, "{address}: {}", reply.text());
        reply.text()
    }

    #[track_caller]
    pub fn json(&self, address: &str) -> Value {
        serde_json::from_str(&self.text(address)).unwrap()
    }

    /// A body that begins with a brace goes as JSON.
    #[track_caller]
    pub fn post(&self, address: &str, body: &str) -> Value {
        let kind = if body.starts_with('{') {
            "application/json"
        } else {
            "application/x-www-form-urlencoded"
        };
        serde_json::from_str(
            &self
                .send(address, &[("content-type", kind)], Some(body))
                .text(),
        )
        .unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, address: &str, status: u16, cause: &str) {
        let reply = self.get(address);
        assert_eq!(reply.status, status, "{address}: {}", reply.text());
        super::assert_has(&reply.text(), cause);
    }

    /// What the server says when it is told to stop.
    pub fn stop(mut self) -> Value {
        let child = self.child.take().unwrap();
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        serde_json::from_str(
            &Outcome::from(child.wait_with_output().unwrap())
                .exits(0)
                .stderr,
        )
        .unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = kill_process(Pid::from_child(&child), Signal::TERM);
            let _ = child.wait();
        }
    }
}
