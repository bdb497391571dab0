import pytest

from memgit.formats.descriptions import find_description, with_description
from memgit.formats.document import parse_document
from memgit.formats.front_matter import read_front_matter, with_field, without_front_matter


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Kiln: fire slowly", "Kiln: fire slowly"),
        ('Kiln: the setting is "slow"', 'Kiln: the setting is "slow"'),
        ("'Slow' kiln: for bowls", "'Slow' kiln: for bowls"),
        ("Kiln: fire slowly\n\n  and cool overnight", "Kiln: fire slowly and cool overnight"),
        ('"Fire slowly"\nuse: for: bowls', "Fire slowly"),
        (">-\n  Fire\n  slowly\nuse: for: bowls", "Fire slowly"),
        ("Kiln: fire slowly\n# a comment", "Kiln: fire slowly"),
    ],
)
def test_a_description_is_read_whole_from_what_is_not_yaml(written, read):
    assert read_front_matter(f"---\nname: kiln\ndescription: {written}\n---\n") == ("kiln", read)


def test_rewording_a_description_that_is_not_yaml_keeps_its_last_quote():
    note = parse_document("kiln.md", b'---\ndescription: Kiln 2: set to "slow"\n---\n')
    reworded = with_description(note, find_description(note).text.replace("2", "3"))
    assert find_description(reworded).text == 'Kiln 3: set to "slow"'


@pytest.mark.parametrize(
    ("now", "restored"),
    [
        ("name: kiln\ntype: user", "name: kiln\ndescription: >\n  Slow\ntype: user"),
        ("type: user\ndescription:", "type: user\ndescription: >\n  Slow"),
        ("type: user", "description: >\n  Slow\ntype: user"),
    ],
)
def test_a_field_comes_back_as_it_was_written(now, restored):
    earlier = "---\ndescription: >\n  Slow\n---"
    assert with_field(f"---\n{now}\n---", "description", earlier) == f"---\n{restored}\n---"


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("---\nname: kiln\n---\nBowls\n", "Bowls\n"),
        ("---\nname: kiln\n---", ""),
        ("---\nBowls\n---\nCups\n", "---\nBowls\n---\nCups\n"),
    ],
)
def test_only_fields_between_rules_are_front_matter(text, body):
    assert without_front_matter(text) == body
