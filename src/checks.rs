//! The library's way to compare two kernels and to check rules.

use std::path::Path;

use crate::check::{self, Criteria, Side, Status as Proof};
use crate::interp::Launch;
use crate::rules::Declarations;
use crate::{Diagnostic, Error, FastMath, Module, Position, RuleSet};

/// Runs two modules on the same inputs in the interpreter, as `tilesat verify` does.
///
/// ```
/// use tilesat::{Module, Verdict, Verifier};
///
/// let kernel = |op: &str| {
///     let text = format!("func.func @f(%x: i32, %y: i32) -> i32 {{\n %z = {op} : i32\n return %z : i32\n}}");
///     Module::parse("f.mlir", &text)
/// };
/// let (sum, verifier) = (kernel("arith.addi %x, %y")?, Verifier::new());
/// assert!(matches!(verifier.verify(&sum, &kernel("arith.addi %y, %x")?), Verdict::Same { .. }));
/// assert!(matches!(verifier.verify(&sum, &kernel("arith.ori %x, %y")?), Verdict::Different { .. }));
/// # Ok::<(), tilesat::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Verifier {
    criteria: Criteria,
    launch: Option<Launch>,
    declarations: Declarations,
}

/// Whether a candidate may stand for a reference.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// They agree in so many stored or returned elements, which is at least one, on so many launches.
    Same { elements: usize, launches: usize },
    /// The difference points into the candidate. The launch is written as a call.
    Different { difference: Diagnostic, launch: String },
    /// Nothing could be shown. The reason points into that side.
    Unknown { side: Side, reason: Diagnostic },
}

impl Verifier {
    /// With generated launches, on which floats must have the same bits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets floats differ as far as these flags allow.
    #[must_use]
    pub fn with_fast_math(self, fast_math: FastMath) -> Self {
        Self { criteria: Criteria { fast_math, ..self.criteria }, ..self }
    }

    /// The candidate may read no byte of global memory that the reference does not.
    #[must_use]
    pub fn with_same_reads(self) -> Self {
        Self { criteria: Criteria { same_reads: true, ..self.criteria }, ..self }
    }

    /// Knows the ops that these rules declare.
    #[must_use]
    pub fn with_rules(self, rules: &RuleSet) -> Self {
        Self { declarations: rules.declarations().clone(), ..self }
    }

    /// Runs the launch in this `.launch.json` file instead of generated ones.
    pub fn with_launch(self, path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self { launch: Some(Launch::read(path.as_ref())?), ..self })
    }

    pub fn verify(&self, reference: &Module, candidate: &Module) -> Verdict {
        let [reference, candidate] = [reference, candidate].map(|module| self.declarations.inlined(module));
        match check::verify(&reference, &candidate, self.launch.as_ref(), self.criteria) {
            check::Verdict::Same(evidence) => {
                Verdict::Same { elements: evidence.elements, launches: evidence.launches }
            }
            check::Verdict::Different(difference, launch) => {
                Verdict::Different { difference, launch: launch.to_string() }
            }
            check::Verdict::Unknown(side, reason) => Verdict::Unknown { side, reason },
        }
    }
}

/// What `tilesat rules check` says of one rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuleCheck {
    pub name: String,
    /// The rule's file, and its place there.
    pub path: String,
    pub position: Position,
    pub proof: Proof,
    /// What the verdict covers, or why it is no stronger.
    pub detail: String,
    /// For a refuted rule, lines that give the values on which it is wrong.
    pub counterexample: Vec<String>,
}

impl RuleSet {
    /// Checks each rule that is switched on, as the iterator reaches it.
    ///
    /// `effort` multiplies the work that the program `z3` may spend on one question; the command line's default is 1.
    /// With 0, or where there is no `z3` on the path, rules are only tested.
    ///
    /// ```
    /// use tilesat::{Proof, RuleSet};
    ///
    /// let mut rules = RuleSet::empty();
    /// rules.add("mine.rules", "(rule or-is-sum (arith.ori ?x ?y) => (arith.addi ?x ?y))")?;
    /// let check = rules.check(0).next().unwrap();
    /// assert_eq!((check.proof, check.position.line), (Proof::Refuted, 1));
    /// # Ok::<(), tilesat::Error>(())
    /// ```
    pub fn check(&self, effort: u32) -> impl Iterator<Item = RuleCheck> {
        self.iter().map(move |(path, rule)| {
            let check::Finding { status: proof, detail, counterexample, .. } = check::check_rule(rule, effort);
            let (name, position) = (rule.name.clone(), rule.position);
            RuleCheck { name, path: path.into(), position, proof, detail, counterexample }
        })
    }
}
