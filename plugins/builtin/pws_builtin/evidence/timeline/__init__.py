"""The parts of the change-point prior: what a segment may do, its evidence, and the search."""
