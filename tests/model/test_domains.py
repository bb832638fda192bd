import json

import numpy as np
import pytest

from contactscope.model.contact_map import ContactMap
from contactscope.model.domain_words import packing_warnings
from contactscope.model.domains import find_domains
from contactscope.model.record import Record
from contactscope.model.target import Target, format_residues
from contactscope.storage.result_folder import ResultFolder
from tests.support.samples import TRYPSIN
from tests.support.validation_samples import NATIVE, prediction_of, two_domains

BARREL = slice(5, 105)
TARGET = Target.single("two", "two", TRYPSIN.sequence[BARREL] * 2)


def ranges(prediction):
    return [format_residues(domain.residues) for domain in find_domains(prediction)]


@pytest.mark.parametrize(
    ("backbone", "expected"),
    [
        (NATIVE[BARREL], ["1-100"]),
        (two_domains(BARREL), ["1-100", "101-200"]),
        (two_domains(BARREL, inserted_at=50), ["1-50,151-200", "51-150"]),
    ],
)
def test_domains_in_a_row_and_one_inside_another(backbone, expected):
    assert ranges(prediction_of(backbone)) == expected


def test_an_even_haze_or_an_empty_tail_is_no_second_domain_and_plain_scores_have_none():
    assert ranges(ContactMap.from_matrix("haze", np.full((200, 200), 0.03), calibrated=True)) == ["1-200"]
    with_tail = np.pad(prediction_of(NATIVE[BARREL]).matrix(), (0, 60))
    assert ranges(ContactMap.from_matrix("tail", with_tail, calibrated=True)) == ["1-160"]
    assert ranges(ContactMap.from_matrix("scores", with_tail)) == []


def test_packing_is_unsupported_until_strong_pairs_join_the_domains():
    apart = prediction_of(two_domains(BARREL))
    assert "1-100 and 101-200" in packing_warnings(find_domains(apart), TARGET)[0]
    assert not packing_warnings(find_domains(apart), TARGET, np.arange(200) < 100)
    matrix = apart.matrix()
    matrix[20:24, 150:154] = 0.9
    packed = find_domains(ContactMap.from_matrix("packed", matrix, calibrated=True))
    assert len(packed) == 2
    assert not packing_warnings(packed, TARGET)


def test_run_json_lists_the_domains(tmp_path):
    ResultFolder(tmp_path).save(Record(TARGET).with_prediction(prediction_of(two_domains(BARREL))), {})
    first, second = json.loads((tmp_path / "run.json").read_text())["domains"]
    assert (first["residues"], second["residues"]) == ("1-100", "101-200")
    assert first["expected_precision"]["L"] > 90
