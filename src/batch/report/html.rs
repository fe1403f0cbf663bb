//! The report as one page that loads nothing else.

use std::fmt::{self, Display};
use std::io::{self, Write};

use super::Report;
use super::contents::{Bar, CAVEAT, KERNEL_COLUMNS, kernel_row};
use super::table::{Cell, Column, Table, left_out, shortened};
use crate::batch::{Record, grouped};
use crate::files::visible;

/// Of those that are listed under one kernel.
const MOST_EXPENSES: usize = 4;
/// The rows of kernels that show at first. Laying out thousands would keep a browser busy for seconds.
const FIRST_ROWS: usize = 200;
/// The page stays under 10 MB: so much for each table of findings, for the kernels' rows, and for those together
/// with what opens below them.
const MOST_TABLE_BYTES: usize = 100_000;
const MOST_ROW_BYTES: usize = 4_000_000;
const MOST_KERNEL_BYTES: usize = 8_500_000;
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let title = shortened(&report.title());
    write!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n\
         <h1>{title}</h1>\n<p class=\"headline\">{headline}</p>\n<p class=\"note\">{CAVEAT}</p>\n",
        title = Escaped(&title),
        headline = report.headline(),
    )?;
    report.attention().try_for_each(|table| write_table(table, out))?;
    plot(&report.distribution(), out)?;
    kernels(report, out)?;
    report.analysis().chain(report.background()).try_for_each(|table| write_table(table, out))?;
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

/// Each kernel is a row group: its figures, and if there is room a row that opens beneath them.
fn kernels(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let ranked = report.ranked();
    // Where there is not room for all, the kernels that need attention come before those that gained most.
    let mut by_urgency: Vec<_> = ranked.iter().copied().enumerate().collect();
    by_urgency.sort_by_key(|&(_, record)| !needs_attention(record));
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for (rank, record) in by_urgency {
        let (row, mut figures) = (kernel_row(record), Vec::new());
        cells(&row[1..], &mut figures)?;
        let name = Runs(&row[0]).to_string();
        bytes += name.len() + figures.len() + "<tbody hidden><tr><td></td></tr></tbody>\n".len();
        if bytes > MOST_ROW_BYTES {
            break;
        }
        rows.push((rank, name, figures));
    }
    let (mut groups, listed, mut reviewed) = (vec![Vec::new(); ranked.len()], rows.len(), 0);
    for (rank, name, figures) in rows {
        let mut opened = Vec::new();
        write!(opened, "<tr class=\"review\"><td colspan=\"{}\">", KERNEL_COLUMNS.len())?;
        review(ranked[rank], &mut opened)?;
        write!(opened, "</td></tr>")?;
        let mut toggle = ["<details><summary>", "</summary></details>"];
        let needed = opened.len() + toggle.concat().len();
        if bytes + needed <= MOST_KERNEL_BYTES {
            (bytes, reviewed) = (bytes + needed, reviewed + 1);
        } else {
            (toggle, opened) = ([""; 2], Vec::new());
        }
        write!(groups[rank], "<tr><td>{}{name}{}</td>", toggle[0], toggle[1])?;
        groups[rank].extend([&figures[..], b"</tr>", &opened].concat());
    }

    write!(
        out,
        "<h2>Kernels</h2>\n<p class=\"note\">Click a heading to sort, and a file for its explanation and diff. "
    )?;
    if reviewed < listed {
        let count = grouped(reviewed as u64);
        write!(out, "There is room for those of {count} files; <code>tilesat opt --explain</code> shows any other. ")?;
    }
    writeln!(
        out,
        "<input id=\"filter\" type=\"search\" placeholder=\"Filter\" aria-label=\"Filter the kernels\"></p>\n\
         <div class=\"frame tall\"><table id=\"kernels\" data-rows=\"{FIRST_ROWS}\">"
    )?;
    heading(KERNEL_COLUMNS, out)?;
    for (index, group) in groups.iter().filter(|group| !group.is_empty()).enumerate() {
        write!(out, "<tbody{}>", if index < FIRST_ROWS { "" } else { " hidden" })?;
        out.write_all(group)?;
        writeln!(out, "</tbody>")?;
    }
    writeln!(
        out,
        "</table></div>\n<p class=\"note\"><span id=\"shown\"></span> <button id=\"more\">Show more</button></p>"
    )?;
    write_left_out(ranked.len() - listed, out)
}

fn needs_attention(record: &Record) -> bool {
    record.error.is_some() || !record.illegal.is_empty() || record.hazards.iter().any(|remark| remark.is_serious())
}

fn write_left_out(rows: usize, out: &mut impl Write) -> io::Result<()> {
    if rows == 0 { Ok(()) } else { writeln!(out, "<p class=\"note\">{}</p>", left_out(rows)) }
}

fn review(record: &Record, out: &mut impl Write) -> io::Result<()> {
    let functions = record.functions.iter().map(|name| format!("<code>{}</code>", Escaped(name)));
    paragraph("Functions", functions, out)?;
    let rules = record.rules.iter().map(|rule| format!("<code>{}</code>&nbsp;×{}", Escaped(&rule.name), rule.uses));
    paragraph("Rules", rules, out)?;
    for (label, remarks) in [("Illegal", &record.illegal), ("Hazard", &record.hazards)] {
        for remark in remarks {
            let message = Cell::Prose(format!("line {}: {}", remark.line, remark.message));
            write!(out, "<p><b>{label}:</b> {}</p>", Runs(&message))?;
        }
    }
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

fn write_table(mut table: Table, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "<h2>{}</h2>", table.title)?;
    if !table.note.is_empty() {
        writeln!(out, "<p class=\"note\">{}</p>", Runs(&Cell::Prose(table.note)))?;
    }
    writeln!(out, "<div class=\"frame\"><table>")?;
    heading(table.columns, out)?;
    let mut rows = Vec::new();
    while rows.len() < MOST_TABLE_BYTES
        && let Some(row) = table.rows.next()
    {
        write!(rows, "<tbody><tr>")?;
        cells(&row, &mut rows)?;
        writeln!(rows, "</tr></tbody>")?;
    }
    out.write_all(&rows)?;
    writeln!(out, "</table></div>")?;
    write_left_out(table.rows.count(), out)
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
        Cell::Figure(_, value) => write!(out, "<td data-value=\"{}\">{}</td>", *value as f32, Runs(cell)),
        _ => write!(out, "<td>{}</td>", Runs(cell)),
    })
}

struct Runs<'a>(&'a Cell);

impl Display for Runs<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.runs().into_iter().try_for_each(|(text, is_name)| {
            if is_name { write!(out, "<code>{}</code>", Escaped(&text)) } else { Escaped(&text).fmt(out) }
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
