"""The first question of a verification: is the answer proved near an optimum, or proved not to be?"""
