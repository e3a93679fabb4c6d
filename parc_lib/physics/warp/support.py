"""Whether Warp can use a GPU. It asks more of the driver and of the card than torch may."""

import warp as wp


def why_unusable(index: int) -> str | None:
    """About the CUDA device of that number, which torch sees."""
    wp.config.log_level = max(wp.config.log_level, wp.LOG_WARNING)  # stdout is for results
    if index >= wp.get_cuda_device_count():
        toolkit, driver = wp.get_cuda_toolkit_version(), wp.get_cuda_driver_version()
        if toolkit is None:
            return "this Warp is built without CUDA"
        if driver and driver[0] < toolkit[0]:
            has = ".".join(map(str, driver))
            return f"it needs a driver for CUDA {toolkit[0]}, and this one is for CUDA {has}"
        return "it does not see that GPU" if driver else "it finds no NVIDIA driver"
    has_arch = wp.get_cuda_device(index).arch
    if has_arch < (least := min(wp.get_cuda_supported_archs(), default=0)):
        return f"it needs compute capability {least / 10}, and that GPU has {has_arch / 10}"
    return None
