"""The command line: the launcher's entry point, `init`, and the console of a run."""
