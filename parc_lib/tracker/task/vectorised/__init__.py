"""The task's formulas over whole arrays, NumPy's or torch's. They run wherever the simulator does.

On a CPU the compiled loops beside this package are several times faster. Tests hold the two equal.
"""
