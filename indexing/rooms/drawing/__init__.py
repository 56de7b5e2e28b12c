"""Pictures and 3D files of rooms, made with NumPy alone: no GL context is needed."""

VERSION = 1  # raise it whenever a room's pictures change, so that stored cards and vectors are made again
