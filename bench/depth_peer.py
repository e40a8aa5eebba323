"""Prints the points a second at which Open3D draws the shuffled cloud of scenes.py.

usage: depth_peer.py POINTS ROUNDS
"""

import sys
from typing import Any

import numpy as np
import open3d
import scenes
from turns import rate_of


def rate(count: int, rounds: int) -> float:
    cloud = open3d.t.geometry.PointCloud(open3d.core.Tensor(scenes.cloud_in_view(count)))
    intrinsics = open3d.core.Tensor([[1000, 0, 959.5], [0, 1000, 539.5], [0, 0, 1]])
    extrinsics = open3d.core.Tensor([[1.0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]])

    def draw() -> Any:
        return cloud.project_to_depth_image(1920, 1080, intrinsics, extrinsics, depth_scale=1, depth_max=100)

    if np.count_nonzero(draw().as_tensor().numpy()) < min(count, 1920 * 1080) / 2:
        raise RuntimeError("Open3D did not draw the cloud")
    return rate_of(draw, count, rounds)


if __name__ == "__main__":
    print(rate(int(sys.argv[1]), int(sys.argv[2])))
