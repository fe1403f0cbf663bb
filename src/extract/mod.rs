//! Choosing one program among the equal ones in an e-graph, and placing it back into the skeleton's blocks.
//!
//! [`Menu`] lists the ways to have each class in each role, [`Choice`] picks among them, and [`emit`] writes the
//! result out.

mod changes;
mod choice;
mod derivation;
mod emit;
mod improve;
mod menu;
mod place;
mod refusals;
mod spelling;
mod terms;

pub use changes::{Change, changes};
pub use choice::Choice;
pub use emit::emit;
pub use menu::Menu;
pub use refusals::{Refusal, Why, refusals};
