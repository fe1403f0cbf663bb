//! Which values are sure to have no unspecified element.

use super::{Facts, OpView, with_view};
use crate::ir::{Effect, Elem, Function, MAY_BE_UNSPECIFIED, Op, OpKind, Value};

/// Whether the result of an op is specified, as far as the op alone shows. What a load gives depends on earlier stores.
pub fn transfer(view: &OpView) -> bool {
    let operand = || view.operands[0];
    let passes_on = match view.kind {
        // A float may not fit.
        OpKind::Fptosi => {
            operand().facts.whole.zip(view.ty.elem()).is_some_and(|(size, to)| u32::from(size) + 1 < to.bits())
        }
        // The bits of a NaN are open.
        OpKind::Bitcast | OpKind::ArithBitcast => operand().ty.elem().is_some_and(|from| !from.is_float()),
        OpKind::Fptoui | OpKind::Empty | OpKind::ExternElementwise | OpKind::Declared | OpKind::InlineAsm => false,
        OpKind::Reduce | OpKind::Scan => view.combiner.is_some(),
        kind => kind.effect() == Effect::Pure,
    };
    passes_on && view.operands.iter().all(|operand| operand.facts.is_specified)
}

/// Sets [`Facts::is_specified`] throughout a function. What a loop carries is taken to be specified until its body
/// shows otherwise, and the function is then gone through again.
pub fn mark_specified(function: &Function, facts: &mut [Facts]) {
    for (place, parameter) in function.params().iter().enumerate() {
        facts[parameter.index()].is_specified = !function.param_has(place, MAY_BE_UNSPECIFIED);
    }
    let mut stored = Vec::new();
    function.op.walk(&mut |op| {
        let pointer = op.operands.first().filter(|_| op.regions.is_empty() && writes(op));
        let pointer = pointer.and_then(|&pointer| function.values.ty(pointer).elem());
        stored.extend(pointer.filter(|pointer| pointer.pointee().is_some() && !stored.contains(pointer)));
    });
    for round in 1..=MOST_ROUNDS {
        if round == 1 || round == MOST_ROUNDS {
            function.op.walk(&mut |op| {
                let arguments = op.blocks().filter(|_| op.kind.is_loop()).flat_map(|body| &body.args);
                for (place, argument) in arguments.enumerate() {
                    facts[argument.index()].is_specified = round == 1 || op.kind == OpKind::For && place == 0;
                }
            });
        }
        let has_written = function.op.regions[0].jumps_back() && function.op.any(&writes);
        let mut marker = Marker { function, facts, stored: &stored, has_written, is_settled: true };
        marker.inside(&function.op);
        if marker.is_settled {
            return;
        }
    }
}

/// In the last round no carried value counts as specified, so that a long chain of them does not take quadratic time.
const MOST_ROUNDS: usize = 6;

fn writes(op: &Op) -> bool {
    matches!(op.effect(), Effect::Write | Effect::Any) && op.kind != OpKind::Assume
}

struct Marker<'a> {
    function: &'a Function,
    facts: &'a mut [Facts],
    /// The types of the pointers that the function writes through. Another program may have left an unspecified
    /// value behind such a pointer. One that reads such a value as another type is not foreseen.
    stored: &'a [Elem],
    /// A load may read back an unspecified value that the function has stored, earlier or on an earlier trip.
    has_written: bool,
    is_settled: bool,
}

impl Marker<'_> {
    fn is_specified(&self, value: Value) -> bool {
        self.facts[value.index()].is_specified
    }

    fn inside(&mut self, parent: &Op) {
        for op in parent.blocks().flat_map(|block| &block.ops) {
            self.has_written = self.has_written
                || if op.kind.is_loop() { op.any(&writes) } else { op.regions.is_empty() && writes(op) };
            match op.kind {
                OpKind::For | OpKind::While => self.repeat(op),
                _ => {
                    self.inside(op);
                    for (place, result) in op.results.iter().enumerate() {
                        self.facts[result.index()].is_specified = self.result(op, place);
                    }
                }
            }
        }
    }

    fn result(&self, op: &Op, place: usize) -> bool {
        match op.kind {
            OpKind::Load => {
                let is_untouched = |pointer: Elem| {
                    pointer.address_space() == Some(Elem::GLOBAL_SPACE) && !self.stored.contains(&pointer)
                };
                let is_filled = op.operands.len() != 2 && op.operands.iter().all(|&operand| self.is_specified(operand));
                is_filled
                    && !self.has_written
                    && self.function.values.ty(op.operands[0]).elem().is_some_and(is_untouched)
            }
            OpKind::If => {
                op.blocks().all(|arm| arm.ops.last().is_some_and(|end| self.is_specified(end.operands[place])))
            }
            _ => op.results.len() == 1 && with_view(op, self.function, self.facts, transfer),
        }
    }

    fn repeat(&mut self, op: &Op) {
        let yielded = |region| op.body(region).and_then(|body| body.ops.last()).map_or(&[][..], |end| &end.operands);
        let args = |region| op.body(region).map_or(&[][..], |body| &body.args);
        let (carried, first, next, last) = match op.kind {
            OpKind::For => (&args(0)[1..], &op.operands[3..], yielded(0), &args(0)[1..]),
            _ => (args(0), &op.operands[..], yielded(1), args(1)),
        };
        self.flow(first, carried);
        self.inside(op);
        self.is_settled &= !self.flow(next, carried);
        if op.kind == OpKind::While {
            self.is_settled &= !self.flow(&yielded(0)[1..], args(1));
        }
        for (result, &last) in op.results.iter().zip(last) {
            self.facts[result.index()].is_specified = self.is_specified(last);
        }
    }

    /// Passes doubt on to the arguments of a block. Returns whether that was news for any.
    fn flow(&mut self, values: &[Value], args: &[Value]) -> bool {
        let mut is_news = false;
        for (&value, &arg) in values.iter().zip(args) {
            if self.is_specified(arg) && !self.is_specified(value) {
                (self.facts[arg.index()].is_specified, is_news) = (false, true);
            }
        }
        is_news
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of the results of the function's outermost ops.
    fn specified(text: &str) -> Vec<bool> {
        let function = crate::mlir::parse(text).unwrap().functions().pop().unwrap();
        let mut facts = crate::facts::analyze(&function);
        mark_specified(&function, &mut facts);
        function.entry().ops.iter().flat_map(|op| &op.results).map(|it| facts[it.index()].is_specified).collect()
    }

    #[test]
    fn what_is_computed_from_a_masked_off_load_is_not_specified() {
        let text = "tt.func @k(%p: !tt.ptr<i32>, %on: i1, %n: i32, %out: !tt.ptr<i1>) {
            %open = tt.load %p, %on : !tt.ptr<i32>
            %filled = tt.load %p, %on, %n : !tt.ptr<i32>
            %a = arith.addi %open, %n : i32
            %b = arith.addi %filled, %n : i32
            tt.store %out, %on : !tt.ptr<i1>
            %read_back = tt.load %p : !tt.ptr<i32>
            tt.return
        }";
        assert_eq!(specified(text), [false, true, false, true, false]);
    }

    #[test]
    fn a_load_may_read_what_an_earlier_program_stores_after_it() {
        let text = "tt.func @k(%p: !tt.ptr<i32>, %q: !tt.ptr<i32>, %wide: !tt.ptr<i64>, %on: i1) {
            %left_over = tt.load %p : !tt.ptr<i32>
            %untouched = tt.load %wide : !tt.ptr<i64>
            %open = tt.load %q, %on : !tt.ptr<i32>
            tt.store %q, %open : !tt.ptr<i32>
            tt.return
        }";
        assert_eq!(specified(text), [false, true, false]);
    }

    #[test]
    fn doubt_passes_from_one_carried_value_to_the_next() {
        let text = "tt.func @k(%p: !tt.ptr<i32>, %on: i1, %n: i32) {
            %r:3 = scf.for %i = %n to %n step %n iter_args(%a = %n, %b = %n, %c = %n) -> (i32, i32, i32) : i32 {
              %open = tt.load %p, %on : !tt.ptr<i32>
              %sum = arith.addi %c, %i : i32
              scf.yield %b, %open, %sum : i32, i32, i32
            }
            tt.return
        }";
        assert_eq!(specified(text), [false, false, true]);
    }
}
