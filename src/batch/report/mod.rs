//! The reports on a batch.

mod attention;
mod contents;
mod html;
mod markdown;
mod table;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::{Depth, Gate, Record, Summary};
use crate::{Error, Target, files};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Json,
    Markdown,
    Html,
}

/// Where a report goes, and the format that its ending asks for.
#[derive(Clone, Debug)]
pub struct ReportFile {
    pub path: PathBuf,
    format: Format,
}

impl ReportFile {
    pub fn new(path: PathBuf) -> Result<Self, &'static str> {
        let format = match path.extension().and_then(|ending| ending.to_str()).map(str::to_ascii_lowercase).as_deref() {
            Some("json") => Format::Json,
            Some("md") => Format::Markdown,
            Some("html") => Format::Html,
            _ => return Err("a report's name must end in `.json`, `.md` or `.html`"),
        };
        Ok(Self { path, format })
    }

    /// What it needs to know of each file.
    pub fn depth(&self) -> Depth {
        match self.format {
            Format::Json => Depth::Figures,
            Format::Markdown => Depth::Expenses,
            Format::Html => Depth::Changes,
        }
    }
}

/// What it takes to repeat a run.
#[derive(Debug, Serialize)]
pub struct Settings {
    /// The built-in name or the path that was given.
    pub target: String,
    /// The target's options, whether they were set or not.
    pub options: BTreeMap<String, u32>,
    pub set: Vec<String>,
    pub default_rules: bool,
    pub rule_paths: Vec<String>,
    pub disabled: Vec<String>,
    pub fast_math: Vec<String>,
    pub split_input_file: bool,
    pub verify: bool,
    pub lenient_memory: bool,
}

pub struct Report<'a> {
    pub target: &'a Target,
    pub settings: &'a Settings,
    pub summary: &'a Summary,
    pub gate: Option<&'a Gate>,
    pub records: &'a [Record],
}

impl Report<'_> {
    pub fn write(&self, file: &ReportFile) -> Result<(), Error> {
        files::replace(&file.path, |out| {
            let mut out = BufWriter::new(out);
            match file.format {
                Format::Json => self.json(&mut out)?,
                Format::Markdown => markdown::write(self, &mut out)?,
                Format::Html => html::write(self, &mut out)?,
            }
            out.flush()
        })
    }

    fn json(&self, out: &mut impl Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Json<'a> {
            schema: u32,
            target: &'a str,
            version: &'a str,
            settings: &'a Settings,
            summary: &'a Summary,
            #[serde(skip_serializing_if = "Option::is_none")]
            gate: Option<&'a Gate>,
            kernels: &'a [Record],
        }
        let Self { target, settings, summary, gate, records: kernels } = *self;
        let json = Json { schema: 1, target: target.name(), version: VERSION, settings, summary, gate, kernels };
        serde_json::to_writer_pretty(&mut *out, &json)?;
        writeln!(out)
    }
}
