"""Runs the example in the docstring of a public name."""

import doctest

import attention_spectra

PUBLIC = {name: getattr(attention_spectra, name) for name in attention_spectra.__all__}


def run_example(name):
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, dict(PUBLIC), name, "", 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
