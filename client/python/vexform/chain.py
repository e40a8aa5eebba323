"""Chains of steps, and the matrices that they compose to."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vexform import _core
from vexform.errors import ChainError

Axis: TypeAlias = Literal["x", "y", "z"]
Pivot: TypeAlias = Literal["center", "centroid"] | ArrayLike | None


def _spell(*words: Any) -> str:
    return " ".join(
        word if isinstance(word, str) else " ".join(map(repr, np.asarray(word, float).ravel().tolist()))
        for word in words
        if word is not None
    )


class Transform:
    """A composed chain: one matrix, and what it knows of a camera. Any call that takes a chain takes one."""

    def __init__(self, motion: _core.Motion) -> None:
        self._motion = motion
        facts = motion.describe()
        self.matrix: NDArray[np.float64] = np.array(facts["rows"])
        """4 x 4, for column vectors."""
        self.matrix.flags.writeable = False
        self.kind: Literal["rigid", "similarity", "affine", "projective"] = facts["kind"]
        self.mirrors: bool = facts["mirror"]
        """Whether the winding of faces must be reversed."""
        self.singular: bool = facts["singular"]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.matrix, dtype)

    def __repr__(self) -> str:
        return f"<Transform, {self.kind}: {self.matrix.tolist()}>"


class Chain:
    """Steps, applied in the order they were added. A method gives a longer chain and leaves this one.

    It is made from text in the chain language, or from a 4 x 4, 3 x 4 or 3 x 3 matrix for column vectors.
    Angles are degrees. `about` is a fixed point, "center" or "centroid". `a | b` is a and then b.

    >>> Chain().units("mm", "m").rotate("z", 30)
    Chain('units mm m | rotate z 30.0')
    """

    def __init__(self, source: "ChainLike" = "", *, projective: bool = False) -> None:
        self._before: Chain | None = None
        if isinstance(source, Chain):
            self._text: str = str(source)
            self._last: _core.Motion = source._motion
            return
        if isinstance(source, Transform):
            _core.Motion.joined([source._motion])  # It refuses one with a camera.
            projective = source.kind == "projective"
        if not isinstance(source, str):
            if np.shape(source) not in ((4, 4), (3, 4), (3, 3)):
                raise ChainError(
                    f"a matrix is 4 x 4, 3 x 4 or 3 x 3, and this has the shape {np.shape(source)}"
                )
            source = _spell("matrix rows", source, "projective" if projective else None)
        self._text = source
        self._last = _core.Motion(source)

    def __or__(self, after: "Chain | Transform | str") -> "Chain":
        after = Chain(after)
        joined = Chain.__new__(Chain)
        joined._before, joined._text, joined._last = self, str(after), after._motion
        return joined

    def __ror__(self, before: "Transform | str") -> "Chain":
        return Chain(before) | self

    def _links(self) -> list["Chain"]:
        links = [self]
        while (before := links[-1]._before) is not None:
            links.append(before)
        return links[::-1]

    @cached_property
    def _motion(self) -> _core.Motion:
        return _core.Motion.joined([link._last for link in self._links()])

    def __str__(self) -> str:
        text = [link._text for link in self._links() if link._text]
        return ("\n" if any("#" in part for part in text) else " | ").join(text)

    def __repr__(self) -> str:
        return f"Chain({str(self)!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {"_before": None, "_text": str(self), "_last": self._motion}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.compose(), dtype)

    @property
    def measures(self) -> bool:
        """Whether it has a step such as `center` or `fit`, whose matrix depends on the points."""
        return self._motion.measures

    def compose(self) -> Transform:
        """Multiplies the steps. For a chain that measures, use `resolve`."""
        return Transform(self._motion.composed())

    @property
    def matrix(self) -> NDArray[np.float64]:
        """4 x 4, for column vectors."""
        return np.array(self)

    def inverse(self) -> "Chain":
        """The chain that undoes this one."""
        return Chain(f"inverse (\n{self}\n)" if "#" in str(self) else f"inverse ( {self} )")

    def _step(self, *words: Any, about: Pivot = None) -> "Chain":
        return self | _spell(*words, None if about is None else "about", about)

    def translate(self, *by: ArrayLike) -> "Chain":
        """By three numbers, or a vector."""
        return self._step("translate", *by)

    def scale(self, *by: ArrayLike, about: Pivot = None) -> "Chain":
        """By one factor, or one for each axis. A negative one reflects."""
        return self._step("scale", *by, about=about)

    def rotate(self, axis: Axis | ArrayLike, degrees: float, *, about: Pivot = None) -> "Chain":
        """Counter-clockwise, seen from the tip of the axis, which is a letter or a vector."""
        return self._step("rotate", None if isinstance(axis, str) else "axis", axis, degrees, about=about)

    def rotate_euler(self, order: str, *degrees: ArrayLike, about: Pivot = None) -> "Chain":
        """About the fixed axes, first letter first."""
        return self._step("rotate euler", order, *degrees, about=about)

    def rotate_intrinsic(self, order: str, *degrees: ArrayLike, about: Pivot = None) -> "Chain":
        """About the moving axes."""
        return self._step("rotate intrinsic", order, *degrees, about=about)

    def rotate_quaternion(
        self, order: Literal["wxyz", "xyzw"], quaternion: ArrayLike, *, about: Pivot = None
    ) -> "Chain":
        """The order must be said, since both are common."""
        return self._step("rotate", order, quaternion, about=about)

    def mirror(self, normal: Axis | ArrayLike, *, about: Pivot = None) -> "Chain":
        """In the plane with this normal: "x" negates x."""
        return self._step("mirror", None if isinstance(normal, str) else "plane", normal, about=about)

    def shear(self, axes: str, factor: float, *, about: Pivot = None) -> "Chain":
        """With "xy", x gains `factor` times y."""
        return self._step("shear", axes, factor, about=about)

    def from_frame(self, origin: ArrayLike, u: ArrayLike, v: ArrayLike, w: ArrayLike) -> "Chain":
        """From the coordinates of this frame to the world's."""
        return self._step("from-frame", origin, u, v, w)

    def to_frame(self, origin: ArrayLike, u: ArrayLike, v: ArrayLike, w: ArrayLike) -> "Chain":
        """From the world's coordinates to those of this frame."""
        return self._step("to-frame", origin, u, v, w)

    def units(self, old: str, new: str) -> "Chain":
        """Each is one of um, mm, cm, m, km, in, ft, us-ft, yd and mi."""
        return self._step("units", old, new)

    def up(self, old: Axis, new: Axis) -> "Chain":
        """From y up to z up, or the reverse."""
        return self._step("up", old, new)

    def look_at(self, eye: ArrayLike, target: ArrayLike, up: ArrayLike) -> "Chain":
        """OpenGL's view matrix, which looks down -z."""
        return self._step("look-at", eye, target, up)

    def ortho(self, *left_right_bottom_top_near_far: float, zero_to_one: bool = False) -> "Chain":
        """To clip space, as glOrtho."""
        return self._step("ortho", left_right_bottom_top_near_far, "zero-to-one" if zero_to_one else None)

    def frustum(self, *left_right_bottom_top_near_far: float, zero_to_one: bool = False) -> "Chain":
        """To clip space, as glFrustum."""
        return self._step("frustum", left_right_bottom_top_near_far, "zero-to-one" if zero_to_one else None)

    def perspective(
        self, fovy: float, aspect: float, near: float, far: float, *, zero_to_one: bool = False
    ) -> "Chain":
        """To clip space, as gluPerspective."""
        return self._step("perspective", fovy, aspect, near, far, "zero-to-one" if zero_to_one else None)

    def viewport(self, x: float, y: float, width: float, height: float) -> "Chain":
        """From clip space to pixels, with the origin at the bottom left."""
        return self._step("viewport", x, y, width, height)

    def pinhole(self, fx: float, fy: float, cx: float, cy: float) -> "Chain":
        """OpenCV's camera, which looks down +z. It gives u, v and 1/z."""
        return self._step("pinhole", fx, fy, cx, cy)

    def camera(self, projection: ArrayLike) -> "Chain":
        """A 3 x 4 projection, such as KITTI's P2. It gives u, v and 1/w."""
        return self._step("camera rows", projection)

    def center(self, middle: Literal["centroid"] | None = None) -> "Chain":
        """Moves the middle of the bounding box, or the mean point, to the origin."""
        return self._step("center", middle)

    def fit_cube(self, side: float = 1) -> "Chain":
        """Centres the bounding box, and scales its longest side to this."""
        return self._step("fit cube", side)

    def fit_sphere(self, radius: float = 1) -> "Chain":
        """Centres the bounding box, and scales the farthest point to this distance."""
        return self._step("fit sphere", radius)

    def ground(self, axis: Axis = "z") -> "Chain":
        """Moves the lowest coordinate on that axis to 0."""
        return self._step("ground", axis)


ChainLike: TypeAlias = Chain | Transform | str | ArrayLike
Chains: TypeAlias = Sequence[ChainLike] | NDArray[Any]


def motion_of(chain: ChainLike, planar: bool = False) -> _core.Motion:
    """`planar` says that it is for xy points."""
    if isinstance(chain, str):
        return _core.Motion(chain)
    if isinstance(chain, Chain | Transform):
        return chain._motion
    if planar and np.shape(chain) == (3, 3):
        raise ChainError(
            "for points in a plane, say which 3 x 3 matrix this is: 'matrix2d' and its numbers for a "
            "homogeneous one, or Chain(matrix) for one of x, y and z"
        )
    return Chain(chain)._motion


def motion_for(chain: ChainLike, points: Any, layout: str | None) -> _core.Motion:
    return motion_of(chain, layout == "xy" or tuple(getattr(points, "shape", ()))[-1:] == (2,))


def motions_of(chains: Chains, planar: bool) -> "_core.Motions":
    if isinstance(chains, str | Chain | Transform):
        raise ChainError("expected a list of chains, and got one")
    if isinstance(chains, np.ndarray) and chains.shape[1:] == (4, 4):
        return np.ascontiguousarray(chains, float)
    return [motion_of(chain, planar) for chain in chains]
