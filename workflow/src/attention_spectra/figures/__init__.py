"""Table in, figure out: each module's `draw` makes the figure of the module's name."""
