"""Wrote the results in this folder, under hpdev 0.1.0 (commit 03beba6).

Each call leaves a file, and a checkpoint with the first of two shards. shown.npz has all that
0.1.0 showed of each after loading it.
"""

import json
from pathlib import Path

import numpy as np

import hpdev
from hpdev import systems

HERE = Path(__file__).parent
# The last value of a escapes.
HENON = {"a": np.r_[np.linspace(0.2, 1.4, 16), 3]}
LORENZ = {"r": np.r_[0.5, 10, np.linspace(28, 100, 15)]}
PAIRS = {("a", "b"): np.c_[HENON["a"], np.linspace(0.1, 0.3, 17)]}
CALLS = {
    "lyapunov": (systems.lorenz, LORENZ, {"time": 50, "observe": {"height": "z"}}),
    "angles": (systems.lorenz, LORENZ, {"time": 50, "bins": 4}),
    "kneadings": (systems.lorenz, LORENZ, {"length": 10, "skip": 1}),
    "periods": (systems.henon, PAIRS, {"x0": np.full((17, 2), 0.1), "dtype": "float32"}),
    "orbit": (systems.henon, HENON, {"samples": 3, "x0": {"y": 0.2}}),
}


def shown(chart):
    """The public arrays of a chart, and all else about it as one text."""
    public = {name: getattr(chart, name) for name in dir(chart) if not name.startswith("_")}
    arrays = {name: value for name, value in public.items() if isinstance(value, np.ndarray)}
    arrays |= {f"axis {name}": values for name, values in chart.axes.items()}
    for name, observed in chart.observed.items():
        arrays[f"observed {name}"] = np.array([observed.mean, observed.min, observed.max])
    system = {name: getattr(chart.system, name) for name in ("text", "variables", "reference")}
    system |= {"params": dict(chart.system.params), "window": dict(chart.system.window)}
    facts = {"system": system, "settings": dict(chart.settings)}
    return arrays | {"facts": np.array(json.dumps(facts, default=str))}


if __name__ == "__main__":
    everything = {}
    for kind, (system, sweep, options) in CALLS.items():
        function, file, folder = getattr(hpdev, kind), HERE / f"{kind}.npz", HERE / kind
        function(system, sweep, **options).save(file)
        function(system, sweep, **options, checkpoint=folder, shard=(0, 2))
        for path in (file, folder):
            arrays = shown(hpdev.load(path))
            everything |= {f"{path.name}/{name}": array for name, array in arrays.items()}
    np.savez_compressed(HERE / "shown.npz", **everything)
