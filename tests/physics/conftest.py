from tests.physics.backends import backend, repeatable

__all__ = ["backend", "repeatable"]
