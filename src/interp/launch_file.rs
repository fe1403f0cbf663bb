//! Launches on disk: `NAME.launch.json`, with the buffers' contents in `NAME.safetensors`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Argument, Buffer, Distribution, Fill, Growth, Launch, MAX_SPARSE_BYTES};
use crate::Error;
use crate::diagnostic::Diagnostic;
use crate::files::{self, Source};
use crate::ir::{Elem, Float, Position};

/// Of all the buffers of a launch together.
const MAX_BYTES: u64 = 512 << 20;

#[derive(Deserialize, Serialize)]
struct LaunchFile {
    kernel: String,
    grid: Vec<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    programs: Option<Vec<[u32; 3]>>,
    args: Vec<ArgumentEntry>,
    #[serde(default)]
    buffers: BTreeMap<String, BufferEntry>,
    #[serde(skip_serializing)]
    num_warps: Option<Value>,
    #[serde(skip_serializing)]
    num_stages: Option<Value>,
}

/// What a launch file says that bears on a kernel's time. Its buffers may be too large to read.
pub struct Setup {
    pub kernel: String,
    pub grid: [u32; 3],
    /// By parameter; `None` for a pointer.
    pub scalars: Vec<Option<(Elem, u64)>>,
    pub num_warps: Option<u32>,
    pub num_stages: Option<u32>,
}

impl Setup {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let source = Source::read(path)?;
        let file = LaunchFile::parse(&source)?;
        let scalar = |(at, entry): (usize, &ArgumentEntry)| match entry.read(&[]) {
            Ok(Argument::Scalar(elem, bits)) => Ok(Some((elem, bits))),
            Err(cause) if entry.r#type != "ptr" => {
                Err(Error::in_file(&source.name, format_args!("argument {at}: {cause}")))
            }
            _ => Ok(None),
        };
        let option = |value: &Option<Value>| value.as_ref()?.as_u64()?.try_into().ok();
        Ok(Self {
            grid: file.grid(&source)?,
            scalars: file.args.iter().enumerate().map(scalar).collect::<Result<_, _>>()?,
            num_warps: option(&file.num_warps),
            num_stages: option(&file.num_stages),
            kernel: file.kernel,
        })
    }
}

#[derive(Default, Deserialize, Serialize)]
struct ArgumentEntry {
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    buffer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
}

#[derive(Deserialize, Serialize)]
struct BufferEntry {
    dtype: String,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    fill: Option<Distribution>,
    /// Of the fill. The default is the buffer's place among the names.
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    sparse: bool,
}

fn elem(name: &str) -> Result<Elem, String> {
    Elem::from_name(name).ok_or_else(|| format!("`{}` is no integer or float type", name.escape_debug()))
}

fn data_path(path: &Path) -> PathBuf {
    let stem = path.with_extension("");
    if stem.extension().is_some_and(|ending| ending == "launch") { &stem } else { path }.with_extension("safetensors")
}

impl ArgumentEntry {
    fn read(&self, buffers: &[Buffer]) -> Result<Argument, String> {
        if self.r#type == "ptr" {
            let name = self.buffer.as_ref().ok_or("a pointer needs a `buffer`")?;
            let buffer = buffers.iter().position(|buffer| buffer.name == *name);
            let buffer = buffer.ok_or_else(|| format!("there is no buffer `{}`", name.escape_debug()))?;
            let offset = self.offset.unwrap_or(0);
            if offset > buffers[buffer].size() {
                return Err(format!("the offset {offset} is outside its buffer"));
            }
            return Ok(Argument::Pointer { buffer, offset });
        }
        let (elem, value) = (elem(&self.r#type)?, self.value.as_ref().ok_or("a number needs a `value`")?);
        let bits = match elem {
            Elem::Float(float) => {
                value.as_f64().or_else(|| value.as_str()?.parse().ok()).map(|number| float.from_f64(number))
            }
            _ => {
                let number = value.as_i64().or(value.as_u64().map(u64::cast_signed)).or(value.as_bool().map(i64::from));
                let fits =
                    |&number: &i64| elem.signed(elem.wrap(number)) == number || elem.wrap(number) == number as u64;
                number.filter(fits).map(|number| elem.wrap(number))
            }
        };
        bits.map(|bits| Argument::Scalar(elem, bits)).ok_or_else(|| format!("{value} is no value of type `{elem}`"))
    }

    fn of(argument: &Argument, buffers: &[Buffer]) -> Option<Self> {
        match *argument {
            Argument::Pointer { buffer, offset } => Some(Self {
                r#type: "ptr".into(),
                buffer: Some(buffers[buffer].name.clone()),
                offset: Some(offset),
                value: None,
            }),
            Argument::Scalar(elem, bits) => {
                let value = match elem {
                    Elem::Float(float) if float.to_f64(bits).is_finite() => float.to_f64(bits).into(),
                    Elem::Float(float) => float.to_f64(bits).to_string().to_lowercase().into(),
                    Elem::I1 => bits.into(),
                    _ => elem.signed(bits).into(),
                };
                Some(Self { r#type: elem.to_string(), value: Some(value), ..Self::default() })
            }
            Argument::Tensor { .. } => None,
        }
    }
}

impl LaunchFile {
    fn parse(source: &Source) -> Result<Self, Error> {
        serde_json::from_str(&source.text).map_err(|cause| {
            let position = Position { line: cause.line() as u32, column: cause.column().max(1) as u32 };
            let message = cause.to_string();
            source
                .error(Diagnostic::new(position, message.rsplit_once(" at line").map_or(&*message, |(cause, _)| cause)))
        })
    }

    fn grid(&self, source: &Source) -> Result<[u32; 3], Error> {
        if !(1..=3).contains(&self.grid.len()) || self.grid.iter().any(|&size| size > i32::MAX as u32) {
            return Err(Error::in_file(&source.name, "`grid` needs one to three sizes below 2^31"));
        }
        Ok(std::array::from_fn(|axis| self.grid.get(axis).copied().unwrap_or(1)))
    }

    fn buffers(&self, path: &Path) -> Result<Vec<Buffer>, Error> {
        let refuse = |cause: String| Error::in_file(files::display(path), cause);
        let dense = self.buffers.values().filter(|entry| !entry.sparse);
        if dense.clone().fold(0, |sum: u64, entry| sum.saturating_add(entry.bytes)) > MAX_BYTES {
            return Err(refuse(format!("the buffers are larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        let data_path = data_path(path);
        let bad_data = |cause: String| Error::in_file(files::display(&data_path), cause);
        let needs_data = dense.clone().any(|entry| entry.fill.is_none());
        let data = needs_data.then(|| std::fs::read(&data_path)).transpose();
        let data = data.map_err(|cause| bad_data(format!("cannot read the launch's buffers: {cause}")))?;
        let tensors = data.as_deref().map(SafeTensors::deserialize).transpose();
        let tensors = tensors.map_err(|cause| bad_data(format!("this is no safetensors file: {cause}")))?;
        let buffer = |(seed, (name, entry)): (u64, (&String, &BufferEntry))| {
            let shown = name.escape_debug();
            let elem = elem(&entry.dtype).map_err(|cause| refuse(format!("buffer `{shown}`: {cause}")))?;
            let (mut bytes, size) = (Vec::new(), entry.bytes as usize);
            let fill = entry.fill.map(|distribution| Fill { distribution, seed: entry.seed.unwrap_or(seed) });
            if entry.sparse {
                let needs =
                    || refuse(format!("buffer `{shown}` is sparse, so it needs a `fill` and at most 2^43 bytes"));
                let fill = fill.filter(|_| size <= MAX_SPARSE_BYTES).ok_or_else(needs)?;
                return Ok(Buffer { name: name.clone(), elem, bytes, growth: Some(Growth::Sparse { fill, size }) });
            } else if let Some(fill) = fill {
                fill.extend(&mut bytes, elem, entry.bytes as usize);
                bytes.truncate(entry.bytes as usize);
            } else {
                let tensor = tensors.as_ref().and_then(|tensors| tensors.tensor(name).ok());
                bytes.extend(tensor.ok_or_else(|| bad_data(format!("there is no tensor `{shown}`")))?.data());
            }
            if bytes.len() as u64 != entry.bytes {
                return Err(bad_data(format!(
                    "`{shown}` has {} bytes, but the launch says {}",
                    bytes.len(),
                    entry.bytes
                )));
            }
            Ok(Buffer { name: name.clone(), elem, bytes, growth: None })
        };
        (0..).zip(&self.buffers).map(buffer).collect()
    }
}

impl Launch {
    /// Where the launch of the kernel file at `path` would be.
    pub fn path_beside(path: &Path) -> PathBuf {
        path.with_extension("launch.json")
    }

    /// The `num_warps` of the launch beside an IR file. It is only a hint, so a launch that cannot be read gives none.
    pub(crate) fn warps_beside(ir: &Path) -> Option<u32> {
        let launch: Value = serde_json::from_str(&Source::read(&Self::path_beside(ir)).ok()?.text).ok()?;
        u32::try_from(launch["num_warps"].as_u64()?).ok().filter(|warps| warps.is_power_of_two() && *warps <= 64)
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let source = Source::read(path)?;
        let file = LaunchFile::parse(&source)?;
        let (grid, buffers) = (file.grid(&source)?, file.buffers(path)?);
        let arguments = file.args.iter().enumerate().map(|(at, entry)| {
            entry.read(&buffers).map_err(|cause| Error::in_file(&source.name, format_args!("argument {at}: {cause}")))
        });
        let arguments = arguments.collect::<Result<_, _>>()?;
        let is_outside = |ids: &&[u32; 3]| ids.iter().zip(&grid).any(|(id, size)| id >= size);
        if let Some(ids) = file.programs.iter().flatten().find(is_outside) {
            return Err(Error::in_file(&source.name, format_args!("the program {ids:?} is outside the grid")));
        }
        Ok(Self { kernel: file.kernel, grid, programs: file.programs, arguments, buffers })
    }

    /// Writes the launch to `path`, and its buffers beside it.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let refuse = |cause: &dyn std::fmt::Display| Error::in_file(files::display(path), cause);
        let args =
            self.arguments.iter().map(|argument| ArgumentEntry::of(argument, &self.buffers)).collect::<Option<_>>();
        let args = args.ok_or_else(|| refuse(&"a launch file cannot hold a tensor argument"))?;
        let entry = |buffer: &Buffer| {
            let fill = if let Some(Growth::Sparse { fill, .. }) = buffer.growth { Some(fill) } else { None };
            let (dtype, bytes, sparse) = (buffer.elem.to_string(), buffer.size() as u64, fill.is_some());
            let (fill, seed) = fill.map(|fill| (fill.distribution, fill.seed)).unzip();
            (buffer.name.clone(), BufferEntry { dtype, bytes, fill, seed, sparse })
        };
        let buffers = self.buffers.iter().map(entry).collect();
        let file = LaunchFile {
            num_warps: None,
            num_stages: None,
            kernel: self.kernel.clone(),
            grid: self.grid.into(),
            programs: self.programs.clone(),
            args,
            buffers,
        };
        files::write(path, serde_json::to_string_pretty(&file).map_err(|cause| refuse(&cause))? + "\n")?;
        files::write(&data_path(path), safetensors(self.buffers.iter().map(|buffer| (buffer, &buffer.bytes[..])))?)
    }
}

/// A safetensors file that holds these contents under each buffer's name and type.
pub fn safetensors<'a>(contents: impl Iterator<Item = (&'a Buffer, &'a [u8])>) -> Result<Vec<u8>, Error> {
    let views = contents.map(|(buffer, bytes)| {
        let dtype = match buffer.elem {
            elem if !(bytes.len() as u64).is_multiple_of(elem.bytes()) => Dtype::U8,
            Elem::Float(Float::F8E4M3FN) => Dtype::F8_E4M3,
            Elem::Float(Float::F8E5M2) => Dtype::F8_E5M2,
            Elem::Float(Float::F16) => Dtype::F16,
            Elem::Float(Float::BF16) => Dtype::BF16,
            Elem::Float(Float::F32) => Dtype::F32,
            Elem::Float(Float::F64) => Dtype::F64,
            Elem::I8 => Dtype::I8,
            Elem::I16 => Dtype::I16,
            Elem::I32 => Dtype::I32,
            Elem::I64 | Elem::Index => Dtype::I64,
            _ => Dtype::U8,
        };
        Ok((&buffer.name, TensorView::new(dtype, vec![bytes.len() * 8 / dtype.bitsize()], bytes)?))
    });
    let file = views.collect::<Result<Vec<_>, _>>().and_then(|views| safetensors::serialize(views, None));
    file.map_err(|cause| Error::new(format_args!("cannot write the buffers as safetensors: {cause}")))
}
