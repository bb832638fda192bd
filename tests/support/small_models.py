"""`fusion`'s real plumbing around the smallest ESM-2."""

import torch

from contactscope.predictors.fusion.disorder import DisorderNetwork
from contactscope.predictors.fusion.download import HubFile, LanguageModel
from contactscope.predictors.fusion.esm_features import ATTENTION_CHANNELS, AttentionProjection
from contactscope.predictors.fusion.esm_weights import load_encoder
from contactscope.predictors.fusion.fusion_model import FusionModel
from contactscope.predictors.fusion.heads import CopiesHead, cis_head
from contactscope.predictors.fusion.inference import Heads
from contactscope.predictors.fusion.network import Network
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from contactscope.runtime.weights import load_weights

ESM2_8M = LanguageModel(
    "facebook/esm2_t6_8M_UR50D",
    "c731040fcd8d73dceaa04b0a8e6329b345b0f5df",
    HubFile(775, "facb9355e8252149f6f99dff5fd1e32e890c3c655362b261d0c81cd6b5839c85"),
    HubFile(31_384_292, "24c5fa474c48f3b754b86efe752d5f189d2bcd88190fa2270fc92b2ef3034189"),
)


def small_fusion_model(folder, store=None, device=CPU, precision=torch.float32):
    """The network has the shipped weights but for those that read the embedding, and the rest is random."""
    torch.manual_seed(0)
    network = Network(320).eval()
    weights = {name: values for name, values in load_weights("fusion").items() if "read_embedding" not in name}
    network.load_state_dict(weights, strict=False)
    projection = AttentionProjection(torch.randn(6, ATTENTION_CHANNELS, 20) / 5, torch.zeros(ATTENTION_CHANNELS))
    encoder = load_encoder(folder, device, precision, store or folder, Job())
    heads = Heads(CopiesHead(320), cis_head(320), DisorderNetwork(320))
    torch.nn.init.constant_(heads.disorder.write_disorder.bias, -5)
    return FusionModel(encoder, projection, network.to(device), Heads(*(head.eval().to(device) for head in heads)))
