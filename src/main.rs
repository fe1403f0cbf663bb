// Saturation makes and drops many small objects, and this takes a tenth off the whole run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tilesat::cli::main()
}
