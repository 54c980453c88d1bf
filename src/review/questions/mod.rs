//! The commands of a review, for a question set.

mod decide;
mod history;
mod propose;
mod show;

pub(super) use self::decide::{accept, reject};
pub(super) use self::history::{diff, steps};
pub(super) use self::propose::propose;
pub(super) use self::show::review;
pub use self::show::{Listed, SetReview};
