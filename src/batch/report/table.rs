//! Tables that know nothing of Markdown or HTML. Each format escapes every cell, so no text can turn into markup.

use crate::batch::grouped;

/// Of the text in a cell, so many characters are shown. A name or a message can be as long as its file.
const LONGEST_TEXT: usize = 300;

pub struct Table<'a> {
    pub title: &'static str,
    /// What stands between the title and the rows, with names in backticks.
    pub note: String,
    pub columns: &'static [Column],
    /// Made as they are written, since there may be one for each of 100,000 files.
    pub rows: Box<dyn Iterator<Item = Vec<Cell>> + 'a>,
}

#[derive(Clone, Copy)]
pub enum Column {
    Words(&'static str),
    Figures(&'static str),
}

pub enum Cell {
    Text(String),
    /// A path, or the name of an op, a rule or a function.
    Name(String),
    /// Several names, and how many more there are.
    Names(Vec<String>, usize),
    /// Text with names in backticks.
    Prose(String),
    /// How a figure is shown, and what it sorts by.
    Figure(String, f64),
}

impl<'a> Table<'a> {
    pub fn new(
        title: &'static str,
        note: impl Into<String>,
        columns: &'static [Column],
        rows: impl IntoIterator<Item = Vec<Cell>> + 'a,
    ) -> Self {
        Self { title, note: note.into(), columns, rows: Box::new(rows.into_iter()) }
    }

    /// Nothing, if it has no rows.
    pub fn if_filled(mut self) -> Option<Self> {
        let first = self.rows.next()?;
        Some(Self { rows: Box::new(std::iter::once(first).chain(self.rows)), ..self })
    }
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn name(name: impl Into<String>) -> Self {
        Self::Name(name.into())
    }

    pub fn count(count: u64) -> Self {
        Self::Figure(grouped(count).to_string(), count as f64)
    }

    pub fn gain(gain: f64) -> Self {
        Self::Figure(format!("{gain:.2}x"), gain)
    }

    pub fn share(share: f64) -> Self {
        Self::Figure(format!("{:.1}%", 100.0 * share), share)
    }

    pub fn no_figure() -> Self {
        Self::Figure(String::new(), 0.0)
    }

    /// Its stretches of text, each with whether it is a name.
    pub fn runs(&self) -> Vec<(String, bool)> {
        match self {
            Self::Name(name) => vec![(shortened(name), true)],
            Self::Names(names, more) => {
                let separated = names.iter().flat_map(|name| [(", ".into(), false), (shortened(name), true)]).skip(1);
                separated.chain((*more > 0).then(|| (format!(" and {} more", grouped(*more as u64)), false))).collect()
            }
            Self::Prose(text) if shortened(text).matches('`').count().is_multiple_of(2) => {
                shortened(text).split('`').map(String::from).zip([false, true].into_iter().cycle()).collect()
            }
            Self::Text(text) | Self::Prose(text) | Self::Figure(text, _) => vec![(shortened(text), false)],
        }
    }
}

/// `text`, without its middle if it is too long, since a path or a message says most at its ends.
pub fn shortened(text: &str) -> String {
    let offset = |letter: usize| text.char_indices().nth(letter).map_or(text.len(), |(offset, _)| offset);
    match text.chars().count() {
        ..=LONGEST_TEXT => text.into(),
        length => format!("{}…{}", &text[..offset(LONGEST_TEXT / 2)], &text[offset(length - LONGEST_TEXT / 2)..]),
    }
}

/// What to say in the place of rows that do not fit.
pub fn left_out(rows: usize) -> String {
    format!("{} more rows are left out. A JSON report has every file.", grouped(rows as u64))
}
