import pytest

from svmqp.base import parallel, settings


@pytest.fixture(params=[1, 3], autouse=True)
def thread_count(request, monkeypatch):
    monkeypatch.setattr(settings, "_overrides", {"threads": request.param})
    return request.param


def list_indices(block):
    return list(range(block.start, block.stop))


def test_map_parallel_preserves_order():
    assert parallel.map_parallel(lambda k: k * k, range(9)) == [k * k for k in range(9)]


def test_map_parallel_propagates_exception():
    with pytest.raises(ZeroDivisionError):
        parallel.map_parallel(lambda k: 1 / k, [1, 0])


def test_map_slices_parallel_covers_range_with_aligned_slices(thread_count):
    slices = parallel.map_slices_parallel(list_indices, 1001, estimated_nanoseconds=1e9, alignment=16)

    assert [index for indices in slices for index in indices] == list(range(1001))
    assert [indices[0] % 16 for indices in slices] == [0] * thread_count


def test_map_blocks_parallel_covers_range_within_block_size():
    blocks = parallel.map_blocks_parallel(list_indices, 1001, max_block_size=64, products_per_row=1)

    assert [index for indices in blocks for index in indices] == list(range(1001))
    assert max(map(len, blocks)) <= 64
