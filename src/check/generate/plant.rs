//! Instances of rules' patterns, set among the other ops, so that every rule fires however particular it is.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::draft::{Draft, MOST_LANES};
use super::parameters::Parameter;
use crate::check::Instances;
use crate::interp::Random;
use crate::ir::{Elem, Function, OpKind, Type, Value};
use crate::pattern::Rule;

/// Draws a function to plant.
pub type Seedbed<'a> = Box<dyn Fn(&mut Random) -> Option<Function> + Sync + 'a>;

/// Half of what is planted comes from the favoured rules, if there are any.
pub fn seedbed<'a>(rules: Vec<&'a Rule>, is_favoured: impl Fn(&Rule) -> bool) -> Seedbed<'a> {
    let favoured: Vec<_> = (0..rules.len()).filter(|&index| is_favoured(rules[index])).collect();
    // `None` for a rule of which no instance can be found, since searching for one is slow.
    let instances: Vec<OnceLock<Option<Instances>>> = rules.iter().map(|_| OnceLock::new()).collect();
    Box::new(move |random| {
        let favourite = random.choose(&favoured).filter(|_| random.one_in(2));
        let index = favourite.copied().unwrap_or_else(|| random.below(rules.len()));
        let can_grow = |instances: &Instances| (0..3).any(|seed| instances.runnable(seed).is_some());
        let instances = instances.get(index)?.get_or_init(|| Some(Instances::new(rules[index])).filter(can_grow));
        instances.as_ref()?.runnable(random.bits())
    })
}

fn without_layout(ty: &Type) -> Type {
    ty.elem().filter(|_| ty.is_tensor()).map_or_else(|| ty.clone(), |elem| Type::tensor(ty.shape(), elem))
}

impl Draft<'_> {
    pub fn plant_step(&mut self) {
        let Some(instance) = (self.wishes.seedbed)(&mut self.random) else { return };
        // An 8-bit float has two or three digits, so a mere change of rounding can double it.
        let is_tiny = |ty: &Type| ty.elem().is_some_and(|elem| elem.is_float() && elem.bits() == 8);
        if self.wishes.inexact_floats && instance.values.types().any(is_tiny) {
            return;
        }
        let mut renamed = FxHashMap::default();
        for &parameter in instance.params() {
            let ty = instance.values.ty(parameter);
            let plain = without_layout(ty);
            let mut partial = instance.entry().ops.iter().filter(|op| op.kind.is_partial() && op.kind.is_elementwise());
            let name = instance.values[parameter].name.as_deref();
            let pointee = ty.elem().and_then(Elem::pointee).filter(|_| name == Some("aligned"));
            let value = match partial.find(|op| op.operands[1] == parameter) {
                _ if name == Some("size") => self.either(Parameter::Size),
                _ if name == Some("stride") => self.either(Parameter::Stride),
                _ if pointee.is_some() => self.parameter(Parameter::Aligned(pointee.unwrap_or(Elem::I32))),
                Some(op) => self.harmless(op.kind, &plain),
                None if self.random.one_in(2) => self.fresh(&plain),
                None => self.operand(&plain),
            };
            let value = self.exact(value);
            renamed.insert(parameter, self.in_layout(value, ty));
        }
        // A flagged copy beside the plain one shows whether the optimizer ever takes the one for the other.
        if self.random.one_in(4) {
            let mut doubtful = renamed.clone();
            let victim = self.random.choose(instance.params()).filter(|_| self.random.one_in(2));
            let poisoned = victim.map(|parameter| (*parameter, self.poisoned(renamed[parameter])));
            doubtful.extend(poisoned);
            self.plant(&instance, doubtful, true);
        }
        self.plant(&instance, renamed, false);
    }

    /// Copies the ops of `instance`, whose parameters are `renamed` already.
    fn plant(&mut self, instance: &Function, mut renamed: FxHashMap<Value, Value>, adds_flags: bool) {
        for op in &instance.entry().ops {
            let mut op = op.clone();
            if adds_flags && self.random.one_in(2) {
                op.attrs = self.with_flags(op.kind, &op.attrs);
            }
            let values = &mut *self.builder.values;
            op.map_values(&mut |value| {
                *renamed.entry(value).or_insert_with(|| values.add(instance.values.ty(value).clone()))
            });
            match op.kind {
                OpKind::Return => op.operands.iter().for_each(|&result| self.harvest(result)),
                _ => self.push_unchanged(op),
            }
        }
    }

    fn in_layout(&mut self, value: Value, ty: &Type) -> Value {
        if self.ty(value) == *ty { value } else { self.simple(OpKind::ConvertLayout, &[value], ty.clone()) }
    }

    /// The result is always stored, since a later op might hide what is wrong with it.
    fn harvest(&mut self, result: Value) {
        let ty = without_layout(&self.ty(result));
        if ty.is_static() && (ty.is_scalar() || ty.is_tensor()) {
            let result = self.in_layout(result, &ty);
            self.observe(result);
            if matches!(self.elem(result), Elem::Int(_) | Elem::Float(_))
                && ty.lanes() <= MOST_LANES
                && self.random.one_in(2)
            {
                self.keep(result);
            }
        }
    }
}
