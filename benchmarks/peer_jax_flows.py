"""Spectra of any flow by RK4 in JAX, with `jit` and `vmap`."""

import functools
import os
from typing import Any

import numpy as np
from flows import Flow, Function, Problem, formulas, spectra
from simd_sines import sine_and_cosine

# XLA reads this when it starts. By default it leaves half of an AVX-512 register unused.
os.environ.setdefault("XLA_FLAGS", "--xla_cpu_prefer_vector_width=512")
import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def shifted(values: Any, h: Any, slopes: Any) -> Any:
    return jax.tree.map(lambda value, slope: value + h * slope, values, slopes)


def step(slopes: Function, values: Any, h: Any) -> Any:
    k1 = slopes(values)
    k2 = slopes(shifted(values, h / 2, k1))
    k3 = slopes(shifted(values, h / 2, k2))
    k4 = slopes(shifted(values, h, k3))
    total = jax.tree.map(lambda a, b, c, d: a + d + 2 * (b + c), k1, k2, k3, k4)
    return shifted(values, h / 6, total)


def gram_schmidt(frame: Any) -> tuple[Any, Any]:
    """Gives the new frame, and the logarithms of the lengths."""
    units, lengths = [], []
    for vector in frame:
        for unit in units:
            vector = shifted(vector, -sum(map(jnp.multiply, unit, vector)), unit)
        lengths.append(jnp.sqrt(sum(map(jnp.square, vector))))
        units.append(tuple(component / lengths[-1] for component in vector))
    return units, jnp.log(jnp.array(lengths))


def householder(frame: Any) -> tuple[Any, Any]:
    q, r = jnp.linalg.qr(frame)
    return q, jnp.log(jnp.abs(jnp.diag(r)))


@functools.cache
def solver(flow: Flow) -> Function:
    """A small system is kept as tuples of scalars, which XLA fuses best; a large one as arrays."""
    field, tangent, trace = formulas(flow, *sine_and_cosine(jnp.rint, jax.jit))

    def slopes(p, values):
        x, frame, _ = values
        if flow.is_small:
            return field(x, p), [tangent(x, v, p) for v in frame], trace(x, p)
        return jnp.array(field(x, p)), jnp.array(tangent(x, frame, p)), 0.0

    def spectrum(p, x, frame, h, blocks, steps):
        def advance(_, values):
            return step(functools.partial(slopes, p), values, h)

        def block(_, carried):
            x, frame, volume = jax.lax.fori_loop(0, steps, advance, carried[0])
            frame, growth = (gram_schmidt if flow.is_small else householder)(frame)
            return (x, frame, volume), carried[1] + growth

        first = (tuple(x), list(map(tuple, frame)), 0.0) if flow.is_small else (x, frame.T, 0.0)
        last, growths = jax.lax.fori_loop(0, blocks, block, (first, jnp.zeros(flow.vectors)))
        return growths, last[2]

    return jax.jit(jax.vmap(spectrum, in_axes=(0, 0, None, None, None, None)))


def solve(problem: Problem, dt: float) -> np.ndarray:
    steps = problem.steps_per_block(dt)
    h, frame = problem.span / steps, problem.frame[: problem.flow.vectors]
    result = solver(problem.flow)(problem.points, problem.starts, frame, h, problem.blocks, steps)
    growths, volumes = map(np.asarray, result)
    return spectra(growths, volumes / problem.time, problem)
