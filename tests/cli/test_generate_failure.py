import json
from pathlib import Path

import numpy as np

from parc_lib.formats.files import save_terrain
from parc_lib.terrain.heightfield import Terrain


def test_generate_fails_when_nothing_reaches_the_goal(parc):
    save_terrain(Terrain(np.where(np.arange(12)[:, None] > 5, 9.0, np.zeros((12, 6)))), "cliff.npz")
    Path("astar.yaml").write_text("max_z_diff: 10")
    flags = "--start", "1,1", "--goal", "4,1", "--astar", "astar.yaml", "--candidates", 1
    status, out, err = parc.run(
        "generate", "cliff.npz", *flags, "--effort", 0.25, "--out", "clips", "--json"
    )
    [best] = json.loads(out)["candidates"]
    assert status == 1 and "No candidate reached the goal" in err
    assert not best["reached"] and Path(best["file"]).exists()
