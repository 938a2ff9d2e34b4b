import pytest
from aiokafka import TopicPartition

from perchcast_stream.embed import converter
from perchcast_stream.embed.driver import Run
from perchcast_stream.metrics.series import EmbedMetrics, ServiceMetrics
from perchcast_stream.tasks import Interrupted
from tests.stream.writer.records import record

OUT_OF_MEMORY = [
    RuntimeError("CUDA out of memory. Tried to allocate 20.00 MiB"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("Failed to allocate memory for requested buffer of size 1048576"),
    MemoryError(),
]


def convert(embedder, monkeypatch, errors):
    """The model raises these on the one transcript, in turn, and never fails on another text."""
    embed = embedder.embed

    def failing(transcripts):
        if errors and transcripts[0].id:
            raise errors.pop()
        return embed(transcripts)

    monkeypatch.setattr(embedder, "embed", failing)
    monkeypatch.setattr(converter, "_MEMORY_WAITS", (0, 0))
    run = Run(TopicPartition("in", 0), "", 0, 0, 1, [record(b"The ferry is on fire")])
    return converter.Converter(embedder, EmbedMetrics(ServiceMetrics()), False).convert(run)


@pytest.mark.parametrize("error", OUT_OF_MEMORY)
def test_a_lack_of_memory_is_waited_out_and_never_rejects(embedder, monkeypatch, error):
    assert [each.link.kind for each in convert(embedder, monkeypatch, [error] * 2)] == ["transcript"]
    with pytest.raises(Interrupted, match="out of memory"):
        convert(embedder, monkeypatch, [error] * 3)
