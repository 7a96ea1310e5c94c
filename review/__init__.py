"""Questions about rule files that a solver answers."""
