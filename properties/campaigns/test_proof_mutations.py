"""The list of mutations must follow the proof's source, its tests and its documentation."""

import pytest

from properties.campaigns.proof_mutations import MUTATIONS, ROOT, mutate_source

each_mutation = pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation.name)


@each_mutation
def test_mutation_code_occurs_once_in_module(mutation):
    source = (ROOT / mutation.path).read_text(encoding="utf-8")

    assert source.count(mutation.code) == 1


@each_mutation
def test_mutated_source_compiles(mutation):
    source = (ROOT / mutation.path).read_text(encoding="utf-8")

    compile(mutate_source(source, mutation), mutation.path, "exec")


@pytest.mark.parametrize("test_id", sorted({mutation.test_id for mutation in MUTATIONS} - {None}))
def test_killing_test_exists(test_id):
    path, function_name = test_id.split("::")

    assert f"def {function_name}(" in (ROOT / path).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [mutation.name for mutation in MUTATIONS if mutation.test_id is None])
def test_undetectable_mutation_is_documented(name):
    assert name in (ROOT / "docs" / "rounding.md").read_text(encoding="utf-8")
