"""Run PARC's tracker or recorder on the export that this file lies in.

    python launch.py train|record CHECKOUT

PARC Studio copies this into each export. It runs in Isaac Gym's Python 3.8, on any machine, so it
needs only what PARC needs. It must not import torch, which has to come after Isaac Gym.

PARC's scripts cannot start in a fresh clone, and write into their working folder. So they run in
a temporary copy of the code, and the checkout is only read.
"""

from __future__ import annotations

import argparse
import os
import re
import runpy
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

_STAGES = {
    "train": ("scripts/parc_3_tracker.py", "tracker.yaml"),
    "record": ("scripts/parc_4_phys_record.py", "record.yaml"),
}
_WRITTEN_BY_PARC = "output", "wandb"
_PATH_KEYS = "output_dir", "dataset_file", "in_model_file", "model_file", "agent_file"


def main() -> None:
    parser = argparse.ArgumentParser(description="Run PARC's scripts on this export.")
    parser.add_argument("stage", choices=_STAGES)
    parser.add_argument("checkout", type=Path, help="the folder of PARC's code")
    given = parser.parse_args()
    run, checkout = Path(__file__).absolute().parent, given.checkout.absolute()
    script, name = _STAGES[given.stage]
    config = _read(run / "configs" / name)
    out = Path(config["output_dir"])
    if not (checkout / script).is_file():
        sys.exit(f"{checkout} is no checkout of PARC: it lacks {script}.")
    if out.parent.resolve() != run.resolve():
        sys.exit(f"This export is for {out.parent}. Move it there, or export with --seen-as {run}.")
    if given.stage == "train" and (out / "log.txt").exists() and (out / "model.pt").exists():
        sys.exit(f"Training would replace {out / 'model.pt'}. Move its folder away first.")
    out.mkdir(exist_ok=True)
    os.environ.setdefault("WANDB_DIR", str(out))
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to remove the copy
    with tempfile.TemporaryDirectory(prefix="parc-") as place:
        os.chdir(place)
        _copy_code(checkout)
        _mend_recorder()
        _set_data_dir(Path(place))
        _change_defaults(run / "configs" / "changes.yaml")
        if given.stage == "record":
            config["create_dataset_config"] = _builder_on_copies(config, run / "motions.yaml")
        _write(Path(name), _without_spaces(config))
        sys.path[0], sys.argv = place, [script, "--config", name]
        runpy.run_path(str(Path(place, script)), run_name="__main__")


def _copy_code(checkout: Path) -> None:
    """PARC imports its folder `PARC` as `parc`, and finds its settings by resolving `__file__`."""
    package = "parc" if (checkout / "parc" / "__init__.py").is_file() else "PARC"
    copies = {package: "parc", "scripts": "scripts", "data/configs": "data/configs"}
    for source, target in copies.items():
        for file in (checkout / source).rglob("*"):
            if file.is_file() and file.suffix != ".pyc":
                copy = target / file.relative_to(checkout / source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)  # without its mode, which may be read-only
    for source_file in [*checkout.iterdir(), *checkout.glob("data/*")]:
        link = source_file.relative_to(checkout)
        if not link.exists() and link.name not in _WRITTEN_BY_PARC:
            link.symlink_to(source_file)


def _mend_recorder() -> None:
    """Its retries use an attribute's former name, so one clip that fails would end it."""
    recorder = Path("parc/motion_tracker/learning/dm_motion_recorder.py")
    environment = Path("parc/motion_tracker/envs/ig_parkour/dm_env.py")
    if recorder.exists() and environment.exists() and b"self._mlib =" in environment.read_bytes():
        recorder.write_bytes(recorder.read_bytes().replace(b"()._motion_lib", b"()._mlib"))


def _set_data_dir(fallback: Path) -> None:
    """PARC reads no config unless DATA_DIR exists, and ships with its author's."""
    file = Path("data/configs/user_config.yaml")
    values = (file.exists() and _read(file)) or {}
    folder = Path(os.path.expandvars(str(values.get("DATA_DIR")))).expanduser()
    if not (folder.is_absolute() and os.path.isdir(folder)):  # noqa: PTH112 - it never raises
        _write(file, {**values, "DATA_DIR": str(fallback)})


def _change_defaults(changes: Path) -> None:
    """An export that had no checkout at hand lists what to change in PARC's default configs."""
    for name, values in _read(changes).items() if changes.exists() else ():
        _write(Path(name), merged(_read(Path(name)), values))


def merged(values: Any, changes: Any) -> Any:
    if not (isinstance(values, dict) and isinstance(changes, dict)):
        return changes
    return {**values, **{key: merged(values.get(key), new) for key, new in changes.items()}}


def _builder_on_copies(config: dict[str, Any], listing: Path) -> str:
    """PARC's dataset builder rewrites each clip in place, and fails on a class that it finds empty.

    It looks for `ignore`, and for each class's name, anywhere in a clip's path.
    """
    for motion in _read(listing)["motions"]:
        file = Path(motion["file"])
        folder = Path("exported", file.parent.name)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.name)
    places = {"folder_paths": ["exported/"], "save_path": "exported.yaml"}
    _write(Path("builder.yaml"), merged(_read(Path(config["create_dataset_config"])), places))
    return "builder.yaml"


def _without_spaces(config: dict[str, Any]) -> dict[str, Any]:
    """PARC joins paths into a command line that it splits at spaces, and expands `$` in them."""
    for key in _PATH_KEYS:
        if re.search(r"[\s$]", config.get(key, "")):
            link = Path(key + Path(config[key]).suffix)
            link.symlink_to(config[key])
            config = {**config, key: str(link)}
    return config


def _read(file: Path) -> Any:
    return yaml.safe_load(file.read_bytes())


def _write(file: Path, values: Any) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump(values))


if __name__ == "__main__":
    main()
