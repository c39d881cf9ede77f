"""The peers, each as a person would script it. Runs in an environment of its own.

peers.py NAME TRAIN TEST OUTPUT    train, classify, and write file, label and confidence
peers.py refit TRAIN PICKLE        train MultinomialNB, print the seconds it took, and save it
peers.py predict PICKLE PATH       load that, and classify a file or a folder
"""

import os
import pickle
import re
import sys
import tempfile
import time
from functools import cache

WORD = re.compile(r"\w\w+")
UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")


def read(path):
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def read_tree(folder):
    labels = [label for label in sorted(os.listdir(folder)) if os.path.isdir(f"{folder}/{label}")]
    pairs = [
        (read(f"{parent}/{name}"), label)
        for label in labels
        for parent, _, names in os.walk(f"{folder}/{label}")
        for name in sorted(names)
    ]
    return [text for text, _ in pairs], [label for _, label in pairs]


def stemming_analyser():
    from nltk.stem.snowball import SnowballStemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stem = cache(SnowballStemmer("english").stem)

    def analyse(text):
        bigrams = []
        if not text.isascii():
            bigrams = [
                run[n : n + 2] for run in UNSPACED.findall(text) for n in range(len(run) - 1)
            ]
            text = UNSPACED.sub(" ", text)
        return [
            stem(w) for w in WORD.findall(text.lower()) if w not in ENGLISH_STOP_WORDS
        ] + bigrams

    return analyse


def naive_bayes(**words):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    return make_pipeline(CountVectorizer(**(words or {"stop_words": "english"})), MultinomialNB())


def linear_svc():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    vectoriser = TfidfVectorizer(analyzer=stemming_analyser(), sublinear_tf=True)
    return make_pipeline(vectoriser, LinearSVC(class_weight="balanced", random_state=0))


def paperless():
    """paperless-ngx's recipe: a small neural net on the common stems and pairs of stems."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline

    vectoriser = CountVectorizer(
        tokenizer=stemming_analyser(), token_pattern=None, ngram_range=(1, 2), min_df=0.01
    )
    return make_pipeline(vectoriser, MLPClassifier(tol=0.01, random_state=0))


def by_pipeline(make):
    def classify(texts, labels, tests):
        pipeline = make().fit(texts, labels)
        if not hasattr(pipeline, "predict_proba"):
            return [(label, "") for label in pipeline.predict(tests)]
        rows = pipeline.predict_proba(tests)
        return zip(pipeline.classes_[rows.argmax(axis=1)], rows.max(axis=1), strict=True)

    return classify


def by_river(texts, labels, tests):
    from river.feature_extraction import BagOfWords
    from river.naive_bayes import MultinomialNB

    model = BagOfWords() | MultinomialNB()
    for text, label in zip(texts, labels, strict=True):
        model.learn_one(text, label)
    return [(model.predict_one(text), "") for text in tests]


def by_fasttext(texts, labels, tests):
    import fasttext

    def flat(text):
        return " ".join(WORD.findall(text.lower()))

    names = sorted(set(labels))
    lines = [f"__label__{names.index(y)} {flat(x)}\n" for x, y in zip(texts, labels, strict=True)]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(sorted(lines, key=hash))  # it needs the labels mixed
        file.flush()
        model = fasttext.train_supervised(
            file.name, epoch=25, lr=1, thread=os.cpu_count(), verbose=0
        )
    guesses, _ = model.predict([flat(text) for text in tests])
    return [(names[int(guess.removeprefix("__label__"))], "") for (guess,) in guesses]


PEERS = {
    "MultinomialNB": by_pipeline(naive_bayes),
    "MultinomialNB+stemming": by_pipeline(lambda: naive_bayes(analyzer=stemming_analyser())),
    "LinearSVC": by_pipeline(linear_svc),
    "paperless-ngx": by_pipeline(paperless),
    "river": by_river,
    "fastText": by_fasttext,
}


def run_peer(name, train, test, output):
    names = sorted(os.listdir(test))
    verdicts = PEERS[name](*read_tree(train), [read(f"{test}/{file}") for file in names])
    with open(output, "w", encoding="utf-8") as rows:
        for file, (label, confidence) in zip(names, verdicts, strict=True):
            rows.write(f"{file}\t{label}\t{confidence}\n")


def refit(train, saved):
    pipeline = naive_bayes()
    started = time.perf_counter()
    pipeline.fit(*read_tree(train))
    print(time.perf_counter() - started)
    with open(saved, "wb") as file:
        pickle.dump(pipeline, file)


def predict(saved, path):
    with open(saved, "rb") as file:
        pipeline = pickle.load(file)
    paths = [f"{path}/{name}" for name in os.listdir(path)] if os.path.isdir(path) else [path]
    print(len(pipeline.predict([read(path) for path in paths])))


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    if name in PEERS:
        run_peer(name, *arguments)
    else:
        {"refit": refit, "predict": predict}[name](*arguments)
