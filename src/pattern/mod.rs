//! The rule language: reading it, with positions, and checking it. See `docs/rules.md`.

mod builtins;
mod clauses;
mod declaration;
mod forms;
mod helpers;
mod read_expr;
mod read_pattern;
mod read_statement;
pub mod sexp;
mod show;
mod syntax;
mod typing;

pub use builtins::{Builtin, Fact};
pub use clauses::read_rules;
pub use declaration::Declaration;
pub use forms::{Arg, Form, Key};
pub use syntax::{Clause, Expr, Head, Item, Literal, OpExpr, OpPattern, Pattern, Rule, Sequence, Slot, Sort, Variable};
