"""What repeat() says of a program whose trace is not the record's."""

import shutil
from dataclasses import replace

import pytest

import secnvm

pytestmark = pytest.mark.skipif(
    not shutil.which("valgrind"), reason="needs Valgrind: sudo apt install valgrind"
)


@pytest.fixture(scope="module")
def record():
    (made,) = secnvm.run(["true"], "secure_wb")
    other = {"trace_sha256": "0" * 64, "model_sha256": "0" * 64}
    return replace(made, provenance=made.provenance | other)


def test_another_model_does_not_excuse_another_trace(record, caplog):
    secnvm.repeat(record)
    assert "made other accesses than in the record" in caplog.text

    piped = replace(record, provenance=record.provenance | {"stdin_unrecorded": True})
    with pytest.raises(secnvm.InputError, match="ran differently"):
        secnvm.repeat(piped)


def test_a_record_that_names_no_tracer_repeats_with_a_warning(record, caplog):
    old = {k: v for k, v in record.provenance.items() if k != "tracer_sha256"}
    secnvm.repeat(replace(record, provenance=old | {"stdin_unrecorded": True}))
    assert "traced by another version of the tracer" in caplog.text
    assert "made other accesses" not in caplog.text
