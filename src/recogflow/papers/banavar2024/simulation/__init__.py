"""Simulated stand-ins for the experiments whose data are not public."""
