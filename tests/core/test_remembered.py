from indexing.remembered import Remembered


def test_only_unknown_keys_are_computed_and_the_least_recent_is_forgotten():
    batches, remembered = [], Remembered(2)
    remembered.pinned["p"] = "pinned"

    def get(keys):
        return remembered.get(keys, lambda new: batches.append("".join(new)) or [key.upper() for key in new])

    assert get("abap") == ["A", "B", "A", "pinned"]
    assert get("a") + get("c") + get("abp") == ["A", "C", "A", "B", "pinned"]
    assert get("wxyz") == list("WXYZ")
    assert batches == ["ab", "c", "b", "wxyz"]


def test_a_pinned_value_replaces_one_computed_earlier():
    remembered = Remembered(2)
    assert remembered.get("a", lambda _: ["recent"]) == ["recent"]
    remembered.pinned["a"] = "pinned"
    assert remembered.get("a", lambda _: ["again"]) == ["pinned"]
