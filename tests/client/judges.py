"""Independent readers of meshes, and what they should find after a chain."""

import subprocess

import numpy as np
import trimesh

ROTATION = np.array([[0.36, 0.48, -0.8], [-0.8, 0.6, 0], [0.48, 0.64, 0.6]])


def affine(linear, shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([linear, shift])
    return matrix


def chain_of(matrix):
    return "matrix rows " + " ".join(map(repr, matrix.ravel().tolist()))


RIGID = affine(ROTATION, (1, -2, 3))
UNEVEN = affine(np.diag([2, 0.5, 3]) @ ROTATION)
MIRROR = affine(ROTATION @ np.diag([-2, 1, 1]), (0.5, 0, 1))
SCAN_CHAINS = {
    "rigid": RIGID,
    "map": affine(np.eye(3), (500000.123, 4500000.456, 100)),
    "units": affine(0.3048 * np.eye(3)),
    "mirror": affine(np.diag([1, -1, 1])),
}


def fitting(points):
    low, high = points.min(axis=0), points.max(axis=0)
    scale = 1 / (high - low).max()
    return affine(scale * np.eye(3), -scale * (low + high) / 2)


def four_chains(points):
    return [
        *((chain_of(matrix), matrix) for matrix in (RIGID, UNEVEN, MIRROR)),
        ("fit cube 1", fitting(points)),
    ]


def moved(points, matrix):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def turned(normals, matrix):
    images = normals @ np.linalg.inv(matrix[:3, :3])
    return images / np.maximum(np.linalg.norm(images, axis=-1, keepdims=True), 1e-300)


def by_trimesh(path):
    """Triangles in world space, as N x 3 x 3."""
    scene = trimesh.load(path, force="scene", process=False, skip_materials=True)
    soups = [np.zeros((0, 3, 3))]
    for node in scene.graph.nodes_geometry:
        world, name = scene.graph[node]
        if isinstance(mesh := scene.geometry[name], trimesh.Trimesh):
            soups.append(moved_triangles(np.asarray(mesh.triangles), world))
    return np.concatenate(soups)


def by_assimp(path):
    subprocess.run(
        ["assimp", "export", path, "judged.stl", "-fstlb", "-tri", "-ptv"], check=True, capture_output=True
    )
    return facets_of("judged.stl")["corners"].astype(float)


FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("word", "<u2")])


def facets_of(path):
    return np.fromfile(path, FACET, count=np.fromfile(path, "<u4", 1, offset=80)[0], offset=84)


def moved_triangles(triangles, matrix):
    return moved(triangles, matrix)[:, :: 1 if np.linalg.det(matrix) > 0 else -1]


def assert_same_surface(actual, expected, oriented=True):
    """Whatever the order of the triangles, and however flat polygons were split."""
    assert actual.shape == expected.shape
    assert len(expected) > 0
    middle, size = expected.mean(axis=(0, 1)), np.ptp(expected, axis=(0, 1)).max()
    tolerance = 2e-6 * (1 + np.abs(middle).max() / size)

    def summary(triangles):
        corners = (triangles - middle) / size
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        moments = np.einsum("ti,tj->ij", np.column_stack([corners.mean(axis=1), np.ones(len(areas))]), areas)
        return (
            np.sort(corners.reshape(-1, 3) @ [0.31, 0.57, 0.76]),
            moments,
            np.linalg.norm(areas, axis=1).sum(),
        )

    (ours, our_moments, our_area), (theirs, their_moments, their_area) = summary(actual), summary(expected)
    for some, others in ((ours, theirs), (theirs, ours)):
        after = np.searchsorted(others, some).clip(1, len(others) - 1)
        assert np.minimum(abs(others[after] - some), abs(others[after - 1] - some)).max() < tolerance
    difference = np.abs(our_moments - their_moments).max() if oriented else abs(our_area - their_area)
    assert difference < 10 * tolerance * their_area
