//! The report as one page that loads nothing else.

use std::fmt::{self, Display};
use std::io::{self, Write};

use super::Report;
use super::contents::{Bar, CAVEAT, KERNEL_COLUMNS, kernel_row};
use super::table::{Cell, Column, Table};
use crate::batch::{Record, grouped};
use crate::files::visible;

/// Of those that are listed under one kernel.
const MOST_EXPENSES: usize = 4;
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let title = report.title();
    write!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n\
         <h1>{title}</h1>\n<p class=\"headline\">{headline}</p>\n<p class=\"note\">{CAVEAT}</p>\n",
        title = Escaped(&title),
        headline = report.headline(),
    )?;
    plot(&report.distribution(), out)?;
    kernels(&report.ranked(), out)?;
    report.findings().chain(report.background()).try_for_each(|table| write_table(table, out))?;
    writeln!(out, "<script>\n{SCRIPT}</script>\n</body>\n</html>")
}

fn plot(bars: &[Bar], out: &mut impl Write) -> io::Result<()> {
    const PITCH: usize = 90;
    const GAP: usize = 7;
    const TALLEST: usize = 150;
    const MARGIN: usize = 24;
    let (width, axis) = (PITCH * bars.len(), MARGIN + TALLEST);
    writeln!(
        out,
        "<h2>Modelled gains</h2>\n<p class=\"note\">The number of files with each gain.</p>\n\
         <svg viewBox=\"0 0 {width} {}\" role=\"img\" aria-label=\"A histogram of modelled gains\">",
        axis + MARGIN
    )?;
    let most = bars.iter().map(|bar| bar.files).fold(1, usize::max);
    for (index, Bar { label, files }) in bars.iter().enumerate() {
        let class = ["dearer", "same", "cheaper"][index.min(2)];
        let height = (files * TALLEST).div_ceil(most);
        let (left, middle, top) = (index * PITCH + GAP, index * PITCH + PITCH / 2, axis - height);
        writeln!(
            out,
            "<rect class=\"{class}\" x=\"{left}\" y=\"{top}\" width=\"{}\" height=\"{height}\"/>\
             <text x=\"{middle}\" y=\"{}\">{}</text><text x=\"{middle}\" y=\"{}\">{label}</text>",
            PITCH - 2 * GAP,
            top - GAP,
            grouped(*files as u64),
            axis + MARGIN - GAP,
        )?;
    }
    writeln!(out, "<line x1=\"0\" x2=\"{width}\" y1=\"{axis}\" y2=\"{axis}\"/>\n</svg>")
}

/// Each kernel is a row group: its figures, and a row that opens beneath them.
fn kernels(records: &[&Record], out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "<h2>Kernels</h2>\n<p class=\"note\">Click a heading to sort, and a file for its explanation and diff. \
         <input id=\"filter\" type=\"search\" placeholder=\"Filter\" aria-label=\"Filter the kernels\"></p>\n\
         <div class=\"frame tall\"><table id=\"kernels\">"
    )?;
    heading(KERNEL_COLUMNS, out)?;
    for record in records {
        let row = kernel_row(record);
        write!(out, "<tbody><tr><td><details><summary>{}</summary></details></td>", Runs(&row[0]))?;
        cells(&row[1..], out)?;
        write!(out, "</tr>\n<tr class=\"review\"><td colspan=\"{}\">", row.len())?;
        review(record, out)?;
        writeln!(out, "</td></tr></tbody>")?;
    }
    writeln!(out, "</table></div>")
}

fn review(record: &Record, out: &mut impl Write) -> io::Result<()> {
    let functions = record.functions.iter().map(|name| format!("<code>{}</code>", Escaped(name)));
    paragraph("Functions", functions, out)?;
    let rules = record.rules.iter().map(|rule| format!("<code>{}</code>&nbsp;×{}", Escaped(&rule.name), rule.uses));
    paragraph("Rules", rules, out)?;
    listing("Error", record.error.as_deref().unwrap_or_default(), false, out)?;
    let Some(review) = &record.review else { return Ok(()) };
    let expenses = review.expenses.iter().take(MOST_EXPENSES).map(|expense| {
        let (op, instructions) = (Escaped(&expense.op), Escaped(&expense.instructions));
        format!("{:.0}% <code>{op}</code> ({instructions})", 100.0 * expense.share)
    });
    paragraph("Modelled cost that is left", expenses, out)?;
    listing("Explanation", &review.explanation, false, out)?;
    listing("Diff, without locations", &review.diff, true, out)
}

fn paragraph(label: &str, items: impl Iterator<Item = String>, out: &mut impl Write) -> io::Result<()> {
    let items: Vec<_> = items.collect();
    if items.is_empty() { Ok(()) } else { write!(out, "<p><b>{label}:</b> {}</p>", items.join(", ")) }
}

fn listing(label: &str, text: &str, is_diff: bool, out: &mut impl Write) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    write!(out, "<p><b>{label}</b></p><pre>")?;
    for line in text.lines() {
        match line.chars().next().filter(|_| is_diff) {
            Some('+') => writeln!(out, "<ins>{}</ins>", Escaped(line))?,
            Some('-') => writeln!(out, "<del>{}</del>", Escaped(line))?,
            _ => writeln!(out, "{}", Escaped(line))?,
        }
    }
    write!(out, "</pre>")
}

fn write_table(table: Table, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "<h2>{}</h2>", table.title)?;
    if !table.note.is_empty() {
        writeln!(out, "<p class=\"note\">{}</p>", Runs(&Cell::Prose(table.note)))?;
    }
    writeln!(out, "<div class=\"frame\"><table>")?;
    heading(table.columns, out)?;
    for row in table.rows {
        write!(out, "<tbody><tr>")?;
        cells(&row, out)?;
        writeln!(out, "</tr></tbody>")?;
    }
    writeln!(out, "</table></div>")
}

fn heading(columns: &[Column], out: &mut impl Write) -> io::Result<()> {
    write!(out, "<thead><tr>")?;
    for column in columns {
        match column {
            Column::Words(title) => write!(out, "<th><button>{title}</button></th>")?,
            Column::Figures(title) => write!(out, "<th class=\"figure\"><button>{title}</button></th>")?,
        }
    }
    writeln!(out, "</tr></thead>")
}

fn cells(cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
    cells.iter().try_for_each(|cell| match cell {
        Cell::Figure(_, value) => write!(out, "<td data-value=\"{value}\">{}</td>", Runs(cell)),
        _ => write!(out, "<td>{}</td>", Runs(cell)),
    })
}

struct Runs<'a>(&'a Cell);

impl Display for Runs<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.runs().into_iter().try_for_each(|(text, is_name)| {
            if is_name { write!(out, "<code>{}</code>", Escaped(text)) } else { Escaped(text).fmt(out) }
        })
    }
}

/// One line of text, between tags.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&visible(self.0).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    }
}
