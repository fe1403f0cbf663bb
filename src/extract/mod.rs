//! Choosing one program among the equal ones in an e-graph, and placing it back into the skeleton's blocks.
//!
//! A [`Problem`] lists the alternatives for each goal, which is a class in a role. A [`Choice`] picks one alternative
//! for each goal, and [`emit`] writes the result out.

mod blame;
mod changes;
mod choice;
mod components;
mod copies;
mod derivation;
mod emit;
mod external;
mod formulate;
mod improve;
mod place;
mod problem;
mod recombine;
mod refusals;
mod search;
mod spelling;
mod terms;

pub use blame::blame;
pub use changes::{Change, changes, gathered};
pub use choice::Choice;
pub use emit::emit;
pub use external::{Listing, Solver};
pub use problem::Problem;
pub use refusals::{Refusal, Why, refusals};
pub use spelling::spell;
