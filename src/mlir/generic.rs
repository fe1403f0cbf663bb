//! The generic form, which every op has: `"name"(operands)[successors] <{properties}> (regions) {attributes} : type`.

use super::attrs::normalize;
use super::cursor::{Parsed, invalid};
use super::parser::{Draft, Parser};
use super::printer::Printer;
use crate::ir::{Attr, Attrs, DYNAMIC, Foreign, Op, OpKind, Successor};

impl Parser<'_> {
    pub fn generic_op(&mut self, draft: &mut Draft, name: &str) -> Parsed<()> {
        let start = self.cursor.at;
        self.cursor.expect("(")?;
        self.operands_until(")", draft)?;
        if self.cursor.eat("[") {
            let successor = |block| Successor { block, args: Vec::new() };
            self.list_until("]", |parser| parser.label().map(|block| draft.successors.push(successor(block))))?;
        }
        if self.cursor.eat("<") {
            self.dict(draft.kind, &mut draft.attrs)?;
            self.cursor.expect(">")?;
        }
        if draft.kind == OpKind::Unknown {
            let properties = normalize(draft.kind, std::mem::take(&mut draft.attrs), start)?;
            draft.foreign = Some(Foreign { name: name.into(), properties, custom: None });
        }
        if self.cursor.eat("(") {
            let kind = draft.kind;
            self.list_until(")", |parser| parser.region(kind, Vec::new()).map(|region| draft.regions.push(region)))?;
        }
        self.opt_dict(draft.kind, &mut draft.attrs)?;
        self.cursor.expect(":")?;
        self.signature(draft)?;
        if self.is_scan_without_its_axis(draft) {
            draft.kind = OpKind::Unknown;
            draft.foreign = Some(Foreign { name: name.into(), properties: Attrs::default(), custom: None });
        }
        regroup(draft).or_else(|cause| invalid(start, format!("`{name}` {cause}")))
    }

    /// Triton accepts such a scan, though it means nothing.
    fn is_scan_without_its_axis(&self, draft: &Draft) -> bool {
        let rank = || self.operand_type(draft, 0).shaped().map_or(i64::MAX, |tensor| tensor.shape.len() as i64);
        draft.kind == OpKind::Scan
            && draft.attrs.iter().any(|(name, axis)| &**name == "axis" && axis.as_int() >= Some(rank()))
    }

    /// `(operand types) -> result types`.
    pub fn signature(&mut self, draft: &mut Draft) -> Parsed<()> {
        let start = self.cursor.at;
        let (inputs, results) = self.function_type()?;
        if inputs.len() != draft.operands.len() {
            return invalid(start, format!("{} type(s) for {} operand(s)", inputs.len(), draft.operands.len()));
        }
        draft.results.extend(results);
        draft.operands.iter().zip(&inputs).try_for_each(|(&operand, ty)| self.state(operand, ty))
    }
}

/// Moves what only the generic form says to where the IR keeps it.
fn regroup(draft: &mut Draft) -> Result<(), &'static str> {
    let ints = |wanted: &str| {
        draft.attrs.iter().find_map(|(name, attr)| match attr {
            Attr::Ints { values, .. } if &**name == wanted => Some(values.clone()),
            _ => None,
        })
    };
    let segments = ints("operandSegmentSizes").or_else(|| ints("operand_segment_sizes"));
    let count = draft.operands.len() as i64;
    let adds_up =
        |sizes: &[i64]| sizes.iter().all(|size| (0..=count).contains(size)) && sizes.iter().sum::<i64>() == count;
    let dynamic =
        |name: &&str| ints(name).map(|values| values.iter().filter(|&&value| value == DYNAMIC).count() as i64);
    match (draft.kind, segments.as_deref(), &mut draft.successors[..]) {
        (OpKind::Unknown, ..) => {}
        (_, Some(sizes), _) if !adds_up(sizes) => {
            return Err("has `operandSegmentSizes` that do not count its operands");
        }
        (OpKind::Load, Some([_, 0, 1]), _) => return Err("has a value for masked lanes, but no mask"),
        (OpKind::ExtractSlice | OpKind::InsertSlice, Some([.., offsets, sizes, strides]), _)
            if !draft.kind.own_attrs().iter().map(dynamic).eq([*offsets, *sizes, *strides].map(Some)) =>
        {
            return Err("has `operandSegmentSizes` that disagree with its static offsets, sizes and strides");
        }
        (OpKind::Br, _, [only]) => only.args = draft.operands.drain(..).map(|operand| operand.value).collect(),
        (OpKind::CondBr, Some(&[1, taken, _]), [first, second]) => {
            let mut args = draft.operands.drain(1..).map(|operand| operand.value);
            first.args = args.by_ref().take(taken as usize).collect();
            second.args = args.collect();
        }
        (OpKind::Constant, ..) => {
            for (_, value) in draft.attrs.iter_mut().filter(|(name, _)| &**name == "value") {
                let Attr::List(typed) = value else { continue };
                if !matches!((&typed[1], &draft.results[..]), (Attr::Type(stated), [result]) if stated == result) {
                    return Err("must have the type of its value");
                }
                *value = typed[0].clone();
            }
        }
        _ => {}
    }
    Ok(())
}

impl Printer<'_> {
    pub fn generic_op(&mut self, op: &Op) {
        self.string(op.name());
        self.put("(");
        self.operands(&op.operands);
        self.put(")");
        if !op.successors.is_empty() {
            self.put("[");
            self.list(&op.successors, |printer, successor| printer.label(successor.block));
            self.put("]");
        }
        let is_own = |name: &str| op.kind.own_attrs().contains(&name);
        let properties =
            op.foreign.as_ref().map_or_else(|| op.attrs.filter(is_own), |foreign| foreign.properties.clone());
        if !properties.is_empty() {
            self.put(" <");
            self.dict(properties.iter());
            self.put(">");
        }
        if !op.regions.is_empty() {
            self.put(" (");
            self.list(&op.regions, Self::labelled_region);
            self.put(")");
        }
        self.opt_dict(" ", &op.attrs, |name| !is_own(name));
        self.put(" : ");
        self.signature(&op.operands, &op.results);
    }
}
