"""CPU time to refuse files that are past a limit, under a memory cap. It runs on Linux."""

import json
import subprocess
import sys
from pathlib import Path

MOST_SECONDS, SHOWN = 1.0, 5


def main() -> None:
    command = [sys.executable, "-m", "tests.fuzzing.oversized"]
    lines = subprocess.check_output(command, cwd=Path(__file__).resolve().parents[1]).splitlines()
    rows = sorted(map(json.loads, lines), key=lambda row: -row["seconds"])
    print(f"The slowest of {len(rows)} refusals:")
    for row in rows[:SHOWN]:
        print(f"{row['seconds']:6.2f} s  {row['file']}")
    sys.exit(f"That is over {MOST_SECONDS:g} s." if rows[0]["seconds"] > MOST_SECONDS else None)


if __name__ == "__main__":
    main()
