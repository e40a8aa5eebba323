"""Chains of transforms on very large arrays of points and on files: here, on a GPU or on a server.

>>> import numpy as np, vexform
>>> vexform.transform(np.array([[1.0, 0, 0]]), "rotate z 90 | translate 0 0 5")
array([[0., 1., 5.]])

The functions are the methods of an embedded `Engine`. `connect` gives one that a server runs.
"""

import pkgutil

from vexform._core import __version__
from vexform.buffer import Buffer
from vexform.chain import Chain, Transform
from vexform.engine import Engine, connect, shared_engine
from vexform.errors import (
    ArgumentError,
    BatchError,
    ChainError,
    DataError,
    Error,
    Note,
    PrecisionError,
    UnavailableError,
)
from vexform.results import Geometry, Measurement, Report

# A client that is generated from the .proto files is vexform.v1, wherever its user keeps it.
__path__ = pkgutil.extend_path(__path__, __name__)

_embedded = shared_engine("auto", None, False)

transform = _embedded.transform
transform_many = _embedded.transform_many
measure = _embedded.measure
resolve = _embedded.resolve
cull = _embedded.cull
inside = _embedded.inside
depth = _embedded.depth
upload = _embedded.upload
apply_file = _embedded.apply_file
batch = _embedded.batch
info = _embedded.info
read = _embedded.read

__all__ = [
    "ArgumentError",
    "BatchError",
    "Buffer",
    "Chain",
    "ChainError",
    "DataError",
    "Engine",
    "Error",
    "Geometry",
    "Measurement",
    "Note",
    "PrecisionError",
    "Report",
    "Transform",
    "UnavailableError",
    "__version__",
    "apply_file",
    "batch",
    "connect",
    "cull",
    "depth",
    "info",
    "inside",
    "measure",
    "read",
    "resolve",
    "transform",
    "transform_many",
    "upload",
]
