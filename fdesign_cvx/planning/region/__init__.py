"""The planner that moves each run's settings: for regions, and for blocks."""
