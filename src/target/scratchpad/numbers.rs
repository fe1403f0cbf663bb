//! The numbers and options of a scratchpad machine. `docs/targets.md` describes each.

use crate::target::HazardPrice;
use crate::target::file::Settings;

#[derive(Debug)]
pub struct Numbers {
    pub local_bytes: u64,
    /// The lanes of a channel block, into which dots and reduces rearrange their operands.
    pub block_lanes: u64,
    /// The stride levels of one DMA, beside its contiguous run.
    pub dma_levels: usize,
    pub scalar_op: f64,
    pub scalar_access: f64,
    pub barrier: f64,
    pub issue: f64,
    pub vector_bytes_per_cycle: f64,
    pub slow_bytes_per_cycle: f64,
    pub reduce_bytes_per_cycle: f64,
    pub copy_run: f64,
    pub dma_issue: f64,
    pub dma_bytes_per_cycle: f64,
    pub dma_row: f64,
    pub strided_share: f64,
    pub cut_share: f64,
    pub macs_per_cycle: f64,
    pub precision_mode: u32,
    pub hazard_price: HazardPrice,
}

impl Numbers {
    pub fn new(settings: &mut Settings) -> Self {
        Self {
            local_bytes: settings.number("local_bytes") as u64,
            block_lanes: (settings.rate("block_lanes") as u64).max(1),
            dma_levels: settings.number("dma_levels") as usize,
            scalar_op: settings.number("scalar_op"),
            scalar_access: settings.number("scalar_access"),
            barrier: settings.number("barrier"),
            issue: settings.number("issue"),
            vector_bytes_per_cycle: settings.rate("vector_bytes_per_cycle"),
            slow_bytes_per_cycle: settings.rate("slow_bytes_per_cycle"),
            reduce_bytes_per_cycle: settings.rate("reduce_bytes_per_cycle"),
            copy_run: settings.number("copy_run"),
            dma_issue: settings.number("dma_issue"),
            dma_bytes_per_cycle: settings.rate("dma_bytes_per_cycle"),
            dma_row: settings.number("dma_row"),
            strided_share: settings.number("strided_share").min(1.0),
            cut_share: settings.number_or("cut_share", 0.0).min(1.0),
            macs_per_cycle: settings.rate("macs_per_cycle"),
            precision_mode: settings.option("precision_mode", 0, 0..=2),
            hazard_price: match (
                settings.option("remove_hazards", 0, 0..=1),
                settings.option("hazard_percent", 0, 0..=1000),
            ) {
                (1, _) => HazardPrice::Any,
                (_, 0) => HazardPrice::Nothing,
                (_, percent) => HazardPrice::Share(f64::from(percent) / 100.0),
            },
        }
    }

    /// Whether integer tensors of this width are computed exactly, on the scalar core, and not as floats.
    pub fn keeps_exact(&self, bits: u32) -> bool {
        bits >= [u32::MAX, 64, 32][self.precision_mode as usize]
    }

    /// Whether a division is a multiplication by the reciprocal.
    pub fn divides_by_reciprocal(&self) -> bool {
        self.precision_mode < 2
    }
}
