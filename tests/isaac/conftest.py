from tests.cli.conftest import parc

__all__ = ["parc"]
