//! Says in words where a rule is wrong: its variables' values, and what each side gives.

use super::claim::{Claim, Fault};
use super::effects::Access;
use super::elementwise::Lane;
use super::trials::Model;
use crate::check::instance::unroll::{Action, Runs};
use crate::egraph::Id;
use crate::interp;
use crate::ir::Elem;
use crate::pattern::Rule;
use crate::rules::Datum;

/// A tensor with more elements than the first of these is cut off after the second.
const MOST_SHOWN: (u64, u64) = (32, 8);

struct Writer<'a, 'i> {
    claim: &'a mut Claim<'i>,
    model: &'a Model,
}

/// One line for each variable and each side. `model` shows a fault of `claim`.
pub fn describe(rule: &Rule, claim: &mut Claim, mut model: Model) -> Vec<String> {
    model.simplify(claim);
    let (fault, instance) = (claim.fault(&model.evaluate(&claim.meaning.terms)), claim.instance);
    let (root, result, runs) = (instance.found.root, claim.result, claim.runs);
    let mut writer = Writer { claim, model: &model };
    let mut rows: Vec<(&str, String)> = Vec::new();
    let is_value = instance.graph.ty(root).elem().is_some() && runs.is_none();
    for (slot, variable) in rule.variables.iter().enumerate().filter(|(_, variable)| !variable.name.is_empty()) {
        let data = match runs {
            Some(runs) => writer.watched(runs, rule.variables.len() - slot),
            None => instance.found.bindings[slot].iter().cloned().collect(),
        };
        let shown: Vec<String> = data.iter().map(|datum| writer.datum(datum)).collect();
        rows.extend((!shown.is_empty()).then(|| (&variable.name[..], format!("= {}", shown.join(", then ")))));
    }
    let chosen = runs.map(|runs| &runs.choice).filter(|choice| choice.bounds.is_some());
    rows.extend(chosen.map(|choice| ("trips", format!("= {}", choice.trips))));
    rows.extend(is_value.then(|| ("pattern", format!("= {}", writer.value(root)))));
    match fault {
        Some(Fault::Differs(place)) => {
            rows.push(("result", format!("= {}", writer.value(result))));
            let (old, new) = (writer.claim.meaning.lanes(root), writer.claim.meaning.lanes(result));
            let (elem, values) = (writer.claim.meaning.elem(root), writer.values());
            if instance.graph.ty(root).lanes() > 4 {
                let index = writer.claim.meaning.indices(root).swap_remove(place);
                let index: Vec<u64> = index.iter().map(|at| values[at.index()]).collect();
                let [old, new] = [old[place], new[place]].map(|lane| show(elem, lane, &values));
                rows.push(("at", format!("{index:?} the pattern gives {old}, and the result {new}")));
            }
            if values[new[place].poison.index()] == 1 && writer.claim.meaning.has_poison {
                rows.push((
                    "note",
                    "where an operand's poison would spread further, a rule needs `never-poison`".into(),
                ));
            } else if values[old[place].unspecified.index()] == 1 {
                rows.push(("note", "to fill an unspecified element, a rule must say `:refines`".into()));
            }
        }
        Some(Fault::Undefined(node)) => {
            let operands: Vec<String> =
                instance.graph.node(node).children.iter().map(|&child| writer.value(child)).collect();
            let name = instance.graph.operator(node).name();
            rows.push(("result", format!("is undefined: `{name}` of {}", operands.join(" and "))));
        }
        Some(Fault::Reads(read)) => {
            rows.push(("result", format!("reads {}, which the pattern does not", writer.access(read))))
        }
        Some(Fault::Writes(write)) => {
            rows.push(("result", format!("writes {}, which the pattern does not", writer.access(write))));
        }
        Some(Fault::Omits(write)) => {
            rows.push(("pattern", format!("writes {}, which the result does not", writer.access(write))));
        }
        Some(Fault::Gives(result)) => {
            for (label, trace) in runs.iter().flat_map(|runs| [("pattern", &runs.before), ("result", &runs.after)]) {
                rows.push((label, format!("= {}", writer.value(trace.results[result]))));
            }
        }
        Some(Fault::Leaves(old, new)) => {
            for (label, access) in [("pattern", old), ("result", Access { value: Some(new), ..old })] {
                rows.push((label, format!("leaves {}", writer.access(access))));
            }
        }
        Some(Fault::Behaves(how)) => rows.push(("result", how.into())),
        None => {}
    }
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    rows.into_iter().map(|(label, text)| format!("{label:width$} {text}")).collect()
}

fn show(elem: Elem, lane: Lane, values: &[u64]) -> String {
    let bits = values[lane.value.index()];
    match elem {
        _ if values[lane.poison.index()] == 1 => "poison".into(),
        _ if values[lane.unspecified.index()] == 1 => "unspecified".into(),
        Elem::Float(float) if float.bits() < 64 => format!("{:?}", float.to_f64(bits) as f32),
        Elem::Float(float) => format!("{:?}", float.to_f64(bits)),
        _ => interp::show(elem, interp::Lane::known(bits)),
    }
}

fn nested(elements: &[String], shape: &[i64]) -> String {
    let Some((&size, inner)) = shape.split_first() else { return elements.concat() };
    let rows: Vec<String> = elements.chunks(elements.len() / size as usize).map(|row| nested(row, inner)).collect();
    format!("[{}]", rows.join(", "))
}

impl Writer<'_, '_> {
    fn values(&self) -> Vec<u64> {
        self.model.evaluate(&self.claim.meaning.terms)
    }

    fn value(&mut self, node: Id) -> String {
        let (ty, elem) = (self.claim.meaning.graph.ty(node), self.claim.meaning.elem(node));
        if ty.elem().is_none() {
            return "a store".into();
        }
        let is_cut = ty.lanes() > MOST_SHOWN.0;
        let indices = self.claim.meaning.first_indices(node, if is_cut { MOST_SHOWN.1 } else { MOST_SHOWN.0 });
        let lanes: Vec<Lane> = indices.iter().map(|index| self.claim.meaning.lane(node, index)).collect();
        let values = self.values();
        let elements: Vec<String> = lanes.iter().map(|&lane| show(elem, lane, &values)).collect();
        match is_cut {
            true => format!("[{}, ...] : {ty}", elements.join(", ")),
            false => format!("{} : {ty}", nested(&elements, ty.shape())),
        }
    }

    /// The values that a variable had while the pattern ran. Variables are watched last, and this is the `nth` from the end.
    fn watched(&mut self, runs: &Runs, nth: usize) -> Vec<Datum> {
        let mut data = Vec::new();
        for event in &runs.before.events {
            if let Action::Watch(number, terms) = &event.action
                && number + nth == runs.watched
            {
                let path = self.claim.meaning.lane(event.path, &[]).value;
                data.extend(terms.iter().filter(|_| self.values()[path.index()] == 1).cloned());
            }
        }
        data
    }

    fn datum(&mut self, datum: &Datum) -> String {
        match datum {
            Datum::Term(node) => self.value(*node),
            Datum::Op(node) => {
                let operator = self.claim.meaning.graph.operator(*node);
                let details = [crate::pattern::Key::Predicate, crate::pattern::Key::Symbol]
                    .map(|key| Datum::of_key(operator, key));
                let details = details.iter().flatten().map(|detail| format!(" {}", self.datum(detail)));
                let overflow = operator
                    .attrs
                    .overflow()
                    .iter_names()
                    .map(|(name, _)| format!(" overflow<{}>", name.to_lowercase()));
                let fast_math = operator.attrs.fast_math().words().into_iter().map(|word| format!(" fastmath<{word}>"));
                format!("{}{}", operator.name(), details.chain(overflow).chain(fast_math).collect::<String>())
            }
            Datum::List(items) => {
                format!("[{}]", items.iter().map(|item| self.datum(item)).collect::<Vec<_>>().join(", "))
            }
            Datum::Int(value) => value.to_string(),
            Datum::Float(value) => format!("{value:?}"),
            Datum::Bool(truth) => truth.to_string(),
            Datum::Elem(elem) => elem.to_string(),
            Datum::Type(ty) => ty.to_string(),
            Datum::Word(word) => word.to_string(),
            Datum::Kind(kind) => kind.name().into(),
        }
    }

    fn access(&self, access: Access) -> String {
        let (values, terms) = (self.values(), &self.claim.meaning.terms);
        let what =
            access.value.map_or(format!("{} bytes", access.bytes), |lane| show(terms[lane.value].elem, lane, &values));
        format!("{what} at address {:#x}", values[access.address.index()])
    }
}
