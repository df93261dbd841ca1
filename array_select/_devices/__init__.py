"""Where plans run: the host, a SYCL queue or a CUDA stream.

This is the lowest layer, and imports no other. Import its modules one by one, since `sycl` loads
dpctl.
"""
