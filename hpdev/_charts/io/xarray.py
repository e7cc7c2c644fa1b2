"""Charts as xarray datasets, whose names docs/files.md lists."""

import json
from typing import Any

import numpy as np

from ..._version import __version__
from ..common.contents import Contents
from ..common.grid import names_of, unswept
from ..common.labels import Labelled, label_of
from ..common.separatrix import Separatrix

try:
    import xarray
except ImportError as missing:
    raise ImportError("to_xarray() needs xarray: pip install 'hpdev[xarray]'") from missing

LARGEST_NETCDF3_INTEGER = 2**31 - 1


def to_dataset(
    chart: Contents, results: dict[str, Labelled], labels: dict[str, Labelled]
) -> xarray.Dataset:
    grid, axes = _label_axes(chart, reserved={*results, *labels})
    return xarray.Dataset(
        {name: _variable(result, grid) for name, result in results.items()},
        axes | {name: _variable(label, ()) for name, label in labels.items()},
        _attributes(chart),
    )


def _variable(array: Labelled, leading: tuple[str, ...]) -> xarray.Variable:
    attributes: dict[str, Any] = {"long_name": array.meaning}
    if array.units:
        attributes["units"] = array.units
    if array.codes:  # as the CF conventions spell them
        attributes["flag_values"] = np.array(list(array.codes), np.int8)
        attributes["flag_meanings"] = " ".join(code.name for code in array.codes)
    return xarray.Variable((*leading, *array.dimensions), array.values, attributes)


def _label_axes(
    chart: Contents, reserved: set[str]
) -> tuple[tuple[str, ...], dict[str, xarray.Variable]]:
    """Returns the grid's dimensions and coordinates. A swept name that is reserved gains a "_"."""
    taken = reserved | {name for key in chart.axes for name in names_of(key)}
    dimensions, coordinates = [], {}
    for key, values in chart.axes.items():
        names = [_claim(name, taken) if name in reserved else name for name in names_of(key)]
        dimension = _claim("path", taken) if isinstance(key, tuple) else names[0]
        dimensions.append(dimension)
        if isinstance(key, tuple):
            places = Labelled(np.arange(len(values)), f"point along ({', '.join(key)})")
            coordinates[dimension] = _variable(places, (dimension,))
        for given, name, column in zip(names_of(key), names, np.atleast_2d(values.T), strict=True):
            meaning = label_of(chart.system, given)
            coordinates[name] = _variable(Labelled(column, meaning), (dimension,))
    return tuple(dimensions), coordinates


def _claim(name: str, taken: set[str]) -> str:
    """Appends underscores to a name until it is free, and adds it to those that are taken."""
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _attributes(chart: Contents) -> dict[str, Any]:
    """Returns the dataset's attributes. They are text or numbers, as netCDF stores little else."""
    system = chart.system
    attributes = {
        "hpdev_version": __version__,
        "kind": chart.kind,
        "system": type(system).__name__,
        "equations": system.text,
        "params": unswept(chart.axes, system._listed_params()),
        **chart.settings,
        "x0": _describe_start(chart),
    }
    return {name: _storable(value) for name, value in attributes.items() if value is not None}


def _describe_start(chart: Contents) -> str | dict[str, float] | None:
    x0 = chart.settings["x0"]
    if isinstance(x0, np.ndarray):
        return None  # it is a variable of the dataset
    return (
        repr(x0)
        if isinstance(x0, Separatrix)
        else unswept(chart.axes, chart.system._starts) or None
    )


def _storable(value: object) -> object:
    if isinstance(value, dict | tuple | list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int) and value > LARGEST_NETCDF3_INTEGER:
        return float(value)
    return value
