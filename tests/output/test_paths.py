from hypothesis import given
from hypothesis import strategies as st

from skinmask.output.paths import get_output_stems

FILE_NAMES = st.lists(st.sampled_from(["a", "A", "jpg", "png"]), min_size=1, max_size=4)


@given(st.sets(FILE_NAMES.map(".".join)))
def test_output_stems_are_distinct(names):
    assert len(set(get_output_stems(sorted(names)).values())) == len(names)


def test_only_colliding_stems_keep_their_suffix():
    stems = get_output_stems(["a.jpg", "A.png", "b.jpg"])
    assert stems == {"a.jpg": "a.jpg", "A.png": "A.png", "b.jpg": "b"}
