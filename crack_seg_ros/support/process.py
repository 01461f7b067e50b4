"""How a process of ours uses its cores and its memory. A program that imports us keeps its own."""

import ctypes
import os

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
MAX_REUSED_BYTES = 32 * 2**20  # glibc allows no more.


def use_no_thread_pools() -> None:
    """Call it before NumPy loads. Its pool and OpenCV's would spin beside the network's threads."""
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")


def reuse_large_buffers() -> None:
    """glibc would hand each large frame back to the kernel, which clears it again for the next."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, MAX_REUSED_BYTES)
    libc.mallopt(M_TRIM_THRESHOLD, 2 * MAX_REUSED_BYTES)
