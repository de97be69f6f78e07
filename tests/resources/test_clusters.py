import pytest

from nerbench.errors import InputError
from nerbench.resources.clusters import open_clusters


@pytest.mark.parametrize(
    "text", ["01\tcat\t5\n110\tCat\t2\n", "\ufeff01 cat 5\r\n\r\n110 Cat 2", "01\tcat\n110\tCat\n"]
)
def test_paths_are_found_by_exact_case(tmp_path, text):
    (tmp_path / "paths").write_bytes(text.encode())
    assert open_clusters(str(tmp_path / "paths")).paths(["Cat", "CAT", "cat"]) == [
        "110",
        None,
        "01",
    ]


def test_swapped_columns_are_refused(tmp_path):
    (tmp_path / "paths").write_text("01\tcat\t5\ndog\t10\t3\n")
    with pytest.raises(InputError, match="line 2"):
        open_clusters(str(tmp_path / "paths"))


def test_real_clusters_put_weekdays_together(real_data):
    monday, friday, dog = open_clusters("brown-en").paths(["Monday", "Friday", "dog"])
    assert monday == friday != dog
