//! A review in three forms. They share their words and their rows, and differ only in markup.

mod html;
mod markdown;
mod order;
mod questions;
mod rows;
mod terminal;
mod words;
