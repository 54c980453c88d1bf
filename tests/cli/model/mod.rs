//! Random sequences of what upstream and users do. `judge.rs` has what must hold after each step.
//!
//! `GOLDREF_MODEL_STEPS=10000 cargo test --test cli model -- --nocapture` plays more of them.

mod judge;
mod player;
mod questions;
mod upstream;

use std::collections::BTreeMap;

use self::player::Player;

/// Each seed has a repository of its own.
const STEPS_PER_SEED: u64 = 50;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

#[test]
fn no_sequence_commits_wrong_gold_or_loses_an_edit() {
    let steps = setting("GOLDREF_MODEL_STEPS", 200);
    let first_seed = setting("GOLDREF_MODEL_SEED", 0);
    let mut tally: BTreeMap<String, usize> = BTreeMap::new();
    for seed in first_seed..first_seed + steps / STEPS_PER_SEED {
        let mut player = Player::new(seed);
        for _ in 0..STEPS_PER_SEED {
            player.step();
        }
        for event in player.events {
            *tally.entry(event).or_default() += 1;
        }
    }
    println!("{tally:#?}");
    // A goldref that never commits would keep every rule.
    for event in [
        "verdict accepted",
        "verdict review",
        "verdict failed",
        "commit within the threshold",
        "commit approved",
        "pull meanwhile",
        "revert",
        "rename",
    ] {
        assert!(tally.contains_key(event), "no step reached: {event}");
    }
}
