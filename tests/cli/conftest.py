import json
from dataclasses import dataclass

import pytest

from parc_lib.cli.main import main


@dataclass
class Command:
    """Runs `parc` in this process, in an empty folder."""

    capsys: pytest.CaptureFixture

    def run(self, *arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *self.capsys.readouterr()

    def text(self, *arguments):
        status, out, err = self.run(*arguments)
        assert status == 0, err
        return out

    def json(self, *arguments):
        result = json.loads(self.text(*arguments, "--json"))
        assert result["seconds"] >= 0
        return result

    def error(self, *arguments):
        status, out, err = self.run(*arguments, "--json")
        assert status != 0
        assert out == ""
        assert "Unexpected" not in err
        return err


@pytest.fixture
def parc(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PARC_TRACEBACK", raising=False)
    return Command(capsys)
