//! The few rewrites that are written in Rust. Like rules, they have names that are listed, disabled and credited.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Native {
    HoistInvariants,
    CopyIntoOwnBuffer,
    BarrierForNewLayout,
}

impl Native {
    pub const ALL: [Native; 3] = [Self::HoistInvariants, Self::CopyIntoOwnBuffer, Self::BarrierForNewLayout];

    pub fn name(self) -> &'static str {
        match self {
            Self::HoistInvariants => "hoist-invariants",
            Self::CopyIntoOwnBuffer => "copy-into-own-buffer",
            Self::BarrierForNewLayout => "barrier-for-new-layout",
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Self::HoistInvariants => "An op of the input that its loop does not change is computed before it.",
            Self::CopyIntoOwnBuffer => {
                "A tensor gets a buffer of its own if the target's compiler cannot take it where it lies."
            }
            Self::BarrierForNewLayout => "A barrier orders two accesses that a rule has given different layouts.",
        }
    }
}
