fn main() -> std::process::ExitCode {
    tilesat::cli::main()
}
