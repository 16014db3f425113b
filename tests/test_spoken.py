import pytest

from uncurse.spoken import Spoken


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("tv_spend", "TV"),
        ("Spend_YouTube", "YouTube"),
        ("brand_search_cost_usd", "brand search"),
        ("Radio Spend (USD)", "Radio"),
        ("cost_per_lead", "cost per lead"),
        ("ooh_S", "OOH"),
        ("spend", "spend"),
        ("spend_1", "spend_1"),
        ("_", "_"),
        ("テレビ", "テレビ"),
    ],
)
def test_a_name_loses_what_only_a_column_needs(typed, said):
    assert Spoken([typed])(typed) == said


def test_names_that_would_sound_alike_stay_apart():
    names = ["tv_spend", "TV cost", "radio_spend"]
    assert list(map(Spoken(names), names)) == ["tv_spend", "TV cost", "radio"]


def test_what_the_reader_must_type_is_left_as_typed():
    sentence = "Today's tv_spend, not local_tv_spend: give --spend a,tv_spend or 'tv_spend' or tv_spend=1:2."
    assert Spoken(["tv_spend"]).within(sentence) == sentence.replace("Today's tv_spend", "Today's TV")
