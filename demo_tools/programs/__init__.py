"""What `run_build` and `run_tests` start. Each takes its target and the seconds to spread its work over."""
