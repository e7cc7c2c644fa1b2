"""XPPAUT's .ode files, translated into the language of equations."""
