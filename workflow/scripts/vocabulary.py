from adapter import task
from attention_spectra.core.arrays import load, save
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.vocabulary import Vocabulary, fitting_length, listed_words
from attention_spectra.llm.loading import load_tokenizer
from attention_spectra.llm.stored import stored_source
from attention_spectra.llm.vocabulary import choose_words

with task() as job:
    graph = load(job.input("graph") / "graph.npz", Graph)
    source = stored_source(job.input("model"), job.params)
    requested = job.params["words"] or listed_words(job.inputs.get("word_list", []))
    length = fitting_length(
        job.params["length"],
        len(graph.words),
        source.context,
        source.name,
        job.params["length_key"],
    )
    words = choose_words(load_tokenizer(source), graph.words, requested)
    save(job.output / "vocabulary.npz", Vocabulary(tuple(words), length))
