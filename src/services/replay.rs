//! goldref's own requests, answered from fixtures with no socket between.

use std::rc::Rc;

use futures_util::future::{self, LocalBoxFuture};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use http::{HeaderMap, Method, header};

use super::emulator::{self, Asked, Refusal};
use crate::drift::Source;
use crate::fixtures::FixtureSet;
use crate::http::{AllowList, Fault, Http, Request, Response, Session, Transport};

struct Replay(FixtureSet);

impl FixtureSet {
    pub fn replay(self, session: &Rc<Session>, hosts: AllowList) -> Http {
        let source = self.source();
        self.replay_as(session, hosts, source)
    }

    pub fn replay_as(self, session: &Rc<Session>, hosts: AllowList, source: Source) -> Http {
        session.recorded(Replay(self), hosts, source)
    }
}

impl Transport for Replay {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, Fault>> {
        future::ready(self.respond(&request).map_err(|refusal| {
            match refusal {
                Refusal::Gap(what) => {
                    Fault::permanent(format!("the fixtures{} do not hold {what}", self.0.place()))
                        .remedy("run without --offline")
                }
                Refusal::Malformed(cause) => Fault::permanent(cause),
                Refusal::TooLarge(_) => Fault::permanent("the request is too large"),
                Refusal::Damage(error) => Fault::permanent(error.to_string())
                    .remedy("`goldref fixtures verify` checks all"),
            }
        }))
        .boxed_local()
    }
}

impl Replay {
    fn respond(&self, request: &Request) -> Result<Response, Refusal> {
        let mut headers = HeaderMap::new();
        if let (1.., Ok(range)) = (
            request.from_byte,
            format!("bytes={}-", request.from_byte).parse(),
        ) {
            headers.insert(header::RANGE, range);
        }
        let method = if request.json().is_some() || !request.form().is_empty() {
            Method::POST
        } else {
            Method::GET
        };
        let mut asked = Asked::new(method, &request.url, headers);
        asked.is_strict = true;
        asked.parameters.extend_from_slice(request.form());
        request
            .json()
            .map(|json| asked.add_json(json))
            .transpose()?;
        let answer = emulator::answer(&self.0, &asked)?;
        let body = answer
            .body
            .stream()
            .map_err(|error| Fault::permanent(error.to_string()))
            .boxed_local();
        Ok(Response {
            status: answer.status,
            headers: answer.headers,
            body,
        })
    }
}
