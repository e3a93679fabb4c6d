"""Whether the training in a folder is the one that is asked for. Both trainings decide alike."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from parc_lib.character.mjcf import character_in
from parc_lib.dataset.listing import dataset_fingerprint, list_dataset
from parc_lib.errors import InputError
from parc_lib.storage.fingerprints import Inputs, differences, fingerprint_of, inputs_of
from parc_lib.storage.run_folder import CONFIG, read_inputs
from parc_lib.storage.settings import Settings
from parc_lib.training.checkpoints import LATEST, NUMBERED


def belongs_to(folder: Path, checkpoint: Path) -> bool:
    return checkpoint.resolve().parent in (folder.resolve(), (folder / NUMBERED).resolve())


@dataclass(frozen=True)
class Resuming:
    """A run may go on with other settings, but is never credited with other data."""

    dataset_key: str
    model_key: str
    length_key: str
    free: Collection[str]  # keys that leave a finished run what it is
    find_checkpoint: Callable[[Path], Path]

    def inputs(self, settings: Settings) -> Inputs:
        """Once the dataset's list has been built."""
        values = dict(settings)
        folder, entries = values["output_dir"], list_dataset(values[self.dataset_key])
        own = (folder / "rollouts").resolve()  # in case the run lies in its dataset
        entries = [entry for entry in entries if entry.file.resolve().parent != own]
        start = self._start(settings)
        given = {
            self.dataset_key: dataset_fingerprint(entries),
            "char_file": character_in(values["char_file"]).mjcf,
        }
        inputs = inputs_of(settings, {*self.free, "create_dataset_config"}, **given)
        inputs[self.model_key] = fingerprint_of(start)
        if (folder / LATEST).exists() and (start is None or belongs_to(folder, start)):
            del inputs[self.model_key]  # nothing is claimed about where it began
            return {
                k: v for k, v in (read_inputs(folder) or {}).items() if k not in inputs
            } | inputs
        return inputs

    def refuse_another_run(self, settings: Settings) -> None:
        """Unless it is told to start from that very run."""
        folder, start = dict(settings)["output_dir"], self._start(settings)
        if not (folder / LATEST).exists() or (start and belongs_to(folder, start)):
            return
        keys = {self.dataset_key, "char_file", "seed"}
        earlier = self._earlier(settings)
        # The run that it once started from may have trained on since.
        if earlier is None or dict(earlier)[self.model_key] != dict(settings)[self.model_key]:
            keys.add(self.model_key)
        if changed := [key for key in self._changed(settings) if key in keys]:
            raise InputError(
                f"{folder} holds a run with another {', '.join(changed)}. Choose another "
                f"output_dir, or train that run on as it is with --from {folder}."
            )

    def refuse_another_result(self, settings: Settings) -> None:
        """For a run that has nothing left to do."""
        if changed := self._changed(settings):
            raise InputError(
                f"{dict(settings)['output_dir']} holds a finished run with another "
                f"{', '.join(changed)}. Choose another output_dir, or raise {self.length_key} to "
                "train it on."
            )

    def _changed(self, settings: Settings) -> list[str]:
        before = read_inputs(dict(settings)["output_dir"])
        if before is None and (earlier := self._earlier(settings)):
            with suppress(InputError):  # the first release kept only paths, which may be gone
                before = self.inputs(earlier)
        return differences(before, self.inputs(settings)) if before else []

    def _earlier(self, settings: Settings) -> Settings | None:
        folder = dict(settings)["output_dir"]
        with suppress(InputError):
            return type(settings).load(folder / CONFIG).changed(output_dir=folder)
        return None

    def _start(self, settings: Settings) -> Path | None:
        given: Path | None = dict(settings)[self.model_key]
        with suppress(InputError):  # a resumed run no longer needs it
            return self.find_checkpoint(given) if given and given.exists() else None
        return None
