"""What a memoriser goes by: sentences, with their names and figures masked."""

import re

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_WORD = re.compile(r"[^\W_]+(?:['.,:-][^\W_]+)*")


def masked_sentences(text: str) -> list[str]:
    """The text's sentences without punctuation, and with one `#` for each run of words that have a capital or a digit.

    That masks each first word too, which makes sentences more alike and so only helps a memoriser.
    """
    sentences = []
    for sentence in _SENTENCE_END.split(text):
        words = (word if word.islower() and not re.search(r"\d", word) else "#" for word in _WORD.findall(sentence))
        sentences.append(re.sub("#( #)+", "#", " ".join(words)))
    return [sentence for sentence in sentences if sentence]
