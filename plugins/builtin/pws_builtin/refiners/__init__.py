"""From candidate labellings to the best one."""
