//! The numbers of a target that timings can decide, and its file with new values for them.

use toml::Spanned;
use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike};

use super::Target;
use super::file::{LARGEST_NUMBER, Lack, Number, TIMING_NUMBERS, TargetFile};
use crate::Error;

/// Sizes, counts and thresholds. They are no prices, whatever their basis.
const NOT_PRICES: [&str; 11] = [
    "local_bytes",
    "block_lanes",
    "dma_levels",
    "warp_size",
    "registers_per_thread",
    "registers_per_block",
    "shared_bytes",
    "max_stages",
    "access_bytes",
    "line_bytes",
    "least_gain",
];

/// How the part of a note starts that a fit has written, and that the next one replaces.
pub const FITTED: &str = "fitted to ";

/// An entry of `[numbers]` or of `[ops]`.
pub struct Estimate {
    pub name: String,
    pub value: f64,
    /// Whether it may be changed. Only one of [`TIMING_NUMBERS`] is listed although it may not.
    pub is_free: bool,
}

impl Estimate {
    /// The nearest to `value` that makes sense for it.
    pub fn bounded(&self, value: f64) -> f64 {
        let least = if self.name == "parallel_programs" { 1.0 } else { 1e-9 };
        value.clamp(least, if self.name.ends_with("_share") { 1.0 } else { LARGEST_NUMBER })
    }
}

impl TargetFile {
    fn number(&self, name: &str) -> Option<&Number> {
        self.numbers.get(name).or_else(|| self.ops.get(name))
    }

    fn put(&mut self, name: &str, number: Number) {
        let table = if name.contains('.') { &mut self.ops } else { &mut self.numbers };
        table.insert(Spanned::new(0..0, name.to_owned()), number);
    }
}

impl Target {
    /// [`TIMING_NUMBERS`], and then the prices that are estimated. `written` is this target before any [`Target::set`]:
    /// a number that was set keeps the basis that it has there.
    pub(crate) fn estimates(&self, written: &Target) -> Vec<Estimate> {
        let is_free = |name: &str| written.file.number(name).is_none_or(|number| number.basis == "estimated");
        let estimate = |name: &str, value: f64| Estimate { name: name.into(), value, is_free: is_free(name) };
        let of_time =
            TIMING_NUMBERS.map(|(name, default)| estimate(name, self.file.number(name).map_or(default, |it| it.value)));
        let is_price = |name: &str| !NOT_PRICES.contains(&name) && TIMING_NUMBERS.iter().all(|it| it.0 != name);
        let prices = self.numbers().filter(|(name, _)| is_price(name) && is_free(name));
        of_time.into_iter().chain(prices.map(|(name, number)| estimate(name, number.value))).collect()
    }

    pub(crate) fn with_values<'a>(
        &self,
        values: impl Iterator<Item = (&'a Estimate, f64)>,
        options: &[(&'static str, u32)],
    ) -> Result<Self, Error> {
        let mut file = TargetFile::clone(&self.file);
        for (estimate, value) in values {
            file.put(&estimate.name, Number { value, basis: String::new(), note: String::new() });
        }
        file.options.extend(options.iter().map(|&(key, value)| (Spanned::new(0..0, key.to_owned()), value)));
        Self::new(file).map_err(|mistake| Error::new(mistake.message))
    }

    /// `text`, from which `written` was read, with what was set in this target and with `numbers`. Its comments stay.
    pub(crate) fn rewritten(
        &self,
        text: &str,
        written: &Target,
        numbers: Vec<(String, Number)>,
    ) -> Result<String, Error> {
        let mut document: DocumentMut = text.parse().map_err(Error::new)?;
        let (file, old) = (&self.file, &written.file);
        let set = self.numbers().filter(|(_, number)| number.basis == "set").map(|(name, number)| {
            let basis = old.number(name).map_or("estimated", |old| &old.basis).into();
            (name.to_owned(), Number { basis, ..number.clone() })
        });
        for (name, Number { value, basis, note }) in set.chain(numbers) {
            let mut entry = InlineTable::new();
            entry.insert(basis, if value.fract() == 0.0 { (value as i64).into() } else { value.into() });
            let earlier = old.number(&name).into_iter().flat_map(|old| old.note.split("; "));
            let said = earlier.filter(|&part| note.is_empty() || !part.starts_with(FITTED)).chain([note.as_str()]);
            let note = said.filter(|note| !note.is_empty()).collect::<Vec<_>>().join("; ");
            if !note.is_empty() {
                entry.insert("note", note.into());
            }
            replace(table(&mut document, if name.contains('.') { "ops" } else { "numbers" }), &name, entry.into());
        }
        for (key, &value) in file.options.iter().filter(|&(key, value)| old.options.get(key) != Some(value)) {
            replace(table(&mut document, "options"), key.get_ref(), i64::from(value).into());
        }
        if file.features != old.features {
            replace(document.as_table_mut(), "features", Array::from_iter(&file.features).into());
        }
        if !self.quirks.iter().eq(written.quirks.iter()) {
            replace(document.as_table_mut(), "quirks", self.quirks.iter().map(|it| it.name()).collect());
        }
        for ops in old.lacks.keys().filter(|&ops| !file.lacks.contains_key(ops)) {
            table(&mut document, "lacks").remove(ops.get_ref());
        }
        for (ops, lack) in file.lacks.iter().filter(|&(ops, _)| !old.lacks.contains_key(ops)) {
            if let Lack::Always(why) = lack {
                replace(table(&mut document, "lacks"), ops.get_ref(), why.into());
            }
        }
        Ok(document.to_string())
    }
}

fn table<'a>(document: &'a mut DocumentMut, title: &str) -> &'a mut dyn TableLike {
    document.entry(title).or_insert_with(toml_edit::table).as_table_like_mut().expect("the target has been read")
}

/// Keeps the comments above the entry and after it.
fn replace(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    let entry = table.entry(key).or_insert(Item::None);
    if let Some(old) = entry.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *entry = Item::Value(value);
}
