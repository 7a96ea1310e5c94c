"""The `rulestand` command: arguments, progress and printing."""
