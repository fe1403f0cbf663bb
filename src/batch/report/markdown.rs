//! The report as GitHub-flavoured Markdown.

use std::io::{self, Write};

use super::Report;
use super::contents::{CAVEAT, KERNEL_COLUMNS, kernel_row};
use super::table::{Cell, Column, Table, left_out, shortened};
use crate::files::visible;

const LONGEST_BAR: usize = 30;
/// GitHub refuses a comment of more than 65,536 characters. This leaves a CI job room for a few lines of its own.
const MOST_BYTES: usize = 64_000;
/// What is kept back for each table that is still to come: enough for its heading and a few rows.
const LEAST_TABLE_BYTES: usize = 3_000;
/// Keeps one long list from crowding out the tables after it.
const MOST_TABLE_BYTES: usize = 12_000;

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut text = format!("# {}\n\n{}\n\n{CAVEAT}\n", escaped(&shortened(&report.title())), report.headline());
    let tables: Vec<_> =
        report.attention().chain([distribution(report)]).chain(report.analysis()).chain(report.background()).collect();
    for (later, table) in (1..=tables.len()).rev().zip(tables) {
        let room = MOST_BYTES.saturating_sub(text.len() + later * LEAST_TABLE_BYTES);
        text += &table_text(table, room.min(MOST_TABLE_BYTES));
    }
    // The one long table comes last, and takes whatever room is left.
    let kernels = Table::new("Kernels", "", KERNEL_COLUMNS, report.ranked().into_iter().map(kernel_row));
    text += &table_text(kernels, MOST_BYTES.saturating_sub(text.len()));
    out.write_all(text.as_bytes())
}

fn distribution(report: &Report) -> Table<'static> {
    let bars = report.distribution();
    let most = bars.iter().map(|bar| bar.files).fold(1, usize::max);
    let rows = bars.into_iter().map(move |bar| {
        let drawn = "█".repeat((bar.files * LONGEST_BAR).div_ceil(most));
        vec![Cell::Text(bar.label), Cell::count(bar.files as u64), Cell::Text(drawn)]
    });
    Table::new("Modelled gains", "", &[Column::Words("Gain"), Column::Figures("Files"), Column::Words("")], rows)
}

/// The table with as many rows as fit in `room` bytes.
fn table_text(mut table: Table, room: usize) -> String {
    let mut text = format!("\n## {}\n\n", table.title);
    if !table.note.is_empty() {
        text += &format!("{}\n\n", cell(&Cell::Prose(table.note)));
    }
    let heads = table.columns.iter().map(|column| match *column {
        Column::Words(title) => (title, "---"),
        Column::Figures(title) => (title, "--:"),
    });
    let (titles, rules): (Vec<_>, Vec<_>) = heads.unzip();
    text += &format!("| {} |\n| {} |\n", titles.join(" | "), rules.join(" | "));
    let room = room.saturating_sub(left_out(usize::MAX).len() + 2);
    while let Some(row) = table.rows.next() {
        let row = format!("| {} |\n", row.iter().map(cell).collect::<Vec<_>>().join(" | "));
        if text.len() + row.len() > room {
            return format!("{text}\n{}\n", left_out(1 + table.rows.count()));
        }
        text += &row;
    }
    text
}

fn cell(cell: &Cell) -> String {
    // In a table, a code span cannot hold every text, so only plain names get one.
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-./:= ".contains(letter);
    let run = |(text, is_name): (String, bool)| {
        if is_name && !text.is_empty() && text.chars().all(is_plain) { format!("`{text}`") } else { escaped(&text) }
    };
    cell.runs().into_iter().map(run).collect()
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let text = visible(text);
    for (at, letter) in text.char_indices() {
        let is_inside_word =
            || text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric);
        match letter {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if is_inside_word() => escaped.push(letter),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_names_are_code_and_others_are_escaped() {
        assert_eq!(cell(&Cell::name("a/__b__.ttir")), "`a/__b__.ttir`");
        assert_eq!(cell(&Cell::name("a|b\n<i>`x`")), r"a\|b\\n&lt;i&gt;\`x\`");
        assert_eq!(cell(&Cell::text("snake_case _em_ *[a](b)* &lt;")), r"snake_case \_em\_ \*\[a\](b)\* &amp;lt;");
    }

    #[test]
    fn prose_keeps_its_names_unless_a_backtick_is_odd() {
        assert_eq!(cell(&Cell::Prose("`tt.load`: a < b".into())), "`tt.load`: a &lt; b");
        assert_eq!(cell(&Cell::Prose("5` long".into())), r"5\` long");
    }
}
