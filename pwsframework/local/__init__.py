"""Step 1 of the method: a kernel model for each point, fused by a convex penalty, then clustered."""
