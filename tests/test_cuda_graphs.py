"""Replayed passes against ordinary ones. Without a GPU, a trace of the operations stands in for a graph."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from threading import Event

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from transformers import AutoConfig

from evolvenav_model.checkpoints.checkpoint import new_agent, read_manifest
from evolvenav_model.config import AgentConfig
from evolvenav_model.engine import cuda_graphs, tree_attention
from evolvenav_model.engine.cpu_tuning import for_inference
from evolvenav_model.engine.cuda_graphs import GraphRunner
from evolvenav_model.engine.prefix_cache import PrefixCache
from evolvenav_model.engine.session import Session
from evolvenav_model.navillm.wording import Wording
from evolvenav_model.prompting.segments import Segment
from evolvenav_training.evaluation.runner import begin

NEEDS_THE_HOST = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="real CUDA graphs need a GPU")


class Tracer:
    """As in a graph, a replay runs none of the function's Python, reads the same inputs and overwrites its output."""

    def __init__(self):
        self.replays = []  # of each trace

    def __call__(self, function, inputs):
        trace, output, number = make_fx(function)(*inputs), function(*inputs), len(self.replays)
        for operation in (node.target for node in trace.graph.nodes):
            assert not NEEDS_THE_HOST & set(getattr(operation, "tags", ())), f"{operation} waits for the device"
            assert operation != torch.ops.aten.lift_fresh_copy.default, "a tensor is made on the host"
        self.replays.append(0)

        def replay():
            self.replays[number] += 1
            return output.copy_(trace(*inputs))

        return replay


def traced(agent, buffer_bytes=2**22):
    twin, tracer = deepcopy(agent), Tracer()
    twin.graphs = GraphRunner(twin.llm, tracer, buffer_bytes)
    return twin, tracer


@pytest.fixture(autouse=True)
def short_texts_and_a_gpus_windows(monkeypatch):
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 5)
    monkeypatch.setattr(tree_attention, "CPU_CELLS", tree_attention.GPU_CELLS)


@pytest.fixture(scope="module")
def llama(agent_of):
    return agent_of("llama", num_key_value_heads=2)


@pytest.fixture(scope="module", params=["paper", "searcher"])
def agent(request, tiny_backbone):
    if request.param == "searcher":
        return request.getfixturevalue("searcher")
    torch.manual_seed(0)
    return new_agent(AgentConfig(backbone=tiny_backbone, navillm=Wording(), scene_width=32), read_manifest().lexicon)


def serve(agent, world):
    """Runs join and part as in the server. Each batch's reasoning alternates with that of a run on its own."""
    episodes = list(world.episodes("demo", "val_unseen").values())[:4]
    walks = [begin(agent, (world.building(episode.building), episode), 15) for episode in episodes]
    alone, *sessions = [Session(agent, [walk.map]) for walk in walks]
    numbers, texts = [], []
    for count in (1, 2, 3, 3):
        for walk in walks:
            walk.observe()
        joined = Session.joined(sessions[:count])
        for session in (joined, alone):
            for decision in session.step(lambda run_map, step, _: run_map.candidates[-1]):
                numbers += [*decision.probabilities, decision.confidence]
        texts += [*zip(joined.reason(), alone.reason(), strict=False), joined.explain()]
        sessions[:count] = joined.split()
    return numbers, texts


def check_serving(graphed, agent, world):
    (numbers, texts), (right_numbers, right_texts) = serve(graphed, world), serve(agent, world)
    assert numbers == pytest.approx(right_numbers, abs=1e-4)
    assert texts == right_texts


def states(agent, lengths, rows=1, first=0):
    """Reads a pass of each length in each of some runs. No state is looked at before the last pass has run."""
    prefix_cache, tips, passes = PrefixCache(agent.read), [None] * rows, []
    for length in lengths:
        tips = [Segment(tip, [first + 7 * row + n for n in range(length)]) for row, tip in enumerate(tips)]
        passes.append(prefix_cache.read(tips).hidden)
    return torch.cat(passes)


def check_states(graphed, agent, *arguments):
    torch.testing.assert_close(states(graphed, *arguments), states(agent, *arguments), atol=1e-4, rtol=1e-4)


def test_replays_decide_and_say_the_same_as_sessions_join_and_split(agent, world):
    graphed, tracer = traced(agent)
    check_serving(graphed, agent, world)
    assert max(tracer.replays) > 20


@torch.no_grad()
@pytest.mark.parametrize("kind", sorted(cuda_graphs.MODEL_TYPES))
def test_one_trace_serves_every_length_and_run_of_its_bucket(agent_of, kind):
    agent = agent_of(kind, **({} if kind == "gpt2" else {"num_key_value_heads": 2}))
    graphed, tracer = traced(agent)
    check_states(graphed, agent, [9, 1, 8, 3, 1], 3)
    check_states(graphed, agent, [200, 2, 8, 1], 4, 500)
    assert tracer.replays == [7]


@torch.no_grad()
def test_the_traces_stay_few_as_a_run_grows(llama):
    graphed, tracer = traced(llama)
    check_states(graphed, llama, [1, *range(1, 45)])
    assert tracer.replays == [22, 9, 1, 12]


@torch.no_grad()
def test_a_long_pass_and_a_cache_that_outgrows_the_buffer_run_without_graphs(llama):
    token_bytes = 2 * 4 * 8 * 4  # layers, heads for keys and values, their width, and a float32
    graphed, tracer = traced(llama, 640 * token_bytes)
    check_states(graphed, llama, [5, 3, 600, 2, 1, 40])
    assert tracer.replays == [1, 1]


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_only_passes_under_no_grad_are_captured(llama, mode):
    graphed, tracer = traced(llama)
    with mode():
        check_states(graphed, llama, [5, 3])
    assert not tracer.replays


def test_threads_may_share_an_agent(llama):
    graphed, tracer = traced(llama)
    check = torch.no_grad()(lambda first: check_states(graphed, llama, [3] * 20, 1, first))
    check(0)  # tracing is not for threads
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, (100, 200, 300)))
    assert tracer.replays == [4 * 19]


@torch.no_grad()
def test_graphs_go_with_their_agent_and_do_not_wait_for_the_collector(llama):
    """It could run during a later capture, when CUDA forbids destroying a graph."""
    graphed = deepcopy(llama)
    graphed.graphs = GraphRunner(graphed.llm, lambda function, inputs: function(*inputs).clone, 2**22)
    gc.disable()
    try:
        states(graphed, [5, 3])
        runner = weakref.ref(graphed.graphs)
        del graphed
        assert runner() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("kind", "rope", "switch", "fit"),
    [
        ("llama", "linear", "", True),
        ("gpt2", None, "1", True),
        ("llama", "linear", "0", False),
        ("llama", "dynamic", "", False),
        ("mixtral", None, "", False),
    ],
)
def test_the_switch_and_the_backbone_decide_on_capture(monkeypatch, kind, rope, switch, fit):
    monkeypatch.setenv("EVOLVENAV_CUDA_GRAPHS", switch)
    settings = {"rope_parameters": {"rope_type": rope, "factor": 2.0}} if rope else {}
    assert cuda_graphs.may_capture(AutoConfig.for_model(kind, **settings)) == fit


def test_only_a_gpu_gets_graphs(llama):
    assert (for_inference(deepcopy(llama)).graphs is not None) == torch.cuda.is_available()


@needs_gpu
def test_real_graphs_decide_and_say_the_same_while_another_thread_uses_the_gpu(agent, world, monkeypatch):
    replayed, replay, done = [], torch.cuda.CUDAGraph.replay, Event()
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replayed.append(id(graph)) or replay(graph))

    def other_work():
        while not done.wait(0.001):
            assert torch.ones(2**22, device=agent.device).sum().item() == 2**22

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(other_work)
        try:
            check_serving(for_inference(deepcopy(agent)), agent, world)
        finally:
            done.set()
    other.result()
    assert len(replayed) > 3 * len(set(replayed)) > 0
