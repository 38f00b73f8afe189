"""Route, grow and decide: plain code with no I/O and no clock of its own."""
