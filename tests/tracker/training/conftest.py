from tests.cli.conftest import parc
from tests.generator.conftest import data, empty_folder

__all__ = ["data", "empty_folder", "parc"]
