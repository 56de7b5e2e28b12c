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
