import torch
from hypothesis import given
from hypothesis import strategies as st

from contactscope.predictors.fusion.blocks import Convolution


@given(st.integers(1, 2), st.integers(1, 45), st.sampled_from([3, 48, 200]))
def test_the_quick_convolution_is_torchs(batch, length, width):
    torch.manual_seed(length)
    block = Convolution(width)
    pair = torch.randn(batch, length, length, width)
    torch.nn.init.normal_(block.out.weight)
    expected = block(pair)
    with torch.no_grad():
        assert (block(pair) - expected).norm() < 1e-4 * expected.norm()
