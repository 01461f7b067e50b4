"""A process of ours shares out its cores itself."""

import os


def use_no_thread_pools() -> None:
    """Call it before NumPy loads. Its pool and OpenCV's would spin beside the network's threads."""
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
