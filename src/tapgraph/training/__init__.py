"""Training agents without a device: the environment, tasks, rollouts, the filter, exports and rewards."""
