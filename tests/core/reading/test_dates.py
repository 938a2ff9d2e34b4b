import pytest

from perchcast.errors import Unusable
from perchcast.reading.dates import DateOrder, evident_order, iso_date


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2026-03-02T20:00Z", "2026-03-02T20:00Z"),
        ("2026-03-02 20:00:00+01:00", "2026-03-02T20:00:00+01:00"),
        ("2026/03/02", "2026-03-02"),
        (20260302, "2026-03-02"),
        ("02.03.2026 20:15", "2026-03-02T20:15:00"),
        ("2. März 2026 um 20:15 Uhr", "2026-03-02T20:15:00"),
        ("March 2nd, 2026 8:15 PM EST", "2026-03-02T20:15:00-05:00"),
        ("Mon, 02 Mar 2026 20:15:00 GMT", "2026-03-02T20:15:00Z"),
        ("2 Mar 2026 20:15 GMT+1", "2026-03-02T20:15:00+01:00"),
        ("13/02/2026", "2026-02-13"),
        ("02/02/2026", "2026-02-02"),
        (1772482500, "2026-03-02T20:15:00Z"),
        ("1772482500000", "2026-03-02T20:15:00Z"),
    ],
)
def test_any_clear_spelling_becomes_iso(written, iso):
    assert iso_date(written, None) == iso


@pytest.mark.parametrize("written", ["March 2026", "20:15", "46117", "2026", "31.02.2026", "soon", True, [1]])
def test_nothing_is_filled_in(written):
    with pytest.raises(Unusable, match="not a full date"):
        iso_date(written, None)


def test_an_ambiguous_date_needs_the_option():
    with pytest.raises(Unusable, match="--date-order"):
        iso_date("01/02/2026", None)
    assert [iso_date("01/02/2026", order) for order in DateOrder] == ["2026-02-01", "2026-01-02"]


def test_the_order_leaves_dates_that_start_with_the_year_alone():
    assert iso_date("2026/01/02", DateOrder.DMY) == "2026-01-02"


def test_a_date_that_contradicts_the_order_is_refused():
    with pytest.raises(Unusable, match="does not fit"):
        iso_date("13/02/2026", DateOrder.MDY)


def test_an_ambiguous_zone_is_refused():
    with pytest.raises(Unusable, match="CST"):
        iso_date("2 March 2026 20:00 CST", None)


def test_a_column_proves_its_order_unless_it_is_mixed():
    assert evident_order(["01/02/2026", "13/02/2026", None]) == DateOrder.DMY
    assert evident_order(["02/13/2026", "13/02/2026"]) is None
