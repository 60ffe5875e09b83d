from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx

from teamrpc.protocol import times


@settings(derandomize=True, database=None)
@given(st.floats(0, 8e9))
@example(951_782_400.0)  # 29 February 2000
@example(4_107_542_400.0)  # 1 March 2100, which no leap day precedes
def test_a_time_on_the_wire_is_read_as_the_standard_library_reads_it(moment):
    text = times.rfc3339(moment)
    assert times.moment(text) == approx(times.typed_moment(text), abs=1e-5, rel=0)
