"""scikit-learn's own checks. For an estimator of text it runs only the few that need no data.

The others make tables of numbers, so here each row is turned into a sentence first.
"""

import numpy as np
import pytest
from sklearn.utils import estimator_checks

from perchcast import Perchcast, estimator

SENTENCES = [
    "Heavy rain and storms",
    "Snow and frost",
    "The striker scored",
    "Shares and bonds fell",
    "A ferry sank",
]
WITHOUT_DATA = [
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
    "check_estimators_unfitted",
    "check_transformers_unfitted",
]
WITH_DATA = [
    "check_estimators_fit_returns_self",
    "check_estimators_overwrite_params",
    "check_dont_overwrite_parameters",
    "check_dict_unchanged",
    "check_fit_score_takes_y",
    "check_fit_check_is_fitted",
    "check_fit_idempotent",
    "check_fit2d_1sample",
    "check_pipeline_consistency",
    "check_estimators_pickle",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_transformer_data_not_an_array",
    "check_readonly_memmap_input",
]


class TakesTables(Perchcast):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = False, True
        return tags


pytestmark = pytest.mark.usefixtures("quick_fits")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_checks_that_scikit_learn_picks_for_text():
    results = estimator_checks.check_estimator(Perchcast(), on_skip=None)
    assert {each["status"] for each in results} == {"passed"}


@pytest.mark.parametrize("check", WITHOUT_DATA)
def test_a_check_of_the_interface(check):
    getattr(estimator_checks, check)("Perchcast", Perchcast())


@pytest.mark.parametrize("check", WITH_DATA)
def test_a_check_of_behaviour_with_sentences_for_rows(check, monkeypatch):
    def sentences(table, read=estimator.read_objects):
        rows = np.nan_to_num(np.asarray(table, float))
        return read([SENTENCES[int(10 * row[0]) % len(SENTENCES)] for row in rows])

    monkeypatch.setattr(estimator, "read_objects", sentences)
    getattr(estimator_checks, check)("Perchcast", TakesTables(topics=2))
