"""The parts of ``hpdev.explore``."""
