//! A mutator that changes whole words and lines. Changing bytes seldom gives a text that gets past the reader.

const EDGES: [&str; 12] =
    ["0", "1", "2", "3", "-1", "64", "255", "65536", "2147483647", "-2147483648", "4294967296", "9223372036854775807"];

/// For `libfuzzer_sys::fuzz_mutator!`.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok();
    let mutated = text.and_then(|text| match random.u8(..8) {
        0 => copy_line(text, &mut random),
        1..6 => replace_word(text, &mut random),
        _ => None,
    });
    match mutated.filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

/// Copies a line before or over another.
fn copy_line(text: &str, random: &mut fastrand::Rng) -> Option<String> {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let (line, at) = (*random.choice(&lines)?, random.usize(..lines.len()));
    lines.splice(at..at + usize::from(random.bool()), [line]);
    Some(lines.concat())
}

/// Replaces a number with an edge value, or a word with one that starts alike, in one place or everywhere.
fn replace_word(text: &str, random: &mut fastrand::Rng) -> Option<String> {
    let mut words = words(text);
    let at = random.choice(0..words.len())?;
    let old = words[at];
    let new = if old.starts_with(|first: char| first.is_ascii_digit()) {
        random.choice(EDGES)?
    } else {
        let alike: Vec<_> = words.iter().filter(|word| word.bytes().next() == old.bytes().next()).collect();
        *random.choice(alike)?
    };
    if random.bool() {
        words[at] = new;
    } else {
        words.iter_mut().filter(|word| **word == old).for_each(|word| *word = new);
    }
    Some(words.concat())
}

/// All of the text, cut into numbers, names and what lies between. `4x8xi32` is `4`, `x`, `8`, `x` and `i32`.
fn words(mut text: &str) -> Vec<&str> {
    let is_name = |letter: char| letter.is_alphanumeric() || "%?:._-".contains(letter);
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = match first {
            '0'..='9' => text.find(|letter: char| !letter.is_ascii_digit()),
            'x' => Some(1),
            _ => text.find(|letter| is_name(letter) != is_name(first)),
        };
        let word;
        (word, text) = text.split_at(length.unwrap_or(text.len()));
        words.push(word);
    }
    words
}
