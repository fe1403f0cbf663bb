//! `--verify`: running a result beside its input.

use std::path::Path;

use crate::check::{self, Criteria, Side, Verdict};
use crate::files::Source;
use crate::interp::Launch;
use crate::ir::Module;
use crate::rules::Declarations;

pub enum Verification {
    Passed,
    /// With the diagnostics that say why.
    Failed(String),
    Skipped(String),
}

/// Runs the launch beside the input if there is one, and generated launches otherwise. The result is read back from its
/// text, so that the printer is checked too.
pub fn verify(
    input: &Source,
    path: &Path,
    originals: &[Module],
    result: &str,
    criteria: Criteria,
    declarations: &Declarations,
) -> Verification {
    let result = Source { name: format!("{} (optimized)", input.name), text: result.into() };
    let results = match result.parse_parts(originals.len() > 1) {
        Ok(results) => results,
        Err(error) => return Verification::Failed(error.to_string()),
    };
    let beside =
        Some(Launch::path_beside(path)).filter(|launch| path != "-" && originals.len() == 1 && launch.exists());
    let launch = match beside.as_deref().map(Launch::read).transpose() {
        Ok(launch) => launch,
        Err(error) => return Verification::Skipped(format!("{error}\n{}: warning: not verified", input.name)),
    };
    let mut doubt = None;
    for (original, optimized) in originals.iter().zip(&results) {
        match check::verify(
            &declarations.inlined(original),
            &declarations.inlined(optimized),
            launch.as_ref(),
            criteria,
        ) {
            Verdict::Same(_) => {}
            Verdict::Different(difference, launch) => {
                return Verification::Failed(format!("{}\nnote: on {launch}", result.error(difference)));
            }
            Verdict::Unknown(side, why) => {
                let Source { name, text } = if side == Side::Reference { input } else { &result };
                doubt.get_or_insert_with(|| why.warning(name, text));
            }
        }
    }
    doubt.map_or(Verification::Passed, Verification::Skipped)
}
