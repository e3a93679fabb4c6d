from tests.physics.backends import backend

__all__ = ["backend"]
