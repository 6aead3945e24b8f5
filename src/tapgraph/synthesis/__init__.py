"""Trajectories for software that was never recorded, after AutoGUIWorld."""
