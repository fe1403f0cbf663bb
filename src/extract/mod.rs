//! Choosing one program among the equal ones in an e-graph, and placing it back into the skeleton's blocks.
//!
//! A [`Problem`] lists the alternatives for each goal, which is a class in a role. A [`Choice`] picks one alternative
//! for each goal, and [`emit`] writes the result out.

mod changes;
mod choice;
mod derivation;
mod emit;
mod formulate;
mod improve;
mod place;
mod problem;
mod refusals;
mod spelling;
mod terms;

pub use changes::{Change, changes};
pub use choice::Choice;
pub use emit::emit;
pub use problem::Problem;
pub use refusals::{Refusal, Why, refusals};
pub use spelling::spell;
