//! goldref's own requests, served from fixtures with no socket between.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;

use super::Refusal;
use crate::drift::Source;
use crate::fixtures::FixtureSet;
use crate::http::{
    AllowList, BodyStream, Fault, Http, Mark, Request, Response, Session, Transport,
};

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
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response<BodyStream>, Fault>> {
        Box::pin(async move {
            let is_strict = true;
            match super::respond(&self.0, request, is_strict).await {
                Ok(emulated) => Ok(emulated.response),
                Err(refusal) => Err(self.fault_of(refusal)),
            }
        })
    }
}

impl Replay {
    fn fault_of(&self, refusal: Refusal) -> Fault {
        match refusal {
            Refusal::Gap(what) | Refusal::OtherService(what) => {
                let cause = format!("the fixtures{} do not hold {what}", self.0.place());
                Fault::permanent(cause)
                    .marked(Mark::NotRecorded)
                    .hint("run without --offline")
            }
            Refusal::Malformed(cause) => Fault::refused(cause),
            Refusal::Damaged(error) => {
                let failure = error.into_failure();
                let verify = "`goldref fixtures verify` checks all";
                let hint = match failure.hint {
                    Some(hint) => format!("{hint}; {verify}"),
                    None => verify.into(),
                };
                Fault::permanent(failure.cause)
                    .with_kind(failure.kind)
                    .hint(hint)
            }
        }
    }
}
