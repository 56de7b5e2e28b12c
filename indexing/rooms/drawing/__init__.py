"""Pictures and 3D files of rooms, made with NumPy alone: no GL context is needed."""
