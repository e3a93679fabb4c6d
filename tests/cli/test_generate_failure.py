import json
from pathlib import Path

from parc_lib.synthesis import generate as generation


def test_generate_fails_when_nothing_reaches_the_goal(parc, monkeypatch):
    real = generation.generate

    def cut_short(*inputs, settings=None, **others):
        hurried = {"settings": settings.changed(max_seconds=0.5)} if settings else {}
        return real(*inputs, **hurried, **others)

    monkeypatch.setattr(generation, "generate", cut_short)
    parc.json("terrain", "flat", "--out", "flat.npz")
    flags = "--start", "1,1", "--goal", "9,1", "--candidates", 1, "--out", "clips", "--json"
    status, out, err = parc.run("generate", "flat.npz", *flags)
    [best] = json.loads(out)["candidates"]
    assert status == 1 and "No candidate reached the goal" in err
    assert not best["reached"] and Path(best["file"]).exists()
