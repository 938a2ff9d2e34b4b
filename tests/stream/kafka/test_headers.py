from types import SimpleNamespace

import pytest

from perchcast.errors import Unusable
from perchcast_stream.kafka.headers import value_of


@pytest.mark.parametrize("header", ["__value_schema_id", "apicurio.value.globalId"])
def test_a_value_whose_schema_is_named_in_a_header_is_taken_only_as_json(header):
    avro, json = b"\x04t1\x2aThe ferry is on fire.", b'{"text": "The ferry is on fire."}'
    with pytest.raises(Unusable, match="Avro and Protobuf"):
        value_of(SimpleNamespace(value=avro, headers=[(header, b"\x01")]))
    assert value_of(SimpleNamespace(value=json, headers=[(header, b"\x01")])) == json
    assert value_of(SimpleNamespace(value=b"The ferry.", headers=[("trace", b"1")])) == b"The ferry."
