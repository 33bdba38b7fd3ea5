from adapter import task
from attention_spectra.core.arrays import load, save
from attention_spectra.core.prompt import Prompt
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.vocabulary import listed_words
from attention_spectra.llm.stored import Speller, fitted_vocabulary, shared_words, stored_source
from attention_spectra.pipeline.cache.lookup import open_store

with task() as job:
    graph, prompt = load(job.input("graph") / "graph.npz", Graph), Prompt(**job.params["prompt"])
    compared = [
        Speller(
            m["label"],
            open_store(job.cache, m),
            stored_source(job.named(m["job"]), m),
            None,
            prompt,
        )
        for m in job.params["compared"]
    ]
    readers = [own for own in compared if own.store.folder.name in job.params["readers"]]
    requested = job.params["words"] or listed_words(job.inputs["word_list"])
    words = shared_words(compared, graph.words, requested, readers)
    length = job.params["length"], job.params["length_key"]
    save(job.output / "vocabulary.npz", fitted_vocabulary(readers, words, graph, *length))
