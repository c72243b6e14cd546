fn main() -> std::process::ExitCode {
    utc::cli::main()
}
