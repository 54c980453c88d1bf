//! Made-up pairs at and beside every threshold of trimming.

use fastrand::Rng;

pub fn random_bases(random: &mut Rng, count: usize) -> Vec<u8> {
    (0..count).map(|_| b"ACGT"[random.usize(..4)]).collect()
}

pub fn reverse_complement(bases: &[u8]) -> Vec<u8> {
    bases
        .iter()
        .rev()
        .map(|base| {
            b"ACGT"
                .iter()
                .position(|known| known == base)
                .map_or(*base, |place| b"TGCA"[place])
        })
        .collect()
}

pub fn record(name: &str, sequence: &[u8], quality: &[u8]) -> String {
    format!(
        "@{name}\n{}\n+\n{}\n",
        String::from_utf8_lossy(sequence),
        String::from_utf8_lossy(quality)
    )
}

/// Two mates of `length` bases, which run on into adapter if `insert` is shorter.
pub fn mates(random: &mut Rng, insert: &[u8], lengths: [usize; 2]) -> [Vec<u8>; 2] {
    let strands = [insert.to_vec(), reverse_complement(insert)];
    [0, 1].map(|mate| {
        strands[mate]
            .iter()
            .copied()
            .chain(random_bases(random, lengths[mate]))
            .take(lengths[mate])
            .collect()
    })
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn scatter(random: &mut Rng, bytes: &mut [u8], count: usize, change: impl Fn(u8) -> u8) {
    let mut places: Vec<usize> = (0..bytes.len()).collect();
    random.shuffle(&mut places);
    places
        .into_iter()
        .take(count)
        .for_each(|place| bytes[place] = change(bytes[place]));
}

fn edge_pair(random: &mut Rng) -> [(Vec<u8>, Vec<u8>); 2] {
    let length = |random: &mut Rng| {
        if random.bool() {
            pick(
                random,
                &[
                    0, 1, 2, 4, 5, 9, 10, 14, 15, 16, 19, 20, 24, 25, 30, 31, 32, 33, 63, 64, 65,
                ],
            )
        } else {
            random.usize(..=320)
        }
    };
    let lengths = if random.bool() {
        [pick(random, &[50, 100, 150]); 2]
    } else {
        [length(random), length(random)]
    };
    let size = if random.bool() {
        pick(random, &[29, 30, 31, 32, 49, 50, 51])
    } else {
        random.usize(..=600)
    };
    let period = if random.u8(..8) == 0 {
        random.usize(1..7)
    } else {
        size.max(1)
    };
    let mut insert: Vec<u8> = random_bases(random, period)
        .into_iter()
        .cycle()
        .take(size)
        .collect();
    let unknown = pick(random, &[0, 0, 0, 0, 4, 5, 6]);
    scatter(random, &mut insert, unknown, |_| b'N');
    let mut sequences = mates(random, &insert, lengths);

    let (side, reach) = (random.usize(..2), pick(random, &[16, 50, 52, 999]));
    let reach = reach.min(sequences[side].len()).min(size);
    let (count, change) = pick::<(usize, fn(u8) -> u8)>(
        random,
        &[
            (7, |base| if base == b'A' { b'C' } else { b'A' }),
            (7, |base| base.to_ascii_lowercase()),
            (7, |_| b'N'),
            (3, |_| b'.'),
            (0, |base| base),
        ],
    );
    let count = random.usize(..=count);
    scatter(random, &mut sequences[side][..reach], count, change);
    if random.u8(..20) == 0 && reach > 0 {
        sequences[side].remove(random.usize(..reach));
    }
    sequences.map(|sequence| {
        let kept = if random.bool() {
            sequence.len()
        } else {
            sequence.len().min(size)
        };
        let low = if random.u8(..3) == 0 {
            (kept * 2 / 5 + random.usize(..3)).saturating_sub(1)
        } else {
            0
        };
        let mut quality = vec![pick(random, b"5>?I~"); sequence.len()];
        scatter(random, &mut quality[..kept], low, |_| b'4');
        (sequence, quality)
    })
}

/// The two files' texts.
pub fn edge_pairs(seed: u64, count: usize) -> [String; 2] {
    let (mut random, mut texts) = (Rng::with_seed(seed), [String::new(), String::new()]);
    for number in 0..count {
        for (mate, (sequence, quality)) in edge_pair(&mut random).iter().enumerate() {
            let text = record(
                &format!("made-up.{number} {mate}:x length=101"),
                sequence,
                quality,
            );
            texts[mate] += &if number % 3 == 0 {
                text.replace("\n+\n", "\n+again\n")
            } else {
                text
            };
        }
    }
    texts
}
