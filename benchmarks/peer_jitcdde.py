"""Three exponents of the Mackey-Glass equation in jitcdde, compiled once for all points."""

import multiprocessing
import warnings

import jitcdde
import numpy as np
import symengine

LONGEST_DELAY = 40
# It orthonormalises at the end of each call. Longer calls would lose the third vector.
CALL = 20.0
_compiled = []


def compile_once():
    tau, n = symengine.symbols("tau n")
    lag = jitcdde.y(0, jitcdde.t - tau)
    side = [0.2 * lag / (1 + lag**n) - 0.1 * jitcdde.y(0)]
    options = {"n_lyap": 3, "control_pars": [tau, n], "max_delay": LONGEST_DELAY, "verbose": False}
    _compiled.append(jitcdde.jitcdde_lyap(side, delays=[0, tau], **options))
    _compiled[0].compile_C()


def spectrum(tau, n, transient, time, tolerance):
    (dde,) = _compiled
    dde.purge_past()
    dde.max_delay = tau
    dde.constant_past([1.2])
    dde.set_parameters(tau, n)
    dde.set_integration_parameters(rtol=tolerance, atol=tolerance * 1e-2)
    with warnings.catch_warnings(action="ignore"):
        dde.integrate_blindly(tau, min(0.5, tau / 4))
        for end in np.arange(tau + CALL, transient, CALL):
            dde.integrate(end)
        rates, weights = zip(
            *(dde.integrate(end)[1:] for end in dde.t + np.arange(CALL, time, CALL)), strict=True
        )
    return np.sort(np.average(rates, axis=0, weights=weights))[::-1]


def chart(points, transient, time, tolerance, processes):
    """The workers are forked, and so have the compiled module."""
    jobs = [(*point, transient, time, tolerance) for point in points]
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        return np.array(pool.starmap(spectrum, jobs, chunksize=1))
