"""Answers a fight: exactly where that can be done, and otherwise as a job for the engine."""

from rollunder.game.combat.compile.compiler import Compiler

compiler_for = Compiler
# The work of one fighter in one trial, as `Sampler.simulate` counts it.
WORK = 3
