import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensieve.insights import features, layout, topics
from pensieve.insights.keywords import Vocabulary, bag_of

from subjects import SUBJECTS, text_on


def vocabulary_of(subjects):
    return Vocabulary([bag_of(text_on(each, n)) for n, each in enumerate(subjects)])


def nearest_on_map(places, others):
    apart = np.linalg.norm(places[:, None] - others, axis=2)
    return np.where(apart == 0, np.inf, apart).argmin(axis=1)


def test_a_bag_has_the_telling_words_of_code_with_their_forms_joined():
    bag = bag_of("def retryWebhooks(self): return retry(webhook, webhook, 404)  # the 支払い")
    assert bag.spellings.split() == ["webhook", "retry", "支払", "払い"]
    assert list(bag.counts[:2]) == [3, 2]


def test_each_subject_is_a_topic_and_is_named_by_its_own_words():
    subjects = np.array([*SUBJECTS] * 7)
    vocabulary = vocabulary_of(subjects)
    groups = topics.grouped(vocabulary.weights, np.zeros(28, bool))
    assert len(set(zip(groups, subjects, strict=True))) == len(set(groups)) == 4
    for name, words in SUBJECTS.items():
        found = vocabulary.key_words(np.flatnonzero(subjects == name).tolist(), 5)
        assert len(set(found) & set(words.split())) == 5
    rows = vocabulary.weights
    assert (topics.joined(rows[20:], rows[:20], groups[:20]) == groups[20:]).all()


def test_a_word_that_every_item_has_names_no_topic():
    letters = "abcdefghij"
    bags = [bag_of(f"word{a}{b}", "notes") for a in letters for b in letters for _ in range(2)]
    assert "notes" not in Vocabulary(bags).key_words(range(60), 3)


def test_a_topic_passes_to_the_group_that_has_most_of_it_and_to_no_other():
    earlier = ["a", "a", "a", "a", "b", "b", "b", None]
    assert topics.heirs([1, 1, 1, 2, 0, 0, 0, 3], earlier) == {1: "a", 0: "b"}
    assert topics.heirs([0, 1, 2, 3], ["a"] * 4) == {}


def test_neighbours_share_a_subject_whether_projected_or_placed_later(monkeypatch):
    monkeypatch.setattr(layout, "MOST_PROJECTED", 40)
    subjects = np.array([*SUBJECTS] * 25)
    places = layout.laid_out(vocabulary_of(subjects).weights, np.zeros(100, int))
    assert (subjects[nearest_on_map(places, places)] == subjects).mean() > 0.95


@pytest.mark.slow
def test_an_island_keeps_clear_of_the_rest():
    rows = vocabulary_of(["billing", "garden"] * 15 + ["music"] * 15).weights
    mainland = layout.laid_out(rows[:30], np.zeros(30, int))
    island = layout.placed_beside(rows[30:], np.zeros(15, int), mainland)
    assert (nearest_on_map(island, np.concatenate([mainland, island])) >= 30).mean() > 0.9


def test_code_and_talk_on_one_subject_end_up_alike():
    random = np.random.default_rng(1)
    subject, kind = np.arange(40) % 2, np.arange(40) // 20
    vectors = np.eye(8)[subject] + 3 * np.eye(8)[2 + kind] + random.normal(0, 0.05, (40, 8))
    rows = features.by_meaning(vectors, kind)
    assert rows[0] @ rows[20] > 0.8 > 0 > rows[0] @ rows[1]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=12)
@given(
    st.lists(
        st.sampled_from(["same words", "other text", "é支払", "same"]), min_size=1, max_size=14
    )
)
def test_few_or_identical_texts_still_get_topics_and_places_of_their_own(texts):
    rows = Vocabulary([bag_of(f"{text} quince") for text in texts]).weights
    for each in (rows, features.by_meaning(rows.toarray(), np.zeros(len(texts)))):
        groups = topics.grouped(each, np.zeros(len(texts), bool))
        places = layout.laid_out(each, groups)
        assert set(groups) == set(range(groups.max() + 1))
        assert np.isfinite(topics.typicality(each, groups)).all()
        assert np.abs(places).max() < 2
        assert len(np.unique(places, axis=0)) == len(texts)
