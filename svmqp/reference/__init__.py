"""From a solver's approximate answer to a proved `Optimum`.

`driver.solve` runs a first solver, `refinement` improves its answer until the proof closes the gap, and
`crossover` holds the numerical methods that refinement uses.
"""
