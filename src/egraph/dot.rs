//! The e-graph in Graphviz's DOT language.

use std::fmt::Write;

use super::{Graph, Id, Symbol};
use crate::ir::{Attr, Elem, FloatPredicate, Function, IntPredicate, OpKind};

impl Graph {
    /// One box for each class, with its nodes. Nodes that rules made are grey; dashed edges lead to substitutes.
    pub fn to_dot(&self, function: &Function) -> String {
        let mut dot = format!("digraph {:?} {{\n  compound=true; node [shape=box, style=filled];\n", function.name());
        let classes = || self.ids().filter(|&id| self.find(id) == id);
        for class in classes() {
            _ = writeln!(
                dot,
                "  subgraph cluster{class} {{\n    label={:?}; style=dotted;",
                self.ty(class).to_string()
            );
            for &node in &self[class].members {
                let fill = if self.history(node).made_by.is_some() { "lightgrey" } else { "white" };
                _ = writeln!(dot, "    n{node} [label={:?}, fillcolor={fill}];", self.label(node, function));
            }
            dot.push_str("  }\n");
        }
        for node in self.ids() {
            for (index, child) in self.node(node).children.iter().map(|&child| self.find(child)).enumerate() {
                _ = writeln!(dot, "  n{node} -> n{child} [lhead=cluster{child}, taillabel={index}];");
            }
        }
        for class in classes() {
            for substitute in self[class].substitutes.iter().map(|&(substitute, _)| self.find(substitute)) {
                _ = writeln!(
                    dot,
                    "  n{class} -> n{substitute} [ltail=cluster{class}, lhead=cluster{substitute}, style=dashed];"
                );
            }
        }
        dot + "}\n"
    }

    fn label(&self, node: Id, function: &Function) -> String {
        let operator = self.operator(node);
        let predicate = match operator.kind() {
            Some(OpKind::Cmpi) => IntPredicate::of(&operator.attrs).map(IntPredicate::word),
            _ => FloatPredicate::of(&operator.attrs).map(FloatPredicate::word),
        };
        match (operator.symbol, operator.attrs.get("value")) {
            (Symbol::Leaf(value), _) => {
                function.values[value].name.as_ref().map_or_else(|| "value".to_owned(), |name| format!("%{name}"))
            }
            (_, Some(&Attr::Number { bits, elem: Elem::Float(float) })) => format!("{:?}", float.to_f64(bits)),
            (_, Some(number @ Attr::Number { .. })) => number.as_int().unwrap_or_default().to_string(),
            _ => [operator.name()].into_iter().chain(predicate).collect::<Vec<_>>().join(" "),
        }
    }
}
