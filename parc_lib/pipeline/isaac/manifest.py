"""What was exported, so that recordings get their names and classes back."""

import json
from pathlib import PurePosixPath

from pydantic import field_validator

from parc_lib.errors import InputError
from parc_lib.pipeline.isaac.layout import IsaacFolder
from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.text import read_text


class Exported(Settings):
    file: str = setting(..., "Below motions/.", pattern=r"^[\w-]+/[\w-]+\.pkl$")
    name: str = setting(..., "The stem of the file that it was made from.")
    motion_class: str = setting(..., "Its class there.")
    weight: float = setting(..., "Its chance of being drawn.")

    @field_validator("name", "motion_class")
    @classmethod
    def _keep_to_one_part_of_a_path(cls, text: str) -> str:
        return PurePosixPath(text.replace("\\", " ")).name.lstrip(".") or "unsorted"

    @property
    def stem(self) -> str:
        return PurePosixPath(self.file).stem

    def is_in(self, folder: IsaacFolder) -> bool:
        return (folder.motions / self.file).is_file()


class Manifest(Settings):
    digest: str = setting(..., "Of the dataset that was exported.")
    cell_size: float = setting(..., "Of every clip's terrain.", unit="m")
    clips: tuple[Exported, ...] = setting(..., "In the order of the list.")


def read_manifest(folder: IsaacFolder) -> Manifest | None:
    if not folder.manifest.is_file():
        return None
    try:
        values = json.loads(read_text(folder.manifest))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{folder.manifest} is not valid JSON: {error}.") from error
    return Manifest.parse(values, folder.manifest)
