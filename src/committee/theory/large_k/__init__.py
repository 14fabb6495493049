"""The fully connected committee machine in the limit N → ∞, then K → ∞.

The model is that of Schwarze and Hertz (1993), whose Eq. 7 defines the overlaps rho, delta, d, q
and c. docs/theory.md derives the equations, in the notation used here.
"""
