//! A function as a skeleton of effects in program order, and an e-graph of the values between them.

mod assume;
mod dot;
mod graph;
mod load;
mod node;
mod points;
mod skeleton;
mod statements;

pub use assume::Order;
pub use egg::Id;
pub use graph::{Cause, Class, Graph, History, Relation};
pub use load::load;
pub use node::{Construct, Kinds, Node, Operator, OperatorId, Protection, Symbol};
pub use points::{LOOP_LEVELS, Point, Points, Scope};
pub use skeleton::{Content, Input, Skeleton, SkeletonBlock, Statement};
pub use statements::StatementView;
