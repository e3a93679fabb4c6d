"""Where stage 2 puts its files, under PARC's names."""

from dataclasses import dataclass
from pathlib import Path

from parc_lib.dataset.folders import IGNORED
from parc_lib.pipeline.kin_gen.settings import KinGenSettings

_RAW = Path(IGNORED, "raw")


@dataclass(frozen=True)
class ClipFiles:
    raw: Path | None  # None where the clip itself is unrefined
    clip: Path
    flipped: Path  # which exists only with `mirror`
    log: Path


def dataset_folder(settings: KinGenSettings) -> Path:
    """Where the finished clips go."""
    return (settings.opt.output_dir if settings.refines else None) or settings.output_dir


def batch_folders(stage: Path, settings: KinGenSettings) -> tuple[Path, Path]:
    """The `output_dir` and `opt.output_dir` of one batch among others in a stage's folder."""
    ids = settings.motion_ids
    batch = stage / f"{settings.save_name}_{ids[0]}_{ids[-1]}"
    return stage / _RAW / batch.name if settings.use_opt else batch, batch


def run_folder(settings: KinGenSettings) -> Path:
    """One for each batch, so that batches can share their output folders."""
    return dataset_folder(settings) / "log" / f"{settings.save_name}_{settings.motion_id_offset}"


def terrain_file(settings: KinGenSettings, motion_id: int) -> Path:
    return settings.output_dir / f"{settings.save_name}_{motion_id}_terrain.{settings.save_format}"


def clip_files(settings: KinGenSettings, motion_id: int) -> list[ClipFiles]:
    """For each rank."""
    return [files_of_rank(settings, motion_id, rank) for rank in range(settings.mdm_path.top_k)]


def files_of_rank(settings: KinGenSettings, motion_id: int, rank: int) -> ClipFiles:
    folder, extension = dataset_folder(settings), settings.save_format
    # Raw clips beside the refined ones would join any dataset made of that folder.
    shares_folder = folder.resolve() == settings.output_dir.resolve()
    raw_folder = settings.output_dir / _RAW if shares_folder else settings.output_dir
    name, ending = f"{settings.save_name}_{motion_id}_{rank}", "_opt" if settings.use_opt else ""
    return ClipFiles(
        raw=raw_folder / f"{name}.{extension}" if settings.use_opt else None,
        clip=folder / f"{name}{ending}.{extension}",
        flipped=folder / "flipped" / f"{name}{ending}_flipped.{extension}",
        log=folder / "log" / f"log_{name}.txt",
    )


def results_of(settings: KinGenSettings, motion_id: int) -> list[Path]:
    """Files are written whole, so a motion id was finished if all of these exist."""
    if settings.only_gen:
        return [terrain_file(settings, motion_id)]
    pairs = ((one.clip, one.flipped) for one in clip_files(settings, motion_id))
    return [file for pair in pairs for file in pair[: 1 + settings.mirror]]
