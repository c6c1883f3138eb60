"""What int8 and the choice of words cost the default tagger in spans, and save it in time.

    python -m benchmarks.names FOLDER [--one-in N]

The reference is the same model in floats, reading every word.
"""

import argparse
import time
from pathlib import Path

from coref_spark.extraction.ner import recognise
from coref_spark.extraction.tagger import OnnxTagger
from coref_spark.settings.extract import DEFAULT_NER_MODEL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="text files")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="take every Nth file")
    arguments = parser.parse_args()
    files = sorted(filter(Path.is_file, arguments.folder.rglob("*")))[:: arguments.one_in]
    texts, reference = [file.read_text("utf-8", "replace") for file in files], None
    print("| Numbers | Words | CPU, s for each MB | Spans | F1 against the first row |\n|---|---|---|---|---|")
    for int8, near in ((False, False), (True, False), (True, True)):
        tagger = OnnxTagger(DEFAULT_NER_MODEL, int8=int8)
        tagger.tags_only_names, started = near, time.process_time()
        spans = {(number, *span[:2]) for number, text in enumerate(texts) for span in recognise(tagger, text)}
        seconds, reference = (time.process_time() - started) * 1e6 / sum(map(len, texts)), reference or spans
        f1 = 2 * len(spans & reference) / (len(spans) + len(reference))
        way = f"{'int8' if int8 else 'Floats'} | {'Near capitals' if near else 'All'}"
        print(f"| {way} | {seconds:.0f} | {len(spans):,} | {f1:.3f} |", flush=True)


if __name__ == "__main__":
    main()
