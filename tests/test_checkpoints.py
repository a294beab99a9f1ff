import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, BertConfig, BertModel

from sgcore.errors import InputError, ModelError
from sgeval.models.local.checkpoints import find_checkpoint


@pytest.fixture
def weights(tmp_path):
    config = BertConfig(vocab_size=8, hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4)
    BertModel(config).save_pretrained(tmp_path)
    return tmp_path / "model.safetensors"


def load(weights):
    return find_checkpoint(str(weights.parent)).load_model(AutoModel, torch.device("cpu"), torch.float32)


def test_a_renamed_tensor_is_refused_and_changes_the_revision(weights):
    assert not load(weights).training
    revision = find_checkpoint(str(weights.parent)).revision
    tensors = {name: tensor.clone() for name, tensor in load_file(weights).items()}
    tensors["renamed"] = tensors.pop("pooler.dense.weight")
    save_file(tensors, weights)
    assert find_checkpoint(str(weights.parent)).revision != revision
    with pytest.raises(ModelError, match=r"pooler\.dense\.weight"):
        load(weights)


def test_cut_weights_are_our_error(weights):
    weights.write_bytes(weights.read_bytes()[:100])
    with pytest.raises(ModelError, match="cannot be loaded"):
        load(weights)


def test_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(InputError, match=r"no config\.json"):
        find_checkpoint(str(tmp_path))
