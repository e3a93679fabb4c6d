import json
from pathlib import Path

from parc_lib.shots import directing


def test_generate_fails_when_nothing_reaches_the_goal(parc, monkeypatch):
    real = directing.generate_steps

    def cut_short(generator, terrain, path, settings, *more, **others):
        return real(generator, terrain, path, settings.changed(max_seconds=0.5), *more, **others)

    monkeypatch.setattr(directing, "generate_steps", cut_short)
    parc.json("terrain", "flat", "--out", "flat.npz")
    flags = "--start", "1,1", "--goal", "9,1", "--candidates", 1, "--out", "clips", "--json"
    status, out, err = parc.run("generate", "flat.npz", *flags)
    [best] = json.loads(out)["candidates"]
    assert status == 1 and "No candidate reached the goal" in err
    assert not best["reached"] and Path(best["file"]).exists()
