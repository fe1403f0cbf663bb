//! The keys of a `simt` target file. `targets/sunrise.toml` says what each means.

use super::layout::LaneOrder;
use crate::target::Quirks;
use crate::target::file::Settings;

macro_rules! numbers {
    ($($read:ident: $($key:ident)*;)*) => {
        #[derive(Debug)]
        pub struct Simt {
            $($(pub(super) $key: f64,)*)*
            pub(super) quirks: Quirks,
            pub(super) num_warps: f64,
            pub(super) num_stages: f64,
            pub(super) lane_order: LaneOrder,
            /// Cycles for one warp instruction on 32 bits, by `OpKind as usize`, where that is not `alu`.
            pub(super) per_op: Vec<Option<f64>>,
            pub(super) declared: crate::target::file::DeclaredPrices,
        }

        impl Simt {
            pub fn new(settings: &mut Settings) -> Self {
                Self {
                    $($($key: settings.$read(stringify!($key)),)*)*
                    quirks: settings.quirks,
                    num_warps: settings.common_option("num_warps").into(),
                    num_stages: settings.common_option("num_stages").into(),
                    lane_order: LaneOrder::ALL[settings.option("lane_order", 1, 0..=2).min(2) as usize],
                    per_op: settings.per_op(),
                    declared: settings.per_declared_op(),
                }
            }
        }
    };
}

numbers! {
    rate: warp_size access_bytes line_bytes global_bytes_per_cycle shared_bytes_per_cycle dot_products_per_cycle;
    number: shared_bytes registers_per_thread registers_per_block max_stages;
    number: alu address multiply_i32 alu_i64 multiply_i64 float64_factor unknown_op;
    number: divide_i32 divide_i64 divide_by_constant_i32 divide_by_constant_i64 divide_sign reciprocal_i32;
    number: global_latency scattered_load scattered_store shared_latency barrier shuffle spill exposed_share;
    number: access_instruction unknown_run gathered_run cached_share launch foldable_share overlap_share least_gain;
    optional: exposed_latency resident_warps base_registers registers_per_word uniform_saving;
}
