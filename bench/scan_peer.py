"""laspy on a scan.

usage: scan_peer.py INPUT OUTPUT
"""

import sys

import laspy
import numpy as np

TURN = np.array([[0.36, 0.48, -0.8], [-0.8, 0.6, 0], [0.48, 0.64, 0.6]])

with laspy.open(sys.argv[1]) as reader, laspy.open(sys.argv[2], "w", header=reader.header) as writer:
    for points in reader.chunk_iterator(1_000_000):
        points.x, points.y, points.z = TURN @ np.array([points.x, points.y, points.z]) + 1
        writer.write_points(points)
