"""The `parc` command. Each subcommand imports what it needs when it runs, so help is quick."""

import io
import os
import sys
from collections.abc import Sequence

import typer

from parc_lib.cli import (
    clips,
    compose,
    drive,
    edit,
    evaluate,
    generate,
    isaac,
    kin_gen,
    loop,
    plan,
    record,
    refine,
    render,
    setup_iter,
    simulate,
    teach,
    terrains,
    train_gen,
    train_tracker,
    vary,
)
from parc_lib.cli.terrain_flags import mesh_readings_on_stderr
from parc_lib.errors import ParcError

app = typer.Typer(
    help="Make, inspect and convert terrain-traversal motion. Positions are world metres, z up.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # messages quote file names, which may look like markup
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("info")(clips.info)
app.command("convert")(clips.convert)
app.command("edit")(edit.edit)
app.command("stitch")(edit.stitch)
app.command("terrain")(terrains.terrain)
app.command("course")(terrains.course)
app.command("fit-terrain")(terrains.fit_terrain)
app.command("plan")(plan.plan)
app.command("generate")(generate.generate)
app.command("regenerate")(generate.regenerate)
app.command("score")(clips.score)
app.command("refine")(refine.refine)
app.command("simulate")(simulate.simulate)
app.command("replay")(simulate.replay)
app.command("drive")(drive.drive)
app.command("render")(render.render)
app.command("eval")(evaluate.evaluate)
app.command("vary")(vary.vary)
app.command("compose")(compose.compose)
app.command("teach")(teach.teach)
app.command("setup-iter")(setup_iter.setup_iter)
app.command("train-gen")(train_gen.train_gen)
app.command("kin-gen")(kin_gen.kin_gen)
app.command("train-tracker")(train_tracker.train_tracker)
app.command("record")(record.record)
app.command("loop")(loop.loop)
app.add_typer(isaac.app, name="isaac")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit: 0 on success, 1 on a failure, 2 on a mistyped command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe cannot spell every name
    try:
        with mesh_readings_on_stderr():
            app(args=arguments, prog_name="parc")
    except Exception as error:
        if os.environ.get("PARC_TRACEBACK"):
            raise
        print(f"Error: {_cause(error)}", file=sys.stderr)
        sys.exit(1)


def _cause(error: Exception) -> str:
    if isinstance(error, ParcError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this."
    return f"Unexpected {type(error).__name__}: {error}. Set PARC_TRACEBACK=1 to see where."
