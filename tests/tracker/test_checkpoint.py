import pytest

from parc_lib.errors import InputError
from parc_lib.tracker.checkpoint import load_checkpoint, save_checkpoint
from parc_lib.tracker.policy import SHIPPED_POLICY


def test_a_network_wider_than_its_weights_is_refused_before_it_is_built(character, tmp_path):
    shipped = load_checkpoint(SHIPPED_POLICY, character)
    vast = shipped.agent.changed(model={"actor_net": [16_384] * 16})
    save_checkpoint(shipped._replace(agent=vast), character, tmp_path / "vast.ckpt")
    with pytest.raises(InputError, match="do not fit its own network"):
        load_checkpoint(tmp_path / "vast.ckpt", character)
