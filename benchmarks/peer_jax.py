"""The Shimizu-Morioka spectrum by RK4 in JAX. Each component is an array over all points, so that
XLA fuses whole steps into one kernel."""

import functools

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)
INTERVAL = 50  # steps between orthonormalisations
FIRST_FRAME = ((0.6, 0.48, 0.64), (0.8, -0.36, -0.48))


def slopes(vectors, alpha, lam):
    """Of the state, and of the tangent vectors that follow it."""
    (x, y, z), *frame = vectors
    tangents = [(v, (1 - z) * u - lam * v - x * w, 2 * x * u - alpha * w) for u, v, w in frame]
    return [(y, x - lam * y - x * z, x * x - alpha * z), *tangents]


def shifted(vectors, h, directions):
    return jax.tree.map(lambda value, slope: value + h * slope, vectors, directions)


def step(vectors, h, alpha, lam):
    k1 = slopes(vectors, alpha, lam)
    k2 = slopes(shifted(vectors, h / 2, k1), alpha, lam)
    k3 = slopes(shifted(vectors, h / 2, k2), alpha, lam)
    k4 = slopes(shifted(vectors, h, k3), alpha, lam)
    total = jax.tree.map(lambda a, b, c, d: a + d + 2 * (b + c), k1, k2, k3, k4)
    return shifted(vectors, h / 6, total)


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def normalised(vector):
    length = jnp.sqrt(dot(vector, vector))
    return tuple(component / length for component in vector), jnp.log(length)


@functools.partial(jax.jit, static_argnums=range(2, 7))
def solve(alpha, lam, start, h, skipped, measured, unroll):
    """The last exponent comes from the trace, as in hpdev."""

    def block(_, carried):
        vectors, (first, second) = carried
        state, u, v = jax.lax.fori_loop(
            0, INTERVAL, lambda _, each: step(each, h, alpha, lam), vectors, unroll=unroll
        )
        u, growth_of_u = normalised(u)
        v, growth_of_v = normalised(shifted(v, -dot(v, u), u))
        return [state, u, v], (first + growth_of_u, second + growth_of_v)

    zero = jnp.zeros_like(alpha)
    vectors = [tuple(zero + value for value in each) for each in (start, *FIRST_FRAME)]
    vectors, _ = jax.lax.fori_loop(0, skipped // INTERVAL, block, (vectors, (zero, zero)))
    _, growths = jax.lax.fori_loop(0, measured // INTERVAL, block, (vectors, (zero, zero)))
    first, second = (growth / (measured * h) for growth in growths)
    return jnp.stack([first, second, -(alpha + lam) - first - second], axis=-1)
