"""The MuJoCo Warp back end, which needs the `gpu` extra."""
