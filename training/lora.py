"""LoRA through peft. The adapters are merged at the end, so the checkpoint is an ordinary one."""

from torch import nn

from indexing.errors import InputError


def add_lora(model: nn.Module, rank: int) -> None:
    """Every linear layer that would have learned gets an adapter, and only the adapters learn."""
    from peft import LoraConfig, inject_adapter_in_model

    layers = [name for name, layer in model.named_modules() if type(layer) is nn.Linear and layer.weight.requires_grad]
    if not layers:
        raise InputError("the model has no linear layer that learns, so LoRA has nothing to adapt")
    # As one pattern: a list of names would also match frozen layers whose names end the same way.
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules="|".join(layers)), model)


def merge_lora(model: nn.Module) -> None:
    from peft.tuners.lora import LoraLayer

    for name, layer in list(model.named_modules()):
        if isinstance(layer, LoraLayer):
            layer.merge()
            model.set_submodule(name, layer.get_base_layer())
