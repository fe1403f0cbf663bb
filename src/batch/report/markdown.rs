//! The report as GitHub-flavoured Markdown.

use std::io::{self, Write};

use super::Report;
use super::contents::{CAVEAT, KERNEL_COLUMNS, kernel_row};
use super::table::{Cell, Column, Table};
use crate::files::visible;

const LONGEST_BAR: usize = 30;

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "# {}\n\n{}\n\n{CAVEAT}", escaped(&report.title()), report.headline())?;
    // The one long table comes last, where it is easy to cut off.
    let kernels = Table::new("Kernels", "", KERNEL_COLUMNS, report.ranked().into_iter().map(kernel_row));
    let mut tables =
        [distribution(report)].into_iter().chain(report.findings()).chain(report.background()).chain([kernels]);
    tables.try_for_each(|table| write_table(table, out))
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

fn write_table(table: Table, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\n## {}\n", table.title)?;
    if !table.note.is_empty() {
        writeln!(out, "{}\n", cell(&Cell::Prose(table.note)))?;
    }
    let heads = table.columns.iter().map(|column| match *column {
        Column::Words(title) => (title, "---"),
        Column::Figures(title) => (title, "--:"),
    });
    let (titles, rules): (Vec<_>, Vec<_>) = heads.unzip();
    writeln!(out, "| {} |\n| {} |", titles.join(" | "), rules.join(" | "))?;
    for row in table.rows {
        writeln!(out, "| {} |", row.iter().map(cell).collect::<Vec<_>>().join(" | "))?;
    }
    Ok(())
}

fn cell(cell: &Cell) -> String {
    // In a table, a code span cannot hold every text, so only plain names get one.
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-./:= ".contains(letter);
    let run = |(text, is_name): (&str, bool)| {
        if is_name && !text.is_empty() && text.chars().all(is_plain) { format!("`{text}`") } else { escaped(text) }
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
