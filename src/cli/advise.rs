//! `tilesat advise`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::OptimizerOptions;
use super::{Exit, terminal};
use crate::batch::grouped;
use crate::files::{Source, visible};
use crate::{Advice, Advised, Error, Place};

/// Of each list, the text has so many entries. The JSON has all.
const MOST_SHOWN: usize = 8;
const WIDTH: usize = 100;

/// Say which lines of a kernel are still dear after optimizing, why, and what to change in the Python
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tilesat advise kernel.ttir --target tx81
  tilesat advise kernel.ttir --target sm90 --set num_warps=8 --json")]
pub struct Args {
    /// MLIR text; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    optimizer: OptimizerOptions,
    /// Print one JSON object instead
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    target: &'a str,
    #[serde(flatten)]
    advised: &'a Advised,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut optimizer = args.optimizer.load()?;
    if let Some(warps) = args.optimizer.target.warps_for(optimizer.target(), &args.file) {
        optimizer = optimizer.with_warps(warps)?;
    }
    let (source, target) = (Source::read(&args.file)?, optimizer.target().name());
    let advised = &optimizer.advise(&source.name, &source.text)?;
    terminal::print(if args.json {
        terminal::json(&Report { schema: 1, target, advised })?
    } else {
        Page { name: &source.name, text: String::new(), files: BTreeMap::new() }.write(advised, target)
    })?;
    Ok(Exit::Success)
}

struct Page<'a> {
    /// Of the IR.
    name: &'a str,
    text: String,
    /// The Python files that were asked for, if they could be read.
    files: BTreeMap<&'a str, Option<Source>>,
}

impl<'a> Page<'a> {
    fn write(mut self, advised: &'a Advised, target: &str) -> String {
        let [before, after, floor] = [advised.cost_before, advised.cost_after, advised.floor].map(grouped);
        let target = visible(target);
        _ = writeln!(self.text, "modelled cost on {target}: {before} -> {after} cycles, with a floor of {floor}");
        self.advice("To mend first", &advised.problems, false);
        self.advice("Still dear", &advised.advice, true);
        if advised.advice.is_empty() {
            self.text += "\nNo line is far above its floor.\n";
        }
        self.section("What tilesat changed", &advised.changes, |page, change| {
            let subject =
                if page.place("", &change.place) { format!("`{}`", change.place.expression) } else { "It".into() };
            let rule = change.rules.first().map_or_else(String::new, |rule| format!(" (by {rule})"));
            page.paragraph("", &format!("{subject} {}{rule}.", change.change));
        });
        self.text
    }

    fn advice(&mut self, title: &str, advice: &'a [Advice], has_shares: bool) {
        let mut last_fix = "";
        self.section(title, advice, |page, it| {
            page.place(&if has_shares { format!("{:.0}%", 100.0 * it.share) } else { String::new() }, &it.place);
            page.paragraph("cause: ", &it.cause);
            let is_repeated = std::mem::replace(&mut last_fix, &it.fix) == it.fix;
            page.paragraph("fix:   ", if is_repeated { "The same." } else { &it.fix });
        });
    }

    fn section<T>(&mut self, title: &str, entries: &'a [T], mut write: impl FnMut(&mut Self, &'a T)) {
        if !entries.is_empty() {
            _ = writeln!(self.text, "\n{title}:");
        }
        entries.iter().take(MOST_SHOWN).for_each(|entry| write(self, entry));
        if let more @ 1.. = entries.len().saturating_sub(MOST_SHOWN) {
            _ = writeln!(self.text, "      and {more} more, which `--json` lists");
        }
    }

    /// The place with its line of Python, or with its expression if the file is not at hand. Returns whether it is.
    fn place(&mut self, label: &str, place: &'a Place) -> bool {
        let in_ir = format!("{}:{}", self.name, place.line);
        let quoted = place.source_file.as_deref().zip(place.source_line).and_then(|(file, line)| {
            let is_python = |path: &&Path| path.extension().is_some_and(|ending| ending == "py") && path.is_file();
            let read = || Source::read(Some(Path::new(file)).filter(is_python)?).ok();
            let source = self.files.entry(file).or_insert_with(read).as_ref()?;
            source.text.lines().nth((line as usize).checked_sub(1)?).map(str::trim)
        });
        let line =
            format!("{label:>4}  {}: {}", place.source.as_ref().unwrap_or(&in_ir), quoted.unwrap_or(&place.expression));
        _ = writeln!(self.text, "{}", visible(&line));
        quoted.is_some()
    }

    fn paragraph(&mut self, label: &str, words: &str) {
        let (first, others) = (format!("        {label}"), " ".repeat(8 + label.len()));
        let options = textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&others);
        let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
        _ = writeln!(self.text, "{}", textwrap::fill(&visible(words), options));
    }
}
