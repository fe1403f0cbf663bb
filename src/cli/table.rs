//! Text in columns.

use std::fmt;

use crate::files::visible;

/// A longer cell pushes the rest of its own row aside, and no other.
const WIDEST_COLUMN: usize = 60;

#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<String>>,
    /// How many of the first columns hold numbers.
    right_aligned: usize,
}

impl Table {
    pub fn right_aligned(columns: usize) -> Self {
        Self { rows: Vec::new(), right_aligned: columns }
    }

    pub fn row<const N: usize>(&mut self, cells: [&str; N]) {
        self.rows.push(cells.map(visible).into());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| {
            let widths = self.rows.iter().filter_map(|row| Some(row.get(column)?.chars().count()));
            widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
        let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
            if column < self.right_aligned { format!("{cell:>width$}  ") } else { format!("{cell:width$}  ") }
        };
        self.rows.iter().try_for_each(|row| {
            writeln!(formatter, "{}", row.iter().zip(&widths).enumerate().map(pad).collect::<String>().trim_end())
        })
    }
}
