"""Traces each of the engine's steps into an ONNX graph."""

import copy
import io
import json
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quant_pre_process, quantize_dynamic
from torch import Tensor, nn

from datasets_scripts.output import ASIDE

from ..core.engine_steps import STEPS
from ..core.engine_torch import TorchEngine
from ..core.modeling_network import HeadlineNetwork
from ..core.search_cut import Found
from ..core.search_cut_choice import USUAL, Cutter, as_arrays
from ..core.search_engine import Engine, Job, Order
from ..core.search_headlines import write_freely
from ..core.text_cuts import Stretch
from ..hub.pulling import GRAPHS
from . import manifest
from .engine import OnnxEngine

_OPSET = 20
_SAMPLE = "昨晚，主队以3-1战胜客队，取得五连胜。赛后，主教练称赞了全队的表现。"
_OWNER = "network."


class _Recorder(TorchEngine):
    """Keeps arguments with which each step can be traced."""

    def __init__(self, network: HeadlineNetwork) -> None:
        super().__init__(network)
        self.calls: dict[str, Sequence[Any]] = {}

    def run(self, step: str, *inputs: Any) -> Sequence[Any]:
        self.calls[step] = [
            tuple(part.numpy() for part in one) if isinstance(one, tuple) else torch.as_tensor(one).numpy()
            for one in inputs
        ]
        return super().run(step, *inputs)


class _Step(nn.Module):
    def __init__(self, network: HeadlineNetwork, name: str) -> None:
        super().__init__()
        self.network, self._step = network, STEPS[name]

    def forward(self, *inputs: Any) -> Any:
        return self._step(self.network, *inputs)


def _write_sample(engine: Engine) -> None:
    """Takes each step that the model has."""
    jobs, order = [Job([*engine.traits.vocabulary.encode(_SAMPLE), engine.traits.eos])], Order(4, beams=2)
    write_freely(engine, jobs, order)
    if engine.traits.has_cuts:
        cutter = Cutter(engine, jobs, order)
        cutter.search([0], USUAL)
        if engine.traits.has_ranker:
            found = [Found((Stretch(0, 0, end),), -end, ()) for end in (2, 3)]
            engine.run("rank_cuts", cutter.reading, *as_arrays([found]))


def _sizes(values: Sequence[Any]) -> list[int]:
    """Of each group, and 0 for a lone array."""
    return [len(one) if isinstance(one, tuple) else 0 for one in values]


def _trace(network: HeadlineNetwork, name: str, call: Sequence[Any]) -> tuple[onnx.ModelProto, list[int]]:
    """The graph, for one article of any length, and the groups that its results form."""
    step, file = _Step(network, name).eval(), io.BytesIO()
    inputs = tuple(tuple(map(torch.tensor, one)) if isinstance(one, tuple) else torch.tensor(one) for one in call)
    flat: list[Tensor] = [part for one in inputs for part in (one if isinstance(one, tuple) else [one])]
    axes = {f"input_{i}": {axis: f"size_{i}_{axis}" for axis in range(1, one.dim())} for i, one in enumerate(flat)}
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        # The newer exporter fixes an LSTM's length. Folding would copy weights into the graph.
        options: dict[str, Any] = {"dynamo": False, "do_constant_folding": False, "export_params": False}
        options["keep_initializers_as_inputs"] = True  # or weights that happen to be equal would be merged
        torch.onnx.export(step, inputs, file, input_names=[*axes], dynamic_axes=axes, opset_version=_OPSET, **options)  # type: ignore[arg-type]
        return onnx.load_from_string(file.getvalue()), _sizes(step(*inputs))


def _link_weights(graph: onnx.GraphProto, weights: dict[str, Tensor], embed: bool) -> list[str]:
    """Make the weights constants: embedded, or left for the engine to give, whose names are returned."""
    used = {name for node in graph.node for name in node.input}
    names = [one.name.removeprefix(_OWNER) for one in graph.input if one.name.startswith(_OWNER) and one.name in used]
    inputs = [one for one in graph.input if not one.name.startswith(_OWNER)]
    graph.ClearField("input")
    graph.input.extend(inputs)
    for node in graph.node:
        node.input[:] = [name.removeprefix(_OWNER) for name in node.input]
    for name in names:
        tensor = onnx.numpy_helper.from_array(weights[name].numpy(), name)
        if not embed:
            onnx.external_data_helper.set_external_data(tensor, "model.safetensors")
            tensor.ClearField("raw_data")
        graph.initializer.append(tensor)
    return [] if embed else names


def _shorten_names(graph: onnx.GraphProto) -> None:
    """The tracer's own make up most of a file."""
    short = {
        name: f"v{index}" for index, name in enumerate(name for node in graph.node for name in node.output if name)
    }
    for index, node in enumerate(graph.node):
        node.name = f"n{index}"
        node.input[:], node.output[:] = ([short.get(name, name) for name in some] for some in (node.input, node.output))
    for output in graph.output:
        output.name = short.get(output.name, output.name)
        output.type.tensor_type.ClearField("shape")  # the sample's


def _quantize(path: Path) -> None:
    quant_pre_process(path, path, skip_symbolic_shape=True)  # folds each weight into the form that its operator takes
    # Seven bits, because products of eight overflow on processors without VNNI.
    quantize_dynamic(path, path, ["MatMul", "LSTM"], per_channel=True, reduce_range=True)


def write_graphs(network: HeadlineNetwork, model: Path, folder: Path, int8: bool = False) -> None:
    """For `network`, which is saved in `model`."""
    network = copy.deepcopy(network).cpu().float().eval()
    weights, steps = network.state_dict(), {}
    folder.mkdir(exist_ok=True)
    _write_sample(recorder := _Recorder(network))
    for name, call in recorder.calls.items():
        traced, groups = _trace(network, name, call)
        steps[name] = {"groups": groups, "weights": _link_weights(traced.graph, weights, embed=int8)}
        _shorten_names(traced.graph)
        (path := folder / f"{name}.onnx").write_bytes(traced.SerializeToString())
        if int8:
            _quantize(path)
    described = {
        "format_version": manifest.FORMAT_VERSION,
        "network": manifest.network_of(vars(network.config)),
        "weights": manifest.checksum(model) if int8 else None,
        "shapes": {name: list(one.shape) for name, one in weights.items()},
        "steps": steps,
    }
    (folder / manifest.FILE).write_text(json.dumps(described) + "\n")


def export(model: HeadlineNetwork, tokenizer: Any, folder: Path, int8: bool = False) -> None:
    """Write a model folder with graphs. It appears whole or not at all, and replaces nothing."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder}: already exists; export to a new or empty folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=ASIDE) as aside:
        model.save_pretrained(draft := Path(aside, "model"))
        tokenizer.save_pretrained(draft)
        write_graphs(model, draft, draft / GRAPHS, int8)
        try:
            _write_sample(OnnxEngine(draft, draft / GRAPHS))
        except ValueError as error:
            raise ValueError(f"this model cannot be exported: {error}") from error
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
