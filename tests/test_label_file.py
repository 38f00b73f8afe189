import pytest

from rumorwatch.errors import InputError
from rumorwatch.label_file import read_labels


def read(tmp_path, text):
    (tmp_path / "labels").write_text(text, newline="")
    return read_labels(tmp_path / "labels")


@pytest.mark.parametrize(
    "text",
    [
        "cascade_id,label\n1,false\n2,non-rumor\n",
        "\ufeffMy labels\r\n\r\nCascade ID; Label ;note\r\n1;FALSE;\r\n;;\r\n2;Non rumour;ok",
        'label\tcascade_id\n"false"\t"1"\nnon-rumor\t2\nfalse\t1',
        '{"cascade_id": 1, "label": false}\n\n{"cascade_id": "2", "label": "non-rumor"}',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == {"1": ("false", None), "2": ("non-rumor", None)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,class\n1,false", "no header row"),
        ("cascade_id,label\n5.2E+17,false", r"line 2: the id 5.2E\+17 was rounded"),
        ("cascade_id,label\n1,false\n1,true", "line 3: cascade '1' already has another label"),
        ('{"cascade_id": 1, "label": "false"}\n{"casc', "line 2: Input data was truncated"),
    ],
)
def test_unusable_files_name_the_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
