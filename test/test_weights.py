import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest
import safetensors.numpy

pytest.importorskip("torch", reason="needs the train extra")


from crack_seg_ros.inference.weights import load_weights, locate, save_weights, shipped_models
from crack_seg_ros.networks import ARCHITECTURES
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.resources import share_dir
from crack_seg_ros.training.recipe import read_recipe


def test_every_network_is_shipped_within_25_mb():
    shipped = {load_weights(name).card.network for name in shipped_models()}
    assert shipped == ARCHITECTURES.keys() - {"teacher"}
    assert sum(locate(name).stat().st_size for name in shipped_models()) < 25e6


@pytest.mark.parametrize("name", shipped_models())
def test_shipped_weights_come_from_their_recipes(name):
    card, recipe = (
        load_weights(name).card,
        asdict(read_recipe(share_dir() / "recipes" / f"{name}.yaml")),
    )
    stored = dict(card.provenance["recipe"])  # It lacks the settings that came later.
    for then, now in zip(stored.pop("data"), recipe["data"], strict=True):
        assert then.items() <= now.items()
    assert stored.items() <= recipe.items()
    assert ("Non-commercial" in recipe["terms"]) == (name != "crack_swift_open")


def test_the_open_weights_owe_nothing_to_other_data():
    recipe = load_weights("crack_swift_open").card.provenance["recipe"]
    assert not (recipe["start_from"] or recipe["teacher"] or recipe["pretrained"])
    assert {source["path"] for source in recipe["data"]} == {
        "cracksc",
        "dam",
        "highway",
        "surfaces",
    }


def test_a_pickle_is_refused_unopened(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (path := tmp_path / "weights.pt").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(CrackSegError, match="pickled"):
        load_weights(str(path))
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("length", [0, 5, 1000, -1])
def test_a_truncated_file_is_named(tmp_path, length):
    (path := tmp_path / "cut.safetensors").write_bytes(locate("crack_swift").read_bytes()[:length])
    with pytest.raises(CrackSegError, match=r"cut\.safetensors is truncated"):
        load_weights(str(path))


def test_another_programs_tensors_are_refused(tmp_path):
    safetensors.numpy.save_file({"weight": np.zeros(3)}, path := tmp_path / "other.safetensors")
    with pytest.raises(CrackSegError, match="no weights written by"):
        load_weights(str(path))


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    weights = load_weights("crack_swift")
    save_weights(tmp_path / "new", replace(weights, card=replace(weights.card, format_version=3)))
    with pytest.raises(CrackSegError, match=r"format 3.*upgrade"):
        load_weights(str(tmp_path / "new"))


def test_an_unknown_name_lists_the_known():
    with pytest.raises(CrackSegError, match="crack_swift, crack_swift_open, dual_encoder, rha_net"):
        load_weights("rhanet")
