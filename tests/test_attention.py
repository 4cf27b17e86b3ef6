"""Random trees of segments, read together and piece by piece, against each path read alone by `transformers`."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from evolvenav_benchmarks.subjects import plain
from evolvenav_model.checkpoints.checkpoint import load_checkpoint, own_weights, save_checkpoint
from evolvenav_model.engine.batching import of_like_size
from evolvenav_model.engine.cpu_linear import HAS_FBGEMM, HalfWeightLinear
from evolvenav_model.engine.cpu_tuning import for_inference, rounded_up
from evolvenav_model.engine.prefix_cache import PrefixCache, TokenBatch
from evolvenav_model.engine.tree_attention import windows_of
from evolvenav_model.prompting.segments import Segment
from evolvenav_world.errors import UserError


@pytest.fixture(scope="module", params=["llama", "qwen3", "gpt2", "llama in float16"])
def twins(request, agent_of):
    kind, _, stored = request.param.partition(" in ")
    agent = agent_of(kind, **({} if kind == "gpt2" else {"num_key_value_heads": 2}))
    if stored:
        agent.llm.half().float()
    twin = plain(agent)
    return for_inference(agent), twin


@st.composite
def trees(draw):
    segments = []
    for length in draw(st.lists(st.sampled_from([1, 2, 7, 40, 90]), min_size=1, max_size=4)):
        first = draw(st.integers(0, 1000))
        segments.append(Segment(draw(st.sampled_from(segments or [None])), list(range(first, first + length))))
    return segments


def token_ids_to(segment):
    return [*token_ids_to(segment.parent), *segment.token_ids] if segment else []


def check(twin, reading):
    for segment in reading.starts:
        alone = twin.llm.base_model(torch.tensor([token_ids_to(segment)], device=twin.device)).last_hidden_state[0]
        together = reading.states((segment, offset) for offset in range(len(segment)))
        torch.testing.assert_close(together, alone[-len(segment) :], atol=1e-4, rtol=1e-4)


@settings(max_examples=20)
@given(st.lists(trees(), min_size=1, max_size=5), st.randoms())
def test_segments_see_only_their_own_ancestors_however_they_join_and_part(twins, forest, rng):
    (agent, twin), segments = twins, [segment for tree in forest for segment in tree]
    with torch.no_grad():
        prefix_cache = PrefixCache(agent.read)
        check(twin, prefix_cache.read(rng.sample(segments, rng.randint(1, len(segments)))))
        check(twin, prefix_cache.read([Segment(segments[0], [5]), *segments]))
        trunks = [rng.choices(tree, k=2) for tree in forest]
        parts = [prefix_cache.only(pair) for pair in trunks]
        parts.insert(rng.randrange(len(parts)), PrefixCache(agent.read))
        leaves = [Segment(trunk, [7, 8]) for pair in [[None], *trunks] for trunk in pair]
        reading = PrefixCache.joined(parts).read(leaves)
        assert len(reading.hidden) == 2 * len(leaves), "a trunk was read again"
        check(twin, reading)


def test_the_attention_of_a_cpus_bfloat16_training_agrees_too(agent_of):
    agent, root = agent_of("llama", num_key_value_heads=2), Segment(None, [1, 2, 3])
    leaves = [Segment(root, [4, 5]), Segment(root, [6]), Segment(None, list(range(9)))]
    exact = PrefixCache(agent.read).read(leaves).hidden
    with torch.autocast(agent.device.type, torch.bfloat16):
        torch.testing.assert_close(PrefixCache(agent.read).read(leaves).hidden, exact, atol=0.1, rtol=0)


def test_attention_grows_with_the_branches_and_not_with_their_square():
    root = Segment(None, list(range(50)))
    cells = [
        sum(window.mask.size for window in windows_of(TokenBatch(leaves).spans, torch.device("cpu")))
        for leaves in ([Segment(root, list(range(100))) for _ in range(count)] for count in (3, 30))
    ]
    assert cells[1] <= 10 * cells[0]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("bloom", {}), ("falcon", {}), ("gemma2", {}), ("lfm2", {"layer_types": ["conv", "full_attention"]}), ("vit", {})],
)
def test_a_backbone_that_would_be_read_wrongly_is_refused(agent_of, kind, settings):
    with pytest.raises(UserError, match=f"is of the kind {kind}, and a backbone needs plain attention"):
        agent_of(kind, **settings)


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(1, 50))), st.integers(1, 5000))
def test_batches_of_like_size_hold_every_item_within_the_limit(shapes, limit):
    batches = of_like_size(shapes, lambda shape: shape, limit)
    assert [shape for batch in batches for shape in batch] == sorted(shapes)
    for batch in batches:
        assert len(batch) == 1 or len(batch) * math.prod(map(max, zip(*batch, strict=True))) <= limit


@pytest.mark.skipif(not HAS_FBGEMM or torch.cuda.is_available(), reason="it is for x86 processors")
@pytest.mark.parametrize("storage", ["float16", "int8"])
def test_weights_are_held_in_float16_only_where_that_loses_nothing(agent_of, tmp_path, storage):
    agent = agent_of("llama", attention_bias=True)
    save_checkpoint(agent, tmp_path, agent.config, [], storage, own_weights(agent).items())
    stored, packed = load_checkpoint(tmp_path), for_inference(load_checkpoint(tmp_path))
    layers = [name for name, layer in stored.llm.named_modules() if isinstance(layer, torch.nn.Linear)]
    assert all(isinstance(packed.llm.get_submodule(name), HalfWeightLinear) for name in layers)
    assert not any(isinstance(layer, HalfWeightLinear) for layer in for_inference(agent).modules())
    leaves = [Segment(None, list(range(30)))]
    with torch.no_grad():
        logits = [each.token_logits(each.read(TokenBatch(leaves), None)) for each in (stored, packed)]
    torch.testing.assert_close(*logits, atol=1e-4, rtol=1e-4)


def test_passes_come_in_few_sizes_with_little_filler():
    sizes = {tokens: rounded_up(tokens) for tokens in range(1, 1025)}
    assert len(set(sizes.values())) == 48
    assert all(0 <= size - tokens <= max(3, tokens / 8) for tokens, size in sizes.items())
