//! The file of timings, and the kernels and launches that it names.

use std::path::{Path, PathBuf};

use super::trips;
use crate::Error;
use crate::diagnostic::Diagnostic;
use crate::files::{self, Source, visible};
use crate::interp::{self, Launch, Setup};
use crate::ir::{Function, Position};

/// One row.
pub struct Timing {
    /// As the file has it.
    pub path: String,
    pub microseconds: f64,
    /// How many programs the launch has.
    pub programs: f64,
    /// The kernel and the functions that it calls, with the trips that their loops make on this launch.
    pub functions: Vec<Function>,
    /// The options of the target that the launch states.
    pub options: Vec<(&'static str, u32)>,
    /// The kernel's file and its launch's.
    pub files: [PathBuf; 2],
}

/// Spreadsheets write semicolons or tabs in some countries, and then a comma for the decimal point.
fn delimiter(text: &str) -> u8 {
    let header =
        text.lines().find(|line| line.to_lowercase().contains("path") && !line.starts_with('#')).unwrap_or_default();
    [b';', b'\t'].into_iter().find(|&it| header.contains(char::from(it)) && !header.contains(',')).unwrap_or(b',')
}

/// At least one.
pub fn read_timings(path: &Path) -> Result<Vec<Timing>, Error> {
    let source = Source::read(path)?;
    let (delimiter, text) = (delimiter(&source.text), source.text.replace("\r\n", "\n").replace('\r', "\n"));
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).comment(Some(b'#')).trim(csv::Trim::All).flexible(true).has_headers(false);
    let mut records = Vec::new();
    for record in reader.from_reader(text.as_bytes()).into_records() {
        let record = record.map_err(|cause| Error::in_file(&source.name, cause))?;
        // The reader gives the place at which it began to look, which may be that of a comment or a blank line.
        let start = record.position().map_or(1, csv::Position::line) as usize;
        let skipped = text.lines().skip(start - 1).take_while(|line| line.is_empty() || line.starts_with('#')).count();
        records.extend(record.iter().any(|cell| !cell.is_empty()).then_some(((start + skipped) as u32, record)));
    }
    let at = |line: u32, cause: String| source.error(Diagnostic::new(Position { line, column: 1 }, visible(&cause)));
    // A title may stand above the header.
    let header = records.iter().position(|(_, row)| row.iter().any(|cell| cell.eq_ignore_ascii_case("path")));
    let Some(((line, header), rows @ [_, ..])) = records[header.unwrap_or(0)..].split_first() else {
        return Err(Error::in_file(&source.name, "expected the header `path,microseconds`, and a row for each timing"));
    };
    let column = |name: &str| {
        let found = header.iter().position(|title| title.eq_ignore_ascii_case(name));
        found.ok_or_else(|| at(*line, format!("the header has no column `{name}`")))
    };
    let (paths, times) = (column("path")?, column("microseconds")?);
    let timing = |(line, row): &(u32, csv::StringRecord)| {
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(at(*line, format!("this row has {} cells, but the header has {}", row.len(), header.len())));
        }
        let (name, time) = (row.get(paths).unwrap_or_default(), row.get(times).unwrap_or_default());
        let number = if delimiter == b',' { time.parse() } else { time.replace(',', ".").parse() };
        let microseconds = number.ok().filter(|time: &f64| (1e-9..1e15).contains(time));
        let microseconds =
            microseconds.ok_or_else(|| at(*line, format!("expected a time above 0, and not `{time}`")))?;
        let kernel = path.parent().unwrap_or(Path::new("")).join(name);
        if !kernel.is_file() {
            return Err(at(*line, format!("there is no file `{}`", files::display(&kernel))));
        }
        Timing::read(name.into(), &kernel, microseconds)
    };
    rows.iter().map(timing).collect()
}

impl Timing {
    fn read(name: String, path: &Path, microseconds: f64) -> Result<Self, Error> {
        let (source, beside) = (Source::read(path)?, Launch::path_beside(path));
        let module = source.parse()?;
        let (mut functions, mut programs, mut options) = (module.functions(), 1.0, Vec::new());
        if beside.exists() {
            let setup = Setup::read(&beside)?;
            let called = interp::reachable(&module, &setup.kernel);
            functions.retain(|function| called.iter().any(|op| op.position == function.op.position));
            let Some(kernel) = functions.iter_mut().find(|function| function.name() == setup.kernel) else {
                let cause = format!("{} has no function `{}`", source.name, visible(&setup.kernel));
                return Err(Error::in_file(files::display(&beside), cause));
            };
            trips::mark(kernel, &setup);
            programs = setup.grid.iter().map(|&size| f64::from(size)).product();
            let stated = [("num_warps", setup.num_warps), ("num_stages", setup.num_stages)];
            options.extend(stated.into_iter().filter_map(|(key, value)| Some((key, value?.max(1)))));
        }
        if functions.is_empty() {
            return Err(Error::in_file(&source.name, "the file holds no function"));
        }
        Ok(Self { path: name, microseconds, programs, functions, options, files: [path.into(), beside] })
    }
}
